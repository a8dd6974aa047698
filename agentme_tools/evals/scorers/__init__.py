"""Scorers: one module for each type, and the set that an eval applies to its cases."""

from agentme_tools.evals.scorers.base import Score, Scorer, Unavailable
from agentme_tools.evals.scorers.function import scorer
from agentme_tools.evals.scorers.scorer_set import ScorerSet

__all__ = ["Score", "Scorer", "ScorerSet", "Unavailable", "scorer"]
