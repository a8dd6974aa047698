import re
from collections.abc import Iterator

from agentme_tools.lint.call_subjects import CALLS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.model.known import GRAPH_METHODS
from agentme_tools.workflow.model.uses import Use


@subject_rule(
    CALLS,
    severity="error",
    summary="A graph or a task is started in a way that it doesn't have.",
    explanation="""
        Only what `compile()` returns can be invoked; the builder stays a builder. A compiled graph, an agent, a
        `ToolNode` and an `@entrypoint` are run by `invoke`, and can't be called like a function. A `@task` can be
        called only while an entrypoint or a node is running.
    """,
    bad="""
        builder = StateGraph(order_state).add_node(load_step).add_edge(START, "load_step")
        builder.compile()
        builder.invoke({})
    """,
    good="""
        builder = StateGraph(order_state).add_node(load_step).add_edge(START, "load_step")
        graph = builder.compile()
        graph.invoke({})
    """,
    preamble=PREAMBLE,
)
def check(call: Use, context: Context) -> Iterator[Finding]:
    if call.name in GRAPH_METHODS and call.receiver and call.receiver.kind == "builder":
        message = f"A `StateGraph` has no `{call.name}` until it is compiled, so this raises AttributeError."
        yield Finding(call.place, message, "Call it on what `compile()` returns.")
    elif call.calls_graph:
        message = "A compiled graph can't be called like a function, so this raises TypeError."
        yield Finding(call.place, message, "Run it with `.invoke(...)`.")
    elif re.fullmatch(r"langgraph\.[\w.]*ToolNode\(\)", call.outside_callee or ""):
        message = "A `ToolNode` can't be called like a function, so this raises TypeError."
        yield Finding(call.place, message, "Run it with `.invoke(...)`.")
    elif call.at_top_level and call.calls_task:
        message = "A `@task` is called while no entrypoint or graph is running, which raises RuntimeError."
        yield Finding(call.place, message, "Call it from an `@entrypoint` or a node.")
