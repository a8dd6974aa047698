"""Numbers and users' values as text, for every kind of report."""

import json
from typing import Any

from agentme_tools.evals.model.results import CaseResult, Metric, Summary
from agentme_tools.files.plain_text import printable

MISSING = "—"
MARKS = {"passed": "✓", "failed": "✗", "inconclusive": "?", "PASS": "✓", "FAIL": "✗", "INCONCLUSIVE": "?"}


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
    named = (("accuracy", summary.accuracy.threshold), ("F1", summary.f1.threshold))
    return ", ".join(f"{name} ≥ {format_threshold(least)}" for name, least in named if least is not None)


def metric_rows(summary: Summary) -> list[tuple[str, str, str, str, str]]:
    """Name, value, interval, threshold and status of each overall figure."""
    named = {
        "Accuracy": summary.accuracy,
        "F1 Score": summary.f1,
        "Precision": summary.precision,
        "Recall": summary.recall,
    }
    rows = [
        (
            name,
            format_value(metric),
            format_interval(metric),
            MISSING if metric.threshold is None else f"≥ {format_threshold(metric.threshold)}",
            MISSING if metric.status is None else f"{MARKS[metric.status]} {metric.status}",
        )
        for name, metric in named.items()
    ]
    rows.append(("Samples", str(summary.samples), MISSING, MISSING, MISSING))
    if summary.inconclusive:
        rows.append(("Inconclusive", str(summary.inconclusive), MISSING, MISSING, MISSING))
    return rows


def case_title(case: CaseResult, repeats: int) -> str:
    return case.id if repeats == 1 else f"{case.id} (repeat {case.repeat})"
