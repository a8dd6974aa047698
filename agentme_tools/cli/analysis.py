"""What the commands that read source share."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from agentme_tools.files.plain_text import printable
from agentme_tools.files.project_root import paths_by_project
from agentme_tools.files.undo_log import UNDO_LOG, undo_killed_write


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Nearly all that a run allocates lives until its end, so looking for cycles, then or at exit, is wasted."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if collecting:
            gc.enable()


def repaired_roots(paths: Sequence[Path]) -> list[Path]:
    """Undo what a killed run left half-written in the projects that the paths lie in, and give their roots."""
    roots = list(paths_by_project(paths))
    for root in (root for root in roots if (root / UNDO_LOG).exists()):
        for note in undo_killed_write(root):
            tell(note)
    return roots


def tell(message: str) -> None:
    """One line on stderr, where users' text stays text."""
    click.echo(printable(message), err=True)
