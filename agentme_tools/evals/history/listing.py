"""What `agentme metrics` prints, as text and as JSON."""

from collections.abc import Sequence
from typing import Any

import click

from agentme_tools.evals.history import wording
from agentme_tools.evals.history.entry import Entry
from agentme_tools.evals.history.series import Series
from agentme_tools.evals.wording.columns import align
from agentme_tools.evals.wording.values import MISSING, one_line

TREND_RUNS = 12
_BARS = "▁▂▃▄▅▆▇█"
_COLOURS = {"regressed": "red", "ok": "green", "accepted": "cyan"}


def render_listing(found: Sequence[Series], tail: int | None) -> str:
    """A line for each series and, with `tail`, its last runs, with colour codes for `click.echo` to keep or drop."""
    header = ("Series", "Runs", "Latest", "Baseline", "Change", "Range", "Trend", "Status")
    blocks = [align(header, [_overview(series) for series in found])]
    if tail:
        blocks += [_details(series, tail) for series in found]
    return "\n\n".join(blocks)


def export_history(found: Sequence[Series], tail: int | None) -> dict[str, Any]:
    return {
        "version": 1,
        "series": [_export(series, tail) for series in found if series.runs],
        "faults": [
            {"series": series.title, "line": fault.line, "message": fault.message}
            for series in found
            for fault in series.faults
        ],
    }


def trend_line(values: Sequence[float]) -> str:
    low, span = min(values), max(values) - min(values)
    return "".join(_BARS[round((value - low) / span * (len(_BARS) - 1)) if span else 3] for value in values)


def _overview(series: Series) -> tuple[str, ...]:
    latest, values = series.runs[-1], [run.value for run in series.runs]
    value, baseline = wording.value_and_baseline(latest)
    start = series.baseline(latest.rule) if latest.accepted else latest.baseline
    return (
        one_line(series.title, 200),
        f"{len(values):,}",
        value,
        wording.number(start, latest.unit) if latest.accepted else baseline,
        wording.change(latest.value, start),
        f"{wording.number(min(values))} to {wording.number(max(values))}",
        trend_line(values[-TREND_RUNS:]),
        _status(latest, series.dataset_changes()),
    )


def _details(series: Series, tail: int) -> str:
    changes = series.dataset_changes()
    rows = [
        (
            f"{run.ts:%Y-%m-%d %H:%M}",
            one_line(run.run_id[:8], 8),
            one_line((run.git_sha or MISSING)[:7], 7),
            *wording.value_and_baseline(run),
            wording.change(run.value, run.baseline),
            _status(run, changes),
        )
        for run in series.runs[-tail:]
    ]
    title = click.style(one_line(series.title, 200), bold=True)
    table = align(("Time (UTC)", "Run", "Commit", "Value", "Baseline", "Change", "Status"), rows, indent="  ")
    return f"{title}\n  {wording.describe_rule(series.runs[-1].rule)}\n{table}"


def _status(run: Entry, dataset_changes: set[str]) -> str:
    status = wording.status(run)
    shown = click.style(status.upper() if run.failing else status, fg=_COLOURS.get(status))
    return f"{shown}, dataset changed" if run.run_id in dataset_changes else shown


def _export(series: Series, tail: int | None) -> dict[str, Any]:
    latest, values = series.runs[-1], [run.value for run in series.runs]
    return {
        "series": series.title,
        "eval_id": latest.eval_id,
        "name": latest.name,
        "unit": latest.unit,
        "direction": latest.rule.direction,
        "runs": len(values),
        "latest": latest.value,
        "baseline": latest.baseline,
        "next_baseline": series.baseline(latest.rule),
        "min": min(values),
        "max": max(values),
        "regressed": latest.failing,
        "dataset_changed": latest.run_id in series.dataset_changes(),
        "rows": [run.to_json() for run in series.runs[-(tail or len(values)) :]],
    }
