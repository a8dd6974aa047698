from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Workflow

_THREAD_KEYS = ("thread_id", "checkpoint_id", "checkpoint_ns")


@workflow_rule(
    severity="error",
    summary="A graph with a checkpointer is invoked without a `thread_id`.",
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
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    given = [each.options["checkpointer"] for each in workflow.compilations if "checkpointer" in each.options]
    if all(each.kind == "constant" for each in given):
        return
    for invocation in workflow.invocations:
        checkpointer = invocation.compilation.options.get("checkpointer")
        if checkpointer is None or invocation.inside_node or any(map(_may_name_thread, invocation.configs)):
            continue
        if _is_saver(Shape(checkpointer.raw, checkpointer.guard | invocation.guard)) and not workflow.parents:
            has_other_keys = any(inner.entries for each in invocation.configs if (inner := each.get("configurable")))
            error = "KeyError" if has_other_keys else "ValueError"
            yield Finding(
                invocation.place,
                f"This graph has a checkpointer, so `{invocation.method}` raises {error} without a `thread_id`.",
                'Pass a config: `{"configurable": {"thread_id": ...}}`.',
                [Related(invocation.compilation.place, "the checkpointer is set here")],
            )


def _is_saver(checkpointer: Shape) -> bool:
    """One of the alternatives is surely a saver, and none is surely absent."""
    made = [
        each.kind == "object" or any("Saver" in (one.name or "") for one in each.ancestry())
        for each in checkpointer.options
    ]
    return any(made) and all(each.kind != "constant" for each in checkpointer.options)


def _may_name_thread(config: Shape) -> bool:
    for option in config.options:
        if option.constant is None:
            continue
        if option.kind != "dict" or not option.complete or option.carries_state or any(map(option.get, _THREAD_KEYS)):
            return True
        if (inner := option.get("configurable")) and _may_name_thread(inner):
            return True
    return False
