"""From the results of the cases to the metrics and the result of the eval."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from agentme_tools.conventions import LEVELS, FindingLevel
from agentme_tools.evals.grading.outcomes import reaches
from agentme_tools.evals.grading.statistics import lowest_f1, precision_recall_f1, t_interval, wilson_interval
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.model.results import (
    CaseResult,
    Confusion,
    Metric,
    Result,
    ScorerInfo,
    ScorerSummary,
    Status,
    Summary,
    group_by_case,
)

_Pairs = Counter[tuple[str, str | None]]


def summarise(
    cases: Sequence[CaseResult],
    labels: Labels,
    min_accuracy: float | None,
    min_f1: float | None,
    min_accuracy_by_tag: Mapping[str, float] | None = None,
) -> Summary:
    """The figures of all the cases, and under `by_tag` those of each tag's, in the order of the tags' names."""
    tagged: dict[str, list[CaseResult]] = {}
    for case in cases:
        for tag in case.tags:
            tagged.setdefault(tag, []).append(case)
    least = min_accuracy_by_tag or {}
    by_tag = {tag: _summarise(tagged[tag], labels, least.get(tag), None) for tag in sorted(tagged)}
    return replace(_summarise(cases, labels, min_accuracy, min_f1), by_tag=by_tag)


def _summarise(
    cases: Sequence[CaseResult], labels: Labels, min_accuracy: float | None, min_f1: float | None
) -> Summary:
    counts = Counter(case.outcome for case in cases)
    passed, failed, total = counts["passed"], counts["failed"], len(cases)
    measured = [case for case in cases if case.outcome != "inconclusive"]
    pairs = _pairs(measured, labels)

    if not measured:
        accuracy, f1 = (
            Metric(None, None, least, None if least is None else "INCONCLUSIVE") for least in (min_accuracy, min_f1)
        )
        precision = recall = Metric(None)
    else:
        share = passed / len(measured)
        status = None if min_accuracy is None else _status(min_accuracy, passed / total, (total - failed) / total)
        accuracy = Metric(share, wilson_interval(share, len({case.id for case in measured})), min_accuracy, status)
        if labels.names:
            figures = precision_recall_f1(_counted_pairs(measured, labels), labels.positive)
        else:
            figures = (float(passed > 0), share, _pass_f1(passed, len(measured)))
        f1 = Metric(figures[2], None, min_f1, None if min_f1 is None else _status(min_f1, *f1_bounds(cases, labels)))
        precision, recall = Metric(figures[0]), Metric(figures[1])

    groups = group_by_case(cases)
    tokens = [case.observation.tokens for case in cases if case.observation.tokens is not None]
    return Summary(
        samples=len(groups),
        passed=passed,
        failed=failed,
        inconclusive=counts["inconclusive"],
        accuracy=accuracy,
        f1=f1,
        precision=precision,
        recall=recall,
        mean_score=_mean_score(groups.values()),
        labels=labels.names,
        positive_label=labels.positive,
        confusion=tuple(Confusion(*pair, count) for pair, count in pairs.most_common()),
        scorers=_summarise_scorers(cases),
        verdicts=_count_verdicts(cases),
        flipped=tuple(
            name for name, repeats in groups.items() if {"passed", "failed"} <= {case.outcome for case in repeats}
        ),
        pass_every=_pass_rate(groups.values(), all),
        pass_any=_pass_rate(groups.values(), any),
        tokens=sum(tokens) if tokens else None,
        cost=total_cost((case.observation.tokens, case.observation.cost) for case in cases),
    )


def overall_result(summary: Summary, *, partial: bool) -> Result:
    parts = (summary, *summary.by_tag.values())
    statuses = {metric.status for part in parts for metric in (part.accuracy, part.f1)}
    if "FAIL" in statuses:
        return "FAIL"
    if "INCONCLUSIVE" in statuses:
        return "INCONCLUSIVE"
    return "PARTIAL" if partial else "PASS"


def _status(threshold: float, worst: float, best: float) -> Status:
    return "PASS" if worst >= threshold else "FAIL" if best < threshold else "INCONCLUSIVE"


def _pass_rate(groups: Collection[list[CaseResult]], enough: Callable[[Iterable[bool]], bool]) -> Metric | None:
    """The share of cases with enough passes, among those whose every repeat was measured. None without repeats."""
    if all(len(repeats) == 1 for repeats in groups):
        return None
    whole = [repeats for repeats in groups if all(case.outcome != "inconclusive" for case in repeats)]
    if not whole:
        return Metric(None)
    share = sum(enough(case.outcome == "passed" for case in repeats) for repeats in whole) / len(whole)
    return Metric(share, wilson_interval(share, len(whole)))


def _pass_f1(passed: int, total: int) -> float:
    """F1 where precision is 1 and recall is the share that passed."""
    return 2 * passed / (passed + total)


def _pairs(cases: Iterable[CaseResult], labels: Labels) -> _Pairs:
    if not labels.names:
        return Counter()
    return Counter(
        (
            labels.name_of(case.expected) or "",
            None if case.observation.error is not None else labels.name_of(case.actual),
        )
        for case in cases
    )


def _counted_pairs(cases: Iterable[CaseResult], labels: Labels) -> _Pairs:
    """As `_pairs`, but the right label earns nothing in a case that failed, for example at a gate."""
    by_outcome: dict[bool, list[CaseResult]] = {True: [], False: []}
    for case in cases:
        by_outcome[case.outcome == "failed"].append(case)
    counted = _pairs(by_outcome[False], labels)
    for (expected, given), count in _pairs(by_outcome[True], labels).items():
        counted[expected, _failed_with(expected, given, labels)] += count
    return counted


def _failed_with(expected: str, given: str | None, labels: Labels) -> str | None:
    """What a failed case counts as having predicted. Binary F1 sees a negative case only as a false alarm."""
    if given != expected:
        return given
    return None if labels.positive in (None, expected) else labels.positive


def f1_bounds(cases: Sequence[CaseResult], labels: Labels) -> tuple[float, float]:
    """F1 had all inconclusive cases failed, and had they all passed."""
    inconclusive = [case for case in cases if case.outcome == "inconclusive"]
    if not labels.names:
        passed = sum(case.outcome == "passed" for case in cases)
        return _pass_f1(passed, len(cases)), _pass_f1(passed + len(inconclusive), len(cases))
    worst = _counted_pairs((case for case in cases if case.outcome != "inconclusive"), labels)
    best = worst.copy()
    unanswered: Counter[str] = Counter()
    for case in inconclusive:
        given = None if case.observation.error is not None else labels.name_of(case.actual)
        at_worst, at_best = _expected_labels(case, given, worst, labels)
        best[at_best, at_best] += 1
        if case.observation.error is not None:
            unanswered[at_worst] += 1
        else:  # a wrong label stays a false alarm, or a scorer that crashes on wrong answers would lift the precision
            worst[at_worst, _failed_with(at_worst, given, labels)] += 1
    return lowest_f1(worst, unanswered, labels.names, labels.positive), precision_recall_f1(best, labels.positive)[2]


def _expected_labels(case: CaseResult, given: str | None, known: _Pairs, labels: Labels) -> tuple[str, str]:
    """The case's label at worst and at best. The two differ where nobody has filled in its `expected`."""
    if (expected := labels.name_of(case.expected)) is not None:
        return expected, expected

    def f1_with(pair: tuple[str, str | None]) -> float:
        return precision_recall_f1(known + Counter([pair]), labels.positive)[2]

    return (
        min(labels.names, key=lambda name: f1_with((name, _failed_with(name, given, labels)))),
        max(labels.names, key=lambda name: f1_with((name, name))),
    )


