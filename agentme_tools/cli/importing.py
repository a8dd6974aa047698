"""The options of the commands that import a file of rows."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])


def file_options(command: _Command) -> _Command:
    """Adds the parameters `rows_file`, `input_column`, `expected_column` and `encoding`."""
    options = [
        click.option(
            "--from",
            "rows_file",
            type=click.Path(exists=True, path_type=Path),
            help="Import the rows of a JSONL, JSON, CSV, TSV or .xlsx file.",
        ),
        click.option("--input-column", metavar="NAME", help="The column of that file which holds the input."),
        click.option("--expected-column", metavar="NAME", help="The column which holds the expected answer."),
        click.option(
            "--encoding",
            metavar="NAME",
            callback=_known_encoding,
            help="That file's encoding, if it isn't Unicode: cp1250, cp1251, cp1253, gb18030, shift_jis, ...",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _known_encoding(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    try:
        b"text".decode(name or "utf-8", "replace")
    except (LookupError, ValueError):
        raise click.BadParameter(f"`{name}` is no encoding that Python knows. Write one such as cp1251.") from None
    return name
