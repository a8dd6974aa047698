"""What a module's text shows without a parse: its comments, what it calls, and where its blocks end.

The parser is fifty times slower than these patterns, so they decide which parts it has to read.
"""

import re
from collections.abc import Iterator
from itertools import filterfalse
from keyword import iskeyword
from typing import NamedTuple

LONG_STRING = "|".join(rf"{q * 3}[^{q}\\]*+(?:(?:\\.|{q}(?!{q * 2}))[^{q}\\]*+)*+{q * 3}" for q in "\"'")
SHORT_STRING = "|".join(rf"{q}[^{q}\\\r\n]*+(?:\\(?:\r\n|.)[^{q}\\\r\n]*+)*+{q}" for q in "\"'")
STRING = f"{LONG_STRING}|{SHORT_STRING}"
COMMENT = r"\#[^\r\n]*"
INDENT = re.compile(r"^([ \t]*)\S", re.MULTILINE)

_NOT_STRUCTURE = re.compile(rf"{STRING}|{COMMENT}|\\(?:\r\n?|\n)", re.DOTALL)
_CALL_BACKWARDS = re.compile(r"\([ \t]*+(\w++)(?![ \t]+(?:fed|ssalc)\b)")
"""For reversed text, where a call starts with its bracket, which `re` finds ten times as fast as a name."""
_FORMATTED = re.compile(r"""["'](?:(?<=\b[fF].)|(?<=\b(?i:fr|rf).))""")
_STRING = re.compile(STRING, re.DOTALL)
_CALL_IN_FIELD = re.compile(r"\b(\w++)[ \t]*+\((?=[^{}]*\})")
_STORE = re.compile(
    r"\.(?:(?<=\bself\.)|(?<=\bcls\.))(\w+)(?:\.(?:append|extend|insert|add|update|setdefault)\b"
    r"|(?:\[[^\n]*?\]|[ \t]*:[^\n=]*+)?[ \t]*(?:[-+*/|&]|//)?=(?!=))"
)
_DOCSTRING = re.compile(rf"(?:[\s(]|{COMMENT})*+[rRuU]?((?>{STRING}))(?![ \t]*[.%+])", re.DOTALL)
_OUTER_NAMES = re.compile(r"(?:global|nonlocal)[ \t]+([\w, \t]+)")
_HEADER = re.compile(r"^([ \t]*)(?:(?:async[ \t]+)?(def)|class)[ \t]+(\w+)", re.MULTILINE)
_LITERAL_DEFAULT = r"=\s*(?:None|True|False|-?[\d.]+|__+|\[\]|\{\})\s*(?=[,)])"
_PLAIN_SIGNATURE = re.compile(rf"(\((?!self\))(?:[^()=]++|{_LITERAL_DEFAULT})+\)[^():]*):\s*")
_LINE_BREAK = re.compile(r"\n[ \t\n]*")
_NEW_STATEMENT = r"(?!(?:else|elif|except|finally)\b)[\w@(\[{]"


class Span(NamedTuple):
    start: int
    end: int


class Suite(NamedTuple):
    """The indented block of a `def` or a `class`."""

    name_start: int
    indent: str
    """That of the header."""
    span: Span
    signature: Span | None
    """A function's, from its bracket to before its colon, if it has more than `self` and only literal defaults."""


def structure_of(text: str) -> str:
    """A text of the same length without strings, comments and line continuations, and with `\\n` for line ends."""

    def blank(match: re.Match[str]) -> str:
        return ("_" if text[match.start()] in "\"'" else " ") * (match.end() - match.start())

    return _NOT_STRUCTURE.sub(blank, text).replace("\r", "\n")


def docstring_of(body: str) -> str | None:
    """The string that a body starts with, as it is written but for its line ends."""
    found = _DOCSTRING.match(body)
    return re.sub(r"\r\n?", "\n", found[1].strip(found[1][0])) if found else None


def comments_in(text: str) -> list[Span]:
    return [Span(*match.span()) for match in _NOT_STRUCTURE.finditer(text) if text[match.start()] == "#"]


