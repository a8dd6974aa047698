from collections.abc import Iterator

from agentme_tools.lint.call_subjects import INVOCATIONS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.analysis.chains import runs_in_thread
from agentme_tools.workflow.analysis.savers import flavour_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Invocation

_EXAMPLE = """
        from langgraph.checkpoint.sqlite import SqliteSaver

        builder = StateGraph(order_state).add_node(load_step).add_edge(START, "load_step")
        with SqliteSaver.from_conn_string(":memory:") as saver:
            graph = builder.compile(checkpointer=saver)
"""


@subject_rule(
    INVOCATIONS,
    severity="error",
    summary="A graph is called in a way that its checkpointer can't serve.",
    explanation="""
        `SqliteSaver`, `PostgresSaver` and `RedisSaver` raise NotImplementedError under `ainvoke`, `aget_state` and the
        other async methods. Their `Async` twins refuse a synchronous call from the thread of their event loop. A saver
        from `from_conn_string` is closed when its `with` block ends, also by a `return` of the graph.
    """,
    bad=f'{_EXAMPLE}            asyncio.run(graph.ainvoke({{}}, {{"configurable": {{"thread_id": "1"}}}}))',
    good=f'{_EXAMPLE}            graph.invoke({{}}, {{"configurable": {{"thread_id": "1"}}}})',
    preamble=PREAMBLE,
)
def check(invocation: Invocation, context: Context) -> Iterator[Finding]:
    given = invocation.option("checkpointer")
    savers = [option for option in given.options if option.constant is not None] if given else []
    faults = [_fault(invocation, saver) for saver in savers]
    if faults and all(faults) and (fault := faults[0]) and not invocation.inside_node:
        yield Finding(invocation.place, *fault, [Related(invocation.compilation.place, "the checkpointer is set here")])


def _fault(invocation: Invocation, saver: Shape) -> tuple[str, str] | None:
    """The message and the cure."""
    method, (name, flavour) = invocation.method, flavour_of(saver)
    if flavour == "sync" and method.startswith("a"):
        return (
            f"`{name}` has no async methods, so `{method}` raises NotImplementedError.",
            f"Use `Async{name}`, or run `{method[1:]}` in a thread with `asyncio.to_thread`.",
        )
    is_on_loop = invocation.use.in_async_function and not runs_in_thread(invocation.use)
    if flavour == "async" and not method.startswith("a") and is_on_loop:
        return (
            f"`{name}` refuses a synchronous call from its own event loop, so `{method}` raises InvalidStateError.",
            f"Use `a{method}`.",
        )
    if flavour and saver.step == "with" and invocation.use.follows_exit_of(saver):
        return (
            f"The `with` block of this graph's `{name}` has ended, so `{method}` finds its connection closed.",
            "Use the graph inside the block, or make the saver from a connection that stays open.",
        )
    return None
