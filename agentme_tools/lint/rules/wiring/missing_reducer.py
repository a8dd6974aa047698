from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import (
    PREAMBLE,
    key_of_tools,
    may_have_checkpointer,
    plain_kind,
)
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.effects import Write
from agentme_tools.workflow.model.workflow import Node, Workflow


@workflow_rule(
    severity="error",
    summary="The conversation has no reducer, so a node's message replaces all the others.",
    explanation="""
        A `ToolNode` returns only the tools' results. Without `add_messages` they replace the conversation, and the
        model is next shown results with no question and no call, which providers refuse.

        It is a warning where the tools aren't in a loop, and where a node that reads `messages` returns only the
        model's reply in a loop or under a checkpointer.
    """,
    bad="""
        class chat_state(TypedDict):
            messages: list

        builder = StateGraph(chat_state)
        builder.add_node("tools", ToolNode([look_up])).add_node("answer_step", lambda state: {})
        builder.add_edge(START, "tools").add_edge("tools", "answer_step")
        assert len(builder.compile().invoke({"messages": [CALL]})["messages"]) == 2
    """,
    good="""
        class chat_state(TypedDict):
            messages: Annotated[list, add_messages]

        builder = StateGraph(chat_state)
        builder.add_node("tools", ToolNode([look_up])).add_node("answer_step", lambda state: {})
        builder.add_edge(START, "tools").add_edge("tools", "answer_step")
        assert len(builder.compile().invoke({"messages": [CALL]})["messages"]) == 2
    """,
    preamble=PREAMBLE
    + """
from langchain_core.messages import AIMessage
from langgraph.graph import add_messages
from langgraph.prebuilt import ToolNode

CALL = AIMessage("", tool_calls=[{"name": "look_up", "args": {}, "id": "1"}])


def look_up():
    "Find the order."
    return "shipped"
""",
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    channels = context.shared(Channels, workflow)
    for node in workflow.nodes:
        key = key_of_tools(node) if node.behaviour.kind == "tool node" else "messages"
        field = channels.field(key) if key and channels.takes_one_value(key) else None
        if field is None or field.lost_reducer not in (None, "declared again"):
            continue
        cure = "Declare it as `Annotated[list, add_messages]`, and let each node return only its new messages."
        if node.behaviour.kind == "tool node":
            is_in_loop = node.name in workflow.reachable_from(node.name)
            message = f"`{key}` has no reducer, so the results of `{node.name}` replace the whole conversation."
            related = [Related(node.place, "a `ToolNode` returns only its results")]
            yield Finding(field.place, message, cure, related, None if is_in_loop else "warning")
        elif (write := _bare_reply(node)) and _runs_again(node, workflow):
            message = f"`messages` has no reducer, so the reply of `{node.name}` replaces the whole conversation."
            yield Finding(field.place, message, cure, [Related(write.place, "only the reply is returned")], "warning")


def _bare_reply(node: Node) -> Write | None:
    for write in node.behaviour.writes:
        items = write.value.elements if write.key == "messages" else []
        if len(items) == 1 and plain_kind(items[0].shape) == "message":
            return write if any(read.path == ("messages",) for read in node.behaviour.reads) else None
    return None


def _runs_again(node: Node, workflow: Workflow) -> bool:
    return may_have_checkpointer(workflow) or node.name in workflow.reachable_from(node.name)
