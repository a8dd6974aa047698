from collections.abc import Iterator
from itertools import combinations

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.model.guards import certainly_together
from agentme_tools.workflow.model.workflow import Workflow


@workflow_rule(
    severity="error",
    summary="Two nodes have the same name.",
    explanation="""
        `add_node` raises ValueError for the second. Without a name of its own, every lambda is `<lambda>`, every
        partial `partial` and every `ToolNode` `tools`. Exclusive branches of an `if` may each add the same name.
    """,
    bad="""
        builder = StateGraph(order_state)
        builder.add_node("load_step", load_step)
        builder.add_node("load_step", ship_step)
        builder.add_edge(START, "load_step")
        builder.compile().invoke({})
    """,
    good="""
        builder = StateGraph(order_state)
        builder.add_node("load_step", load_step)
        builder.add_node("ship_step", ship_step)
        builder.add_edge(START, "load_step")
        builder.compile().invoke({})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for name, nodes in workflow.by_name.items():
        for first, second in combinations(nodes, 2):
            if certainly_together([first.guard, second.guard]):
                yield Finding(
                    second.place,
                    f"There is already a node `{name}`, so `add_node` raises ValueError.",
                    "Give each node its own name.",
                    [Related(first.place, "it is first added here")] if first.place != second.place else [],
                )
                break
