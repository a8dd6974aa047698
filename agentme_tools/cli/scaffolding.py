"""What the commands that generate files share."""

import os
import shlex
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import click

from agentme_tools.files.plain_text import printable
from agentme_tools.scaffold.plan import Plan

_MOST_FILES_NAMED = 10


def print_files(plan: Plan) -> None:
    for verb, paths in (("created", plan.new_files), ("updated", plan.extended_files)):
        for folder, files in groupby(sorted(paths), lambda path: path.parent):
            names = [path.name for path in files]
            for name in names if len(names) <= _MOST_FILES_NAMED else [f"({len(names):,} files)"]:
                click.echo(printable(f"{verb} {os.path.relpath(plan.root / folder / name)}"))


def print_advice(notes: Iterable[str], steps: Iterable[tuple[str, str]]) -> None:
    """Notes, then each next step as a command with its purpose."""
    listed = [(printable(command), purpose) for command, purpose in steps]
    width = max((len(command) for command, purpose in listed if purpose), default=0)
    if said := [printable(note) for note in notes]:
        click.echo("\n" + "\n".join(said))
    if listed:
        click.echo("\nNext:")
    for command, purpose in listed:
        click.echo(f"  {command:{width}}  # {purpose}" if purpose else f"  {command}")


def for_shell(path: Path) -> str:
    """A path from the working folder, ready to be pasted."""
    relative = os.path.relpath(path)
    shortest = str(path) if relative.startswith(os.path.join(os.pardir, os.pardir)) else relative  # noqa: PTH118
    return shlex.quote(f"./{shortest}" if shortest.startswith("-") else shortest)
