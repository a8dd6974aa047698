from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, shown
from agentme_tools.workflow.analysis.supersteps import Decider, Supersteps
from agentme_tools.workflow.model.workflow import START, Edge, Workflow


@workflow_rule(
    severity="error",
    summary="An edge waits for nodes of which only one can run.",
    explanation="""
        `add_edge([a, b], c)` runs `c` once both `a` and `b` have run. If a router picks one of them, the run ends
        without `c`, and without an error. The rule is silent where the router can run again, or can pick several
        nodes at once.
    """,
    bad="""
        def route(state):
            return "hold_step" if state["total"] > 10 else "load_step"

        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(hold_step).add_node(ship_step)
        builder.add_conditional_edges(START, route)
        builder.add_edge(["load_step", "hold_step"], "ship_step")
        assert "shipped" in builder.compile().invoke({"total": 40})["log"]
    """,
    good="""
        def route(state):
            return "hold_step" if state["total"] > 10 else "load_step"

        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(hold_step).add_node(ship_step)
        builder.add_conditional_edges(START, route)
        builder.add_edge("load_step", "ship_step").add_edge("hold_step", "ship_step")
        assert "shipped" in builder.compile().invoke({"total": 40})["log"]
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    joins = {(edge.joins, edge.target): edge for edge in workflow.edges if len(edge.joins) > 1}
    if not joins or not workflow.complete:
        return
    incoming = workflow.incoming
    deciders: dict[str, list[Decider]] = {}
    for each in context.shared(Supersteps, workflow).deciders:
        deciders.setdefault(each.source, []).append(each)
    for join in joins.values():
        for source in _nearest_choices(join.joins, incoming):
            decider = deciders[source][0] if len(deciders.get(source, ())) == 1 else None
            if decider and _separates(decider, join, incoming) and source not in workflow.reachable_from(source):
                waited = " and ".join(map(shown, join.joins))
                yield Finding(
                    join.place,
                    f"This edge waits for {waited}, but the choice after {shown(source)} never runs them all. "
                    f"The run ends without {shown(join.target)}.",
                    "Add one edge from each of them instead.",
                    [Related(decider.place, "only one branch is chosen here")],
                )
                break


def _nearest_choices(names: tuple[str, ...], incoming: dict[str, list[Edge]]) -> list[str]:
    found: dict[str, None] = {}
    queue, seen = list(names), set(names)
    for name in queue:
        for edge in incoming.get(name, ()):
            if edge.kind != "static":
                found[edge.source] = None
            if edge.joins[1:]:
                continue  # An earlier join is judged on its own.
            queue.extend({edge.source} - seen)
            seen.add(edge.source)
    return list(found)


def _separates(decider: Decider, join: Edge, incoming: dict[str, list[Edge]]) -> bool:
    needs = [targets for name in join.joins if (targets := _needed_choices(name, decider.source, incoming))]
    picks = [{edge.target for edge in pick.targets} for pick in decider.picks]
    hint = decider.behaviour.signature and decider.behaviour.signature.returns
    if not decider.known:
        hints_one = hint and (hint.is_from("typing", "Literal[]") or hint.is_from("builtins", "str", "bool"))
        returns_one = all(each.shape.kind in ("constant", "text", "bool") for each in decider.behaviour.returns)
        if not (hints_one or returns_one):
            return False
        picks = [{target} for targets in needs for target in targets]
    return len(needs) > 1 and not any(all(pick & targets for targets in needs) for pick in picks)


def _needed_choices(name: str, source: str, incoming: dict[str, list[Edge]]) -> set[str]:
    """The choices after `source` that lead to a node; none if it can be reached without one."""
    choices: set[str] = set()
    pending, seen = [name], {name}
    while pending:
        for edge in incoming.get(pending.pop(), ()):
            if edge.source == source and edge.kind != "static":
                choices.add(edge.target)
            elif edge.source in (START, source):
                return set()
            elif edge.source not in seen:
                seen.add(edge.source)
                pending.append(edge.source)
    return choices
