"""A case's outcome, scores and verdicts, as the assessments that MLflow shows beside its trace."""

from typing import TYPE_CHECKING

from agentme_tools.evals.model.results import CaseResult, CaseScore
from agentme_tools.runtime.runs.tracing import verdict_feedback

if TYPE_CHECKING:
    from mlflow.entities import Feedback

PASSED = "case_passed"


def assessments_of(case: CaseResult, run_id: str, *, with_outcome: bool) -> list["Feedback"]:
    """What wasn't measured is an assessment with an error and no value."""
    assessments = [_outcome_feedback(case)] if with_outcome else []
    assessments += map(_score_feedback, case.scores)
    assessments += (verdict_feedback(seen.node, seen.level, seen.findings) for seen in case.observation.verdicts)
    for assessment in assessments:
        assessment.run_id = run_id
        assessment.metadata = {"mlflow.assessment.sourceRunId": run_id}
        assessment.rationale = assessment.rationale and assessment.rationale.encode(errors="backslashreplace").decode()
    return assessments


def _outcome_feedback(case: CaseResult) -> "Feedback":
    from mlflow.entities import Feedback

    if case.outcome == "inconclusive":
        return Feedback(PASSED, error=case.reason or case.outcome)
    return Feedback(PASSED, case.outcome == "passed", rationale=case.reason or None)


def _score_feedback(score: CaseScore) -> "Feedback":
    from mlflow.entities import AssessmentSource, Feedback

    name = score.scorer.name
    source = AssessmentSource("LLM_JUDGE" if score.scorer.type == "llm-judge" else "CODE", name)
    if score.value is None:
        return Feedback(name, error=score.reason, source=source)
    return Feedback(name, score.value, rationale=score.reason, source=source)
