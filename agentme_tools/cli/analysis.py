"""What the commands that read source share."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import click

from agentme_tools.files.plain_text import printable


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


def tell(message: str) -> None:
    """One line on stderr, where users' text stays text."""
    click.echo(printable(message), err=True)
