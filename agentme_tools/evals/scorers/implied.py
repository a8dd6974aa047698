"""The gates of an eval that configures no scorers, for rows that say which tools or nodes they expect."""

from collections.abc import Sequence
from functools import partial

from agentme_tools.evals.model.row import Row
from agentme_tools.evals.scorers.base import Scorer


def implied_gates(rows: Sequence[Row]) -> dict[str, Scorer]:
    """For `expected_tools` and `expected_nodes`, if any of the rows has that key, the gate that checks it."""
    keys = [key for key in ("expected_tools", "expected_nodes") if any(getattr(row, key) is not None for row in rows)]
    if not keys:
        return {}
    from agentme_tools.evals.inputs.config.models import ToolCallsConfig, TrajectoryConfig
    from agentme_tools.evals.scorers import tool_calls, trajectory

    gate = partial(Scorer, weight=0.0, gate=True, threshold=1.0, reads="run")
    gates = {
        "expected_tools": gate(
            name="expected-tools",
            type="tool-calls",
            measure=partial(tool_calls.measure, ToolCallsConfig()),
            description="The expected tools were called, and no others.",
        ),
        "expected_nodes": gate(
            name="expected-nodes",
            type="trajectory",
            measure=partial(trajectory.measure, TrajectoryConfig(of="nodes")),
            description="The expected nodes were visited, and no others.",
        ),
    }
    return {key: gates[key] for key in keys}
