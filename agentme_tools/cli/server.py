"""`agentme server`."""

import logging

import click

from agentme_tools.cli.base import agentme_command


@agentme_command("server", example="agentme server")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Some clients add it.
@click.option("--verbose", is_flag=True, help="Log every message on stderr.")
def command(verbose: bool) -> None:
    """Run the language server on stdin and stdout. An editor starts it; you don't.

    It shows the findings of `agentme lint` as you type, and follows node names and state keys through the code.
    """
    from agentme_tools.editor.server import serve

    logging.basicConfig(level=logging.DEBUG if verbose else logging.WARNING)
    raise SystemExit(serve())
