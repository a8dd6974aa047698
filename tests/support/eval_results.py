"""Results of an eval, made without running one."""

from agentme_tools.evals.grading.summary import overall_result, summarise
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.results import CaseResult, EvalRun


def case(number, expected="yes", output="yes", outcome=None, **fields):
    outcome = outcome or ("passed" if output == expected else "failed")
    defaults = {
        "id": f"{number:03}",
        "input": f"question {number}",
        "observation": Observation(output=output),
        "mean": {"passed": 1.0, "failed": 0.0}.get(outcome),
        "reason": "" if outcome == "passed" else "it differs",
    }
    return CaseResult(expected=expected, outcome=outcome, **defaults | fields)


def eval_run(cases, labels=(), min_accuracy=0.85, min_f1=None, **fields):
    summary = summarise(cases, Labels(labels), min_accuracy, min_f1)
    defaults = {
        "name": "eval-basic",
        "script": "eval-basic.py",
        "result": overall_result(summary, partial=fields.get("partial", False)),
        "started": "2026-12-01T10:00:00+00:00",
        "duration": 1.5,
        "dataset_size": summary.samples,
        "run_id": "abc123",
        "experiment": "eval_basic",
        "experiment_id": "1",
        "tracking_uri": "sqlite:////project/mlflow.db",
    }
    return EvalRun(summary=summary, cases=tuple(cases), **defaults | fields)
