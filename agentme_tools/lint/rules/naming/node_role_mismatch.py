from collections.abc import Iterator

from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.activity import Activity
from agentme_tools.workflow.analysis.names import name_pattern
from agentme_tools.workflow.analysis.roles import Evidence, judging_evidence, suggest_name
from agentme_tools.workflow.model.workflow import Node, Workflow


@workflow_rule(
    severity="warning",
    summary="A node's body contradicts the role in its name.",
    explanation="""
        Readers trust a name to tell where a model is involved. The rule reports:

        - a `_step` that calls a chat model or runs an agent, and a `_tool` that does nothing else;
        - an `_llm` that runs an agent;
        - a `ToolNode` with another role than `_tool`;
        - an `_agent` that calls a model or runs an agent, but none built with deepagents;
        - a node that returns a verdict and is no judge.

        Helpers and chains are followed. A model is known by its class or type, by `bind_tools` or
        `with_structured_output`, or else by a name such as `llm` or `model`. A name with no role is for `node-role`.
    """,
    bad="""
        def build_reply_workflow(model):
            def draft_reply_step(state):
                return {"messages": [model.invoke(state["messages"])]}

            return StateGraph(MessagesState).add_node(draft_reply_step)
    """,
    good="""
        def build_reply_workflow(model):
            def draft_reply_llm(state):
                return {"messages": [model.invoke(state["messages"])]}

            return StateGraph(MessagesState).add_node(draft_reply_llm)
    """,
    enforces=naming_clause("04-a-node-should-do-what-its-role-says"),
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for node in workflow.nodes:
        evidence = node.role and _contradiction(node, context)
        if not evidence:
            continue
        named = "a judge" if node.role == "judge" else f"`_{node.role}`"
        new = suggest_name(node, evidence.role) or name_pattern(evidence.role)
        if node.role != "agent" or evidence.role in ("judge", "tool"):
            advice = f"Name it `{new}`."
        else:
            otherwise = f", or name it `{new}`" if evidence.role == "llm" else ""
            advice = f"Build it with `deepagents.create_deep_agent`{otherwise}."
        related = [] if evidence.place.line_text == node.place.line_text else [Related(evidence.place, "here")]
        yield Finding(node.place, f"`{node.name}` is named as {named}, but it {evidence.reason}.", advice, related)


def _contradiction(node: Node, context: Context) -> Evidence | None:
    behaviour = node.behaviour
    if behaviour.kind == "tool node":
        return None if node.role == "tool" else Evidence("tool", "is a `ToolNode`", behaviour.place)
    if node.role == "judge":
        return None
    activity = context.shared(Activity, behaviour)
    if evidence := judging_evidence(behaviour):
        return evidence
    if node.role == "agent":
        return _without_deepagents(node, activity, context)
    if node.role in ("step", "llm") and (use := activity.first("deep agent", "other agent")):
        return Evidence("agent", "runs an agent", use.place)
    if node.role != "llm" and (use := activity.first("model")) and (node.role == "step" or activity.reach == "inside"):
        return Evidence("llm", "calls a chat model", use.place)
    return None


def _without_deepagents(node: Node, activity: Activity, context: Context) -> Evidence | None:
    if subgraph := node.behaviour.subgraph:
        inner = [context.shared(Activity, each.behaviour) for each in subgraph.nodes]
        is_hand_built = subgraph.nodes_known and any(each.first("model") for each in inner)
        if is_hand_built and not any(each.first("deep agent", "graph", "unknown") for each in inner):
            return Evidence("agent", "is a graph built without deepagents", subgraph.place)
    elif not activity.first("deep agent", "graph", "unknown"):
        if use := activity.first("other agent"):
            return Evidence("agent", "runs an agent built without deepagents", use.place)
        if (use := activity.first("model")) and not activity.may_run_given_agent:
            return Evidence("llm", "calls a chat model directly", use.place)
    return None
