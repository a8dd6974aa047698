"""Finding the file behind an import, without importing anything."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

_SOURCE_FOLDERS = ("", "src", "lib/src", "lib")


class ModuleLocator:
    """A module's location is its `.py` file, its package's `__init__.py`, or the folder of a namespace package."""

    def __init__(self, root: Path, files: Sequence[Path]) -> None:
        self._root, self._files = root, files
        self._located: dict[tuple[Path, str, int], Path | None] = {}
        self._search_paths: dict[Path, list[Path]] = {}

    def locate(self, importer: Path, module: str, level: int = 0) -> Path | None:
        key = (importer.parent, module, level)
        if key not in self._located:
            self._located[key] = self._search(importer.parent, module.split(".") if module else [], level)
        return self._located[key]

    def submodule(self, package: Path, name: str) -> Path | None:
        if package.name == "__init__.py":
            return _at(package.parent / name)
        return None if package.suffix == ".py" else _at(package / name)

    def _search(self, folder: Path, parts: list[str], level: int) -> Path | None:
        if level:
            upward = (folder, *folder.parents)
            return _at(upward[level - 1].joinpath(*parts)) if level <= len(upward) else None
        if parts[0] in sys.stdlib_module_names:
            return None
        namespace = None
        for base in self._bases(folder, parts[0]):
            found = _at(base.joinpath(*parts))
            if found is not None and found.suffix == ".py":
                return found
            namespace = namespace or found
        return namespace

    def _bases(self, folder: Path, top: str) -> Iterator[Path]:
        """Where `top` might be importable from, the likeliest first."""
        if folder not in self._search_paths:
            upward = [each for each in (folder, *folder.parents) if each.is_relative_to(self._root)] or [folder]
            while (upward[-1] / "__init__.py").is_file() and upward[-1].parent != upward[-1]:
                upward.append(upward[-1].parent)
            upward.sort(key=lambda each: (each / "__init__.py").is_file())
            bases = [each / source for each in upward for source in _SOURCE_FOLDERS]
            self._search_paths[folder] = [base for base in bases if base.is_dir()]
        yield from self._search_paths[folder]
        if len(elsewhere := self._package_homes.get(top, ())) == 1:
            yield from elsewhere
        if top == self._root.name:
            yield self._root.parent

    @cached_property
    def _package_homes(self) -> dict[str, list[Path]]:
        """The folders that hold each top-level package, for the sibling packages of a monorepo."""
        packages = {file.parent for file in self._files if file.name == "__init__.py"}
        homes = defaultdict(list)
        for package in packages:
            if package.parent not in packages:
                homes[package.name].append(package.parent)
        return homes


def _at(stem: Path) -> Path | None:
    try:
        for candidate in (stem / "__init__.py", Path(f"{stem}.py")):
            if candidate.is_file():
                return candidate
        return stem if stem.is_dir() else None
    except OSError:
        return None
