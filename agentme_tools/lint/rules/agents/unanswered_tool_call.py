import re
from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.rules.wiring._shared import behaviours
from agentme_tools.workflow.analysis.bound_tools import tools_bound_for
from agentme_tools.workflow.analysis.chains import answers_no_call, message_class
from agentme_tools.workflow.model.agents import Host
from agentme_tools.workflow.model.effects import spread_out
from agentme_tools.workflow.model.setups import Given
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.tools import tool_nodes_in
from agentme_tools.workflow.model.workflow import Behaviour, Node, Workflow

_INVOKING = ("invoke", "ainvoke")
_HANDLES_CALLS = r"tool_call|function_call|tools_condition|ToolNode|ToolMessage|tool_use"


@workflow_rule(
    severity="error",
    summary="A model's call of a tool is never run, or is answered by the wrong kind of message.",
    explanation="""
        `bind_tools` only lets the model ask for a tool. Without a `ToolNode` that has it, or a node that reads
        `tool_calls`, the request is the graph's last word and its text is empty. That is a warning, since the
        graph's caller may run the tool. A `ToolNode` that lacks the tool tells
        the model that it doesn't exist, and one after a node that keeps only the reply's text never runs.

        A node that runs the calls itself must answer each with a `ToolMessage`, or providers refuse the conversation.
    """,
    bad='''
        @tool
        def track_order(number: int) -> str:
            """Tell where an order is."""
            return "in transit"

        tracker = calling("track_order", number=7).bind_tools([track_order])

        builder = StateGraph(MessagesState)
        builder.add_node("answer_llm", lambda state: {"messages": [tracker.invoke(state["messages"])]})
        builder.add_edge(START, "answer_llm")
        assert builder.compile().invoke(QUESTION)["messages"][-1].text == "Done."
    ''',
    good='''
        @tool
        def track_order(number: int) -> str:
            """Tell where an order is."""
            return "in transit"

        tracker = calling("track_order", number=7).bind_tools([track_order])

        builder = StateGraph(MessagesState)
        builder.add_node("answer_llm", lambda state: {"messages": [tracker.invoke(state["messages"])]})
        builder.add_node("tools", ToolNode([track_order]))
        builder.add_edge(START, "answer_llm").add_conditional_edges("answer_llm", tools_condition)
        builder.add_edge("tools", "answer_llm")
        assert builder.compile().invoke(QUESTION)["messages"][-1].text == "Done."
    ''',
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for node in workflow.nodes:
        writes = [write for write in node.behaviour.writes if "messages" in write.key]
        stored = [item for write in writes for item, _ in spread_out(write.value)]
        yield from _wrong_answers(node, stored)
        yield from _dropped_calls(workflow, node, stored)
        for reply in stored:
            for bound in tools_bound_for(reply, node.behaviour):
                if workflow.nodes_known and not _is_handed_on(reply, node):
                    yield from _never_run(workflow, node, bound, context)


def _dropped_calls(workflow: Workflow, node: Node, stored: list[Shape]) -> Iterator[Finding]:
    """Where a node keeps only the text of a reply, the `ToolNode` after it never sees a call."""
    texts = [item.argument(0, "content") if message_class(item) == "AIMessage" else item for item in stored]
    replies = [text.parent for text in texts if text and text.step in ("content", "text") and text.parent]
    if not replies or len(replies) < len(stored) or node.behaviour.mentions("tool_call|additional_kwargs"):
        return
    bound = next((bound for reply in replies for bound in tools_bound_for(reply, node.behaviour)), None)
    after = (other for edge in workflow.outgoing.get(node.name, ()) for other in workflow.by_name.get(edge.target, ()))
    if bound and any(tool_nodes_in(other.behaviour.shape) for other in after):
        yield Finding(
            stored[0].place,
            f"`{node.name}` stores only the text of the model's reply, so the `ToolNode` never gets its tool calls.",
            "Store the reply itself.",
            [Related(bound.place, "the tools are bound here")],
        )


def _is_handed_on(reply: Shape, node: Node) -> bool:
    """Whether a helper is given the reply, and may run its calls."""
    calls = [call for call in node.behaviour.calls(None, hints=()) if call.callee.kind == "function"]
    return any(reply.value is argument.value for call in calls for argument in call.positional)


def _never_run(workflow: Workflow, node: Node, bound: Given, context: Context) -> Iterator[Finding]:
    found = ((context.unit.tool(entry.shape), entry) for entry in bound.entries()[0])
    tools = {tool.name: entry for tool, entry in found if tool and tool.name}
    hosts = [host for host in context.unit.hosts if host.graph is workflow]
    parts = [part for _, part in behaviours(workflow)]
    if tools and hosts:
        yield from _not_in(hosts, node, tools, parts)
    elif (
        tools and all(part.followed and not part.mentions(_HANDLES_CALLS) for part in parts) and not workflow.is_nested
    ):
        yield Finding(
            bound.place,
            f"`{node.name}` lets the model call `{next(iter(tools))}`, but no node runs the call.",
            "Add a `ToolNode` with the same tools, and route to it with `tools_condition`.",
            [Related(node.place, "the node")],
            "warning",
        )


def _not_in(hosts: list[Host], node: Node, tools: dict[str, Given], parts: list[Behaviour]) -> Iterator[Finding]:
    nodes = [part for part in parts if not (part.is_router or tool_nodes_in(part.shape))]
    may_run_its_own = any(part.kind == "unknown" or part.mentions("ToolMessage|ToolNode") for part in nodes)
    if may_run_its_own or not all(host.tools_known for host in hosts):
        return
    for name, entry in tools.items():
        is_routed_apart = any(part.is_router and part.mentions(rf"\b{re.escape(name)}\b") for part in parts)
        if not (is_routed_apart or any(name in host.tool_names for host in hosts)):
            nearest = max(hosts, key=lambda host: len(host.tool_names & tools.keys()))
            yield Finding(
                entry.place,
                f"`{node.name}` lets the model call `{name}`, but no `ToolNode` has it, so each call gets an error.",
                "Add it to the `ToolNode`.",
                [Related(nearest.place, "the `ToolNode`")],
            )


def _wrong_answers(node: Node, stored: list[Shape]) -> Iterator[Finding]:
    wrong = list(filter(answers_no_call, stored))
    if not wrong or len(wrong) < len(stored) or node.behaviour.mentions("ToolMessage|tool_call_id"):
        return
    for message in wrong:
        if any(map(_is_result_of_stored_call, message.ingredients())):
            yield Finding(
                message.place,
                f"`{node.name}` stores a tool's result as a `{message_class(message)}`, "
                f"so the model's call stays unanswered.",
                'Use `ToolMessage(result, tool_call_id=call["id"])`.',
            )


def _is_result_of_stored_call(shape: Shape) -> bool:
    """Whether it is `tool.invoke(...)` of something from the `tool_calls` of a message in the state."""
    argument = shape.argument(0) if shape.step == "()" and shape.parent and shape.parent.step in _INVOKING else None
    origins = list(argument.ancestry()) if argument else []
    return any(origin.step == "tool_calls" or "tool_calls" in (origin.path or ()) for origin in origins) and any(
        origin.path for origin in origins
    )
