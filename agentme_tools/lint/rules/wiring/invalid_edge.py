from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, a_kind, shown
from agentme_tools.workflow.model.guards import certainly_together
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import END, START, Branch, Workflow


@workflow_rule(
    severity="error",
    summary="An edge is given something that can't be one of its ends.",
    explanation="""
        An edge takes the names of nodes, not their functions, and it has one target. Nothing leaves `END` and nothing
        leads to `START`. An edge from a list of nodes, unlike a plain one, must be added after those nodes. Two
        routers after one node need different names, and lambdas have none.
    """,
    bad="""
        builder = StateGraph(order_state)
        builder.add_node(load_step)
        builder.add_edge(START, load_step)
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
    for shape, place in workflow.non_names:
        yield Finding(
            place,
            f"This is {a_kind(shape.kind)} where a node's name is needed, so building the graph raises an error.",
            _cure_for(shape, workflow),
        )
    for edge in workflow.edges:
        if edge.source == END:
            yield Finding(
                edge.place,
                "No edge can leave `END`, so building the graph raises ValueError.",
                "Start the edge at the last node instead.",
            )
        elif edge.target == START and edge.kind in ("static", "conditional"):
            yield Finding(
                edge.place,
                "Nothing can lead to `START`, so LangGraph raises ValueError.",
                "To start over, name the first node.",
            )
    attached: dict[tuple[str, str | None], Branch] = {}
    for branch in (branch for branch in workflow.branches if branch.router.kind in ("function", "method", "lambda")):
        first = attached.setdefault((branch.source.name, branch.router.name), branch)
        if first.place != branch.place and certainly_together([first.guard, branch.guard]):
            yield Finding(
                branch.place,
                f"{shown(branch.source.name)} already has a router named `{branch.router.name}`, "
                "so `add_conditional_edges` raises ValueError.",
                "Attach one router with all the paths, or two functions with different names.",
                [Related(first.place, "it is first attached here")],
            )
    for mention, added in workflow.early_joins:
        yield Finding(
            mention.place,
            f"An edge from a list of nodes needs `{mention.name}` to exist already, so `add_edge` raises ValueError.",
            "Add the edge after its nodes.",
            [Related(added, "it is only added here")],
        )


def _cure_for(shape: Shape, workflow: Workflow) -> str:
    if shape.kind in ("list", "tuple"):
        return "Add one edge for each node, or let a router return a list of names."
    names = [node.name for node in workflow.nodes if node.behaviour.shape.place == shape.place]
    return f'Write the name, `"{names[0]}"`.' if names else "Add it with `add_node`, and write its name here."
