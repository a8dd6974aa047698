"""A project's Makefiles and `.gitignore` files, as rules read them."""

from pathlib import Path
from typing import NamedTuple

from agentme_tools.files.discovery import path_patterns
from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.makefiles import MAKEFILE_NAMES, Makefile, Reader


class FolderMakefile(NamedTuple):
    path: Path
    content: Makefile
    context: Context

    def place_of(self, target: str = "") -> Place:
        """The line of a target's rule, else the first line."""
        return self.context.place(self.path, self.content.line_of(target) or 1)


def makefile_in(folder: Path, context: Context) -> FolderMakefile | None:
    """The one that make would read there."""
    path = next((folder / name for name in MAKEFILE_NAMES if name in context.project.listing(folder)), None)
    if path is None or (file := context.text_file(path)) is None:
        return None
    inside = folder.relative_to(context.root).as_posix()
    return FolderMakefile(path, Makefile(file.text, reader(context), inside), context)


def reader(context: Context) -> Reader:
    return lambda path: file.text if (file := context.text_file(context.root / path)) else None


def is_ignored(path: Path, context: Context) -> bool:
    """Whether a `.gitignore` between the root and the path, which needn't exist, names it."""
    slash = "/" if context.project.is_folder(path) else ""
    for folder in (folder for folder in path.parents if folder.is_relative_to(context.root)):
        if file := context.text_file(folder / ".gitignore"):
            patterns = context.shared(path_patterns, tuple(file.text.splitlines()))
            if (answer := patterns.check_file(path.relative_to(folder).as_posix() + slash).include) is not None:
                return answer
    return False


def module_folders(context: Context) -> list[Path]:
    """The root, and each folder above a Python file that has a Makefile or a `pyproject.toml` of its own."""
    above = {folder for path in context.project.files for folder in path.parents if context.root in folder.parents}
    own = (
        folder
        for folder in sorted(above)
        if not {"Makefile", "pyproject.toml"}.isdisjoint(context.project.listing(folder))
    )
    return [context.root, *own]
