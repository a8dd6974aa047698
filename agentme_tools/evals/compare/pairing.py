"""Pairing the cases of two runs, and testing whether their difference is more than chance."""

import json
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from agentme_tools.evals.history.gates import ALWAYS_RECORDED
from agentme_tools.evals.history.series import Series
from agentme_tools.evals.model.results import CaseResult, EvalRun, Metric, group_by_case, worst_outcome
from agentme_tools.evals.storage.mlflow.saved_runs import FIGURES


class Pair(NamedTuple):
    """With repeats, each side is the first result that has the case's worst outcome."""

    before: CaseResult
    after: CaseResult


class MetricChange(NamedTuple):
    name: str
    before: float | None
    after: float | None


class TagChange(NamedTuple):
    """A tag's accuracy in each run, and what became of its paired cases."""

    tag: str
    before: Metric
    after: Metric
    broke: int
    fixed: int


@dataclass(frozen=True, kw_only=True)
class Comparison:
    before: EvalRun
    after: EvalRun
    broke: list[Pair]
    fixed: list[Pair]
    still_passing: list[Pair]
    still_failing: list[Pair]
    inconclusive: list[str]
    only_before: list[str]
    only_after: list[str]
    metrics: list[MetricChange]

    @property
    def pairs(self) -> list[Pair]:
        return [*self.broke, *self.fixed, *self.still_passing, *self.still_failing]

    @property
    def edited(self) -> list[str]:
        """The paired cases whose row differs between the runs."""
        return [a.id for a, b in self.pairs if (a.input, a.expected) != (b.input, b.expected)]

    @property
    def telling_metrics(self) -> list[MetricChange]:
        """Without labels, precision is 1 by definition."""
        has_labels = self.before.summary.labels or self.after.summary.labels
        return [metric for metric in self.metrics if metric.name != "precision" or has_labels]

    @property
    def tags(self) -> list[TagChange]:
        sides = self.before.summary.by_tag, self.after.summary.by_tag
        broke, fixed = (Counter(tag for pair in pairs for tag in pair.after.tags) for pairs in (self.broke, self.fixed))
        changes = []
        for tag in sorted({*sides[0], *sides[1]}):
            before, after = (side[tag].accuracy if tag in side else Metric(None) for side in sides)
            changes.append(TagChange(tag, before, after, broke[tag], fixed[tag]))
        return changes

    @property
    def p_value(self) -> float | None:
        """None when no case could be paired."""
        return mcnemar_exact(len(self.broke), len(self.fixed)) if self.pairs else None


def mcnemar_exact(broke: int, fixed: int) -> float:
    """The two-sided chance of a split at least this uneven, were each changed case a fair coin's toss."""
    changed = broke + fixed
    ways, tail = 1, 0
    for count in range(min(broke, fixed) + 1):
        tail += ways
        ways = ways * (changed - count) // (count + 1)
    return min(1.0, 2 * tail / (1 << changed))


def compare_runs(before: EvalRun, after: EvalRun, history: Iterable[Series] = ()) -> Comparison:
    """`history` gives the values of declared metrics."""
    first, second = _one_result_a_case(before), _one_result_a_case(after)
    partners = _partners(first, second)
    shared = [Pair(first[partners[name]], case) for name, case in second.items() if name in partners]
    paired_before = set(partners.values())

    def went(*outcomes: str) -> list[Pair]:
        return [pair for pair in shared if (pair.before.outcome, pair.after.outcome) == outcomes]

    figures = _figures(before, history), _figures(after, history)
    return Comparison(
        before=before,
        after=after,
        broke=went("passed", "failed"),
        fixed=went("failed", "passed"),
        still_passing=went("passed", "passed"),
        still_failing=went("failed", "failed"),
        inconclusive=[a.id for a, b in shared if "inconclusive" in (a.outcome, b.outcome)],
        only_before=[name for name in first if name not in paired_before],
        only_after=[name for name in second if name not in partners],
        metrics=[MetricChange(name, figures[0].get(name), figures[1].get(name)) for name in figures[0] | figures[1]],
    )


def _partners(first: dict[str, CaseResult], second: dict[str, CaseResult]) -> dict[str, str]:
    """For each case of the second run, its id in the first.

    An id that is a position names another row once a row is put before it, so such cases pair by their input first.
    """
    partners = {name: name for name, case in second.items() if name in first and first[name].input == case.input}
    moved: dict[str, deque[str]] = {}
    for name, case in first.items():
        if name not in partners and name.isdigit():
            moved.setdefault(json.dumps(case.input, sort_keys=True), deque()).append(name)
    for name, case in second.items():
        if name not in partners and (earlier := moved.get(json.dumps(case.input, sort_keys=True))):
            partners[name] = earlier.popleft()
    free = first.keys() - set(partners.values())
    return partners | {name: name for name in second if name in free and name not in partners}


def _one_result_a_case(run: EvalRun) -> dict[str, CaseResult]:
    return {
        name: next(case for case in repeats if case.outcome == worst)
        for name, repeats in group_by_case(run.cases).items()
        for worst in [worst_outcome(repeats)]
    }


def _figures(run: EvalRun, history: Iterable[Series]) -> dict[str, float]:
    summary = run.summary
    found = {name: getattr(summary, name).value for name in FIGURES}
    if summary.pass_every and summary.pass_any:
        found |= {f"pass^{run.repeats}": summary.pass_every.value, f"pass@{run.repeats}": summary.pass_any.value}
    found |= {f"scorer.{entry.scorer.name}": entry.mean for entry in summary.scorers}
    found |= {
        "tokens": summary.tokens,
        "cost": summary.cost,
        "duration": None if run.rescored or run.reused else run.duration,
    }
    found |= dict(_declared(run, history))
    return {name: value for name, value in found.items() if value is not None}


def _declared(run: EvalRun, history: Iterable[Series]) -> Iterator[tuple[str, float]]:
    for series in history:
        for entry in series.runs:
            if entry.run_id == run.run_id and entry.name not in ALWAYS_RECORDED:
                yield f"metric.{entry.name}", entry.value
