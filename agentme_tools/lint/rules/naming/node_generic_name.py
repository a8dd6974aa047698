from collections.abc import Iterator

from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.model import END, START, Node, Workflow
from agentme_tools.workflow.names import is_descriptive_node_name, name_pattern
from agentme_tools.workflow.roles import suggest_name


@workflow_rule(
    severity="error",
    summary="A node's name says nothing about its work.",
    explanation="""
        Something descriptive must be left of a name once its role and digits are taken away. `node1`, `process`,
        `run_step` and `node2_llm` leave a reader of a trace guessing. `process_refund_step` is fine.
    """,
    bad="""
        builder = StateGraph(MessagesState)
        builder.add_node("process_step", lambda state: {})
    """,
    good="""
        builder = StateGraph(MessagesState)
        builder.add_node("process_refund_step", lambda state: {})
    """,
    enforces=naming_clause("02-a-node-name-must-describe-its-work"),
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for node in workflow.nodes:
        if not is_descriptive_node_name(node.name) and node.name not in (START, END):
            yield Finding(
                node.place, f"The node name `{node.name}` doesn't describe its work.", _advice(node, workflow)
            )


def _advice(node: Node, workflow: Workflow) -> str:
    if node.role and (new := suggest_name(node, node.role)) and new not in workflow.by_name:
        return f"Name it `{new}`."
    example = name_pattern(node.role or "step", "reply" if node.role == "judge" else "parse_order")
    return f"Say what it does and to what, as in `{example}`."