def _mean_score(groups: Iterable[list[CaseResult]]) -> Metric:
    means = [fmean(found) for repeats in groups if (found := [c.mean for c in repeats if c.mean is not None])]
    if not means:
        return Metric(None)
    interval = t_interval(means)
    return Metric(fmean(means), interval and (max(interval[0], 0.0), min(interval[1], 1.0)))


def _summarise_scorers(cases: Iterable[CaseResult]) -> tuple[ScorerSummary, ...]:
    values: dict[ScorerInfo, list[float | None]] = {}
    for case in cases:
        for score in case.scores:
            values.setdefault(score.scorer, []).append(score.value)
    return tuple(
        ScorerSummary(
            scorer=scorer,
            mean=fmean(judged) if judged else None,
            judged=len(judged),
            reached=sum(reaches(value, scorer.threshold) for value in judged),
            unavailable=len(found) - len(judged),
        )
        for scorer, found in values.items()
        for judged in [[value for value in found if value is not None]]
    )


def _count_verdicts(cases: Iterable[CaseResult]) -> dict[str, dict[FindingLevel, int]]:
    counts = Counter((verdict.node, verdict.level) for case in cases for verdict in case.observation.verdicts)
    return {node: {level: counts[node, level] for level in LEVELS} for node in sorted({node for node, _ in counts})}


def total_cost(uses: Iterable[tuple[int | None, float | None]]) -> float | None:
    """Of pairs of tokens and cost. None unless all that used tokens have a cost: a part would pass for a saving."""
    costs = [cost for tokens, cost in uses if tokens is not None]
    known = [cost for cost in costs if cost is not None]
    return math.fsum(known) if known and len(known) == len(costs) else None
