from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, behaviours
from agentme_tools.workflow.model.effects import Return, exits_of
from agentme_tools.workflow.model.workflow import END, START, UPDATING_METHODS, Node, Workflow


@workflow_rule(
    severity="error",
    summary="No path leads from `START` to a node.",
    explanation="""
        The graph compiles and runs, and the node's work is silently left undone.

        It is a warning where the node may be a leftover, since no edge leaves it and no other node reads a key
        that only it writes; where it is added under a condition; and where the graph's `update_state` is called, which
        can start the run anywhere.

        A node counts as reached by an error handler's `goto`, and by `invoke(Command(goto=...))`.
        The rule is silent while a reachable node or router may go somewhere unknown, as an agent with handoff tools
        may.
    """,
    bad="""
        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(ship_step)
        builder.add_edge(START, "load_step")
        builder.add_edge("ship_step", END)
        assert "shipped" in builder.compile().invoke({})["log"]
    """,
    good="""
        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(ship_step)
        builder.add_edge(START, "load_step")
        builder.add_edge("load_step", "ship_step")
        builder.add_edge("ship_step", END)
        assert "shipped" in builder.compile().invoke({})["log"]
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    reached = workflow.reachable_from(START)
    if not reached or reached >= workflow.by_name.keys() or not all(map(workflow.exits_known, reached)):
        return
    if (started := _started_by_callers(workflow)) is None:
        return
    reached |= started | workflow.reachable_from(*started)
    lost = [node for node in workflow.nodes if node.name not in reached]
    if not (lost and all(map(workflow.exits_known, (START, *reached)))):
        return
    named = {mention.name for mention in workflow.mentions} - {START, END}
    has_other_fault = not named <= workflow.by_name.keys() or any(
        each.later_changes for each in workflow.compilations[-1:]
    )
    running = [node for node in workflow.nodes if node.name in reached]
    if has_other_fault or any(behaviour.may_jump for node in running for behaviour in node.behaviours):
        return
    if any(branch.router.may_send for branch in workflow.branches):
        return
    entered = {edge.target for edge in workflow.edges if edge.source != edge.target}
    explained: set[str] = set()
    for node in sorted(lost, key=lambda each: each.name in entered):
        if node.name in explained:
            continue
        after = workflow.reachable_from(node.name, avoiding=frozenset({END, *reached})) - {node.name}
        explained |= {node.name, *after}
        doubtful = (
            _is_leftover(node, running, workflow)
            or any(node.guard > other.guard for other in workflow.nodes)
            or workflow.find_invocations(UPDATING_METHODS)
        )
        yield Finding(
            node.place,
            f"No path leads from `START` to `{node.name}`, so it never runs"
            + (", nor do the nodes after it." if after else "."),
            "Add an edge to it, or remove it with its edges.",
            severity="warning" if doubtful else None,
        )


def _started_by_callers(workflow: Workflow) -> set[str] | None:
    """The nodes that an input `Command(goto=...)` names; None if one of them isn't known."""
    inputs = [Return(given, call.place) for call in workflow.invocations if call.input for given in call.input.options]
    ways = [way for given in inputs for way in exits_of(given, is_router=False)]
    names = [target.text for way in ways for target in way.target.options]
    return None if None in names else set(filter(None, names))


def _is_leftover(node: Node, running: list[Node], workflow: Workflow) -> bool:
    written = {write.key for write in node.behaviour.writes}
    written -= {write.key for other in running for write in other.behaviour.writes}
    reads = (read for name, other in behaviours(workflow) if name != node.name for read in other.reads)
    return node.name not in workflow.outgoing and all(read.path[0] not in written for read in reads)
