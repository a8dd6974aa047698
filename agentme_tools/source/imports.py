"""Finding the file behind an import, without importing anything."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

SOURCE_FOLDERS = ("", "src", "lib/src", "lib")
LIBRARIES = frozenset({"langgraph", "langchain", "langchain_core", "deepagents", "mlflow", "agentme_tools", "pydantic"})
"""Known by name, even where a folder of the project is called the same."""

_NAMES = rb"(?:\([^)]*|(?:[^\r\n;\\#]|\\\r?\n)*)"
_IMPORT = re.compile(rb"from[ \t]*(\.*)([\w.]*)[ \t\\\r\n]*?\bimport\b[ \t]*(%b)|import[ \t]+([\w., \t]+)" % _NAMES)
_IMPORTED_NAME = re.compile(r"#[^\r\n]*|\bas\s+\w+|([\w.]+|\*)")


class ImportLine(NamedTuple):
    """`from module import names`, or `import module` where there are no names."""

    module: str
    level: int
    names: tuple[str, ...]

    def passing_on(self, wanted: tuple[str, ...], *, whole: bool) -> "ImportLine | None":
        """The part of it that gives its file the `wanted` names. `whole` takes all where none are singled out."""
        if not wanted or "*" in wanted:
            return self if whole else None
        names = wanted if "*" in self.names else tuple(name for name in self.names if name in wanted)
        return self._replace(names=names) if names else None


def import_lines(content: bytes) -> list[ImportLine]:
    """The imports that may be of the project's own modules, found without a parse. Prose can add some."""
    lines = []
    for dots, module, names, plain in _IMPORT.findall(content):
        if plain:
            lines += [ImportLine(name, 0, ()) for name in _names_in(plain) if may_be_local(name)]
        elif dots or may_be_local(module.decode()):
            lines.append(ImportLine(module.decode(), len(dots), _names_in(names)))
    return lines


def _names_in(text: bytes) -> tuple[str, ...]:
    return tuple(filter(None, _IMPORTED_NAME.findall(text.decode(errors="replace"))))


def may_be_local(module: str) -> bool:
    top = module.partition(".")[0]
    return bool(top) and top not in LIBRARIES and top not in sys.stdlib_module_names


class ModuleLocator:
    """A module's location is its `.py` file, its package's `__init__.py`, or the folder of a namespace package."""

    def __init__(self, root: Path, files: Sequence[Path], listing: Callable[[Path], frozenset[str]]) -> None:
        self._root, self._files, self._listing = root, files, listing
        self._search_paths: dict[Path, list[Path]] = {}

    def submodule(self, package: Path, name: str) -> Path | None:
        if package.name == "__init__.py":
            return self._within(package.parent, [name])
        return None if package.suffix == ".py" else self._within(package, [name])

    def locate(self, folder: Path, module: str, level: int) -> Path | None:
        """Where an import that is written in a file of `folder` leads."""
        parts = module.split(".") if module else []
        if level:
            upward = (folder, *folder.parents)
            return self._within(upward[level - 1], parts) if level <= len(upward) else None
        namespace = None
        for base in self._bases(folder, parts[0]):
            found = self._within(base, parts)
            if found is not None and found.suffix == ".py":
                return found
            namespace = namespace or found
        return namespace

    def _within(self, folder: Path, parts: list[str]) -> Path | None:
        for position, name in enumerate(parts, 1):
            names = self._listing(folder)
            is_package = name in names and self._is_package(folder / name)
            if position == len(parts) and f"{name}.py" in names and not is_package:
                return folder / f"{name}.py"
            if name not in names or not self._listing(folder := folder / name):
                return None
        return folder / "__init__.py" if self._is_package(folder) else folder

    def _is_package(self, folder: Path) -> bool:
        return "__init__.py" in self._listing(folder)

    def _bases(self, folder: Path, top: str) -> Iterator[Path]:
        """Where `top` might be importable from, the likeliest first."""
        if folder not in self._search_paths:
            upward = [above for above in (folder, *folder.parents) if above.is_relative_to(self._root)] or [folder]
            while self._is_package(upward[-1]) and upward[-1].parent != upward[-1]:
                upward.append(upward[-1].parent)
            upward.sort(key=self._is_package)
            self._search_paths[folder] = [
                above / source
                for above in upward
                for source in SOURCE_FOLDERS
                if not source or source.partition("/")[0] in self._listing(above)
            ]
        yield from self._search_paths[folder]
        yield from self._other_homes(top)

    def _other_homes(self, top: str) -> list[Path]:
        """The folder that holds the project's only package of this name, or the project if that is its name."""
        homes = self._package_homes.get(top, [])
        return [*(homes if len(homes) == 1 else []), *([self._root.parent] if top == self._root.name else [])]

    @cached_property
    def _package_homes(self) -> dict[str, list[Path]]:
        """The folders that hold each top-level package, for the sibling packages of a monorepo."""
        packages = {file.parent for file in self._files if file.name == "__init__.py"}
        homes = defaultdict(list)
        for package in sorted(packages):
            if package.parent not in packages:
                homes[package.name].append(package.parent)
        return homes
