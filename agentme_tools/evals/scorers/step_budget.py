"""`step-budget`: the run took no more steps than it may."""

from agentme_tools.evals.inputs.config.models import StepBudgetConfig
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.scorers.base import Result, Score, Unavailable

NO_GRAPH = Unavailable("No graph ran in the target, so there are no nodes to score.")


def measure(config: StepBudgetConfig, row: Row, observation: Observation, deadline: float | None) -> Result:
    if config.of == "nodes" and not observation.nodes:
        return NO_GRAPH
    used = len(observation.nodes if config.of == "nodes" else observation.tools)
    steps = "Nodes visited" if config.of == "nodes" else "Tools called"
    within = used <= config.budget
    reason = f"{steps}: {used}, {'within' if within else 'over'} the budget of {config.budget}."
    return Score(1 if within else config.budget / used, reason, {"used": used, "budget": config.budget})
