from collections.abc import Iterator

from agentme_tools.files.text import Place
from agentme_tools.lint.call_subjects import INVOCATIONS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.analysis.runtime_parts import ABSENT, misreads_of_part
from agentme_tools.workflow.model.agents import Agent, Host
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import INVOKING_METHODS, Invocation, Workflow

_EXAMPLE = """
        from langgraph.store.memory import InMemoryStore

        def note_step(state, runtime):
            runtime.store.put(("orders",), "last", {"total": 40})

        builder = StateGraph(order_state).add_node(note_step).add_edge(START, "note_step")
"""


@subject_rule(
    INVOCATIONS,
    severity="error",
    summary="A graph that uses the store is run without one.",
    explanation="""
        Unless the graph is compiled with `store=`, `runtime.store`, a `store` parameter and `get_store()` are `None`.
        A deep agent's `StoreBackend` needs it too, unless it is given a `store` of its own.

        The rule fires only where the source itself runs that graph: a subgraph uses its parent's store, and a server
        supplies its own. It is a warning where a handler catches the error.
    """,
    bad=f"{_EXAMPLE}        builder.compile().invoke({{}})",
    good=f"{_EXAMPLE}        builder.compile(store=InMemoryStore()).invoke({{}})",
    preamble=PREAMBLE,
)
def check(invocation: Invocation, context: Context) -> Iterator[Finding]:
    if invocation.method not in INVOKING_METHODS or not invocation.lacks("store"):
        return
    graph = invocation.outline
    if reads := [misread.use for misread in misreads_of_part(graph, "store", ABSENT)]:
        effect, need = "using `None` as one raises AttributeError", Related(reads[0].place, "the store is used here")
    elif injected := _injected_stores(graph, context):
        effect = "a tool with an `InjectedStore` fails when it is called"
        need = Related(injected[0], "the store is injected here")
    elif backend := next(_store_backends(graph), None):
        effect = "its `StoreBackend` raises AttributeError when a file is read or written"
        need = Related(backend.place, "the backend")
    else:
        return
    if not invocation.may_be_nested:
        yield Finding(
            invocation.compilation.place,
            f"This graph has no store, so {effect}.",
            "Give it one, such as `store=InMemoryStore()`.",
            [need, Related(invocation.place, "the graph is run here")],
            "warning" if reads and all(read.in_try for read in reads) else None,
        )


def _injected_stores(graph: Workflow, context: Context) -> list[Place]:
    hosts = [graph] if isinstance(graph, Host) else context.unit.inventory.tool_nodes(graph)
    bodies = [body for host in hosts for entry in host.tools for body in entry.part.bodies]
    return [parameter.place for body in bodies for parameter in body.parameters if parameter.role == "store"]


def _store_backends(graph: Workflow) -> Iterator[Shape]:
    """Those of an agent and its middleware that use the graph's store. One of several alternatives may not be meant."""
    setups = [graph.setup, *(entry.part.setup for entry in graph.middleware)] if isinstance(graph, Agent) else []
    backends = [setup.options["backend"].shape for setup in setups if setup and "backend" in setup.options]
    for backend in backends:
        if backend.is_from("deepagents", "CompositeBackend()"):
            default, routes = backend.argument(0, "default"), backend.argument(1, "routes")
            backends += filter(None, [default])
            backends += (route for _, route in routes.entries if route.guard <= backend.guard) if routes else ()
        elif backend.is_from("deepagents", "StoreBackend()") and backend.complete:
            store = backend.argument(None, "store")
            yield from [backend] if store is None or store.constant is None else []
