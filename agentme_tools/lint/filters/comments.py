"""Reading `agentme: ignore[...]` comments, and the lines that each one reaches."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentme_tools.errors import closest
from agentme_tools.files.text import Place, SourceFile
from agentme_tools.lint.finding import Edit, Finding
from agentme_tools.source.scanning import COMMENT, STRING, comments_in, structure_of

_DIRECTIVE = re.compile(r"(?:#|<!--|%%)[ \t]*agentme[ \t]*:[ \t]*(?P<verb>[\w-]*)[ \t]*(?:\[(?P<names>[^\]]*)\])?")
_HASH_COMMENT = re.compile(r"#[ \t]*agentme[ \t]*:[^\r\n]*")
_MARKDOWN_COMMENT = re.compile(r"(`+)[^`\n]+\1|(?P<comment><!--[ \t]*agentme[ \t]*:[^\r\n]*?-->)")
_MERMAID_COMMENT = re.compile(r"%%[ \t]*agentme[ \t]*:[^\r\n]*")
_PYTHON_TOKEN = re.compile(rf"[()\[\]{{}}]|{COMMENT}|\\\r?\n|{STRING}", re.DOTALL)
VERBS = ("ignore", "ignore-file")
_OTHER_TOOLS_VERBS = ("noqa", "disable", "disable-file", "disable-next-line", "skip", "off", "allow", "expect")


class Comment(NamedTuple):
    place: Place
    verb: str
    names: list[Place]
    lines: range
    """The indexes of the lines that an `ignore` reaches."""

    def reaches(self, place: Place) -> bool:
        if self.verb != "ignore":
            return self.verb == "ignore-file"
        if not place.file.text:
            return False
        first, last = place.file.line_index(place.start), place.file.line_index(max(place.start, place.end - 1))
        return first in self.lines or first <= self.place.file.line_index(self.place.start) <= last


def python_comments(file: SourceFile) -> list[Comment]:
    directives = (_HASH_COMMENT.search(file.text, *comment) for comment in comments_in(file.text))
    places = [Place(file, *directive.span()) for directive in directives if directive]
    return _read(places, list(_continuations(file))) if places else []


def ignoring_edit(finding: Finding) -> Edit | None:
    """The edit that silences a finding in Python code: a comment, or one more name in the comment that is there."""
    file = finding.place.file
    if file.path.suffix != ".py" or not file.text:
        return None
    for comment in python_comments(file):
        if comment.verb == "ignore" and comment.names and comment.place.line == finding.place.line:
            return Edit(Place(file, comment.names[-1].end, comment.names[-1].end), f", {finding.rule}")
    # No comment can follow a backslash or stand in a string, so it goes where these end.
    end = (structure_of(file.text) + "\n").index("\n", finding.place.start)
    return Edit(Place(file, end, end), f"  # agentme: ignore[{finding.rule}]")


def text_comments(file: SourceFile) -> list[Comment]:
    """HTML and Mermaid comments in Markdown, none in JSON, and `#` comments in anything else."""
    if "agentme" not in file.text or file.path.suffix in (".json", ".jsonl"):
        return []
    if file.path.suffix.lower() != ".md":
        return _read(_spans(file, _HASH_COMMENT), [])
    from agentme_tools.workflow.diagrams.mermaid_blocks import fenced_blocks

    blocks = fenced_blocks(file)
    places = [Place(file, *match.span()) for match in _MARKDOWN_COMMENT.finditer(file.text) if match["comment"]]
    places = [place for place in places if not any(block.whole.contains(place) for block in blocks)]
    extents = [range(file.line_index(block.whole.start), file.line_index(block.whole.end - 1) + 1) for block in blocks]
    comments = _read(places, extents)
    for block, lines in zip(blocks, extents, strict=True):
        if block.language == "mermaid":
            inside = [place for place in _spans(file, _MERMAID_COMMENT) if block.body.contains(place)]
            comments += [comment._replace(lines=lines) for comment in _read(inside, [])]
    return comments


def _spans(file: SourceFile, pattern: re.Pattern[str]) -> list[Place]:
    return [Place(file, *match.span()) for match in pattern.finditer(file.text)]


def _read(places: list[Place], extents: list[range]) -> list[Comment]:
    by_end: dict[int, list[range]] = {}
    for extent in extents:
        for line in (extent[0], extent[-1]):
            by_end.setdefault(line, []).append(extent)
    comments = []
    for place in places:
        file = place.file
        for match in _DIRECTIVE.finditer(file.text, place.start, place.end):
            if not _is_meant_to_silence(match["verb"]):
                continue
            words = re.compile(r"""[^\s,"']+""").finditer(file.text, *match.span("names")) if match["names"] else ()
            # A reason belongs to the comment; another tool's comment after it doesn't.
            reason = file.text[match.end() : place.end].split("#")[0].rstrip()
            whole = Place(file, match.start(), match.end() + len(reason))
            names = [Place(file, *word.span()) for word in words]
            comments.append(Comment(whole, match["verb"], names, _reach(place, by_end)))
    return comments


def _is_meant_to_silence(verb: str) -> bool:
    """Prose may start with "agentme:" too."""
    return verb in VERBS or verb.lower() in _OTHER_TOOLS_VERBS or closest(verb, VERBS) is not None


def _reach(comment: Place, by_end: dict[int, list[range]]) -> range:
    """The comment's line, or the next with code if it stands alone, and whatever opens or closes on that line."""
    file = comment.file
    first = last = file.line_index(comment.start)
    if not _has_code(file, first):
        while last + 1 < len(file.line_starts) and (not _has_code(file, last) or _line(file, last).startswith("@")):
            last = max((extent[-1] for extent in by_end.get(last, ())), default=last) + 1
    extents = by_end.get(last, [])
    return range(min([first, *(each.start for each in extents)]), max([last + 1, *(each.stop for each in extents)]))


def _line(file: SourceFile, index: int) -> str:
    return file.line_text(file.line_starts[min(index, len(file.line_starts) - 1)]).strip()


def _has_code(file: SourceFile, index: int) -> bool:
    line = _line(file, index)
    return bool(line) and not line.startswith("<!--" if file.path.suffix.lower() == ".md" else "#")


def _continuations(file: SourceFile) -> Iterator[range]:
    """The lines of each pair of brackets, string and run of backslashes that spans several."""
    opened: list[int] = []
    joined = range(0)
    for token in _PYTHON_TOKEN.finditer(file.text):
        first = last = file.line_index(token.start())
        if token[0] in "([{":
            opened.append(first)
        elif token[0] in ")]}":
            first = opened.pop() if opened else first
        else:
            last = file.line_index(token.end())
        if token[0].startswith("\\"):
            first = joined[0] if first in joined else first
            joined = range(first, last + 1)
        if first < last:
            yield range(first, last + 1)
