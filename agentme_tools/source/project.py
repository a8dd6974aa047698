"""A project's source files, each read and parsed at most once, and only when asked for."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from agentme_tools.errors import AgentmeError
from agentme_tools.files.cache import FactsCache
from agentme_tools.files.discovery import SUFFIXES, find_sources
from agentme_tools.files.text import Place, SourceError, SourceFile, decode_python
from agentme_tools.source import limits
from agentme_tools.source.imports import ModuleLocator
from agentme_tools.source.syntax import ModuleFacts

_IMPORT = re.compile(rb"import\b(?: *\([^)]*|[^\n]*)")
_PROSE = re.compile(
    rb'''"""[^"\\]*+(?:(?:\\.|"(?!""))[^"\\]*+)*+"""|\#[^\r\n]*'''
    rb"""|'''[^'\\]*+(?:(?:\\.|'(?!''))[^'\\]*+)*+'''"""
    rb"""|("(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+')""",
    re.DOTALL,
)
"""A triple-quoted string, a comment, or (in group 1, to be kept) any other string."""
_WORD = re.compile(rb"\w+")


class Module(NamedTuple):
    file: SourceFile
    facts: ModuleFacts

    @property
    def directives(self) -> list[Place]:
        """The `# agentme:` comments, each to the end of its line."""
        return [Place(self.file, start, end) for start, end in self.facts.directives]


class Problem(NamedTuple):
    """Why a file can't be used. `reason` completes the sentence "This file can't be checked: ..."."""

    place: Place
    reason: str


