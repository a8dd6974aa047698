from collections.abc import Iterator

from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.activity import Activity
from agentme_tools.workflow.analysis.names import is_descriptive_node_name
from agentme_tools.workflow.analysis.roles import infer_role, suggest_name
from agentme_tools.workflow.model.workflow import END, START, Node, Workflow

_EXAMPLES = {
    "llm": "draft_reply_llm",
    "step": "parse_order_step",
    "tool": "fetch_order_tool",
    "agent": "policy_research_agent",
    "judge": "evaluate_reply",
}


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
            message = f"The node name `{node.name}` doesn't describe its work."
            yield Finding(node.place, message, _advice(node, workflow, context))


def _advice(node: Node, workflow: Workflow, context: Context) -> str:
    evidence = None if node.role else infer_role(node.behaviour, context.shared(Activity, node.behaviour))
    role = evidence.role if evidence else node.role
    if role and (new := suggest_name(node, role)) and new not in workflow.by_name:
        return f"Name it `{new}`."
    return f"Say what it does and to what, as in `{_EXAMPLES[role or 'step']}`."
