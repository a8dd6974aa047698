"""`trajectory`: how closely the tools called, or the nodes visited, follow the expected path."""

from collections.abc import Sequence

from agentme_tools.evals.inputs.config.models import TrajectoryConfig
from agentme_tools.evals.model.faults import shorten
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.scorers.base import Result, Score, Unavailable


def measure(config: TrajectoryConfig, row: Row, observation: Observation, deadline: float | None) -> Result:
    own, actual = (
        (row.expected_tools, observation.tool_names)
        if config.of == "tools"
        else (row.expected_nodes, observation.nodes)
    )
    expected = config.expected if own is None else own
    if expected is None:
        return Unavailable(f"The row has no `expected_{config.of}`. Add it; [] means that none are expected.")
    details = {"expected": list(expected), "actual": list(actual)}
    if tuple(expected) == actual:
        return Score(1, f"The {config.of} were as expected: {_path(actual)}.", details)
    value = 2 * common_length(expected, actual) / (len(expected) + len(actual))
    return Score(value, f"Expected the {config.of} {_path(expected)}, got {_path(actual)}.", details)


def common_length(first: Sequence[str], second: Sequence[str]) -> int:
    """The length of the longest common subsequence. (difflib finds blocks, which can be fewer.)"""
    above = [0] * (len(second) + 1)
    for name in first:
        lengths = [0]
        for index, other in enumerate(second):
            lengths.append(above[index] + 1 if name == other else max(above[index + 1], lengths[index]))
        above = lengths
    return above[-1]


def _path(names: Sequence[str]) -> str:
    return shorten(" → ".join(names), 200) or "(none)"
