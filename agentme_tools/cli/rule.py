"""`agentme rule`."""

import sys

import click

from agentme_tools.cli.base import agentme_command, wants_colour


@agentme_command("rule", example="agentme rule\nagentme rule bugs\nagentme rule node-role")
@click.argument("name", required=False, metavar="[RULE]")
def command(name: str | None) -> None:
    """Explain a rule, with a bad and a good example, or list the rules of a group or of all."""
    from agentme_tools.lint import catalogue, manual
    from agentme_tools.lint.rule import load_rule

    if groups := catalogue.groups_of(name or catalogue.ALL):
        click.echo(manual.rule_list(groups), nl=False)
        return
    text = manual.rule_markdown(load_rule(str(name)))
    if wants_colour(sys.stdout):
        from rich.console import Console
        from rich.markdown import Markdown

        console = Console()
        console.print(Markdown(text, code_theme="ansi_dark"), width=min(console.width, 120))
    else:
        click.echo(text, nl=False)
