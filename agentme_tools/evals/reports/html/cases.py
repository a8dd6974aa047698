"""The cases, as the data that the page's script shows. Values are text already: JavaScript would round long numbers."""

import json
from typing import Any

from agentme_tools.evals.grading.outcomes import reaches
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.model.results import CaseResult, CaseScore, EvalRun, Metric
from agentme_tools.evals.wording.values import case_title, format_value
from agentme_tools.files.plain_text import printable_lines

MAX_TEXT = 10_000
MAX_STEPS = 200
_ORDER = {"failed": 0, "inconclusive": 1, "passed": 2}


def case_data(run: EvalRun, labels: Labels) -> list[dict[str, Any]]:
    """Those that failed come first."""
    return [_case(case, run, labels) for case in sorted(run.cases, key=lambda case: _ORDER[case.outcome])]


def _case(case: CaseResult, run: EvalRun, labels: Labels) -> dict[str, Any]:
    seen = case.observation
    answered = seen.error is None
    # "10" and 10 must not look alike where that is the very difference.
    quoted = answered and isinstance(case.expected, str) != isinstance(seen.output, str)
    facts = {
        "Time": f"{seen.duration:,.2f} s",
        "Tokens": seen.tokens and f"{seen.tokens:,}",
        "Cost": seen.cost and f"{seen.cost:,.4g}",
        "Attempts": seen.attempts > 1 and seen.attempts,
        "Stopped by": seen.stop != "completed" and seen.stop,
        "Model": ", ".join(seen.models),
        "Trace": seen.trace_id,
    }
    fields = {
        "actual": _text(seen.output, quoted=quoted, sort=True) if answered else None,
        "mean": case.mean,
        "reason": _text(case.reason),
        "scores": [_score(score) for score in case.scores],
        "nodes": [printable_lines(node) for node in seen.nodes[:MAX_STEPS]],
        "tools": [[printable_lines(call.name), _text(call.arguments, indent=None)] for call in seen.tools[:MAX_STEPS]],
        "moreNodes": len(seen.nodes[MAX_STEPS:]) or None,
        "moreTools": len(seen.tools[MAX_STEPS:]) or None,
        "verdicts": [
            [printable_lines(verdict.node), verdict.level, [_finding(finding) for finding in verdict.findings]]
            for verdict in seen.verdicts[-MAX_STEPS:]
        ],
        "cell": _cell(case, labels) if labels.names and case.outcome != "inconclusive" else None,
    }
    return {
        "id": printable_lines(case_title(case, run.repeats)),
        "outcome": case.outcome,
        "input": _text(case.input),
        "expected": _text(case.expected, quoted=quoted, sort=True),
        "facts": {name: printable_lines(str(fact)) for name, fact in facts.items() if fact},
        **{name: value for name, value in fields.items() if value is not None and value != []},
    }


def _cell(case: CaseResult, labels: Labels) -> list[str | None]:
    predicted = labels.name_of(case.observation.output) if case.observation.error is None else None
    return [labels.name_of(case.expected), predicted]


def _score(score: CaseScore) -> dict[str, Any]:
    scorer, details = score.scorer, score.details
    reached = score.value is not None and reaches(score.value, scorer.threshold)
    shown: dict[str, Any] = {
        "name": printable_lines(scorer.name),
        "value": format_value(Metric(score.value, threshold=None if reached else scorer.threshold)),
        "outcome": "inconclusive" if score.value is None else "passed" if reached else "failed",
        "reason": _text(score.reason),
    }
    if scorer.type in ("equals", "exact-diff") and score.value == 0:
        differences = details["differences"] if details else []
        if all(each["path"] == "$" for each in differences):
            shown["differs"] = True  # as a whole, so the page marks the words
        else:
            keys = ("path", "kind", "expected", "actual")
            shown["differences"] = [[_text(each.get(key, "")) for key in keys] for each in differences]
            shown["moreDifferences"] = details["count"] - len(differences)
    elif details and not (reached and scorer.type in ("trajectory", "step-budget")) and scorer.type != "verdict":
        shown["details"] = _text(details)
    return shown


def _finding(finding: Any) -> list[str]:
    rest = (value for key, value in finding.items() if key not in ("level", "title") and value)
    return [_text(finding.get("level", "")), _text(finding.get("title", "")), " ".join(map(_text, rest))]


def _text(value: Any, *, quoted: bool = False, sort: bool = False, indent: int | None = 2) -> str:
    if quoted or not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, indent=indent, sort_keys=sort)
    more = f"\n… {len(value) - MAX_TEXT:,} more characters are in the MLflow run." if len(value) > MAX_TEXT else ""
    return printable_lines(value[:MAX_TEXT].replace("\r\n", "\n")) + more
