"""Whether one case passed. What wasn't measured can neither pass a case nor fail it."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.results import CaseScore, Outcome

_FLOAT_ERROR = 1e-12


class Decision(NamedTuple):
    outcome: Outcome
    reason: str = ""
    failed_gates: tuple[str, ...] = ()


def reaches(value: float, threshold: float) -> bool:
    """Three scores of 0.7 average just under 0.7 in floats, and still reach it."""
    return value >= threshold - _FLOAT_ERROR


def weighted_mean(scores: Iterable[CaseScore], unavailable_as: float | None = None) -> float | None:
    """The mean of the available scores, or of all with a value put in for the others. None if nothing counts."""
    counted = [
        (score.scorer.weight, value)
        for score in scores
        if (value := unavailable_as if score.value is None else score.value) is not None
    ]
    total = math.fsum(weight for weight, _ in counted)
    return math.fsum(weight * value for weight, value in counted) / total if total else None


def decide(observation: Observation, scores: Sequence[CaseScore], pass_threshold: float) -> Decision:
    if observation.error is not None:
        return Decision("inconclusive" if observation.stop == "unavailable" else "failed", observation.error)

    if broken := [score for score in _below_threshold(scores) if score.scorer.gate]:
        reason = "; ".join(f"gate {score.scorer.name}: {score.reason}" for score in broken)
        return Decision("failed", reason, tuple(score.scorer.name for score in broken))

    unavailable = [score for score in scores if score.value is None]
    gates_only = all(score.scorer.gate for score in scores)
    best = None if gates_only else weighted_mean(scores, unavailable_as=1)
    worst = None if gates_only else weighted_mean(scores, unavailable_as=0)
    if best is not None and not reaches(best, pass_threshold):
        return Decision("failed", _explain_mean(scores, best, pass_threshold))

    has_gate = any(score.scorer.gate for score in scores)
    mean_holds = has_gate if worst is None else reaches(worst, pass_threshold)
    if mean_holds and len(unavailable) < len(scores) and not any(score.scorer.gate for score in unavailable):
        return Decision("passed")
    reason = "; ".join(f"{score.scorer.name} is unavailable: {score.reason}" for score in unavailable)
    return Decision("inconclusive", reason or "no score counts, because there is no gate and no weight above 0")


def _below_threshold(scores: Iterable[CaseScore]) -> list[CaseScore]:
    return [score for score in scores if score.value is not None and not reaches(score.value, score.scorer.threshold)]


def _explain_mean(scores: Sequence[CaseScore], best: float, pass_threshold: float) -> str:
    counted = [score for score in scores if score.scorer.weight]
    low = [score for score in counted if score.value is not None and not reaches(score.value, pass_threshold)]
    if len(counted) == 1:
        return f"{low[0].scorer.name} scored {best:.6g}, under {pass_threshold:g}: {low[0].reason}"
    at_most = "at most " if any(score.value is None for score in counted) else ""
    causes = "".join(f"; {score.scorer.name} scored {score.value:.3g}: {score.reason}" for score in low)
    return f"the mean score is {at_most}{best:.6g}, under {pass_threshold:g}{causes}"
