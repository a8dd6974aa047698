from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, elsewhere
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, plain_kind
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.analysis.savers import flavour_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Workflow


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A graph's checkpointer or store is something that can't serve as one.",
    explanation="""
        `from_conn_string` gives a context manager, which yields the saver only inside `with`. `compile()` raises
        TypeError for it, and for a saver's class that isn't called. The same goes for agents and entrypoints.

        A database's saver needs an open connection, and one of `sqlite3` must allow other threads.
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
        for role in ("checkpointer", "store"):
            given = compilation.options.get(role)
            for option in given.options if given else ():
                if fault := _fault(option, role):
                    yield Finding(
                        compilation.place, *fault, elsewhere(option.place, "it is made here", compilation.place)
                    )


def _fault(given: Shape, role: str) -> tuple[str, str] | None:
    """The message and the cure."""
    name = given.name or ""
    from_library = name.startswith(("langgraph.checkpoint.", "langgraph.store."))
    effect = "not a saver, so `compile()` raises TypeError" if role == "checkpointer" else "so using it raises an error"
    if given.kind == "context manager" or (from_library and name.endswith(".from_conn_string()")):
        cure = f"Enter it first, `with ... as {role}:` (or `async with`), and use the graph inside that block."
        return f"The {role} is a context manager, {effect}.", cure
    if given.kind == "coroutine":
        return f"The {role} is a coroutine, {effect}.", "Await it."
    if from_library and name.endswith(("Saver", "Store")):
        return f"The {role} is a class, {effect}.", f"Call it: `{name.rpartition('.')[2]}(...)`."
    if from_library and role == "checkpointer" and name.endswith("Store()"):
        return f"The checkpointer is a store, {effect}.", "Pass it as `store=`."
    return _of_connection(given) if name.endswith("Saver()") and flavour_of(given)[1] else None


def _of_connection(saver: Shape) -> tuple[str, str] | None:
    name, connection = flavour_of(saver)[0], saver.argument(0, "conn")
    if connection is None or name.endswith("RedisSaver"):
        return None
    if plain_kind(connection) == "text":
        message = f"`{name}` is given a string in place of a connection, so the first run raises an error."
        return message, f"Open a connection, or use `with {name}.from_conn_string(...) as checkpointer:`."
    if connection.name != "sqlite3.connect()" or not connection.complete:
        return None
    if name != "SqliteSaver":
        return f"`{name}` can't use a connection of `sqlite3`, so the first run raises an error.", "Use `aiosqlite`."
    if connection.argument(4, "check_same_thread") is None:
        message = "LangGraph saves checkpoints from another thread, for which this connection raises ProgrammingError."
        return message, "Connect with `check_same_thread=False`."
    return None
