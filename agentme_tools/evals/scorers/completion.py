"""`completion`: the run ended normally."""

from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.scorers.base import Score

_STOPS = {"interrupt": "stopped at an interrupt", "limit": "stopped at a limit"}


def measure(row: Row, observation: Observation, deadline: float | None) -> Score:
    if observation.stop == "completed":
        return Score(1, "The run ended normally.")
    return Score(0, f"The run {_STOPS.get(observation.stop, 'did not finish')}.", {"stop": observation.stop})