def called_names(text: str, structure: str, span: Span) -> list[str]:
    """The last name of everything that is called, sorted."""
    names = {name[::-1] for name in _CALL_BACKWARDS.findall(structure[span.start : span.end][::-1])}
    for quote in _FORMATTED.finditer(text, *span):
        is_code = structure[quote.start() - 1] == text[quote.start() - 1]
        if is_code and (string := _STRING.match(text, quote.start(), span.end)) and "(" in string[0]:
            names.update(_CALL_IN_FIELD.findall(string[0]))
    return sorted(filterfalse(iskeyword, names))


def stored_attributes(structure: str, span: Span) -> list[str]:
    """The attributes of `self` or `cls` that are assigned or added to, sorted."""
    return sorted(set(_STORE.findall(structure, *span)))


def outer_names(structure: str) -> list[str]:
    """The names that are declared `global` or `nonlocal`, sorted."""
    if "global" not in structure and "nonlocal" not in structure:
        return []
    return sorted({name.strip() for names in _OUTER_NAMES.findall(structure) for name in names.split(",")})


def suites_in(structure: str, span: Span) -> Iterator[Suite]:
    """The blocks of the outermost functions and classes. One whose brackets don't match is left to the parser."""
    position = span.start
    while header := _HEADER.search(structure, position, span.end):
        position = _line_end(structure, header.end(), span.end)
        if not structure[header.end() : position].rstrip().endswith(":"):
            continue
        dedent = re.compile(rf"\n[ \t]{{0,{len(header[1])}}}\S").search(structure, position, span.end)
        block = Span(position + 1, dedent.start() + 1 if dedent else span.end)
        if structure[block.start : block.end].strip() and _depth(structure, *block) == 0:
            plain = header[2] and _PLAIN_SIGNATURE.fullmatch(structure, header.end(), position)
            yield Suite(header.start(3), header[1], block, Span(*plain.span(1)) if plain else None)
            position = block.end


def batches_in(structure: str, span: Span, size: int) -> Iterator[Span]:
    """Runs of whole statements, each at most `size` long unless it is a single statement."""
    start = last = checked = span.start
    if span.end - start > size and (first := INDENT.search(structure, *span)):
        depth, decorated = 0, False
        for line in re.compile(rf"^{first[1]}{_NEW_STATEMENT}", re.MULTILINE).finditer(structure, *span):
            depth, checked = depth + _depth(structure, checked, line.start()), line.start()
            if depth == 0:
                if not decorated and line.start() > first.start():
                    if checked - start > size and last > start:
                        yield Span(start, start := last)
                    last = checked
                decorated = line[0].endswith("@")
        if span.end - start > size and last > start:
            yield Span(start, start := last)
    yield Span(start, span.end)


def replaced(text: str, span: Span, stand_ins: list[tuple[Span, str]]) -> str:
    """A span's text, with other text in place of some of its parts, which are in order."""
    pieces: list[str] = []
    position = span.start
    for (start, end), stand_in in stand_ins:
        pieces += text[position:start], stand_in
        position = end
    return "".join([*pieces, text[position : span.end]])


def without_layout(text: str, structure: str) -> str:
    """The same statements without comments, blank lines or line breaks in brackets, which cost the parser a seventh."""
    pieces: list[str] = []
    position = depth = 0
    for gap in _LINE_BREAK.finditer(structure):
        code = structure[position : gap.start()].rstrip(" \t")
        depth += _depth(code, 0, len(code))
        pieces += text[position : position + len(code)], " " if depth else gap[0][gap[0].rindex("\n") :]
        position = gap.end()
    return "".join([*pieces, text[position:]])


def _line_end(structure: str, position: int, limit: int) -> int:
    """Where the line ends that closes the brackets opened from `position` on."""
    depth = 0
    while (end := structure.find("\n", position + 1, limit)) >= 0:
        depth, position = depth + _depth(structure, position, end), end
        if depth <= 0:
            return end
    return limit


def _depth(structure: str, start: int, end: int) -> int:
    count = structure[start:end].count
    return count("(") + count("[") + count("{") - count(")") - count("]") - count("}")
