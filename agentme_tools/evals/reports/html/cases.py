"""The cases, as the data that the page's script shows."""

from typing import Any

from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.model.results import CaseResult, EvalRun
from agentme_tools.evals.reports.html.scores import expected_and_actual, score_data, shown_text, without_empty
from agentme_tools.evals.reports.html.transcripts import transcript_data
from agentme_tools.evals.reports.notes import trace_address
from agentme_tools.evals.wording.messages import shown_input
from agentme_tools.evals.wording.values import case_title
from agentme_tools.files.plain_text import printable_lines

MAX_STEPS = 200
_ORDER = {"failed": 0, "inconclusive": 1, "passed": 2}


def case_data(run: EvalRun, labels: Labels) -> list[dict[str, Any]]:
    """Those that failed come first."""
    return [one_case(case, run, labels) for case in sorted(run.cases, key=lambda case: _ORDER[case.outcome])]


def one_case(case: CaseResult, run: EvalRun, labels: Labels) -> dict[str, Any]:
    seen = case.observation
    sides = expected_and_actual(case.expected, case.actual, answered=seen.error is None)
    judged_turns = {score.scorer.name for turn in case.turns for score in turn.scores}
    listed_tools = () if seen.transcript else seen.tools
    facts = {
        "Time": f"{seen.duration:,.2f} s",
        "Tokens": seen.tokens and f"{seen.tokens:,}",
        "Cost": seen.cost and f"{seen.cost:,.4g}",
        "Attempts": seen.attempts > 1 and seen.attempts,
        "Stopped by": seen.stop != "completed" and seen.stop,
        "Model": ", ".join(seen.models),
    }
    fields = {
        **transcript_data(case),
        "actual": sides["actual"] if seen.error is None else None,
        "tags": [printable_lines(tag) for tag in case.tags],
        "trace": seen.trace_id and printable_lines(seen.trace_id),
        "traceUrl": seen.trace_id and trace_address(run, seen.trace_id),
        "mean": case.mean,
        "reason": shown_text(case.reason),
        "scores": [score_data(score) for score in case.scores if score.scorer.name not in judged_turns],
        "nodes": [printable_lines(node) for node in seen.nodes[:MAX_STEPS]],
        "tools": [
            [printable_lines(call.name), shown_text(call.arguments, indent=None)] for call in listed_tools[:MAX_STEPS]
        ],
        "moreNodes": len(seen.nodes[MAX_STEPS:]) or None,
        "moreTools": len(listed_tools[MAX_STEPS:]) or None,
        "verdicts": [
            [printable_lines(verdict.node), verdict.level, [_finding(finding) for finding in verdict.findings]]
            for verdict in seen.verdicts[-MAX_STEPS:]
        ],
        "cell": _cell(case, labels) if labels.names and case.outcome != "inconclusive" else None,
    }
    return {
        "id": printable_lines(case_title(case, run.repeats)),
        "outcome": case.outcome,
        "input": shown_text(shown_input(case)),
        "expected": sides["expected"],
        "facts": {name: printable_lines(str(fact)) for name, fact in facts.items() if fact},
        **without_empty(fields),
    }


def _cell(case: CaseResult, labels: Labels) -> list[str | None]:
    predicted = labels.name_of(case.actual) if case.observation.error is None else None
    return [labels.name_of(case.expected), predicted]


def _finding(finding: Any) -> list[str]:
    rest = (value for key, value in finding.items() if key not in ("level", "title") and value)
    return [shown_text(finding.get("level", "")), shown_text(finding.get("title", "")), " ".join(map(shown_text, rest))]
