"""`agentme init`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import click

from agentme_tools.cli.base import agentme_command
from agentme_tools.errors import AgentmeError
from agentme_tools.scaffold.starters import KEY_VARIABLES, STARTERS
from agentme_tools.standard import NEWEST, OLDEST

PROVIDERS = tuple(KEY_VARIABLES)
EXAMPLE = """agentme init help-desk
agentme init help-desk --standard 0.33 --template minimal --provider anthropic --no-input"""


@agentme_command("init", example=EXAMPLE)
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option("--package", metavar="NAME", help="The Python package.  [default: from DIR]")
@click.option("--workflow", metavar="NAME", help="The first workflow.  [default: the template's]")
@click.option(
    "--template",
    type=click.Choice(list(STARTERS)),
    default="support",
    show_default=True,
    help="A workflow with a node of each role, a chat agent with an approval, or the least that passes.",
)
@click.option(
    "--standard",
    "version",
    metavar="VERSION",
    help=f"Set the project's version of the standard, from {OLDEST} to {NEWEST}.  [default: {OLDEST}, not set]",
)
@click.option("--provider", type=click.Choice(PROVIDERS), help="openai covers any compatible URL.  [default: openai]")
@click.option(
    "--tools-source",
    metavar="URL|PATH",
    help="The git URL, wheel or checkout from which the project installs agentme-tools.  [default: where this copy "
    "came from]",
)
@click.option("--no-input", is_flag=True, help="Ask nothing, and use the defaults.")
def command(
    folder: Path | None,
    package: str | None,
    workflow: str | None,
    template: str,
    version: str | None,
    provider: str | None,
    tools_source: str | None,
    no_input: bool,
) -> None:
    """Start a project, with a tested workflow and its eval.

    DIR is the current folder by default. Nothing in it is overwritten.
    """
    from agentme_tools.cli.scaffolding import for_shell, print_advice
    from agentme_tools.files.plain_text import printable
    from agentme_tools.scaffold.names import package_for, package_name, workflow_name
    from agentme_tools.scaffold.project import plan_project

    asking = not no_input and _has_terminal()

    def answer(given: str | None, question: str, default: str, check: Callable[[str], str]) -> str:
        if given is not None or not asking:
            return check(default if given is None else given)
        while True:
            try:
                return check(click.prompt(question, default, err=True).strip())
            except AgentmeError as error:
                click.echo(printable(str(error)), err=True)

    folder = folder or Path(answer(None, "Folder", ".", os.path.expanduser))
    package = answer(package, "Python package", package_for(folder.resolve().name), package_name)
    workflow = answer(workflow, "First workflow", STARTERS[template].workflow, workflow_name)
    if provider is None and asking:
        provider = click.prompt("Model provider", PROVIDERS[0], type=click.Choice(PROVIDERS), err=True)

    plan = plan_project(
        folder,
        package=package,
        workflow=workflow,
        provider=provider or PROVIDERS[0],
        tools_source=tools_source,
        template=template,
        version=version,
    )
    plan.apply()

    click.echo(
        printable(f"Created the package {package} with {workflow} in {plan.root} ({len(plan.new_files)} files).")
    )
    in_git = any((each / ".git").exists() for each in (plan.root, *plan.root.parents))
    steps = [
        ("make setup" if in_git else "git init && make setup", "install the dependencies and git hooks"),
        ("make lint test", "offline, with no key"),
        ("make eval MODEL_PROVIDER=stand-in", "try the eval with no model"),
        ("make setup-secrets" if version else "cp .env.example .env", "add your key, then: make eval"),
    ]
    print_advice(plan.notes, steps if plan.root == Path.cwd() else [(f"cd {for_shell(plan.root)}", ""), *steps])


def _has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
