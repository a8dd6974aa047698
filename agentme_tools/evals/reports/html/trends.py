"""Where a trend chart's marks go. Positions run from 0 to 1, left to right and top to bottom."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from agentme_tools.evals.history.entry import Entry
from agentme_tools.evals.history.rules import Rule
from agentme_tools.evals.history.series import Series
from agentme_tools.evals.history.wording import number

DRAWN_RUNS = 50


class Point(NamedTuple):
    run: Entry
    x: float
    y: float
    baseline_y: float | None
    limit_y: float | None
    """Where the tolerance ends."""
    new_dataset: bool


@dataclass(frozen=True)
class Trend:
    series: Series
    points: list[Point]
    ticks: list[tuple[float, str]]
    step: float
    """The width that each run has."""
    is_current: bool
    """False on the page of a run that isn't the series' latest."""

    @property
    def latest(self) -> Entry:
        return self.series.runs[-1]

    @property
    def name(self) -> str:
        named = self.series.title.endswith(f"__{self.latest.name}")
        return self.latest.name if named else self.series.title.rpartition("__")[2]

    @property
    def eval_name(self) -> str:
        return self.series.title.removesuffix(f"__{self.name}")


def trend_of(series: Series, tail: int | None = None, this_run: str | None = None) -> Trend:
    runs, changes = series.runs[-(tail or DRAWN_RUNS) :], series.dataset_changes()
    ticks = _round_ticks([value for run in runs for value in (run.value, run.baseline) if value is not None])
    low, high = ticks[0], ticks[-1]

    def height(value: float) -> float:
        return min(1.0, max(0.0, (high - value) / (high - low)))

    points = [
        Point(
            run,
            x=(index + 0.5) / len(runs),
            y=height(run.value),
            baseline_y=None if run.baseline is None else height(run.baseline),
            limit_y=None if run.baseline is None else height(_limit(run.rule, run.baseline)),
            new_dataset=run.run_id in changes,
        )
        for index, run in enumerate(runs)
    ]
    digits = next(
        (places for places in range(4, 16) if len({number(tick, None, places) for tick in ticks}) == len(ticks)), 4
    )
    labelled = [(height(tick), number(tick, None, digits)) for tick in ticks]
    return Trend(series, points, labelled, 1 / len(runs), this_run in (None, runs[-1].run_id))


def _limit(rule: Rule, baseline: float) -> float:
    worse = {"higher_is_better": -1, "lower_is_better": 1, "neutral": 0}[rule.direction]
    return baseline + worse * rule.allowance(baseline)


def _round_ticks(values: list[float]) -> list[float]:
    """A few round numbers that span the values."""
    low, high = min(values), max(values)
    if math.isclose(low, high, abs_tol=1e-12):
        margin = max(abs(low) / 10, 1e-9) if low else 1.0
        low = low - margin if low else low
        high = min(high + margin, 1.0) if 0 < high <= 1 else high + margin  # most metrics end at 1
    rough = high / 4 - low / 4
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * (1 - 1e-9))
    return [index * step for index in range(math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6) + 1)]
