"""`agentme metrics`."""

from __future__ import annotations

import json
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from agentme_tools.cli.base import agentme_command, wants_colour
from agentme_tools.errors import AgentmeError, ExitStatus, did_you_mean
from agentme_tools.files.plain_text import printable

if TYPE_CHECKING:
    from agentme_tools.evals.history.series import Series

_DEFAULT_TAIL = 10


@agentme_command(
    "metrics",
    example="agentme metrics triage -v --tail 5\nagentme metrics --check\nagentme metrics --format html > trends.html",
)
@click.argument("containing", default="", metavar="[FILTER]")
@click.option("-v", "--verbose", is_flag=True, help="Show each series' last runs, and a traceback on errors.")
@click.option(
    "--tail", type=click.IntRange(min=1), metavar="N", help=f"Show the last N runs; -v alone shows {_DEFAULT_TAIL}."
)
@click.option("--check", is_flag=True, help="Exit with 1 if a series' latest run regressed, with 2 if there is none.")
@click.option("--accept", is_flag=True, help="Make each series' latest value the new start of its baseline.")
@click.option(
    "--format", "output_format", type=click.Choice(["text", "json", "html"]), default="text", help="How to print them."
)
def command(containing: str, verbose: bool, tail: int | None, check: bool, accept: bool, output_format: str) -> int:
    """Show the history of the evals' metrics, or of the series whose name contains FILTER."""
    from agentme_tools.evals.history.series import find_history_folder, read_all

    if check and accept:
        raise AgentmeError("--accept changes the history and --check doesn't. Pass one of them.")
    folder = find_history_folder(Path.cwd())
    found = read_all(folder, containing)
    if not found:
        titles = [series.title for series in read_all(folder)]
        message = _explain_nothing(containing, titles)
        if check or accept:
            raise AgentmeError(message)
        _tell(message)
    if accept:
        # The command that a report suggests must not also accept `eval__tone_strict` along with `eval__tone`.
        _accept([series for series in found if series.title == containing] or found)
        found = read_all(folder, containing)
    _print(found, output_format, tail or (_DEFAULT_TAIL if verbose and output_format == "text" else None))
    for series in found:
        for fault in series.faults:
            _tell(str(fault))
    return _check(found) if check else ExitStatus.OK


def _explain_nothing(containing: str, titles: list[str]) -> str:
    if not titles:
        return (
            "There is no metric history in evals/_metrics/ yet. Run an eval: each complete run adds to it, "
            "unless it is rescored, inconclusive or on a stand-in model."
        )
    parts = {part for title in titles for part in (title, *title.split("__"))}
    hint = did_you_mean(containing, parts) or " Run without a filter to see them all."
    return printable(f"No series has `{containing}` in its name.{hint}")


def _print(found: list[Series], output_format: str, tail: int | None) -> None:
    from agentme_tools.evals.history.listing import export_history, render_listing

    if output_format == "json":
        click.echo(json.dumps(export_history(found, tail), indent=2))
    elif output_format == "html":
        from agentme_tools.evals.reports.html import render_history_page

        click.echo(render_history_page(found, tail), nl=False)
    elif listed := [series for series in found if series.runs]:
        click.echo(render_listing(listed, tail), color=wants_colour(sys.stdout))


def _accept(found: list[Series]) -> None:
    from agentme_tools.evals.history.series import accept_latest
    from agentme_tools.evals.history.wording import number
    from agentme_tools.evals.model.faults import InvalidFilesError

    if damage := [fault for series in found for fault in series.damage]:
        raise InvalidFilesError(damage)
    accepted = [series for series in found if series.runs and accept_latest(series)]
    for series in accepted:
        latest = series.runs[-1]
        _tell(f"Accepted {number(latest.value, latest.unit)} as the new start of {series.title}.")
        if latest.rule.pinned is not None:
            _tell(f"Its baseline is pinned, so runs are held to {number(latest.baseline)} until you change that.")
    if not accepted:
        _tell("Nothing to accept: no latest run regressed, and no baseline would move.")


def _check(found: list[Series]) -> ExitStatus:
    if regressed := [series.title for series in found if series.runs and series.runs[-1].failing]:
        for title in regressed:
            _tell(f"Regressed: {title}. If that is intended, run: agentme metrics --accept {shlex.quote(title)}")
        return ExitStatus.FAILED
    if any(series.faults for series in found):
        raise AgentmeError("The check can't pass while a line is unreadable, because it may be the latest run's.")
    _tell(f"No regression in {len(found):,} series.")
    return ExitStatus.OK


def _tell(message: str) -> None:
    click.echo(printable(message), err=True)
