"""Run a dataset through a target, score it, and say whether it may ship.

Exports load on first use, because the linter imports this package for its validation code.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agentme_tools.evals.model.observation import Observation
    from agentme_tools.evals.model.results import CaseResult, EvalRun
    from agentme_tools.evals.runner import run_eval
    from agentme_tools.evals.scorers import Score, Unavailable, scorer
    from agentme_tools.evals.scorers.binary_judge import BinaryJudge
    from agentme_tools.evals.script import main

__all__ = ["BinaryJudge", "CaseResult", "EvalRun", "Observation", "Score", "Unavailable", "main", "run_eval", "scorer"]

_MODULES = {
    "BinaryJudge": "scorers.binary_judge",
    "CaseResult": "model.results",
    "EvalRun": "model.results",
    "Observation": "model.observation",
    "Score": "scorers",
    "Unavailable": "scorers",
    "main": "script",
    "run_eval": "runner",
    "scorer": "scorers",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
