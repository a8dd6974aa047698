"""Finding the folder that a project's settings, cache and MLflow store belong to."""

import os
from pathlib import Path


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
