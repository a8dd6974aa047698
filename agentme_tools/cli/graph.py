"""`agentme graph`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from agentme_tools.cli.analysis import repaired_roots, tell, without_garbage_collection
from agentme_tools.cli.base import agentme_command
from agentme_tools.errors import AgentmeError, ExitStatus
from agentme_tools.files.plain_text import counted, printable, shown_path

if TYPE_CHECKING:
    from agentme_tools.lint.context import Context
    from agentme_tools.source.project import Problem
    from agentme_tools.workflow.diagrams.readme import Diagram
    from agentme_tools.workflow.model.workflow import Workflow


@agentme_command("graph", example="agentme graph src/orders/graph.py\nagentme graph --write")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False, path_type=Path))
@click.option(
    "--format", "output_format", type=click.Choice(["mermaid", "json"]), default="mermaid", help="How to print them."
)
@click.option("--write", is_flag=True, help="Bring the diagram in each workflow's README up to date.")
@click.option("--check", is_flag=True, help="Exit with 1 if --write would change a file.")
@click.option("--no-cache", is_flag=True, hidden=True, expose_value=False)  # accepted, though drawing uses no cache
def command(paths: tuple[Path, ...], output_format: str, write: bool, check: bool) -> int:
    """Draw the workflows in some files or folders, without running them."""
    if write and check:
        raise AgentmeError("--write changes files and --check doesn't. Pass one of them.")
    if output_format == "json" and (write or check):
        raise AgentmeError("A README holds Mermaid. Leave out --format json.")
    repaired_roots(paths)
    with without_garbage_collection():
        from agentme_tools.lint.context import open_projects

        contexts = open_projects(paths)
        workflows = [workflow for context in contexts for workflow in context.recovery.checked_workflows]
        status = ExitStatus.OK
        if output_format == "json":
            from agentme_tools.workflow.diagrams.export import export_workflows

            agents = [agent for context in contexts for agent in context.recovery.checked_agents]
            click.echo(json.dumps(export_workflows(workflows, agents), indent=2))
        elif not workflows:
            tell("No workflow found: nothing here builds a `StateGraph`. `--format json` lists agents too.")
        elif write:
            _write(contexts)
        elif check:
            status = _check(contexts)
        else:
            _draw(workflows)
        # What an unreadable file would have added is unknown, so a check can't pass.
        return ExitStatus.FAILED if _tell_problems(contexts) and (check or write) else status


def _draw(workflows: list[Workflow]) -> None:
    from agentme_tools.workflow.diagrams.mermaid import render_mermaid

    click.echo("\n".join(map(render_mermaid, workflows)), nl=False)
    for workflow in workflows:
        for place, reason in dict.fromkeys((gap.place, gap.reason) for gap in workflow.unresolved):
            tell(f"{shown_path(place.path)}:{place.line}: left out of `{workflow.name}`: {reason}")


def _diagrams(context: Context) -> list[Diagram]:
    from agentme_tools.workflow.diagrams.readme import find_diagrams, needs_diagram

    documented = [workflow for workflow in context.workflows if needs_diagram(workflow, context.project)]
    return find_diagrams(documented, context.project, needs_labels=context.settings.standard.declared)


def _write(contexts: list[Context]) -> None:
    from agentme_tools.files.undo_log import write_undoably
    from agentme_tools.workflow.diagrams.readme import updated_readmes

    contents: dict[Path, bytes] = {}
    for context in contexts:
        diagrams = _diagrams(context)
        if _problems(context):
            tell("Nothing was written, since a diagram drawn without the files below could be wrong.")
            return
        contents |= updated_readmes(diagrams, context.recovery.checked_workflows, context.text_file)
    existing = {path for path in contents if path.exists()}
    write_undoably(contexts[0].root, contents)
    for path in contents:
        click.echo(f"{'Updated' if path in existing else 'Created'} {printable(shown_path(path))}")
    if not contents:
        click.echo("Every diagram is up to date.")


def _check(contexts: list[Context]) -> ExitStatus:
    checked = {workflow for context in contexts for workflow in context.recovery.checked_workflows}
    diagrams = [diagram for context in contexts for diagram in _diagrams(context) if diagram.workflow in checked]
    stale = [diagram for diagram in diagrams if not diagram.is_current]
    for workflow, readme, comparison, _ in stale:
        if comparison is None:
            where, faults = shown_path(readme or workflow.place.path), ["is missing"]
        else:
            where = f"{shown_path(comparison.chart.place.path)}:{comparison.chart.place.line}"
            faults = [difference.text for difference in comparison.differences]
            faults = faults or [
                "is out of date" if comparison.chart.drawn_for else "has a conditional edge without a label"
            ]
        for fault in faults:
            click.echo(printable(f"{where}: the diagram of `{workflow.name}` {fault}"))
    if stale:
        tell(f"Run `agentme graph --write` to draw {counted(len(stale), 'diagram')} from the code.")
    else:
        click.echo(f"{counted(len(diagrams), 'diagram')} up to date.")
    return ExitStatus.FAILED if stale else ExitStatus.OK


def _problems(context: Context) -> list[Problem]:
    for path in context.project.named_files:
        context.project.whole_module(path)
    return [problem for problem in context.project.problems if context.project.is_source(problem.place.path)]


def _tell_problems(contexts: list[Context]) -> bool:
    problems = [problem for context in contexts for problem in _problems(context)]
    for place, reason in problems:
        tell(f"{shown_path(place.path)}:{place.line}: this file can't be used: {reason}")
    return bool(problems)
