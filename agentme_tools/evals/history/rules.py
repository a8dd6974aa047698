"""What a metric is compared with, and how much worse is a regression."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean
from typing import Literal

Direction = Literal["higher_is_better", "lower_is_better", "neutral"]
Strategy = Literal["last", "rolling_mean", "best", "pinned"]

_SIGNIFICANT_DIGITS = 12


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    direction: Direction = "neutral"
    strategy: Strategy = "last"
    pinned: float | None = None
    window: int = 5
    tolerance: float = 0.0
    tolerance_pct: float = 0.0
    gate: bool = False

    def baseline(self, values: Sequence[float]) -> float | None:
        """The baseline after these values, the oldest first."""
        if self.strategy == "pinned":
            return self.pinned
        if not values:
            return None
        if self.strategy == "best":
            return min(values) if self.direction == "lower_is_better" else max(values)
        return mean(values[-self.window :]) if self.strategy == "rolling_mean" else values[-1]

    def allowance(self, baseline: float) -> float:
        return max(self.tolerance, self.tolerance_pct * abs(baseline))

    def regresses(self, value: float, baseline: float | None) -> bool:
        if baseline is None or self.direction == "neutral":
            return False
        worsening = value - baseline if self.direction == "lower_is_better" else baseline - value
        float_error = max(abs(value), abs(baseline)) / math.pow(10, _SIGNIFICANT_DIGITS)
        return worsening > self.allowance(baseline) + float_error

    def worst_and_best(self, bounds: tuple[float, float]) -> tuple[float, float]:
        low, high = bounds
        return (high, low) if self.direction == "lower_is_better" else (low, high)


def deltas(value: float, baseline: float | None) -> tuple[float | None, float | None]:
    """The change, without its float error, and that as a fraction of the baseline's size."""
    if baseline is None or not math.isfinite(value - baseline):
        return None, None
    size = max(abs(value), abs(baseline)) or 1.0
    delta = round(value - baseline, _SIGNIFICANT_DIGITS - math.ceil(math.log10(size))) + 0.0
    return delta, round(delta / abs(baseline), 4) + 0.0 if baseline and math.isfinite(delta / baseline) else None
