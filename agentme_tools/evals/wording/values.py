"""Numbers and users' values as text, for every kind of report."""

import json
from typing import Any

from agentme_tools.evals.model.results import CaseResult, Metric, Summary
from agentme_tools.files.plain_text import printable

MISSING = "—"
MARKS = {"passed": "✓", "failed": "✗", "inconclusive": "?", "PASS": "✓", "FAIL": "✗", "INCONCLUSIVE": "?"}
TAG_COLUMNS = ("Tag", "Cases", "Accuracy", "95% CI", "Threshold", "Status")


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def one_line(value: Any, limit: int) -> str:
    whole = as_text(value)
    text = " ".join(whole[: limit * 8].split())
    return printable(text if len(text) <= limit and len(whole) <= limit * 8 else text[: limit - 1] + "…")


def format_threshold(threshold: float) -> str:
    return f"{threshold:.2f}" if float(f"{threshold:.2f}") == threshold else repr(threshold)


def format_value(metric: Metric) -> str:
    """Two digits, or as many more as it takes to stay on the same side of the threshold."""
    value, threshold = metric.value, metric.threshold
    if value is None:
        return MISSING
    for digits in range(2, 17):
        text = f"{value:.{digits}f}"
        if threshold is None or (float(text) >= threshold) == (value >= threshold):
            return text
    return repr(value)


def format_interval(metric: Metric) -> str:
    return MISSING if metric.interval is None else "[{:.2f}, {:.2f}]".format(*metric.interval)


def format_thresholds(summary: Summary) -> str:
    return ", ".join(f"{name} ≥ {format_threshold(least)}" for name, _, least in with_thresholds(summary))


def with_thresholds(summary: Summary) -> list[tuple[str, Metric, float]]:
    """The name, the figure and the threshold of all that has one, the tags' figures included."""
    parts = [("", summary), *((f" of {one_line(tag, 60)}", part) for tag, part in summary.by_tag.items())]
    named = (
        (name + of, metric) for of, part in parts for name, metric in (("accuracy", part.accuracy), ("F1", part.f1))
    )
    return [(name, metric, metric.threshold) for name, metric in named if metric.threshold is not None]


def named_figures(summary: Summary, repeats: int = 1) -> dict[str, Metric]:
    """The overall figures. Without labels nothing can be a false alarm, so precision has no value."""
    named = {"Accuracy": summary.accuracy}
    if summary.pass_every and summary.pass_any:
        named |= {f"pass^{repeats}": summary.pass_every, f"pass@{repeats}": summary.pass_any}
    precision = summary.precision if summary.labels else Metric(None)
    return named | {"F1 Score": summary.f1, "Precision": precision, "Recall": summary.recall}


def metric_cells(metric: Metric) -> tuple[str, str, str, str]:
    """A figure's value, interval, threshold and status."""
    return (
        format_value(metric),
        format_interval(metric),
        MISSING if metric.threshold is None else f"≥ {format_threshold(metric.threshold)}",
        MISSING if metric.status is None else f"{MARKS[metric.status]} {metric.status}",
    )


def metric_rows(summary: Summary, repeats: int = 1) -> list[tuple[str, ...]]:
    """The name and the cells of each overall figure."""
    rows: list[tuple[str, ...]] = [
        (name, *metric_cells(metric)) for name, metric in named_figures(summary, repeats).items()
    ]
    rows.append(("Samples", str(summary.samples), MISSING, MISSING, MISSING))
    if summary.inconclusive:
        rows.append(("Inconclusive", str(summary.inconclusive), MISSING, MISSING, MISSING))
    return rows


def tag_rows(summary: Summary) -> list[tuple[str, ...]]:
    """Under `TAG_COLUMNS`, each tag's name, its number of cases, and the cells of its accuracy."""
    return [
        (one_line(tag, 60), count_cases(part), *metric_cells(part.accuracy)) for tag, part in summary.by_tag.items()
    ]


def count_cases(summary: Summary) -> str:
    return f"{summary.samples:,}" + (f" ({summary.inconclusive:,} inconclusive)" if summary.inconclusive else "")


def case_title(case: CaseResult, repeats: int) -> str:
    return case.id if repeats == 1 else f"{case.id} (repeat {case.repeat})"
