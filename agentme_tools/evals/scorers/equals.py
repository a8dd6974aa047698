"""The scorer of an eval that configures none: the output equals `expected`."""

from typing import Any

from agentme_tools.evals.model.faults import show
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.scorers.base import Score, Scorer

_EQUAL = Score(1, "The output equals the expected value.")


def identity(value: Any) -> Any:
    """A hashable form of JSON data that is equal where the data is: `10` is `10.0`, but `true` isn't `1`."""
    if isinstance(value, dict):
        return frozenset((key, identity(each)) for key, each in value.items())
    if isinstance(value, list | tuple):
        return (list, *map(identity, value))
    return (bool, value) if isinstance(value, bool) else value


def _measure(row: Row, observation: Observation, deadline: float | None) -> Score:
    if identity(row.expected) == identity(observation.output):
        return _EQUAL
    return Score(0, f"Expected {show(row.expected, 200)}, got {show(observation.output, 200)}.")


EQUALS = Scorer(
    name="equals",
    type="equals",
    measure=_measure,
    description="The output equals the expected value.",
    gate=True,
    threshold=1.0,
)
