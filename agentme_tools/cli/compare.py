"""`agentme compare`."""

import json
import sys
from pathlib import Path

import click

from agentme_tools.cli.base import agentme_command, wants_colour

EXAMPLE = """agentme compare triage
agentme compare triage 3f9c2a1b 8d07e4c5
agentme compare triage small large --format html > comparison.html"""


@agentme_command("compare", example=EXAMPLE)
@click.argument("name")
@click.argument("choices", nargs=-1, metavar="[BEFORE AFTER]")
@click.option("--all", "every_case", is_flag=True, help="List every case that broke or was fixed, not the first 20.")
@click.option(
    "--format", "output_format", type=click.Choice(["text", "json", "html"]), default="text", help="How to print it."
)
def command(name: str, choices: tuple[str, ...], every_case: bool, output_format: str) -> None:
    """Compare two runs of an eval, case by case: the last two, or those named.

    BEFORE and AFTER are each the start of an MLflow run's id, a variant's name for its last run, or `baseline` for the
    last run that was no trial.
    """
    if len(choices) not in (0, 2):
        raise click.UsageError("Give two run ids or variants, the earlier first, or none to compare the last two runs.")
    from agentme_tools.evals.compare.finding import read_two_runs
    from agentme_tools.evals.compare.pairing import compare_runs
    from agentme_tools.evals.compare.report import export_comparison, render_comparison
    from agentme_tools.evals.history.series import find_history_folder, read_all

    before, after = read_two_runs(name, choices, Path.cwd())
    history = read_all(find_history_folder(Path.cwd()), f"{after.name.replace('/', '__')}__")
    comparison = compare_runs(before, after, history)
    if output_format == "json":
        click.echo(json.dumps(export_comparison(comparison), indent=2))
    elif output_format == "html":
        from agentme_tools.evals.compare.page import render_comparison_page

        click.echo(render_comparison_page(comparison))
    else:
        click.echo(render_comparison(comparison, every_case=every_case), color=wants_colour(sys.stdout))
