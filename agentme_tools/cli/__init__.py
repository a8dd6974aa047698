"""The `agentme` command. Each subcommand is a module that is imported only when it runs."""

from importlib import import_module

import click

from agentme_tools import __version__

COMMANDS = (
    "lint",
    "server",
    "rule",
    "graph",
    "rename",
    "init",
    "new-workflow",
    "new-eval",
    "add-rows",
    "metrics",
    "compare",
    "calibrate",
)


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from agentme_tools.errors import did_you_mean

            ctx.fail(f"No such command `{args[0]}`.{did_you_mean(args[0], COMMANDS)}")
        return super().resolve_command(ctx, args)


@click.group(
    cls=LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="\b\nExample:\n  agentme lint --select bugs",
)
@click.version_option(__version__, prog_name="agentme", message="%(prog)s %(version)s")
def main() -> None:
    """Lint, scaffold and evaluate LangGraph workflows."""
