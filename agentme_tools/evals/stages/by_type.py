"""A golden eval's figures for each type of test, each over what that type counts: entries or groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agentme_tools.evals.grading.convergence import convergence_of
from agentme_tools.evals.grading.summary import f1_bounds, overall_result, summarise
from agentme_tools.evals.model.golden import FAIRNESS, REPEATABILITY, entry_of
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.model.results import CaseResult, EvalRun, Summary, TypeResult, worst_outcome
from agentme_tools.evals.model.row import Case, Key
from agentme_tools.evals.running.case_results import result_of
from agentme_tools.evals.scorers.binary_judge import expects_a_failure
from agentme_tools.evals.stages.agreement import Comparison
from agentme_tools.evals.stages.golden_plan import GoldenPlan
from agentme_tools.evals.stages.plan import Plan
from agentme_tools.evals.storage.journal.file import Journal

_VERDICTS = Labels([0, 1], positive=1)
_UNSCORED = "no type scored it: it is alone in its bias group, or only a person reviews it"


def add_types(
    plan: Plan, run: EvalRun, cases: Sequence[Case], comparisons: Sequence[Comparison], journal: Journal
) -> EvalRun:
    """The run with a result for each type, which alone decide whether it passes. Any other run stays as it is."""
    golden = plan.golden
    if golden is None:
        return run
    summaries: dict[str, Summary] = {}
    parts = []
    for test_type in golden.types_of(cases):
        own = [found for found in comparisons if found.test_type == test_type]
        if test_type in golden.approaches:
            units, labels = [found.result for found in own if found.result], Labels()
        else:
            units = list(_scored_entries(plan, golden, test_type, cases, journal))
            labels = Labels() if test_type == FAIRNESS else plan.labels
        summaries[test_type], part = _type_result(golden, test_type, units, labels, partial=run.partial)
        parts.append(replace(part, skipped=tuple(found.why_skipped for found in own if not found.result)))

    calls = _with_comparisons(golden, cases, run.cases, comparisons)
    # An entry counts once however often it was repeated, but for what its calls used.
    firsts = [call for call in calls if call.repeat == 1]
    summary = summarise(firsts, Labels(), None, None, plan.settings.min_accuracy_by_tag)
    tags = {tag: part for tag, part in summary.by_tag.items() if tag not in summaries}
    summary = replace(summary.with_usage_of(run.summary), verdicts=run.summary.verdicts, by_tag=summaries | tags)
    instructions = {case.row.id: entry_of(case.row).instructions for case in cases}
    return replace(
        run,
        result=overall_result(summary, partial=run.partial) if parts else "INCONCLUSIVE",
        summary=summary,
        cases=tuple(calls),
        types=tuple(parts),
        reviews={name: text for name, text in instructions.items() if text is not None},
        dataset=f"{plan.setup.dataset.folder.name}/",
        repeats=1,
        notes=(*run.notes, *golden.notes),
    )


def _scored_entries(
    plan: Plan, golden: GoldenPlan, test_type: str, cases: Sequence[Case], journal: Journal
) -> Iterator[CaseResult]:
    """The first output of each entry, decided by this type's scorers alone."""
    for case in cases:
        if case.repeat == 1 and test_type in golden.types_of([case]):
            row = replace(case.row, evaluators=golden.scorer_names(case.row.id, [test_type]), tags=())
            result = result_of(case._replace(row=row), journal.calls[case.key], plan.setup.scorers)
            assert result is not None
            seen = result.observation
            # The run's own cases hold the rest of each call.
            yield replace(result, observation=replace(seen, transcript=(), tools=(), nodes=()))


def _type_result(
    golden: GoldenPlan, test_type: str, units: list[CaseResult], labels: Labels, *, partial: bool
) -> tuple[Summary, TypeResult]:
    counted = units
    if any(map(expects_a_failure, units)):
        counted, labels = [_as_verdict(unit) for unit in units], _VERDICTS
    summary = summarise(counted, labels, *golden.thresholds[test_type])
    bounds = {}
    if summary.inconclusive:
        bounds = {"accuracy": (summary.passed / len(units), 1 - summary.failed / len(units))}
        bounds["f1"] = f1_bounds(counted, labels)
    return summary, TypeResult(
        name=test_type,
        result=overall_result(summary, partial=partial),
        cases=tuple(units),
        convergence=convergence_of(counted, labels, golden.convergence_tolerance),
        bounds=bounds,
        approach=golden.approaches.get(test_type),
        repeat_count=golden.repeat_count if test_type == REPEATABILITY else None,
    )


def _as_verdict(unit: CaseResult) -> CaseResult:
    """A case as the digit that its judges should give, and the one that they gave. A wrong 1 is a false positive."""
    wanted = 0 if expects_a_failure(unit) else 1
    given = {"passed": wanted, "failed": 1 - wanted, "inconclusive": None}[unit.outcome]
    return replace(unit, expected=wanted, turns=(), observation=replace(unit.observation, output=given))


def _with_comparisons(
    golden: GoldenPlan, cases: Sequence[Case], results: Sequence[CaseResult], comparisons: Sequence[Comparison]
) -> list[CaseResult]:
    """Each call with the agreement of the outputs that it was compared with, as if that were one more of its gates."""
    verdicts: dict[Key, list[CaseResult]] = {}
    for found in comparisons:
        for key in found.members:
            verdicts.setdefault(key, []).extend([found.result] if found.result else [])
    calls = []
    for case, result in zip(cases, results, strict=True):
        parts = [result, *verdicts.get(case.key, ())]
        if len(parts) == 1 and result.outcome == "passed" and golden.is_only_compared(case.row):
            calls.append(replace(result, outcome="inconclusive", reason=_UNSCORED))
            continue
        outcome = worst_outcome(parts)
        calls.append(
            replace(
                result,
                outcome=outcome,
                reason=next(part.reason for part in parts if part.outcome == outcome),
                scores=tuple(score for part in parts for score in part.scores),
                failed_gates=tuple(name for part in parts for name in part.failed_gates),
            )
        )
    return calls
