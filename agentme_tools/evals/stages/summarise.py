"""From the results of the cases to the figures and the result of the run."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agentme_tools.evals.grading.summary import overall_result, summarise, total_cost
from agentme_tools.evals.model.results import CaseResult, EvalRun, Reused, Summary
from agentme_tools.evals.model.row import COMPARISON
from agentme_tools.evals.stages.plan import Plan
from agentme_tools.evals.storage.journal.file import Journal
from agentme_tools.evals.storage.mlflow.saved_runs import experiment_name
from agentme_tools.files.plain_text import counted


def summarise_run(plan: Plan, journal: Journal, cases: list[CaseResult], duration: float) -> EvalRun:
    dataset, header = plan.setup.dataset, journal.header
    summary = summarise(cases, plan.labels, plan.min_accuracy, plan.min_f1, plan.settings.min_accuracy_by_tag)
    summary = _with_judges_share(summary, cases, journal)
    models_seen = sorted({model for case in cases for model in case.observation.models})
    return EvalRun(
        name=plan.name,
        result=overall_result(summary, partial=header.partial),
        summary=summary,
        cases=tuple(cases),
        started=header.started,
        duration=duration,
        script=Path(plan.settings.script).name,
        dataset_hash=dataset.digest,
        dataset_size=len(dataset.rows),
        pass_threshold=plan.setup.scorers.pass_threshold,
        repeats=header.repeats,
        model=header.target["model_name"] or ", ".join(models_seen) or None,
        stand_in=header.target["stand_in"],
        partial=header.partial,
        only_narrowed=header.narrowed and not replace(header, narrowed=False).partial,
        rescored=header.rescored,
        reused=Reused(*header.reused) if header.reused else None,
        variant=header.variant,
        trial=header.trial,
        params=header.target.get("params") or {},
        notes=(*(notice.text_from(plan.folder) for notice in dataset.notices), *_notes(plan, cases)),
        experiment=plan.settings.experiment or experiment_name(plan.name),
    )


def _notes(plan: Plan, cases: list[CaseResult]) -> Iterator[str]:
    name_of = plan.labels.name_of
    failed = [case for case in cases if case.outcome == "failed" and case.observation.error is None]
    if right := sum(name_of(case.actual) == name_of(case.expected) for case in failed if plan.labels.names):
        yield f"{counted(right, 'case')} gave the right label but failed. Precision, recall and F1 count that as wrong."
    hits = [case.observation.cached_replies for case in cases if case.observation.cached_replies is not None]
    if any(hits):
        yield f"{sum(hits):,} {'reply' if sum(hits) == 1 else 'replies'} came from a cache, and not from the model."
    elif hits:
        yield f"0 replies came from a cache{': repeats bypass it' if any(case.repeat > 1 for case in cases) else ''}."


def _with_judges_share(summary: Summary, cases: list[CaseResult], journal: Journal) -> Summary:
    """From the journal, which holds each score once: that of every turn, and those that compare several cases."""
    keys = {(case.id, case.repeat) for case in cases}
    calls = (call for key, call in journal.calls.items() if key in keys or key[1] == COMPARISON)
    uses = [(score.tokens, score.cost) for call in calls for score in call.scores.values() if score.tokens is not None]
    if not uses:
        return summary
    return replace(summary, judge_tokens=sum(tokens for tokens, _ in uses), judge_cost=total_cost(uses))
