from collections.abc import Iterator

from agentme_tools.conventions import pascal_case
from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.names import is_standard_node_name
from agentme_tools.workflow.model.workflow import Node, Workflow

_NODE = """
    builder = StateGraph(MessagesState)
    builder.add_node("policy_research_agent", lambda state: {})
"""


@workflow_rule(
    severity="error",
    summary="A node `<name>_agent` has no state class `<name>_agent_state`.",
    explanation="""
        An agent keeps its own state, apart from its workflow's, under the node's name. The class is looked for in the
        files of the workflow, its state and the node's function, and in `states.py` and `agents.py` beside them.
        A node whose code lies outside the project is not checked.
    """,
    bad=_NODE,
    good="""
    class policy_research_agent_state(MessagesState):
        policy_question: str
    """
    + _NODE,
    enforces=naming_clause("10-an-agent-must-have-its-own-state"),
    needs="matching_names",
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for node in workflow.nodes:
        if node.role != "agent" or not is_standard_node_name(node.name) or node.behaviour.kind == "unknown":
            continue
        wanted = f"{node.name}_state"
        wanted = pascal_case(wanted) if context.settings.state_style == "pascal" else wanted
        if not _is_near(wanted, node, workflow, context):
            advice = f"Define `{wanted}` in `states.py`, and give it to the agent as `state_schema`."
            yield Finding(node.place, f"The agent `{node.name}` has no state class of its name.", advice)


def _is_near(name: str, node: Node, workflow: Workflow, context: Context) -> bool:
    subgraph = node.behaviour.subgraph
    made = [call.place for call in node.behaviour.calls(("create_deep_agent", "create_agent"))]
    parts = (workflow, workflow.schema, node, node.behaviour.definition, subgraph and subgraph.schema)
    paths = {place.path for place in (*made, *(part.place for part in parts if part))}
    beside = {path.with_name(file) for path in paths for file in ("states.py", "agents.py")}
    return any(context.project.uses_name(path, (name, f"_{name}")) for path in sorted(paths | beside))
