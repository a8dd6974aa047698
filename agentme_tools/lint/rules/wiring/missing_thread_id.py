from collections.abc import Iterator

from agentme_tools.lint.call_subjects import INVOCATIONS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.analysis.savers import is_saver
from agentme_tools.workflow.model.known import THREAD_KEYS
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import INVOKING_METHODS, Invocation


@subject_rule(
    INVOCATIONS,
    severity="error",
    summary="A graph, an agent or an entrypoint with a checkpointer is called without a `thread_id`.",
    explanation="""
        A checkpointer stores each run under its thread, and LangGraph raises ValueError without one. A graph that is
        invoked inside a node or a tool inherits its caller's.
    """,
    bad="""
        builder = StateGraph(order_state)
        builder.add_node(load_step)
        builder.add_edge(START, "load_step")
        graph = builder.compile(checkpointer=InMemorySaver())
        graph.invoke({})
    """,
    good="""
        builder = StateGraph(order_state)
        builder.add_node(load_step)
        builder.add_edge(START, "load_step")
        graph = builder.compile(checkpointer=InMemorySaver())
        graph.invoke({}, {"configurable": {"thread_id": "order-1"}})
    """,
    preamble=PREAMBLE,
)
def check(invocation: Invocation, context: Context) -> Iterator[Finding]:
    checkpointer, runs = invocation.option("checkpointer"), invocation.method in INVOKING_METHODS
    if checkpointer is None or any(_may_name_thread(config, at_top=runs) for config in invocation.configs):
        return
    if is_saver(checkpointer) and not invocation.inside_node and not invocation.workflow.is_nested:
        has_other_keys = any(inner.entries for config in invocation.configs if (inner := config.get("configurable")))
        error = "KeyError" if has_other_keys or not runs else "ValueError"
        yield Finding(
            invocation.place,
            f"This graph has a checkpointer, so `{invocation.method}` raises {error} without a `thread_id`.",
            'Pass a config: `{"configurable": {"thread_id": ...}}`.',
            [Related(invocation.compilation.place, "the checkpointer is set here")],
        )


def _may_name_thread(config: Shape, *, at_top: bool) -> bool:
    """Only the methods that run a graph look for the thread at the top of the config too."""
    for option in config.options:
        if option.constant is None:
            continue
        if option.kind != "dict" or not option.complete or option.carries_state or option.is_filled_elsewhere:
            return True
        inner = option.get("configurable")
        if (at_top and any(map(option.get, THREAD_KEYS))) or (inner and _may_name_thread(inner, at_top=True)):
            return True
    return False
