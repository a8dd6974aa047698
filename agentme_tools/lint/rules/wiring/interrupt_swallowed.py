from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import (
    PREAMBLE,
    behaviours,
    first_interrupt,
    interrupts_in,
    shown,
)
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.model.agents import Agent, Host
from agentme_tools.workflow.model.callbacks import HookBody
from agentme_tools.workflow.model.effects import Call, Handler
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Behaviour, Workflow


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="An `except` catches the exception by which `interrupt()` pauses the run.",
    explanation="""
        `interrupt()` raises `GraphInterrupt`, an `Exception`. A broad handler around it, also in a helper, in a
        decorator or around a subgraph's `invoke`, turns the pause into the error path, and the person is never asked.

        Around the `handler` of a `wrap_tool_call`, it is an error if one of the agent's tools pauses. It is a warning
        where some tools aren't known and the code around the hook pauses somewhere.
    """,
    bad="""
        def ask_step(state):
            try:
                return {"total": int(interrupt("How much?"))}
            except Exception:
                return {"total": 0}

        builder = StateGraph(order_state)
        builder.add_node(ask_step)
        builder.add_edge(START, "ask_step")
        graph = builder.compile(checkpointer=InMemorySaver())
        assert "__interrupt__" in graph.invoke({}, {"configurable": {"thread_id": "1"}})
    """,
    good="""
        def ask_step(state):
            try:
                return {"total": int(interrupt("How much?"))}
            except ValueError:
                return {"total": 0}

        builder = StateGraph(order_state)
        builder.add_node(ask_step)
        builder.add_edge(START, "ask_step")
        graph = builder.compile(checkpointer=InMemorySaver())
        assert "__interrupt__" in graph.invoke({}, {"configurable": {"thread_id": "1"}})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for name, behaviour in behaviours(workflow):
        for call in (*interrupts_in(behaviour), *_pausing_subgraph_calls(behaviour)):
            if handler := _swallower(call.handlers):
                yield Finding(
                    handler.place,
                    f"This catches the `GraphInterrupt` by which `interrupt()` pauses {shown(name)}, "
                    f"so the run never waits for the answer.",
                    "Catch only the errors that you expect, or put `except GraphInterrupt: raise` before it.",
                    [Related(call.place, "the pause starts here")],
                )
        if isinstance(workflow, Host) and isinstance(behaviour, HookBody) and behaviour.wraps_tools:
            yield from _around_tools(workflow, name, behaviour, context)


def _around_tools(host: Host, name: str, hook: HookBody, context: Context) -> Iterator[Finding]:
    for handler in filter(None, (_swallower(call.handlers) for call in hook.handler_calls)):
        pause = next(
            (call for node in host.nodes if node.behaviour.part == "tool" for call in interrupts_in(node.behaviour)),
            None,
        )
        # A subagent runs inside the tool `task`, and so does its pause for an approval.
        is_open = not host.tools_known or (isinstance(host, Agent) and bool(host.subagents))
        if pause or (is_open and _pauses_nearby(host, context)):
            yield Finding(
                handler.place,
                f"This catches the `GraphInterrupt` of any tool or subagent that pauses inside `{name}`, "
                f"so the run never waits for the answer.",
                "Put `except GraphBubbleUp: raise` before it, from `langgraph.errors`.",
                [Related(pause.place, "the pause starts here")] if pause else [],
                None if pause else "warning",
            )


def _pauses_nearby(host: Host, context: Context) -> bool:
    """Whether anything pauses in the files that use a hook, or in those that they import."""
    project = context.project
    users = [host.place.path, *project.product_importers(host.place.path)]
    paths = (path for user in users for path in (user, *project.imports_passed_on(user)))
    return any(project.matches(path, r"\binterrupt\(|\binterrupt_on\b|HumanInTheLoopMiddleware\(") for path in paths)


def _pausing_subgraph_calls(behaviour: Behaviour) -> Iterator[Call]:
    for call in behaviour.calls(("invoke", "ainvoke"), hints=()):
        subgraph = behaviour.workflow_behind(call.receiver) if call.handlers and call.receiver else None
        if subgraph and first_interrupt(subgraph):
            yield call


def _swallower(enclosing: list[list[Handler]]) -> Handler | None:
    for handlers in enclosing:
        for handler in handlers:
            if any(each.kind == "unknown" for each in handler.caught or ()):
                return None
            if handler.caught is None or any(map(_catches_interrupts, handler.caught)):
                if not handler.reraises:
                    return handler
                break
    return None


def _catches_interrupts(caught: Shape) -> bool:
    return caught.is_from("builtins", "Exception", "BaseException") or caught.is_from(
        "langgraph", "GraphInterrupt", "GraphBubbleUp"
    )
