"""The summary that the script prints: what went wrong first, and the result last."""

from collections.abc import Iterator
from pathlib import Path

import click

from agentme_tools.evals.model.golden import HUMAN_REVIEW, report_name
from agentme_tools.evals.model.results import REPORT_NAME, EvalRun
from agentme_tools.evals.reports import notes
from agentme_tools.evals.wording.columns import align
from agentme_tools.evals.wording.messages import shown_input
from agentme_tools.evals.wording.values import MARKS, MISSING, TAG_COLUMNS, case_title, metric_rows, one_line, tag_rows
from agentme_tools.files.plain_text import printable

_LISTED = 20
_COLOURS = {"failed": "red", "inconclusive": "yellow", "PASS": "green", "FAIL": "red"}


def render_summary(run: EvalRun, folder: Path) -> str:
    """Text with colour codes, which `click.echo` drops where they aren't wanted."""
    summary = run.summary
    remarks = [*run.notes, *notes.flips(run), *notes.verdict_counts(summary), *notes.caveats(run)]
    remarks += notes.missed_thresholds(summary) if run.types else []
    counts = f"{summary.passed:,} passed, {summary.failed:,} failed, {summary.inconclusive:,} inconclusive"
    result = click.style(run.result, fg=_COLOURS.get(run.result, "yellow"), bold=True)
    here = Path.cwd()
    names = [report_name(part.name) for part in run.types] + [report_name(HUMAN_REVIEW)] * bool(run.reviews)
    reports = [folder / name for name in names or [REPORT_NAME]]
    blocks = [
        list(_problems(run, "failed")),
        list(_problems(run, "inconclusive")),
        [] if run.types else list(_figures(run)),
        list(_tags(run)),
        [one_line(remark, 2000) for remark in remarks],
        [
            *(
                printable(f"Report: {path.relative_to(here) if path.is_relative_to(here) else path}")
                for path in reports
            ),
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
        yield f"  {title}  {one_line(shown_input(case), 80)}"
        yield f"      {one_line(case.reason, 300)}"
    if len(cases) > _LISTED:
        yield f"  … and {len(cases) - _LISTED:,} more, all in the report"


def _tags(run: EvalRun) -> Iterator[str]:
    """Of many tags, those that miss a threshold and then the worst."""
    figures = [part.accuracy for part in run.summary.by_tag.values()]
    ranked = sorted(range(len(figures)), key=lambda at: (figures[at].status in (None, "PASS"), figures[at].value or 0))
    rows = tag_rows(run.summary)
    width = 6 if any(figure.threshold is not None for figure in figures) else 4
    if shown := [rows[at][:width] for at in sorted(ranked[:_LISTED])]:
        yield align(TAG_COLUMNS[:width], [[*row[:3], *(cell.strip(MISSING) for cell in row[3:])] for row in shown])
    if len(rows) > _LISTED:
        yield f"… and {len(rows) - _LISTED:,} more, all in the report"


def _figures(run: EvalRun) -> Iterator[str]:
    rows = [
        (name, value, *("" if cell == MISSING else cell for cell in rest))
        for name, value, *rest in metric_rows(run.summary, run.repeats)
        if name != "Precision" or run.summary.labels
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