class Project:
    """`paths` are what the user asked about; the whole of `root` is still there to resolve against.

    `overlay` gives bytes to use in place of files on disk, to check edits before they are written.
    """

    def __init__(
        self,
        root: Path,
        paths: Sequence[Path] = (),
        *,
        exclude: Sequence[str] = (),
        use_cache: bool = True,
        overlay: Mapping[Path, bytes] | None = None,
    ) -> None:
        for path in paths:
            if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a name that is too long
                raise AgentmeError(f"{path}: no such file or folder.")
        self.root = absolute(root)
        self.paths = [absolute(path) for path in paths] or [self.root]
        self.exclude = exclude
        self.uses_cache = use_cache
        self._code: dict[Path, bytes] = {}
        self._decoded: dict[Path, SourceFile] = {}
        self._cache = FactsCache(self.root) if use_cache else None
        self._contents = dict(overlay or {})
        self._mentioned: dict[tuple[Path, tuple[str, ...]], bool] = {}
        self._modules: dict[Path, Module | None] = {}
        self._problems: dict[Path, Problem] = {}
        self._imported: dict[Path, set[Path]] = defaultdict(set)

    @cached_property
    def named_files(self) -> list[Path]:
        """The sources named one by one. They count even where they are ignored or excluded."""
        return [path for path in self.paths if path.is_file() and (path.suffix in SUFFIXES or self._is_script(path))]

    def _is_script(self, path: Path) -> bool:
        return not path.suffix and re.match(rb"#!.*\b(?:python|uv)", self.content(path)) is not None

    @cached_property
    def files(self) -> list[Path]:
        folders = dict.fromkeys([self.root, *(path for path in self.paths if path.is_dir())])
        found = [file for folder in folders for file in find_sources(self.root, folder, self.exclude)]
        return list(dict.fromkeys([*found, *self.named_files]))

    @cached_property
    def checked_files(self) -> frozenset[Path]:
        """The sources that the user asked about."""
        if self.root in self.paths and len(self.paths) == 1:
            return frozenset(self.files)
        asked = set(self.paths)
        return frozenset(file for file in self.files if file in asked or not asked.isdisjoint(file.parents))

    @cached_property
    def locator(self) -> ModuleLocator:
        return ModuleLocator(self.root, self.files)

    def content(self, path: Path) -> bytes:
        """A file's bytes, for searching. Empty if it can't be read, and cut if it is past the size limit."""
        try:
            return self._read(path)
        except OSError:
            return b""

    def mentions(self, path: Path, words: Iterable[str]) -> bool:
        key = (path, tuple(words))
        if key not in self._mentioned:
            content = self.content(path)
            self._mentioned[key] = any(word.encode() in content for word in key[1])
        return self._mentioned[key]

    def code(self, path: Path) -> bytes:
        """Its content without docstrings and comments, whose examples are no reason to parse a file."""
        if path not in self._code:
            content = self.content(path)
            code = content if path.suffix == ".ipynb" else _PROSE.sub(lambda match: match[1] or b"", content)
            is_unbalanced = b'"""' in code or b"'''" in code
            self._code[path] = content if is_unbalanced else code
        return self._code[path]

    def any_file_mentions(self, *words: str) -> bool:
        if (key := (self.root, words)) not in self._mentioned:
            needles = [word.encode() for word in words]
            self._mentioned[key] = any(needle in self.content(path) for path in self.files for needle in needles)
        return self._mentioned[key]

    def files_matching(self, pattern: bytes, *needles: bytes) -> list[Path]:
        """The files whose code matches a regular expression, which is tried only where one of `needles` occurs."""
        search = re.compile(pattern).search
        contents = ((path, self.content(path)) for path in self.files)
        return [
            path
            for path, text in contents
            if any(needle in text for needle in needles) and search(text) and search(self.code(path))
        ]

    def files_importing(self, words: Iterable[str]) -> list[Path]:
        """The files that import something by one of these names; `*` finds the star imports."""
        return sorted({path for word in words for path in self._importers.get(word.encode(), ())})

    @cached_property
    def _importers(self) -> dict[bytes, list[Path]]:
        index = defaultdict(list)
        for path in self.files:
            imported = b" ".join(_IMPORT.findall(self.content(path)))
            for word in {*_WORD.findall(imported), *([b"*"] if b"import *" in imported else [])}:
                index[word].append(path)
        return index

    def module(self, path: Path, *, imported_by: Path | None = None) -> Module | None:
        """A file's facts. None if it can't be used, which `problems` then explains."""
        if imported_by is not None:
            self._imported[imported_by].add(path)
        if path not in self._modules:
            self._modules[path] = self._load(path)
        return self._modules[path]

    @property
    def problems(self) -> list[Problem]:
        """What is wrong with the files asked about, and those that they need, among all that were loaded so far."""
        relevant, pending = set(self.checked_files), list(self.checked_files)
        while pending:
            needed = self._imported.get(pending.pop(), set()) - relevant
            relevant |= needed
            pending.extend(needed)
        listed = set(self.files)
        return [problem for path, problem in sorted(self._problems.items()) if path in relevant and path in listed]

    def shown(self, path: Path) -> SourceFile:
        """A source's text without parsing it; as much as can be shown, if it doesn't decode."""
        try:
            return self._decode(path)
        except (OSError, SourceError):
            return SourceFile(path, self.content(path)[: limits.MAX_FILE_BYTES].decode(errors="replace"))

    def part(self, files: list[Path]) -> "Project":
        """The same project with only these files listed. Imports still resolve as they do in the whole."""
        part = Project(self.root, self.paths, exclude=self.exclude, use_cache=self.uses_cache)
        part._contents = {path: self._contents[path] for path in files if path in self._contents}
        part.files, part.locator = files, self.locator.fresh()
        part.named_files = [path for path in self.named_files if path in part._contents]
        return part

    @property
    def read_elsewhere(self) -> set[Path]:
        """The files that were needed though they aren't listed."""
        return (self._contents.keys() | self._modules.keys()) - set(self.files)

    def _read(self, path: Path) -> bytes:
        if path not in self._contents:
            with path.open("rb", buffering=0) as stream:
                too_large = os.fstat(stream.fileno()).st_size > _size_limit(path)
                self._contents[path] = stream.read(_size_limit(path) + 1 if too_large else -1)
        return self._contents[path]

    def _load(self, path: Path) -> Module | None:
        try:
            file = self._decode(path)
            facts = self._cache.load(file) if self._cache else None
            if facts is None:
                from agentme_tools.source.parsing import parse_facts

                facts = parse_facts(file.text)
                if self._cache:
                    self._cache.store(file, facts)
            return Module(file, facts)
        except OSError as error:
            fault = SourceError(f"it can't be read ({error.strerror}).")
        except SourceError as error:
            fault = error
        self._problems[path] = Problem(self.shown(path).place_at(fault.line, fault.column), fault.message)
        return None

    def _decode(self, path: Path) -> SourceFile:
        if path not in self._decoded:
            content = self._read(path)
            limits.check_size(len(content), _size_limit(path))
            if path.suffix == ".ipynb":
                from agentme_tools.source.notebook import decode_notebook

                self._decoded[path] = decode_notebook(path, content)
            else:
                self._decoded[path] = decode_python(path, content)
        return self._decoded[path]


def absolute(path: Path) -> Path:
    """Without `..`, but with symlinks as the user spelled them."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _size_limit(path: Path) -> int:
    return limits.MAX_NOTEBOOK_BYTES if path.suffix == ".ipynb" else limits.MAX_FILE_BYTES
