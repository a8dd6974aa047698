"""From the scores of a case, which may be those of several turns, to its outcome."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from agentme_tools.evals.grading.outcomes import Decision, decide, reaches, weighted_mean
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.results import CaseScore, Outcome, TurnResult
from agentme_tools.evals.model.row import Row

Scored = tuple[int | None, CaseScore]
"""A score, with the number of the turn that it judged, or with None for the whole call."""

_WORST_FIRST: tuple[Outcome, ...] = ("failed", "inconclusive", "passed")


class Grade(NamedTuple):
    decision: Decision
    mean: float | None
    scores: tuple[CaseScore, ...]
    turns: tuple[TurnResult, ...] = ()


def grade_case(row: Row, observation: Observation, scored: Sequence[Scored], pass_threshold: float) -> Grade:
    """Each judged turn must pass on its own scores, and with the checks on the run. The worst one counts."""
    numbers = sorted({number for number, _ in scored if number is not None})
    if not numbers:
        scores = tuple(score for _, score in scored)
        return Grade(decide(observation, scores, pass_threshold), weighted_mean(scores), scores)

    named = [
        (number, replace(score, reason=f"Turn {number}: {score.reason}") if number else score)
        for number, score in scored
    ]
    counted = [[score for judged, score in named if judged in (number, None)] for number in numbers]
    own = [[score for judged, score in named if judged == number] for number in numbers]
    deciding = [scores for scores in own if any(score.scorer.gate or score.scorer.weight for score in scores)]
    decisions = [decide(observation, scores, pass_threshold) for scores in (*counted, *deciding)]
    worst = min(decisions, key=lambda decision: _WORST_FIRST.index(decision.outcome))
    failed_gates = tuple(dict.fromkeys(name for decision in decisions for name in decision.failed_gates))
    by_scorer: dict[str, list[CaseScore]] = {}
    for _, score in named:
        by_scorer.setdefault(score.scorer.name, []).append(score)
    return Grade(
        worst._replace(failed_gates=failed_gates),
        min((mean for scores in counted if (mean := weighted_mean(scores)) is not None), default=None),
        tuple(min(scores, key=_goodness) for scores in by_scorer.values()),
        tuple(_turn_result(row, observation, number, scored, pass_threshold) for number in numbers),
    )


def _turn_result(
    row: Row, observation: Observation, number: int, scored: Sequence[Scored], pass_threshold: float
) -> TurnResult:
    scores = tuple(score for judged, score in scored if judged == number)
    return TurnResult(
        number=number,
        expected=row.turns[number - 1].expected,
        output=observation.turns[number - 1].output,
        scores=scores,
        outcome=decide(observation, scores, pass_threshold).outcome,
    )


def _goodness(score: CaseScore) -> tuple[int, float]:
    """Sorts a score below its threshold first, then one that is unavailable, then those that reach it."""
    if score.value is None:
        return 1, 0.0
    return 2 if reaches(score.value, score.scorer.threshold) else 0, score.value
