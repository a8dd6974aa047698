"""Intervals and classification metrics. SciPy takes a second to import, so it is only the tests' oracle."""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from statistics import NormalDist, fmean, stdev

Interval = tuple[float, float]
Pairs = Mapping[tuple[str, str | None], int]
"""How often each expected label met each prediction. None predicts nothing."""

Z = 1.96
_SERIES_LIMIT = 200


def wilson_interval(share: float, count: int) -> Interval:
    """The 95% interval of a share that was seen in `count` cases."""
    spread = Z * Z / count
    centre = (share + spread / 2) / (1 + spread)
    half = Z * math.sqrt(share * (1 - share) / count + spread / (4 * count)) / (1 + spread)
    return (0.0 if share == 0 else centre - half, 1.0 if share == 1 else centre + half)


def t_interval(values: Sequence[float]) -> Interval | None:
    """The 95% Student-t interval of a mean."""
    if len(values) < 2:
        return None
    half = t_critical(len(values) - 1) * stdev(values) / math.sqrt(len(values))
    return fmean(values) - half, fmean(values) + half


def t_critical(degrees: int) -> float:
    """The 97.5th percentile of Student's t."""
    if degrees > _SERIES_LIMIT:
        z = NormalDist().inv_cdf(0.975)
        cornish_fisher = (
            z,
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        )
        return math.fsum(term / degrees**power for power, term in enumerate(cornish_fisher))
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        angle = (low + high) / 2
        low, high = (angle, high) if _central_mass(angle, degrees) < 0.95 else (low, angle)
    return math.sqrt(degrees) * math.tan(low)


def _central_mass(angle: float, degrees: int) -> float:
    """P(|T| < √degrees · tan(angle)), which is a finite series for whole degrees of freedom."""
    odd = degrees % 2
    term, total = math.cos(angle) ** odd, 0.0
    for power in range(odd, degrees - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    return 2 / math.pi * (angle + math.sin(angle) * total) if odd else math.sin(angle) * total


def cohens_kappa(pairs: Counter[tuple[bool, bool]]) -> float | None:
    """Two raters' agreement beyond chance, from how often each pair of answers occurred. None if chance is certain."""
    first = pairs[True, True] + pairs[True, False]
    second = pairs[True, True] + pairs[False, True]
    differ_by_chance = first * (pairs.total() - second) + second * (pairs.total() - first)
    return (
        1 - pairs.total() * (pairs[True, False] + pairs[False, True]) / differ_by_chance if differ_by_chance else None
    )


@dataclass
class _Tally:
    """Counts for each label. Ratios are exact, so that a value at its threshold is not lost to rounding."""

    expected: Counter[str] = field(default_factory=Counter)
    predicted: Counter[str] = field(default_factory=Counter)
    correct: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, pairs: Pairs) -> "_Tally":
        tally = cls()
        for (expected, predicted), count in pairs.items():
            tally.expected[expected] += count
            if predicted is not None:
                tally.predicted[predicted] += count
            if predicted == expected:
                tally.correct[expected] += count
        return tally

    @property
    def labels(self) -> set[str]:
        return {*self.expected, *self.predicted}

    def f1(self, label: str, false_alarms: int = 0) -> Fraction:
        return _ratio(2 * self.correct[label], self.expected[label] + self.predicted[label] + false_alarms)


def precision_recall_f1(pairs: Pairs, positive: str | None = None) -> tuple[float, float, float]:
    """Macro averages over the labels that occur, or the figures of the positive label. 0/0 is 0."""
    tally = _Tally.of(pairs)
    labels = tally.labels if positive is None else {positive}
    return (
        float(sum(_ratio(tally.correct[label], tally.predicted[label]) for label in labels) / len(labels)),
        float(sum(_ratio(tally.correct[label], tally.expected[label]) for label in labels) / len(labels)),
        float(sum(tally.f1(label) for label in labels) / len(labels)),
    )


def lowest_f1(known: Pairs, unanswered: Mapping[str, int], labels: Collection[str], positive: str | None) -> float:
    """The F1 if each unanswered case, counted by its expected label, had given the most harmful wrong label."""
    tally = _Tally.of(known)
    tally.expected.update(unanswered)
    wrong = sum(unanswered.values())
    if positive is not None:
        return float(tally.f1(positive, wrong - unanswered.get(positive, 0)))

    # Each further false alarm costs a label less than the one before, so taking the dearest first is optimal.
    def next_loss(label: str, taken: int) -> tuple[Fraction, str, int]:
        return tally.f1(label, taken + 1) - tally.f1(label, taken), label, taken

    occurring = tally.labels
    heap = sorted(next_loss(label, 0) for label in occurring)
    totals = [sum((tally.f1(label) for label in occurring), Fraction())]
    while len(totals) <= wrong:
        if not heap:
            totals.append(totals[-1])
            continue
        loss, label, taken = heapq.heappop(heap)
        if taken < wrong - unanswered.get(label, 0):
            totals.append(totals[-1] + loss)
            heapq.heappush(heap, next_loss(label, taken + 1))
    # A wrong answer may instead bring a label that hasn't occurred into the average, with an F1 of 0.
    unused = min(wrong, len(set(labels) - occurring))
    return float(min(totals[wrong - new] / (len(occurring) + new) for new in range(unused + 1)))


def _ratio(part: int, whole: int) -> Fraction:
    return Fraction(part, whole) if whole else Fraction()
