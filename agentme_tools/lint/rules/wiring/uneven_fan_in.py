from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, shown
from agentme_tools.workflow.analysis.supersteps import Running, Supersteps
from agentme_tools.workflow.model.guards import certainly_together
from agentme_tools.workflow.model.workflow import START, Workflow


@workflow_rule(
    severity="warning",
    summary="Parallel branches of different lengths meet in a node, which then runs twice.",
    explanation="""
        Separate edges into a node don't wait for each other: it runs after each step in which one of them fires. One
        edge from a list of nodes waits for all, and so does `defer=True`. A plain edge beside such a list still
        fires on its own.
    """,
    bad="""
        def check_step(state):
            return {}

        builder = StateGraph(order_state)
        builder.add_node(check_step).add_node(load_step).add_node(hold_step).add_node(ship_step)
        builder.add_edge(START, "check_step").add_edge(START, "load_step")
        builder.add_edge("load_step", "hold_step")
        builder.add_edge("check_step", "ship_step").add_edge("hold_step", "ship_step")
        assert builder.compile().invoke({})["log"].count("shipped") == 1
    """,
    good="""
        def check_step(state):
            return {}

        builder = StateGraph(order_state)
        builder.add_node(check_step).add_node(load_step).add_node(hold_step).add_node(ship_step)
        builder.add_edge(START, "check_step").add_edge(START, "load_step")
        builder.add_edge("load_step", "hold_step")
        builder.add_edge(["check_step", "hold_step"], "ship_step")
        assert builder.compile().invoke({})["log"].count("shipped") == 1
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    reported: set[str] = set()
    for fork in context.shared(Supersteps, workflow).forks:
        earlier: dict[str, Running] = {}
        for running in (each for step in fork for each in step):
            first = earlier.setdefault(running.name, running)
            if first is running or not certainly_together(first.guards | running.guards):
                continue
            is_beside_join = first.edge.source in running.edge.joins and not first.edge.joins
            if is_beside_join:
                is_loop = running.edge.source in workflow.reachable_from(running.name)
            else:
                is_loop = bool(first.branches & running.branches) or first.edge.source == running.edge.source
            if is_loop or first.edge.kind != "static" or running.name in reported:
                continue
            reported.add(running.name)
            short, long = first.edge.source, running.edge.source
            is_shortcut = short in (START, *running.edge.joins) or long in workflow.reachable_from(short)
            join = f'Use one edge that waits for both, `add_edge(["{short}", "{long}"], "{running.name}")`'
            yield Finding(
                running.edge.place,
                f"`{running.name}` runs twice: after {shown(short)}, and later again after {shown(long)}.",
                f"{'Remove the shorter edge' if is_shortcut else join}, or add the node with `defer=True`.",
                [Related(first.edge.place, "the shorter branch arrives here")],
            )
