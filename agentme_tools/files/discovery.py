"""Listing a project's Python files and notebooks, as git would see them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

SUFFIXES = (".py", ".ipynb")
SKIPPED_FOLDERS = frozenset({"__pycache__", "node_modules", "site-packages", "__pypackages__"})
"""Never entered, and nor are hidden folders and virtual environments."""

_Ignores = tuple[tuple[str, "GitIgnoreSpec"], ...]


def path_patterns(lines: Sequence[str]) -> "GitIgnoreSpec":
    """Patterns in the `.gitignore` syntax. Like git, this passes over a malformed one."""
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError:
        if len(lines) == 1:
            return GitIgnoreSpec.from_lines([])
        return GitIgnoreSpec.from_lines([line for line in lines if len(path_patterns([line]))])


def find_sources(
    root: Path, start: Path, exclude: Sequence[str] = (), suffixes: tuple[str, ...] = SUFFIXES
) -> list[Path]:
    """The sources under `start`. Ignore files apply from `root` down, but `start` itself is always entered."""
    excluded: _Ignores = ((_prefix(root), path_patterns(exclude)),) if exclude else ()
    ignores = _with_ignore_file((), root, root / ".git" / "info" / "exclude")
    for folder in reversed(start.parents):
        if folder.is_relative_to(root):
            ignores = _with_ignore_file(ignores, folder, folder / ".gitignore")
    if start != root:
        ignores, excluded = (() if _ignored(each, f"{start}/") else each for each in (ignores, excluded))
    return list(_walk(start, ignores, excluded, suffixes))


def _walk(start: Path, ignores: _Ignores, excluded: _Ignores, suffixes: tuple[str, ...]) -> Iterator[Path]:
    real_start = _prefix(start.resolve())
    visited: set[str] = set()
    pending = [(start, ignores)]
    while pending:
        folder, ignores = pending.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            continue
        names = {entry.name for entry in entries}
        if folder != start and ("pyvenv.cfg" in names or "conda-meta" in names):
            continue
        if ".gitignore" in names:
            ignores = _with_ignore_file(ignores, folder, folder / ".gitignore")
        subfolders = []
        for entry in entries:
            if entry.is_symlink():
                # What a link reaches inside the tree is found under its own name, and a loop ends here.
                real = os.path.realpath(entry.path)
                inside = _prefix(Path(real)).startswith(real_start) or real_start.startswith(_prefix(Path(real)))
                if inside or real in visited or not Path(real).exists():
                    continue
                visited.add(real)
            if entry.is_dir():
                skipped = entry.name.startswith(".") or entry.name in SKIPPED_FOLDERS
                if not (skipped or _ignored(ignores, f"{entry.path}/") or _ignored(excluded, f"{entry.path}/")):
                    subfolders.append((folder / entry.name, ignores))
            elif (
                entry.name.endswith(suffixes)
                and entry.is_file()
                and not (_ignored(ignores, entry.path) or _ignored(excluded, entry.path))
            ):
                yield folder / entry.name
        pending.extend(reversed(subfolders))


def _prefix(folder: Path) -> str:
    return str(folder).rstrip(os.sep) + os.sep


def _with_ignore_file(ignores: _Ignores, folder: Path, file: Path) -> _Ignores:
    try:
        lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError:
        return ignores
    patterns = [line for line in lines if line.strip() and not line.startswith("#")]
    return (*ignores, (_prefix(folder), path_patterns(patterns))) if patterns else ignores


def _ignored(ignores: _Ignores, path: str) -> bool:
    for prefix, patterns in reversed(ignores):
        if path.startswith(prefix) and (verdict := patterns.check_file(path[len(prefix) :]).include) is not None:
            return verdict
    return False
