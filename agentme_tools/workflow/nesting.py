"""Whether a workflow runs on its own or inside another."""

from collections.abc import Sequence

from agentme_tools.workflow.model import Workflow


def is_top_level(workflow: Workflow, workflows: Sequence[Workflow]) -> bool:
    """False also where it may be the unknown node of another workflow. This reads more files, so ask last."""
    if workflow.is_fragment or workflow.parents:
        return False
    others = (each for each in workflows if each.place != workflow.place)
    return not any(_may_hold(other, workflow) for other in others)


def _may_hold(parent: Workflow, child: Workflow) -> bool:
    """A graph with unknown nodes can hold one that is defined in its own folder or below."""
    if not child.place.path.is_relative_to(parent.place.path.parent):
        return False
    return not parent.nodes_known or any(node.behaviour.kind == "unknown" for node in parent.nodes)
