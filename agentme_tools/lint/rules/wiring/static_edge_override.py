from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, shown
from agentme_tools.workflow.analysis.supersteps import Decider, Supersteps
from agentme_tools.workflow.model.guards import certainly_together, exclusive
from agentme_tools.workflow.model.workflow import END, Edge, Workflow


@workflow_rule(
    severity="error",
    summary="A static edge runs a node that a router or a `goto` is meant to choose.",
    explanation="""
        A router or a `Command(goto=...)` adds to a node's static edges and never replaces them. The static target
        runs whatever is chosen, so "ship or cancel" ships every order.

        A static edge to a node that is never chosen is a deliberate side branch, and is fine. It is a warning where
        a node returns a `goto` on only some of its paths, as if that skipped the edge.
    """,
    bad="""
        def route(state):
            return "hold_step" if state["total"] > 10 else "ship_step"

        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(hold_step).add_node(ship_step)
        builder.add_edge(START, "load_step")
        builder.add_edge("load_step", "ship_step")
        builder.add_conditional_edges("load_step", route)
        assert "shipped" not in builder.compile().invoke({})["log"]
    """,
    good="""
        def route(state):
            return "hold_step" if state["total"] > 10 else "ship_step"

        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(hold_step).add_node(ship_step)
        builder.add_edge(START, "load_step")
        builder.add_conditional_edges("load_step", route)
        assert "shipped" not in builder.compile().invoke({})["log"]
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    steps = context.shared(Supersteps, workflow)
    for decider in steps.deciders:
        for edge in steps.static_edges(decider.source):
            if edge.target == END or not certainly_together([edge.guard, decider.guard]):
                continue
            chosen = [
                each
                for each in workflow.outgoing[edge.source]
                if each.kind != "static" and each.guard >= decider.guard and not exclusive(each.guard, edge.guard)
            ]
            naming = [each for each in chosen if each.target == edge.target]
            picks = [pick for pick in decider.picks if pick.targets and not exclusive(pick.guard, edge.guard)]
            without = [pick for pick in picks if all(each.target != edge.target for each in pick.targets)]
            labelled = [each for each in chosen if each.kind != "send"]
            may_differ = not decider.known and any(each.target != edge.target for each in labelled)
            is_sent_to = any(each.kind == "send" for each in naming)
            if not naming and not decider.behaviour.is_router:
                yield from _as_if_default(edge, decider)
            if not naming or not (without or may_differ or is_sent_to):
                continue
            chooser = "its router" if decider.behaviour.is_router else "its `goto`"
            other = without[0].targets[0] if without else None
            effect = f"even when {chooser} chooses {shown(other.target)}" if other else f"whatever {chooser} chooses"
            yield Finding(
                edge.place,
                f"This edge runs `{edge.target}` after {shown(edge.source)} every time, {effect}.",
                f"Remove the edge: {chooser} already leads to `{edge.target}`.",
                [
                    Related(naming[0].place, "it is chosen here"),
                    *([Related(other.place, "here it runs as well")] if other else []),
                ],
                None if other else "warning",
            )


def _as_if_default(edge: Edge, decider: Decider) -> Iterator[Finding]:
    """The edge is the node's ordinary way on, and a `goto` is meant to leave it."""
    has_ordinary_path = any(not pick.exits for pick in decider.picks)
    for pick in decider.picks if decider.known else ():
        is_one_goto = len(pick.targets) == 1 and pick.exits[0].kind == "goto"
        if is_one_goto and has_ordinary_path:
            yield Finding(
                edge.place,
                f"This edge runs `{edge.target}` after `{edge.source}` every time, "
                f"even when its `goto` chooses {shown(pick.targets[0].target)}.",
                f'Remove the edge, and return `Command(goto="{edge.target}")` where the run is to go on there.',
                [Related(pick.targets[0].place, "this doesn't replace the edge")],
                "warning",
            )
            return
