"""Listing a project's Python files and notebooks, as git would see them."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

SUFFIXES = (".py", ".ipynb")
SKIPPED_FOLDERS = frozenset({"__pycache__", "node_modules", "site-packages", "__pypackages__"})
"""Never entered, and nor are hidden folders and virtual environments."""

_IsIgnored = Callable[[str, bool], bool | None]
"""Given a path and whether it is a folder. None where no pattern speaks of it."""
_Ignores = tuple[_IsIgnored, ...]
_GIT_SECONDS = 30
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


def path_patterns(lines: Sequence[str]) -> "GitIgnoreSpec":
    """Patterns in the `.gitignore` syntax. Like git, this passes over a malformed one."""
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError:
        if len(lines) == 1:
            return GitIgnoreSpec.from_lines([])
        return GitIgnoreSpec.from_lines([line for line in lines if len(path_patterns([line]))])


def is_never_entered(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in SKIPPED_FOLDERS


def find_sources(
    root: Path, start: Path, exclude: Sequence[str] = (), suffixes: tuple[str, ...] = SUFFIXES
) -> list[Path]:
    """The sources under `start`. Ignore files apply from `root` down, but `start` itself is always entered."""
    excluded: _Ignores = (_by_patterns(root, exclude),) if exclude else ()
    by_git = _by_git(root)
    ignores: _Ignores = (by_git,) if by_git else ()
    above = [folder for folder in reversed((start, *start.parents)) if folder.is_relative_to(root)]
    for folder in () if by_git else above[:-1]:
        ignores = _with_ignore_file(ignores, folder)
    if any(_ignored(ignores, str(folder), True) for folder in above[1:]):
        ignores, by_git = (), None
    if any(_ignored(excluded, str(folder), True) for folder in above[1:]):
        excluded = ()
    return list(_walk(start, ignores, by_git is not None, excluded, suffixes))


def would_be_source(root: Path, path: Path, exclude: Sequence[str] = ()) -> bool:
    """Whether `find_sources` would list a file that isn't on disk yet, unless git ignores it."""
    if path.suffix not in SUFFIXES or not path.is_relative_to(root):
        return False
    name = path.relative_to(root)
    return not (any(map(is_never_entered, name.parts[:-1])) or path_patterns(exclude).match_file(name))


def _walk(
    start: Path, ignores: _Ignores, in_git: bool, excluded: _Ignores, suffixes: tuple[str, ...]
) -> Iterator[Path]:
    real_start = _prefix(start.resolve())
    visited: set[str] = set()
    pending = [(start, ignores, in_git)]
    while pending:
        folder, ignores, in_git = pending.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            continue
        names = {entry.name for entry in entries}
        if folder != start and ("pyvenv.cfg" in names or "conda-meta" in names):
            continue
        if ".git" in names and folder != start:  # a submodule, or a checkout within the checkout
            by_git = _by_git(folder)
            ignores, in_git = ((by_git,), True) if by_git else (ignores, False)
        if ".gitignore" in names and not in_git:
            ignores = _with_ignore_file(ignores, folder)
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
                skipped = is_never_entered(entry.name)
                if not (skipped or _ignored(ignores, entry.path, True) or _ignored(excluded, entry.path, True)):
                    subfolders.append((folder / entry.name, ignores, in_git))
            elif (
                entry.name.endswith(suffixes)
                and entry.is_file()
                and not (_ignored(ignores, entry.path, False) or _ignored(excluded, entry.path, False))
            ):
                yield folder / entry.name
        pending.extend(reversed(subfolders))


def _prefix(folder: Path) -> str:
    return str(folder).rstrip(os.sep) + os.sep


def _by_git(folder: Path) -> _IsIgnored | None:
    """What git ignores and doesn't track. None where git has no say: outside a repository, or in an ignored folder."""
    repository = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
    if repository is None or ((repository / ".git").is_dir() and not (repository / ".git" / "HEAD").exists()):
        return None
    import subprocess

    # core.fsmonitor names a program to run. A hook's own variables would point git at the wrong repository.
    command = "git -c core.fsmonitor= ls-files -z --others --ignored --exclude-standard --directory".split()
    environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    environment["GIT_CEILING_DIRECTORIES"] = str(repository.parent)
    try:
        listed = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, check=True, timeout=_GIT_SECONDS
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    ignored = {os.path.normpath(folder / name) for name in os.fsdecode(listed).split("\0") if name}
    return None if str(folder) in ignored else lambda path, is_folder: path in ignored


def _with_ignore_file(ignores: _Ignores, folder: Path) -> _Ignores:
    try:
        lines = (folder / ".gitignore").read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError:
        return ignores
    return (*ignores, _by_patterns(folder, lines))


def _by_patterns(folder: Path, lines: Sequence[str]) -> _IsIgnored:
    """Each name on a path is judged alone, as git does: `!*/` brings back folders, and nothing that is in them."""
    prefix = _prefix(folder)
    patterns = [
        (pattern, line.rstrip().endswith("/"))
        for line in reversed(lines)
        for pattern in path_patterns([line.rstrip().removesuffix("/")]).patterns
    ]

    def is_ignored(path: str, is_folder: bool) -> bool | None:
        name = path.removeprefix(prefix).replace(os.sep, "/")
        for pattern, folders_only in patterns if path.startswith(prefix) else ():
            # pathspec marks a match of a folder above with a group.
            if (is_folder or not folders_only) and (found := pattern.match_file(name)) and not found.match.lastgroup:
                return pattern.include
        return None

    return is_ignored


def _ignored(ignores: _Ignores, path: str, is_folder: bool) -> bool:
    verdicts = (is_ignored(path, is_folder) for is_ignored in reversed(ignores))
    return next((verdict for verdict in verdicts if verdict is not None), False)
