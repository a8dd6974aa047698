"""Values and scores, as the data that the page's script shows. All is text: JavaScript would round numbers."""

import json
from typing import Any

from agentme_tools.evals.grading.outcomes import reaches
from agentme_tools.evals.model.results import CaseScore, Metric
from agentme_tools.evals.model.row import is_unfilled
from agentme_tools.evals.wording.messages import shown_output
from agentme_tools.evals.wording.values import format_value
from agentme_tools.files.plain_text import printable_lines

MAX_TEXT = 10_000


def expected_and_actual(expected: Any, output: Any, *, answered: bool = True) -> dict[str, str]:
    actual = shown_output(output, expected)
    if is_unfilled(expected):
        return {"expected": "(not filled in)", "actual": shown_text(actual)}
    # "10" and 10 must not look alike where that is the very difference.
    quoted = answered and isinstance(expected, str) != isinstance(actual, str) and expected is not None
    return {
        "expected": shown_text(expected, quoted=quoted, sort=True),
        "actual": shown_text(actual, quoted=quoted, sort=True),
    }


def score_data(score: CaseScore) -> dict[str, Any]:
    scorer, details = score.scorer, score.details
    reached = score.value is not None and reaches(score.value, scorer.threshold)
    shown: dict[str, Any] = {
        "name": printable_lines(scorer.name),
        "value": format_value(Metric(score.value, threshold=None if reached else scorer.threshold)),
        "outcome": "inconclusive" if score.value is None else "passed" if reached else "failed",
        "reason": shown_text(score.reason),
    }
    if scorer.type in ("equals", "exact-diff") and score.value == 0:
        differences = details["differences"] if details else []
        if all(difference["path"] == "$" for difference in differences):
            shown["differs"] = True  # as a whole, so the page marks the words
        else:
            keys = ("path", "kind", "expected", "actual")
            shown["differences"] = [[shown_text(difference.get(key, "")) for key in keys] for difference in differences]
            shown["moreDifferences"] = details["count"] - len(differences)
    elif details and not (reached and scorer.type in ("trajectory", "step-budget")) and scorer.type != "verdict":
        shown["details"] = shown_text(details)
    return shown


def shown_text(value: Any, *, quoted: bool = False, sort: bool = False, indent: int | None = 2) -> str:
    if quoted or not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, indent=indent, sort_keys=sort)
    more = f"\n… {len(value) - MAX_TEXT:,} more characters are in the MLflow run." if len(value) > MAX_TEXT else ""
    return printable_lines(value[:MAX_TEXT].replace("\r\n", "\n")) + more


def without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None and value != []}
