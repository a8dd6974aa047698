from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.model.workflow import END, START, Workflow


@workflow_rule(
    severity="error",
    summary="No path leads from `START` to a node.",
    explanation="""
        The graph compiles and runs, and the node's work is silently left undone.

        It is a warning where the project calls `update_state(as_node=...)`, or the node is added under a condition.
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
    lost = [node for node in workflow.nodes if node.name not in reached]
    if not (reached and lost and all(map(workflow.exits_known, (START, *reached)))):
        return
    named = {mention.name for mention in workflow.mentions} - {START, END}
    has_other_fault = not named <= workflow.by_name.keys() or any(
        each.later_changes for each in workflow.compilations[-1:]
    )
    if has_other_fault or any(node.behaviour.may_jump for node in workflow.nodes if node.name in reached):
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
        doubtful = context.project.any_file_mentions("as_node") or any(
            node.guard > each.guard for each in workflow.nodes
        )
        yield Finding(
            node.place,
            f"No path leads from `START` to `{node.name}`, so it never runs"
            + (", nor do the nodes after it." if after else "."),
            "Add an edge to it, or remove it.",
            severity="warning" if doubtful else None,
        )
