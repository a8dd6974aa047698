from collections.abc import Iterator

from agentme_tools.lint.call_subjects import INVOCATIONS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.model.workflow import INVOKING_METHODS, Invocation


@subject_rule(
    INVOCATIONS,
    severity="error",
    summary="The saved state of a graph without a checkpointer is read or updated.",
    explanation="""
        `get_state`, `get_state_history` and `update_state` work on checkpoints, and raise ValueError where there are
        none. It is a warning where a handler catches the error, and in a base class's method that may not be called.
    """,
    bad="""
        builder = StateGraph(order_state).add_node(load_step).add_edge(START, "load_step")
        graph = builder.compile()
        graph.get_state({"configurable": {"thread_id": "order-1"}})
    """,
    good="""
        builder = StateGraph(order_state).add_node(load_step).add_edge(START, "load_step")
        graph = builder.compile(checkpointer=InMemorySaver())
        graph.get_state({"configurable": {"thread_id": "order-1"}})
    """,
    preamble=PREAMBLE,
)
def check(invocation: Invocation, context: Context) -> Iterator[Finding]:
    if invocation.method not in INVOKING_METHODS and invocation.lacks("checkpointer") and not invocation.inside_node:
        is_inherited = invocation.place.path != context.path and not invocation.use.callers
        yield Finding(
            invocation.place,
            f"This graph has no checkpointer, so `{invocation.method}` raises ValueError.",
            "Give it one, such as `checkpointer=InMemorySaver()`, and pass a `thread_id` with each call.",
            [Related(invocation.compilation.place, "it is made here without one")],
            "warning" if invocation.use.in_try or is_inherited else None,
        )
