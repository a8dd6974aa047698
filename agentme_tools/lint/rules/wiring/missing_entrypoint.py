from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.model.guards import exclusive
from agentme_tools.workflow.model.workflow import START, Workflow


@workflow_rule(
    severity="error",
    summary="No edge leaves `START`.",
    explanation="""
        LangGraph doesn't assume that the first node added is the first to run, so `compile()` raises ValueError.
    """,
    bad="""
        builder = StateGraph(order_state)
        builder.add_node(load_step)
        builder.compile().invoke({})
    """,
    good="""
        builder = StateGraph(order_state)
        builder.add_node(load_step)
        builder.add_edge(START, "load_step")
        builder.compile().invoke({})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    sources = {*workflow.outgoing, *(branch.source.name for branch in workflow.branches)}
    misspelt = any(name.strip("_").upper() == "START" for name in sources - {START, *workflow.by_name})
    if misspelt or not workflow.exits_known(START) or not workflow.nodes:
        return
    entered = {edge.target for edge in workflow.edges}
    first = next((node.name for node in workflow.nodes if node.name not in entered), workflow.nodes[0].name)
    entries = [edge.guard for edge in workflow.outgoing.get(START, ())]
    entries += [branch.guard for branch in workflow.branches if branch.source.name == START]
    for compilation in workflow.compilations:
        if not all(exclusive(guard, compilation.guard) for guard in entries):
            continue
        yield Finding(
            compilation.place,
            "No edge leaves `START`, so `compile()` raises ValueError: the graph must have an entrypoint.",
            f'Add `add_edge(START, "{first}")` before it.',
            [Related(workflow.place, "the graph is made here")],
        )
