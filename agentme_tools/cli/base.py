"""What every command shares: `--verbose`, an example in its help, and errors as one message."""

import os
from collections.abc import Callable
from typing import Any, TextIO

import click

from agentme_tools.errors import ExitStatus, escape_unencodable_output, explain
from agentme_tools.files.plain_text import printable_lines


class AgentmeCommand(click.Command):
    """A command whose callback returns its exit status (None is 0) and raises `AgentmeError` on bad input."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._takes_verbose = any(parameter.name == "verbose" for parameter in self.params)
        if not self._takes_verbose:
            self.params.append(click.Option(["--verbose"], is_flag=True, help="Show a traceback on errors."))

    def invoke(self, ctx: click.Context) -> None:
        verbose = ctx.params["verbose"] if self._takes_verbose else ctx.params.pop("verbose")
        escape_unencodable_output()
        try:
            status = super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except (KeyboardInterrupt, click.Abort):
            click.echo("Interrupted.", err=True)
            status = ExitStatus.INTERRUPTED
        except Exception as error:
            if verbose:
                import traceback

                traceback.print_exc()
            click.echo(printable_lines(f"error: {explain(error)}"), err=True)
            status = ExitStatus.COULD_NOT_RUN
        ctx.exit(int(status or 0))


def agentme_command(name: str, *, example: str) -> Callable[[Callable[..., int | None]], click.Command]:
    """Declare a subcommand. `example` holds one command line per line."""
    lines = "".join(f"\n  {line}" for line in example.splitlines())
    return click.command(name, cls=AgentmeCommand, epilog=f"\b\nExample:{lines}")


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR")
