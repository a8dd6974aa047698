from collections.abc import Iterator
from pathlib import Path

from agentme_tools.lint.clauses import structure_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Edit, EditFix, Finding, Related
from agentme_tools.lint.rule import WORKFLOWS, file_rule
from agentme_tools.workflow.diagrams.readme import find_diagrams, needs_diagram, redrawn

_DIAGRAM = "```mermaid\ngraph TD\n    reply_draft_llm -->{} reply_send_tool\n```"


@file_rule(
    names=WORKFLOWS.names,
    severity="error",
    summary="A diagram shows a conditional edge without its condition.",
    explanation="""
        An arrow without a label reads as a step that always follows. Any label passes, on the arrow from the node or on
        the one from a decision box.
    """,
    bad={"README.md": _DIAGRAM.format("")},
    good={"README.md": _DIAGRAM.format("|approved|")},
    given={
        "graph.py": """
            from langgraph.graph import MessagesState, StateGraph

            builder = StateGraph(MessagesState).add_node("reply_draft_llm", print).add_node("reply_send_tool", print)
            builder.add_conditional_edges("reply_draft_llm", lambda state: "reply_send_tool")
        """
    },
    enforces=structure_clause("08-a-conditional-edge-must-be-labelled"),
    fix="`--fix` redraws a diagram that `agentme graph` drew.",
    needs="declared",
)
def check(path: Path, context: Context) -> Iterator[Finding]:
    workflows = [workflow for workflow in context.workflows if needs_diagram(workflow, context.project)]
    for workflow, _, comparison, _ in find_diagrams(workflows, context.project):
        if comparison is None or comparison.differences:  # for `workflow-diagram`
            continue
        is_ours = comparison.chart.drawn_for is not None and not context.project.problems
        for edge in comparison.unlabelled:
            target = comparison.matched.get(edge.target, edge.target.id)
            yield Finding(
                edge.place,
                f"The edge to `{target}` is conditional, and has no label.",
                "Say when it is taken, as in `-->|verdict is ERROR|`, or run `agentme graph --write`.",
                [Related(workflow.place, "the workflow")],
                fix=EditFix("Draw it again", [Edit(*redrawn(comparison.chart, workflow))], True) if is_ours else None,
            )
