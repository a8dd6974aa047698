"""The result that a case's saved call and scores amount to."""

from agentme_tools.evals.grading.outcomes import decide, weighted_mean
from agentme_tools.evals.model.results import CaseResult, CaseScore, ScorerInfo
from agentme_tools.evals.model.row import Case
from agentme_tools.evals.scorers import Scorer, ScorerSet
from agentme_tools.evals.storage.journal.file import SavedCall


def missing_scorers(case: Case, call: SavedCall, scorers: ScorerSet) -> list[Scorer]:
    """Those that have yet to see this call. An error's text is never scored."""
    if call.observation.error is not None:
        return []
    return [scorer for scorer in scorers.for_row(case.row) if scorer.name not in call.scores]


def result_of(case: Case, call: SavedCall | None, scorers: ScorerSet) -> CaseResult | None:
    """None while the call or one of its scores is missing."""
    if call is None or missing_scorers(case, call, scorers):
        return None
    applied = scorers.for_row(case.row) if call.observation.error is None else ()
    scores = tuple(CaseScore(_describe(scorer), *call.scores[scorer.name]) for scorer in applied)
    decision = decide(call.observation, scores, scorers.pass_threshold)
    return CaseResult(
        id=case.row.id,
        repeat=case.repeat,
        input=case.row.input,
        expected=case.row.expected,
        observation=call.observation,
        scores=scores,
        mean=weighted_mean(scores),
        outcome=decision.outcome,
        reason=decision.reason,
        failed_gates=decision.failed_gates,
    )


def _describe(scorer: Scorer) -> ScorerInfo:
    return ScorerInfo(
        name=scorer.name,
        type=scorer.type,
        description=scorer.description,
        gate=scorer.gate,
        weight=scorer.weight,
        threshold=scorer.threshold,
    )
