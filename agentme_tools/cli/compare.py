"""`agentme compare`."""

import json
import os
import sys
from pathlib import Path

import click

from agentme_tools.cli.base import agentme_command, wants_colour


@agentme_command("compare", example="agentme compare triage\nagentme compare triage 3f9c2a1b 8d07e4c5")
@click.argument("name")
@click.argument("run_ids", nargs=-1, metavar="[RUN_A RUN_B]")
@click.option("--all", "every_case", is_flag=True, help="List every case that broke or was fixed, not the first 20.")
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="How to print it.")
def command(name: str, run_ids: tuple[str, ...], every_case: bool, output_format: str) -> None:
    """Compare two runs of an eval, case by case: the last two, or those whose MLflow ids start as given."""
    if len(run_ids) not in (0, 2):
        raise click.UsageError("Give two run ids, the earlier first, or none to compare the last two runs.")
    from agentme_tools.evals.compare.finding import read_two_runs
    from agentme_tools.evals.compare.pairing import compare_runs
    from agentme_tools.evals.compare.report import export_comparison, render_comparison
    from agentme_tools.evals.history.series import find_history_folder, read_all

    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # or a closed port holds the command for minutes
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    before, after = read_two_runs(name, run_ids, Path.cwd())
    comparison = compare_runs(before, after, read_all(find_history_folder(Path.cwd()), f"{after.name}__"))
    if output_format == "json":
        click.echo(json.dumps(export_comparison(comparison), indent=2))
    else:
        click.echo(render_comparison(comparison, every_case=every_case), color=wants_colour(sys.stdout))
