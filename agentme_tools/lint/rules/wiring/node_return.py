from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import (
    PREAMBLE,
    a_kind,
    plain_kind,
)
from agentme_tools.workflow.channels import Channels
from agentme_tools.workflow.effects import is_command, is_send, spread_out
from agentme_tools.workflow.model import END, Workflow
from agentme_tools.workflow.shapes import Shape


@workflow_rule(
    severity="error",
    summary="A node returns something that isn't an update.",
    explanation="""
        A node returns a dict of changed keys, a `Command`, one `Send`, or `None`. For a string, a number or a list,
        LangGraph raises InvalidUpdateError; a bare message is dropped silently. Only a router may return a list of
        `Send`.
    """,
    bad="""
        def approve_step(state):
            return "approved"

        builder = StateGraph(order_state)
        builder.add_node(approve_step)
        builder.add_edge(START, "approve_step")
        builder.compile().invoke({})
    """,
    good="""
        def approve_step(state):
            return {"status": "approved"}

        builder = StateGraph(order_state)
        builder.add_node(approve_step)
        builder.add_edge(START, "approve_step")
        builder.compile().invoke({})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    if workflow.schema is None or not workflow.schema.fields:
        return
    channels = context.shared(Channels, workflow)
    for node in workflow.nodes:
        if node.behaviour.has_judge_decorator:
            continue
        for returned in node.behaviour.returns:
            shape, kind = returned.shape, _kind(returned.shape, channels)
            items = (
                [each for each, _ in spread_out(shape)] if kind in ("list", "tuple") and shape.kind != "state" else []
            )
            if any(
                is_command(each)
                or plain_kind(each) in ("unknown", "state")
                or (plain_kind(each) == "external" and not is_send(each))
                for each in items
            ):
                continue
            if any(map(is_send, items)):
                yield Finding(
                    returned.place,
                    f"`{node.name}` returns a list of `Send`, which only a router may do. "
                    f"LangGraph raises InvalidUpdateError.",
                    "Return `Command(goto=[Send(...), ...])`, or pass the function to `add_conditional_edges`.",
                    [Related(node.place, "it is added as a node here")],
                )
            elif kind in ("text", "number", "bool", "list", "tuple", "set", "message"):
                effect = "drops it silently" if kind == "message" else "raises InvalidUpdateError"
                is_route = shape.text in workflow.by_name or shape.text == END
                yield Finding(
                    returned.place,
                    f"`{node.name}` returns {a_kind(kind)}, not a dict. LangGraph {effect}.",
                    "To choose the next node, return `Command(goto=...)` or use a router."
                    if is_route
                    else "Return a dict of the keys to change.",
                    [Related(node.place, "it is added as a node here")],
                )


def _kind(shape: Shape, channels: Channels) -> str:
    field = channels.field(shape.path[0]) if shape.path and len(shape.path) == 1 else None
    declared = (
        {"str": "text", "int": "number", "float": "number", "bool": "bool"}.get(field.type_name or "")
        if field
        else None
    )
    return declared or plain_kind(shape)
