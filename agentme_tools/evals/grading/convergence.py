"""How accuracy and F1 settle as samples are added, by the standard's formulas."""

from collections.abc import Sequence

from agentme_tools.evals.grading.summary import summarise
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.model.results import CaseResult, Convergence

_EVERY_POINT_UP_TO = 50
_WINDOW = 10


def plotted_counts(total: int) -> list[int]:
    step = 1 if total <= _EVERY_POINT_UP_TO else max(5, total // 10)
    return sorted({1, total, *range(step, total + 1, step)})


def convergence_of(cases: Sequence[CaseResult], labels: Labels, tolerance: float) -> Convergence | None:
    """Over the cases that were measured, in their order. `tolerance` is in percentage points."""
    measured = [case for case in cases if case.outcome != "inconclusive"]
    if not measured:
        return None

    def figures(count: int) -> tuple[float, float]:
        summary = summarise(measured[:count], labels, None, None)
        return summary.accuracy.value or 0.0, summary.f1.value or 0.0

    total, window = len(measured), min(_WINDOW, len(measured))
    points = tuple((count, *figures(count)) for count in plotted_counts(total))
    accuracy, f1 = (
        abs(last - earlier) * 100 for last, earlier in zip(figures(total), figures(total - window + 1), strict=True)
    )
    return Convergence(points, window, accuracy, f1, is_stable=round(max(accuracy, f1), 9) <= tolerance)
