"""`verdict`: the workflow's own judge was content in the end."""

from agentme_tools.conventions import LEVELS
from agentme_tools.errors import did_you_mean
from agentme_tools.evals.inputs.config.models import VerdictConfig
from agentme_tools.evals.model.faults import shorten
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.scorers.base import Result, Score, Unavailable


def measure(config: VerdictConfig, row: Row, observation: Observation, deadline: float | None) -> Result:
    last = next((verdict for verdict in reversed(observation.verdicts) if verdict.node == config.node), None)
    if last is None:
        hint = did_you_mean(config.node, (verdict.node for verdict in observation.verdicts))
        return Unavailable(f"`{config.node}` gave no verdict in this run.{hint}")
    said = f"The last verdict of `{config.node}` is {last.level}"
    details = {"level": last.level, "findings": list(last.findings)}
    if LEVELS.index(last.level) <= LEVELS.index(config.level):
        return Score(1, f"{said}.", details)
    titles = "; ".join(str(finding.get("title")) for finding in last.findings if finding.get("level") == last.level)
    return Score(0, f"{said}, worse than {config.level}{f': {shorten(titles, 300)}' if titles else ''}.", details)
