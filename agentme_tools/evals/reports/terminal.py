"""The summary that the script prints: what went wrong first, and the result last."""

from collections.abc import Iterator
from pathlib import Path

import click

from agentme_tools.evals.model.results import EvalRun
from agentme_tools.evals.reports import notes
from agentme_tools.evals.wording.values import MARKS, MISSING, case_title, metric_rows, one_line
from agentme_tools.files.plain_text import printable

_LISTED = 20
_COLOURS = {"failed": "red", "inconclusive": "yellow", "PASS": "green", "FAIL": "red"}


def render_summary(run: EvalRun, report: Path) -> str:
    """Text with colour codes, which `click.echo` drops where they aren't wanted."""
    summary = run.summary
    remarks = [*run.notes, *notes.flips(run), *notes.verdict_counts(summary), *notes.caveats(run)]
    counts = f"{summary.passed:,} passed, {summary.failed:,} failed, {summary.inconclusive:,} inconclusive"
    result = click.style(run.result, fg=_COLOURS.get(run.result, "yellow"), bold=True)
    here = Path.cwd()
    blocks = [
        list(_problems(run, "failed")),
        list(_problems(run, "inconclusive")),
        list(_figures(run)),
        [one_line(remark, 2000) for remark in remarks],
        [
            printable(f"Report: {report.relative_to(here) if report.is_relative_to(here) else report}"),
            printable(f"MLflow: {notes.how_to_open(run, here)}"),
            f"{printable(run.name)}: {result} ({counts}, {run.duration:.1f} s)",
        ],
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def _problems(run: EvalRun, outcome: str) -> Iterator[str]:
    cases = [case for case in run.cases if case.outcome == outcome]
    if cases:
        yield click.style(f"{outcome.capitalize()} ({len(cases):,})", bold=True)
    for case in cases[:_LISTED]:
        title = click.style(f"{MARKS[outcome]} {one_line(case_title(case, run.repeats), 80)}", fg=_COLOURS[outcome])
        yield f"  {title}  {one_line(case.input, 80)}"
        yield f"      {one_line(case.reason, 300)}"
    if len(cases) > _LISTED:
        yield f"  … and {len(cases) - _LISTED:,} more, all in the report"


def _figures(run: EvalRun) -> Iterator[str]:
    rows = [
        (name, value, *("" if cell == MISSING else cell for cell in rest))
        for name, value, *rest in metric_rows(run.summary)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
