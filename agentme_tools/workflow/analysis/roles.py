"""The role that a node's body shows, and the name that would state it."""

from typing import NamedTuple

from agentme_tools.conventions import Role, role_of, snake_case
from agentme_tools.files.text import Place
from agentme_tools.workflow.analysis.activity import Activity
from agentme_tools.workflow.analysis.names import node_name
from agentme_tools.workflow.analysis.verdicts import promises_verdict, returned_verdicts
from agentme_tools.workflow.model.workflow import Behaviour, Node


class Evidence(NamedTuple):
    role: Role
    reason: str
    """Completes "It ..."."""
    place: Place


def judging_evidence(behaviour: Behaviour) -> Evidence | None:
    if behaviour.has_judge_decorator:
        return Evidence("judge", "is decorated with `@judge`", behaviour.place)
    for returned, verdict in returned_verdicts(behaviour):
        # A plain dict with a verdict's keys may just report one.
        if verdict.kind != "dict" or verdict.class_name:
            return Evidence("judge", "returns a verdict", returned.place)
    return Evidence("judge", "returns a verdict", behaviour.place) if promises_verdict(behaviour) else None


def infer_role(behaviour: Behaviour, activity: Activity) -> Evidence | None:
    """None where the body leaves it open, because it calls something that can't be followed."""
    if behaviour.kind == "tool node":
        return Evidence("tool", "is a `ToolNode`", behaviour.place)
    if evidence := judging_evidence(behaviour):
        return evidence
    if use := activity.first("deep agent", "other agent"):
        return Evidence("agent", "runs an agent", use.place)
    if activity.first("graph"):
        return None
    if use := activity.first("model"):
        return None if activity.may_run_given_agent else Evidence("llm", "calls a chat model", use.place)
    if activity.first("unknown"):
        return None
    if use := activity.first("tool"):
        return Evidence("tool", "calls a tool", use.place)
    if activity.reach == "outside":
        return Evidence("tool", "calls an outside system", behaviour.place)
    if activity.reach == "inside":
        return Evidence("step", "calls no model and no outside system", behaviour.place)
    return None


def spelled_role(name: str) -> Role | None:
    """The role that a name has but for its spelling, as `DraftReplyLLM` and `search-tool-node` do."""
    return role_of(snake_case(name).removesuffix("_node"))


def suggest_name(node: Node, role: Role) -> str | None:
    """From the node's own name or, if that says nothing, its function's."""
    if node.behaviour.kind == "tool node" and snake_case(node.name) in ("tool", "tools", "tool_node", "tools_node"):
        return "run_tools_tool"
    is_own_function = node.behaviour.kind in ("function", "method", "partial") and not node.behaviour.is_closure
    function = node.behaviour.name if is_own_function else None
    return node_name(node.name, role) or (node_name(function, role) if function else None)
