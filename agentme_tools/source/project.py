"""A project's Python modules, each parsed at most once and only when asked for, and the imports between them."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from agentme_tools.conventions import is_test_code
from agentme_tools.files.text import Place, SourceError, SourceFile, decode_python
from agentme_tools.files.tracking import Topic, question
from agentme_tools.files.tree import LAYOUT, MAX_FILE_BYTES, FileTree, size_limit
from agentme_tools.source import limits, searching
from agentme_tools.source.imports import ImportLine, ModuleLocator, import_lines, may_be_local

if TYPE_CHECKING:
    from agentme_tools.source.modules import Module

IMPORTS = "imports"
"""The topic of which file imports which."""


class Problem(NamedTuple):
    """Why a file can't be used. `reason` completes the sentence "This file can't be checked: ..."."""

    place: Place
    reason: str


class Project(FileTree):
    grounds: ClassVar = dict.fromkeys(["_files", "listing", "_import_lines"], IMPORTS)

    def __init__(self, root: Path, paths: Sequence[Path] = (), *, exclude: Sequence[str] = ()) -> None:
        super().__init__(root, paths, exclude=exclude)
        self._unusable: dict[Path, Problem] = {}
        # Modules outlive this state of the files, so all states and views share the place that they report to.
        self._broken_bodies: dict[Path, Problem] = {}

    def tracking(self, unusable: Iterable[Problem] = ()) -> Self:
        """The view takes the files of `unusable` for ones that don't parse."""
        view = super().tracking()
        view._unusable = {problem.place.path: problem for problem in unusable}
        self.forget_broken_bodies()
        return view

    def forget_broken_bodies(self) -> None:
        """All views report them to one place, so one that takes its turn starts with none."""
        self._broken_bodies.clear()

    def module(self, path: Path) -> "Module | None":
        """A file's facts. None if it can't be used, which `problems` then explains."""
        loaded = self._load(path)
        if isinstance(loaded, Problem):
            self._unusable[path] = loaded
            return None
        return None if path in self._unusable else loaded

    def whole_module(self, path: Path) -> "Module | None":
        """Like `module`, but None also if the body of any function or class doesn't parse."""
        if module := self.module(path):
            self._broken_bodies.pop(path, None)
            module.parse_every_body()
            if problem := self._broken_bodies.pop(path, None):
                self._unusable[path] = problem
        return self.module(path)

    def has_loaded(self, path: Path) -> bool:
        """Whether this view has asked for a file's facts."""
        return ("_load",) in self.reads.get(path, ())

    def note_problem(self, problem: Problem) -> None:
        self._unusable.setdefault(problem.place.path, problem)

    @property
    def problems(self) -> list[Problem]:
        """What is wrong with the files that were needed so far."""
        return [problem for _, problem in sorted((self._broken_bodies | self._unusable).items())]

    @property
    def met_broken_body(self) -> bool:
        """Whether a file was used in part before a body in it turned out not to parse."""
        return not self._broken_bodies.keys() <= self._unusable.keys()

    @question()
    def shown(self, path: Path) -> SourceFile:
        """A source's text without parsing it; as much as can be shown, if it doesn't decode."""
        file = self._decode(path)
        if isinstance(file, SourceFile):
            return file
        return SourceFile(path, self.content(path)[:MAX_FILE_BYTES].decode(errors="replace"))

    def uses_name(self, path: Path, names: Collection[str]) -> bool:
        """Whether a file's code, apart from docstrings and comments, has one of these names."""
        return self._uses_name(path, tuple(sorted(names)))

    @question()
    def matches(self, path: Path, pattern: str) -> bool:
        """Whether a file's code, apart from docstrings and comments, matches a regular expression."""
        search = re.compile(pattern.encode()).search
        return bool(search(self._searchable(path)) and search(self._code(path)))

    @question()
    def names_used(self, path: Path, names: frozenset[bytes]) -> set[bytes]:
        """Those of many names that `uses_name` would find."""
        found = searching.words_in(self._searchable(path), names)
        return found and searching.words_in(self._code(path), found)

    def locate(self, importer: Path, module: str, level: int = 0) -> Path | None:
        """A module's `.py` file, its package's `__init__.py`, or the folder of a namespace package."""
        return self._locate(os.path.dirname(importer), module, level) if level or may_be_local(module) else None  # noqa: PTH120 - text is quicker to look up

    @question(IMPORTS)
    def submodule(self, package: Path, name: str) -> Path | None:
        return self._locator().submodule(package, name)

    @question(IMPORTS)
    def imports(self, path: Path) -> list[Path]:
        """The files that a file's imports lead to, wherever in it they stand."""
        return sorted({file for line in self._import_lines(path) for file in self._files_behind(path, line)})

    @question(IMPORTS)
    def imports_passed_on(self, path: Path) -> list[Path]:
        """Like `imports`, and the files from which those import the very names that it takes from them."""
        found: set[Path] = set()
        pending = [(path, line) for line in self._import_lines(path)]
        seen = set(pending)
        while pending:
            importer, line = pending.pop()
            for file in self._files_behind(importer, line):
                found.add(file)
                for inner in self._import_lines(file):
                    passed = inner.passing_on(line.names, whole=file.name == "__init__.py")
                    if passed and (file, passed) not in seen:
                        seen.add((file, passed))
                        pending.append((file, passed))
        return sorted(found - {path})

    @question(IMPORTS)
    def importers(self, path: Path, names: tuple[str, ...] = ()) -> list[Path]:
        """The files that import a module, or one of these names of it: directly, or from a file that imports them."""
        found: set[Path] = set()
        pending = [(path, frozenset(names))]
        seen = set(pending)
        while pending:
            home, wanted = pending.pop()
            for importer, line in self._direct_importers(home):
                is_whole = not line.names or "*" in line.names or _stem(home) in line.names
                taken = wanted if is_whole else wanted.intersection(line.names) if wanted else frozenset(line.names)
                if is_whole or taken:
                    found.add(importer)
                    passes_on = taken if line.names else False
                    if (passes_on or importer.name == "__init__.py") and (importer, taken) not in seen:
                        seen.add((importer, taken))
                        pending.append((importer, taken))
        return sorted(found - {path})

    @question(IMPORTS)
    def product_importers(self, path: Path) -> list[Path]:
        """`importers` without tests, unless the module is one."""
        is_test = partial(is_test_code, root=self.root)
        return [file for file in self.importers(path) if is_test(path) or not is_test(file)]

    @question(IMPORTS)
    def dependents(self, path: Path, hops: int | None = None) -> list[Path]:
        """Its `product_importers`, then theirs, and so on, up to `hops` imports away."""
        found, latest = {path: None}, [path]
        for _ in islice(count(), hops):
            new = dict.fromkeys(user for file in latest for user in self.product_importers(file) if user not in found)
            found |= new
            # `importers` has followed the names that a package passes on; the rest of it is another matter.
            if not (latest := [file for file in new if file.name != "__init__.py"]):
                break
        return list(found)[1:]

    def related_files(self, paths: Iterable[Path]) -> set[Path]:
        """Every file that may share a workflow with one of these: what depends on them, and all that that imports."""
        found = set(paths)
        for step in (self._importing_files, self.imports):
            pending = list(found)
            while pending:
                new = set(step(pending.pop())) - found
                found |= new
                pending += new
        return found

    def _importing_files(self, path: Path) -> list[Path]:
        return [importer for importer, _ in self._direct_importers(path)]

    @question(IMPORTS)
    def _direct_importers(self, path: Path) -> list[tuple[Path, ImportLine]]:
        index = self._lines_by_word()
        candidates = [*index.get(_stem(path), ()), *(index.get("", ()) if path.name == "__init__.py" else ())]
        return [(importer, line) for importer, line in candidates if path in self._files_behind(importer, line)]

    @question(IMPORTS)
    def _lines_by_word(self) -> dict[str, list[tuple[Path, ImportLine]]]:
        """Every import, under each word that may be the name of the module that it loads."""
        index = defaultdict(list)
        for path in self.files:
            for line in self._import_lines(path):
                for word in {line.module.rpartition(".")[2], *line.names}:
                    index[word].append((path, line))
        return index

    def _files_behind(self, importer: Path, line: ImportLine) -> Iterator[Path]:
        if (location := self.locate(importer, line.module, line.level)) is None:
            return
        is_package = location.suffix != ".py" or location.name == "__init__.py"
        inside = [self.submodule(location, name) for name in line.names] if is_package else []
        yield from (file for file in (location, *inside) if file and file.suffix == ".py")

    @question()
    def _import_lines(self, path: Path) -> list[ImportLine]:
        return import_lines(self._searchable(path))

    def _outdated_by(self, edited: Self, changed: list[Path]) -> list[Topic]:
        return [IMPORTS] if any(self._import_lines(path) != edited._import_lines(path) for path in changed) else []

    def _forgetting(self, topics: Iterable[Topic]) -> Self:
        successor = super()._forgetting(topics)
        successor._unusable = {}
        self.forget_broken_bodies()
        return successor

    @question(IMPORTS)
    def _locate(self, folder: str, module: str, level: int) -> Path | None:
        return self._locator().locate(Path(folder), module, level)

    @question(LAYOUT)
    def _locator(self) -> ModuleLocator:
        return ModuleLocator(self.root, self.files, self.listing)

    @question()
    def _uses_name(self, path: Path, names: tuple[str, ...]) -> bool:
        content = self._searchable(path)
        present = frozenset(word for name in names if (word := name.encode()) in content)
        return bool(present and searching.words_in(self._code(path), present))

    @question()
    def _searchable(self, path: Path) -> bytes:
        """Without NULs, so that a UTF-16 file is found, and then refused by name."""
        content = self.content(path)
        return self.shown(path).text.encode() if path.suffix == ".ipynb" else content.replace(b"\0", b"")

    @question()
    def _code(self, path: Path) -> bytes:
        return searching.without_prose(self._searchable(path))

    @question()
    def _load(self, path: Path) -> "Module | Problem":
        from agentme_tools.source.modules import Module

        file = self._decode(path)
        if isinstance(file, SourceError):
            return _problem(self.shown(path), file)
        try:
            return Module(file, partial(_note_problem, self._broken_bodies, file))
        except SourceError as fault:
            return _problem(file, fault)

    @question()
    def _decode(self, path: Path) -> SourceFile | SourceError:
        content = self._read(path)
        if isinstance(content, str):
            return SourceError(f"it can't be read ({content}).")
        try:
            limits.check_size(len(content), size_limit(path))
            if path.suffix != ".ipynb":
                return decode_python(path, content)
            from agentme_tools.source.notebook import decode_notebook

            return decode_notebook(path, content)
        except SourceError as fault:
            return fault.with_traceback(None)


def _stem(path: Path) -> str:
    return path.parent.name if path.name == "__init__.py" else path.stem


def _problem(file: SourceFile, fault: SourceError) -> Problem:
    return Problem(file.place_at(fault.line, fault.column), fault.message)


def _note_problem(problems: dict[Path, Problem], file: SourceFile, fault: SourceError) -> None:
    problems.setdefault(file.path, _problem(file, fault))
