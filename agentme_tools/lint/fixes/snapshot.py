"""A project as it stands between two rounds of edits."""

import os
import re
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path

from agentme_tools.files.discovery import find_sources
from agentme_tools.files.plain_text import shown_path
from agentme_tools.files.text import Place, SourceFile
from agentme_tools.lint.context import Context
from agentme_tools.lint.fixes.change import RefusalError
from agentme_tools.lint.fixes.outline import Outline, Site
from agentme_tools.lint.fixes.string_uses import StringUses
from agentme_tools.source.searching import whole_word
from agentme_tools.workflow.diagrams.readme import Diagram, find_diagrams

_TEXT_SUFFIXES = (".md", ".rst", ".json", ".jsonl", ".csv", ".yaml", ".yml", ".toml", ".cfg", ".pyi", ".mmd")
_FRONT_END_SUFFIXES = (".js", ".jsx", ".ts", ".tsx")
_STAR_IMPORT = re.compile(rb"import\s*\*")
_WORD = re.compile(rb"\w+")
_MAX_TEXT_BYTES = 20_000_000

Overlay = Mapping[Path, bytes]


@lru_cache(maxsize=4096)
def _words_in(content: bytes) -> frozenset[bytes]:
    """Remembered for the files that a round of edits leaves as they were. The `n` of a `\\n` is no part of a word."""
    return frozenset(_WORD.findall(content.replace(b"\\n", b" ").replace(b"\\t", b" ")))


class Snapshot:
    def __init__(self, reopen: Callable[[Overlay], Context], overlay: Overlay) -> None:
        """`reopen` reads the project with some files' bytes replaced, and `overlay` holds the edits so far."""
        self.reopen, self.overlay, context = reopen, overlay, reopen(overlay)
        self.context, self.project, self.workflows = context, context.project, context.workflows
        self._outlines: dict[Path, Outline | None] = {}
        self._having: dict[str, list[Path]] = {}

    @cached_property
    def sources(self) -> list[Path]:
        """With those that the settings exclude: they are never edited, but a rename can still break them."""
        excluded_too = find_sources(self.context.root, self.context.root) if self.project.exclude else []
        return list(dict.fromkeys([*self.project.files, *excluded_too]))

    @cached_property
    def _editable_sources(self) -> frozenset[Path]:
        return frozenset(self.project.files)

    @cached_property
    def text_files(self) -> list[SourceFile]:
        """Documents, settings, data and front ends."""
        root = self.context.root
        paths = find_sources(root, root, self.project.exclude, suffixes=_TEXT_SUFFIXES + _FRONT_END_SUFFIXES)
        files = (self.context.text_file(path) for path in paths if path.stat().st_size <= _MAX_TEXT_BYTES)
        return [file for file in files if file]

    @cached_property
    def uses(self) -> StringUses:
        return StringUses(self.workflows)

    @cached_property
    def star_importers(self) -> list[Outline]:
        paths = (path for path in self.sources if _STAR_IMPORT.search(self.project.content(path)))
        return [outline for path in paths if (outline := self.outline(path))]

    @cached_property
    def diagrams(self) -> list[Diagram]:
        return find_diagrams(self.workflows, self.project)

    @cached_property
    def _words(self) -> dict[Path, frozenset[bytes]]:
        return {path: _words_in(self.project.content(path)) for path in self.sources}

    def content(self, path: Path) -> bytes:
        if path in self.overlay:
            return self.overlay[path]
        return self.project.content(path) if path in self._editable_sources else path.read_bytes()

    def outline(self, path: Path) -> Outline | None:
        if path not in self._outlines:
            module = self.project.module(path) if path.is_file() else None
            self._outlines[path] = Outline(module) if module else None
        return self._outlines[path]

    def site(self, place: Place) -> Site | None:
        outline = self.outline(place.path)
        return outline.at(place) if outline else None

    def sources_having(self, word: str) -> list[Path]:
        if word not in self._having:
            parts = _WORD.findall(word.encode()) if word.isascii() else []  # Other bytes depend on the file's encoding.
            self._having[word] = [path for path, words in self._words.items() if words.issuperset(parts)]
        return self._having[word]

    def files_that_may_use(self, path: Path) -> set[Path]:
        """Those that share code with a module, and the excluded ones, whose imports aren't known."""
        return self.context.shared(self.project.related_files, (path,)) | (set(self.sources) - self._editable_sources)

    def outlines_having(self, word: str, pattern: str = "") -> Iterator[Outline]:
        """Those of the files in which `word` occurs, and which match `pattern` too."""
        search = re.compile(pattern.encode() if word.isascii() else b"").search
        for path in self.sources_having(word):
            if search(self.project.content(path)) and (outline := self.outline(path)):
                outline.unfold(word)
                yield outline

    def strings(self, text: str) -> list[Site]:
        """Every string literal with this value."""
        outlines = self.outlines_having(text, _quoted(text))
        return [site for outline in outlines for site in outline.strings[text]]

    def check_readable(self, word: str, *, quoted: bool = False, among: Container[Path] | None = None) -> None:
        """A file that doesn't parse can be neither edited nor ruled out."""
        whole = re.compile(_quoted(word) if quoted else whole_word(word))
        for path in (path for path in self.sources_having(word) if among is None or path in among):
            if whole.search(self.project.content(path).decode(errors="replace")) and not self.parses(path, word):
                raise RefusalError(f"{shown_path(path)} mentions `{word}` and can't be parsed. Mend that file first.")

    def parses(self, path: Path, word: str) -> bool:
        """Whether its top level does, and each function that holds the word."""
        if outline := self.outline(path):
            outline.unfold(word)
        return outline is not None and all(problem.place.path != path for problem in self.project.problems)

    def check_editable(self, path: Path) -> None:
        if path.suffix in (".py", ".ipynb") and path not in self._editable_sources:
            raise RefusalError(f"{shown_path(path)} would have to change, and it is excluded or outside the project.")
        if not os.access(path, os.W_OK) or not path.stat().st_mode & 0o222:
            raise RefusalError(f"{shown_path(path)} would have to change, and it is read-only.")


def _quoted(text: str) -> str:
    return rf"""{re.escape(text)}(?<=['"]{re.escape(text)})\\?['"]"""


def snapshot_of(context: Context, overlay: Overlay) -> Snapshot:
    """`context` has read `overlay`. Further edits are recovered again, but not linted."""

    def reopen(edited: Overlay) -> Context:
        return context if edited == overlay else Context(context.project.overlaid(edited), context.settings)

    return Snapshot(reopen, overlay)
