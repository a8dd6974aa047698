from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.model.guards import certainly_together
from agentme_tools.workflow.model.workflow import END, Workflow


@workflow_rule(
    severity="error",
    summary="A builder is changed after its last `compile()`.",
    explanation="""
        The compiled graph is a snapshot. LangGraph logs one line for each later change and runs the graph without it.
        It is a warning where only edges to `END` are lost, since a run ends after its last node anyway.
    """,
    bad="""
        builder = StateGraph(order_state)
        builder.add_node(load_step)
        builder.add_edge(START, "load_step")
        graph = builder.compile()
        builder.add_node(ship_step).add_edge("load_step", "ship_step")
        assert "shipped" in graph.invoke({})["log"]
    """,
    good="""
        builder = StateGraph(order_state)
        builder.add_node(load_step)
        builder.add_edge(START, "load_step")
        builder.add_node(ship_step).add_edge("load_step", "ship_step")
        graph = builder.compile()
        assert "shipped" in graph.invoke({})["log"]
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for compilation in workflow.compilations[-1:]:
        changes = [
            place for place, guard in compilation.later_changes if certainly_together([guard, compilation.guard])
        ]
        if changes := list(dict.fromkeys(changes)):
            endings = [edge.place for edge in workflow.edges if edge.kind == "static" and edge.target == END]
            is_harmless = all(any(map(change.contains, endings)) for change in changes)
            yield Finding(
                changes[0],
                "The graph is already compiled, so it runs without this change"
                + (" and those after it." if changes[1:] else "."),
                "Call `compile()` after the last change.",
                [
                    Related(compilation.place, "it is compiled here"),
                    *(Related(place, "this is lost too") for place in changes[1:]),
                ],
                "warning" if is_harmless else None,
            )
