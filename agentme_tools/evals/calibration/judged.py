"""What the judges of a saved run said about each case."""

import hashlib
import json
from typing import NamedTuple

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.grading.outcomes import reaches
from agentme_tools.evals.model.golden import BIAS, FAIRNESS, REPEATABILITY
from agentme_tools.evals.model.results import CaseResult, CaseScore, EvalRun, ScorerInfo
from agentme_tools.evals.scorers.by_type import agreement_name

# These judge a group of outputs, which no label of one case is about.
_OF_SEVERAL_CASES = {agreement_name(test_type) for test_type in (BIAS, FAIRNESS, REPEATABILITY)}


class JudgedRun(NamedTuple):
    run: EvalRun
    judges: list[ScorerInfo]
    cases: dict[str, CaseResult]
    """By id. Of a case's repeats, the first that a judge scored."""


def judged_run(run: EvalRun) -> JudgedRun:
    judges: dict[str, ScorerInfo] = {}
    cases: dict[str, CaseResult] = {}
    for case in run.cases:
        for score in case.scores:
            if score.scorer.type == "llm-judge" and score.scorer.name not in _OF_SEVERAL_CASES:
                judges.setdefault(score.scorer.name, score.scorer)
                if score.value is not None:
                    cases.setdefault(case.id, case)
    if not cases:
        cure = "Its judges' scores are all unavailable" if judges else "Add one to evaluators.yaml, and use --rescore"
        raise AgentmeError(f"Run {run.run_id} of {run.name} has no score of an `llm-judge`. {cure}.")
    return JudgedRun(run, list(judges.values()), cases)


def judge_passes(score: CaseScore) -> bool | None:
    """None if the score is unavailable."""
    if score.value is None:
        return None
    if isinstance(score.details, dict) and "expected_verdict" in score.details:
        return bool(score.details["verdict"])  # a binary judge scores 1 also for a 0 that was expected
    return reaches(score.value, score.scorer.threshold)


def output_hash(case: CaseResult) -> str:
    """Ties a label to the output that it was given for. The letter keeps a spreadsheet from reading a number."""
    outputs = [turn.output for turn in case.observation.turns] or case.observation.output
    return f"h{hashlib.sha256(json.dumps(outputs, sort_keys=True).encode()).hexdigest()[:10]}"
