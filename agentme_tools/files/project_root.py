"""Finding the folder that a project's settings, cache and MLflow store belong to."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from agentme_tools.errors import AgentmeError


def find_project_root(start: Path) -> Path:
    """The nearest folder upward with `.xdrs/` or `.git`, else with a `pyproject.toml`, else the folder given."""
    folder = Path(os.path.abspath(start))  # noqa: PTH100 - resolve() would follow symlinks out of the project
    if not folder.is_dir():
        folder = folder.parent
    upward = (folder, *folder.parents)
    for candidate in upward:
        if (candidate / ".xdrs").is_dir() or (candidate / ".git").exists():
            return candidate
    return next((candidate for candidate in upward if (candidate / "pyproject.toml").is_file()), folder)


def paths_by_project(paths: Sequence[Path]) -> dict[Path, list[Path]]:
    """The paths (by default the working folder) under the root of the project that each belongs to."""
    grouped: dict[Path, list[Path]] = {}
    require_existing(paths)
    for path in paths or [Path()]:
        grouped.setdefault(find_project_root(path), []).append(path)
    return grouped


def require_existing(paths: Iterable[Path]) -> None:
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a name that is too long
            raise AgentmeError(f"{path}: no such file or folder.")
