from collections.abc import Iterator

from agentme_tools.files.text import Place
from agentme_tools.lint.call_subjects import INVOCATIONS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.analysis.runtime_parts import ABSENT, misreads_of_part
from agentme_tools.workflow.model.agents import Host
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
    reads = [misread.use for misread in misreads_of_part(invocation.outline, "store", ABSENT)]
    injected = [] if reads else _injected_stores(invocation.outline, context)
    if injected and not invocation.may_be_nested:
        yield Finding(
            invocation.compilation.place,
            "This graph has no store, so a tool with an `InjectedStore` fails when it is called.",
            "Give it one, such as `store=InMemoryStore()`.",
            [Related(injected[0], "the store is injected here"), Related(invocation.place, "the graph is run here")],
        )
    if reads and not invocation.may_be_nested:
        yield Finding(
            invocation.compilation.place,
            "This graph has no store, so using `None` as one raises AttributeError.",
            "Give it one, such as `store=InMemoryStore()`.",
            [Related(reads[0].place, "the store is used here"), Related(invocation.place, "the graph is run here")],
            "warning" if all(read.in_try for read in reads) else None,
        )


def _injected_stores(graph: Workflow, context: Context) -> list[Place]:
    hosts = [graph] if isinstance(graph, Host) else context.unit.inventory.tool_nodes(graph)
    bodies = [body for host in hosts for entry in host.tools for body in entry.part.bodies]
    return [parameter.place for body in bodies for parameter in body.parameters if parameter.role == "store"]
