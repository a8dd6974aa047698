"""Finding the folder that a project's settings, cache and MLflow store belong to."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from agentme_tools.errors import AgentmeError


def find_project_root(start: Path, otherwise: Path | None = None) -> Path:
    """The nearest folder upward with `.xdrs/` or `.git`, else with a `pyproject.toml`.

    Failing both: `otherwise`, the outermost package that a file is in, or the folder given.
    """
    folder = Path(os.path.abspath(start))  # noqa: PTH100 - resolve() would follow symlinks out of the project
    is_file = not folder.is_dir()
    upward = (*folder.parents,) if is_file else (folder, *folder.parents)
    for candidate in upward:
        if (candidate / ".xdrs").is_dir() or (candidate / ".git").exists():
            return candidate
    projects = (candidate for candidate in upward if (candidate / "pyproject.toml").is_file())
    packages = (candidate for candidate in reversed(upward) if is_file and (candidate / "__init__.py").is_file())
    return next(projects, None) or otherwise or next(packages, upward[0])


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
