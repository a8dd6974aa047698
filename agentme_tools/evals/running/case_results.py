"""The result that a case's saved call and scores amount to."""

from agentme_tools.evals.grading.turns import grade_case
from agentme_tools.evals.model.results import CaseResult, CaseScore, ScorerInfo
from agentme_tools.evals.model.row import Case
from agentme_tools.evals.scorers import Scorer, ScorerSet
from agentme_tools.evals.scorers.scorer_set import Check
from agentme_tools.evals.storage.journal.file import SavedCall, ScoreKey


def score_key(check: Check) -> ScoreKey:
    return ScoreKey(check.scorer.name, check.turn)


def missing_checks(case: Case, call: SavedCall, scorers: ScorerSet) -> list[Check]:
    return [check for check in scorers.checks(case.row, call.observation) if score_key(check) not in call.scores]


def result_of(case: Case, call: SavedCall | None, scorers: ScorerSet) -> CaseResult | None:
    """None while the call or one of its scores is missing."""
    checks = scorers.checks(case.row, call.observation) if call else []
    if call is None or any(score_key(check) not in call.scores for check in checks):
        return None
    scored = [(check.turn, CaseScore(_describe(check.scorer), *call.scores[score_key(check)][:3])) for check in checks]
    grade = grade_case(case.row, call.observation, scored, scorers.pass_threshold)
    reason, refusal = grade.decision.reason, call.observation.refusal
    return CaseResult(
        id=case.row.id,
        repeat=case.repeat,
        input=case.row.input,
        expected=case.row.expected,
        tags=case.row.tags,
        observation=call.observation,
        scores=grade.scores,
        turns=grade.turns,
        mean=grade.mean,
        outcome=grade.decision.outcome,
        reason="; ".join(filter(None, (refusal, reason))) if reason else "",
        failed_gates=grade.decision.failed_gates,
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
