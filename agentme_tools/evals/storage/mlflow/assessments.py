"""A case's outcome, scores and verdicts, as the assessments that MLflow shows beside its trace."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from agentme_tools.evals.model.results import CaseResult, CaseScore
from agentme_tools.runtime.runs.tracing import verdict_feedback

if TYPE_CHECKING:
    from mlflow.entities import Feedback

PASSED = "case_passed"


def assessments_of(case: CaseResult, run_id: str) -> list["Feedback"]:
    """What wasn't measured is an assessment with an error and no value."""
    assessments = list(_feedback_on(case))
    for assessment in assessments:
        assessment.run_id = run_id
        assessment.metadata = {"mlflow.assessment.sourceRunId": run_id}
        assessment.rationale = assessment.rationale and assessment.rationale.encode(errors="backslashreplace").decode()
    return assessments


def _feedback_on(case: CaseResult) -> Iterator["Feedback"]:
    from mlflow.entities import Feedback

    if case.outcome == "inconclusive":
        yield Feedback(PASSED, error=case.reason or case.outcome)
    else:
        yield Feedback(PASSED, case.outcome == "passed", rationale=case.reason or None)
    yield from map(_score_feedback, case.scores)
    for verdict in case.observation.verdicts:
        yield verdict_feedback(verdict.node, verdict.level, verdict.findings)


def _score_feedback(score: CaseScore) -> "Feedback":
    from mlflow.entities import AssessmentSource, Feedback

    name = score.scorer.name
    source = AssessmentSource("LLM_JUDGE" if score.scorer.type == "llm-judge" else "CODE", name)
    if score.value is None:
        return Feedback(name, error=score.reason, source=source)
    return Feedback(name, score.value, rationale=score.reason, source=source)
