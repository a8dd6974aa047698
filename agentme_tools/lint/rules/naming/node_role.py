from collections.abc import Iterator

from agentme_tools.conventions import Role, role_of
from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, RenameNode
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.activity import Activity
from agentme_tools.workflow.analysis.names import is_standard_node_name, name_pattern
from agentme_tools.workflow.analysis.roles import infer_role, spelled_role, suggest_name
from agentme_tools.workflow.model.workflow import END, START, Node, Workflow

_ROLES = "end it in `_llm`, `_step`, `_tool` or `_agent`, or start a judge's with `evaluate_`"


@workflow_rule(
    severity="error",
    summary="A node's name isn't lower snake_case with a role.",
    explanation="""
        A trace, a diagram and a checkpoint show only names, so a name says where a model is involved:

        | Name | The node |
        | --- | --- |
        | `<subject>_llm` | calls a model once |
        | `<subject>_step` | runs deterministic logic |
        | `<subject>_tool` | calls one external tool or API |
        | `<subject>_agent` | runs a tool-calling loop, built with deepagents |
        | `evaluate_<subject>` | judges earlier output and returns a verdict |

        The prefix wins: `evaluate_tone_llm` is a judge, and `batch_evaluate_agent` an agent. The suggested name takes
        its role from the node's body. A name that is only known at run time is not checked.
    """,
    bad="""
        def trim(state):
            return {"messages": state["messages"][-1:]}

        builder = StateGraph(MessagesState)
        builder.add_node("trimHistory", trim)
    """,
    good="""
        def trim_history_step(state):
            return {"messages": state["messages"][-1:]}

        builder = StateGraph(MessagesState)
        builder.add_node("trim_history_step", trim_history_step)
    """,
    enforces=naming_clause("01-a-node-name-must-state-its-role"),
    fix="`--unsafe-fixes` renames the node everywhere, if its body shows its role and the new name is free.",
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for name, nodes in workflow.by_name.items():
        if is_standard_node_name(name) or name in (START, END):
            continue
        fault = "isn't lower snake_case" if role_of(name) or spelled_role(name) else "states no role"
        advice, new = _advice(nodes, workflow, context)
        fix = RenameNode(workflow, name, new) if new else None
        for place in dict.fromkeys(node.place for node in nodes):
            yield Finding(place, f"The node name `{name}` {fault}.", advice, fix=fix)


def _advice(nodes: list[Node], workflow: Workflow, context: Context) -> tuple[str, str | None]:
    """What to write, and the name to change to if that is certain."""
    roles = [_role(node, context) for node in nodes]
    role, reason = roles[0]
    if role is None or any(other != role for other, _ in roles):
        return f"Its body doesn't show which role it has, so choose one: {_ROLES}.", None
    new = suggest_name(nodes[0], role)
    if new is None:
        return f"It {reason}, so name it `{name_pattern(role)}`, after its work.", None
    if new in workflow.by_name:
        return f"It {reason}, but `{new}` is taken: choose another `{name_pattern(role)}`.", None
    return f"It {reason}, so name it `{new}`.", new


def _role(node: Node, context: Context) -> tuple[Role | None, str]:
    evidence = infer_role(node.behaviour, context.shared(Activity, node.behaviour))
    spelled = spelled_role(node.name)
    if spelled and (evidence is None or evidence.role == "step" or spelled in ("judge", evidence.role)):
        return spelled, "has its role already"
    return (evidence.role, evidence.reason) if evidence else (None, "")
