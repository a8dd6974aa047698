"""Finding the file behind an import, without importing anything."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

SOURCE_FOLDERS = ("", "src", "lib/src", "lib")
LIBRARIES = frozenset({"langgraph", "langchain", "langchain_core", "deepagents", "mlflow", "agentme_tools", "pydantic"})
"""Known by name, even where a folder of the project is called the same."""


class ModuleLocator:
    """A module's location is its `.py` file, its package's `__init__.py`, or the folder of a namespace package."""

    def __init__(self, root: Path, files: Sequence[Path]) -> None:
        self._root, self._files = root, files
        self._located: dict[tuple[Path, str, int], Path | None] = {}
        self._search_paths: dict[Path, list[Path]] = {}
        self.listings: dict[Path, frozenset[str]] = {}
        """Every folder that was looked into. Nothing else on disk decides where a module is."""

    def fresh(self) -> "ModuleLocator":
        """One that finds the same, and has looked at nothing yet."""
        twin = ModuleLocator(self._root, self._files)
        twin.package_homes = self.package_homes
        return twin

    def listing(self, folder: Path) -> frozenset[str]:
        if folder not in self.listings:
            try:
                self.listings[folder] = frozenset(os.listdir(folder))  # noqa: PTH208 - names alone are needed
            except OSError:
                self.listings[folder] = frozenset()
        return self.listings[folder]

    def may_be_local(self, top: str) -> bool:
        return bool(top) and top not in LIBRARIES and top not in sys.stdlib_module_names

    def locate(self, importer: Path, module: str, level: int = 0) -> Path | None:
        if not level and not self.may_be_local(module.partition(".")[0]):
            return None
        key = (importer.parent, module, level)
        if key not in self._located:
            self._located[key] = self._search(key[0], module.split(".") if module else [], level)
        return self._located[key]

    def submodule(self, package: Path, name: str) -> Path | None:
        if package.name == "__init__.py":
            return self._within(package.parent, [name])
        return None if package.suffix == ".py" else self._within(package, [name])

    def _search(self, folder: Path, parts: list[str], level: int) -> Path | None:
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
            names = self.listing(folder)
            is_package = name in names and self._is_package(folder / name)
            if position == len(parts) and f"{name}.py" in names and not is_package:
                return folder / f"{name}.py"
            if name not in names or not self.listing(folder := folder / name):
                return None
        return folder / "__init__.py" if self._is_package(folder) else folder

    def _is_package(self, folder: Path) -> bool:
        return "__init__.py" in self.listing(folder)

    def _bases(self, folder: Path, top: str) -> Iterator[Path]:
        """Where `top` might be importable from, the likeliest first."""
        if folder not in self._search_paths:
            upward = [each for each in (folder, *folder.parents) if each.is_relative_to(self._root)] or [folder]
            while self._is_package(upward[-1]) and upward[-1].parent != upward[-1]:
                upward.append(upward[-1].parent)
            upward.sort(key=self._is_package)
            self._search_paths[folder] = [
                each / source
                for each in upward
                for source in SOURCE_FOLDERS
                if not source or source.partition("/")[0] in self.listing(each)
            ]
        yield from self._search_paths[folder]
        yield from self.other_homes(top)

    def other_homes(self, top: str) -> list[Path]:
        """The folder that holds the project's only package of this name, or the project if that is its name."""
        homes = self.package_homes.get(top, [])
        return [*(homes if len(homes) == 1 else []), *([self._root.parent] if top == self._root.name else [])]

    @cached_property
    def package_homes(self) -> dict[str, list[Path]]:
        """The folders that hold each top-level package, for the sibling packages of a monorepo."""
        packages = {file.parent for file in self._files if file.name == "__init__.py"}
        homes = defaultdict(list)
        for package in sorted(packages):
            if package.parent not in packages:
                homes[package.name].append(package.parent)
        return homes
