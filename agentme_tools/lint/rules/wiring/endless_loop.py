from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.analysis.supersteps import Supersteps
from agentme_tools.workflow.model.guards import certainly_together
from agentme_tools.workflow.model.workflow import START, Edge, Workflow

_PAUSES = ("interrupt", "NodeInterrupt", "input", "exit")
_NAMES_SHOWN = 8


@workflow_rule(
    severity="error",
    summary="A cycle has no way out.",
    explanation="""
        The run goes round until the recursion limit, by default 10,007 steps, and pays for every model call on the
        way. A static edge always fires, so a router beside it doesn't end the loop.

        The rule is silent where the loop waits for a person: `interrupt()`, `interrupt_before`, `interrupt_after` or
        `input()`, and where one of its nodes has an error handler, which ends the loop when the node raises. It is a
        warning where a node's body can't be read.
    """,
    bad="""
        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(hold_step)
        builder.add_edge(START, "load_step").add_edge("load_step", "hold_step")
        builder.add_edge("hold_step", "load_step")
        builder.compile().invoke({}, {"recursion_limit": 20})
    """,
    good="""
        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(hold_step)
        builder.add_edge(START, "load_step").add_edge("load_step", "hold_step")
        builder.add_conditional_edges("hold_step", lambda state: END if len(state["log"]) > 3 else "load_step")
        builder.compile().invoke({}, {"recursion_limit": 20})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    if any(name.startswith(("interrupt_", "**")) for each in workflow.compilations for name in each.options):
        return
    ways = _ways_on(workflow, context.shared(Supersteps, workflow))
    trapped = _trapped(ways)
    visited: set[str] = set()
    reachable = workflow.reachable_from(START) if trapped else set()
    for start in (name for name in workflow.by_name if name in trapped and name in reachable):
        cycle = _cycle_from(start, ways, trapped, visited)
        if not cycle or not certainly_together(edge.guard for edge in cycle):
            continue
        inside = workflow.reachable_from(cycle[0].source) | {cycle[0].source}
        nodes = [node for name in inside for node in workflow.by_name.get(name, ())]
        members = [node.behaviour for node in nodes]
        if any(node.error_handler for node in nodes):
            continue
        if any(any(each.calls(_PAUSES)) or any(way.to_parent for way in each.exits) for each in members):
            continue
        last = max(cycle, key=lambda edge: (edge.kind == "static", edge.place.start))
        names = " → ".join(edge.source for edge in (*cycle[:_NAMES_SHOWN], cycle[0]))
        others = [edge for edge in workflow.edges if edge.source in inside and {edge.source, edge.target} <= trapped]
        places = dict.fromkeys(edge.place for edge in (*cycle, *others))
        yield Finding(
            last.place,
            f"The loop `{names}` has no way out. It runs until LangGraph raises GraphRecursionError, "
            f"by default after 10,007 steps.",
            "Replace one of its edges with a router that can return `END`.",
            [Related(place, "part of the loop") for place in places if place != last.place][:_NAMES_SHOWN],
            None if all(each.followed or each.kind == "tool node" for each in members) else "warning",
        )


def _ways_on(workflow: Workflow, steps: Supersteps) -> dict[str, list[list[Edge]]]:
    """For each node, groups of edges of which one surely fires."""
    ways = {name: [[edge] for edge in steps.static_edges(name)] for name in workflow.by_name}
    for decider in steps.deciders:
        picks_one = all(len(pick.targets) == 1 and not pick.exits[0].many for pick in decider.picks)
        if decider.known and decider.picks and picks_one and decider.source in ways:
            ways[decider.source].append([pick.targets[0] for pick in decider.picks])
    return ways


def _trapped(ways: dict[str, list[list[Edge]]]) -> set[str]:
    """The nodes that always schedule another of these nodes."""
    trapped = set(ways)
    before: dict[str, set[str]] = {}
    for edge in (edge for groups in ways.values() for group in groups for edge in group):
        before.setdefault(edge.target, set()).add(edge.source)
    pending = list(ways)
    while pending:
        name = pending.pop()
        if name in trapped and not any(all(edge.target in trapped for edge in group) for group in ways[name]):
            trapped.remove(name)
            pending.extend(before.get(name, ()))
    return trapped


def _cycle_from(name: str, ways: dict[str, list[list[Edge]]], trapped: set[str], visited: set[str]) -> list[Edge]:
    path: list[Edge] = []
    while name not in visited:
        visited.add(name)
        path.append(next(group[0] for group in ways[name] if all(edge.target in trapped for edge in group)))
        name = path[-1].target
    sources = [edge.source for edge in path]
    return path[sources.index(name) :] if name in sources else []
