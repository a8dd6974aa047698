"""Whether a workflow runs on its own or inside another."""

import re

from agentme_tools.workflow.model.workflow import INVOKING_METHODS, NEAR, Workflow

_GRAPH = re.compile(r"graph|workflow", re.IGNORECASE)


def is_top_level(workflow: Workflow) -> bool:
    """False also where it may be the unknown node of another workflow. This reads more files, so ask last."""
    near = workflow.find_neighbours(NEAR)
    return not (
        workflow.is_fragment or any(workflow.runs_inside(other) or _may_hold(other, workflow) for other in near)
    )


def _may_hold(parent: Workflow, child: Workflow) -> bool:
    """By invoking a graph that it is given, or, for one in its own folder or below, as an unknown node."""
    for node in (node for node in parent.nodes if node.behaviour.names_a_call(INVOKING_METHODS)):
        for call in node.behaviour.calls(INVOKING_METHODS, hints=()):
            is_named_as_graph = _GRAPH.search(call.place.text.partition("(")[0])
            if is_named_as_graph and call.receiver and call.receiver.kind == "unknown":
                return True
    if not child.place.path.is_relative_to(parent.place.path.parent):
        return False
    return not parent.nodes_known or any(node.behaviour.kind == "unknown" for node in parent.nodes)
