"""A table for the terminal, whose lines never wrap and can be searched with grep."""

from collections.abc import Sequence

import click
from rich.cells import cell_len


def align(header: Sequence[str], rows: Sequence[Sequence[str]], indent: str = "") -> str:
    """Cells may hold colour codes and wide characters."""
    table = [[click.style(cell, bold=True) for cell in header], *rows]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    padded = ((cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)) for row in table)
    return "\n".join(indent + "  ".join(row).rstrip() for row in padded)


def _width(cell: str) -> int:
    return cell_len(click.unstyle(cell))
