from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.model.workflow import Workflow


@workflow_rule(
    severity="error",
    summary="`compile()` is given a context manager or a class in place of a checkpointer.",
    explanation="""
        `from_conn_string` gives a context manager, which yields the saver only inside `with`. `compile()` raises
        TypeError for it, and for a saver's class that isn't called.
    """,
    bad="""
        from langgraph.checkpoint.sqlite import SqliteSaver

        builder = StateGraph(order_state)
        builder.add_node(load_step)
        builder.add_edge(START, "load_step")
        builder.compile(checkpointer=SqliteSaver.from_conn_string(":memory:"))
    """,
    good="""
        from langgraph.checkpoint.sqlite import SqliteSaver

        builder = StateGraph(order_state)
        builder.add_node(load_step)
        builder.add_edge(START, "load_step")
        with SqliteSaver.from_conn_string(":memory:") as saver:
            builder.compile(checkpointer=saver)
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for compilation in workflow.compilations:
        given = compilation.options.get("checkpointer")
        for option in given.options if given else ():
            name = option.name or ""
            from_library = name.startswith("langgraph.checkpoint.")
            if option.kind == "context manager" or (from_library and name.endswith("Saver.from_conn_string()")):
                what = "a context manager"
                cure = "Enter it first, `with ... as saver:` (or `async with`), and use the graph inside that block."
            elif option.kind == "coroutine":
                what, cure = "a coroutine", "Await it."
            elif from_library and name.endswith("Saver"):
                what, cure = "a class", f"Call it: `{name.rpartition('.')[2]}(...)`."
            else:
                continue
            made_elsewhere = option.place.end and not compilation.place.contains(option.place)
            yield Finding(
                compilation.place,
                f"The checkpointer is {what}, not a saver, so `compile()` raises TypeError.",
                cure,
                [Related(option.place, "it is made here")] if made_elsewhere else [],
            )
