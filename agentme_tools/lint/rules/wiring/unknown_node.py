from collections.abc import Iterable, Iterator

from agentme_tools.errors import did_you_mean, typo_of
from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, behaviours, spelling
from agentme_tools.workflow.analysis.handoffs import handoffs_to
from agentme_tools.workflow.model.body import Definition
from agentme_tools.workflow.model.guards import exclusive
from agentme_tools.workflow.model.workflow import END, START, Mention, Workflow


@workflow_rule(
    severity="error",
    summary="An edge, a router, a `goto`, a `Send` or an interrupt names a node that the graph lacks.",
    explanation="""
        `compile()` refuses an edge to a node that doesn't exist, but it can't see what a router or a node returns.
        For those, LangGraph logs one line and ends the run early, as if it had finished. So it does for a
        `Command(graph=Command.PARENT)` from a subgraph, or from the tool of an agent, that a node is or invokes.

        It is a warning where the function also serves another graph that has the node, and where it returns `"END"` in
        quotes, which ends the run as was meant. While any node's name is unresolved, only a name that is one slip from
        a known one is reported, as a warning.
    """,
    bad="""
        def route(state):
            return "hold" if state["total"] > 10 else END

        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(hold_step)
        builder.add_edge(START, "load_step")
        builder.add_conditional_edges("load_step", route)
        assert "held" in builder.compile().invoke({})["log"]
    """,
    good="""
        def route(state):
            return "hold_step" if state["total"] > 10 else END

        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(hold_step)
        builder.add_edge(START, "load_step")
        builder.add_conditional_edges("load_step", route)
        assert "held" in builder.compile().invoke({})["log"]
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    if not workflow.nodes:
        return
    at_run_time = {
        each.place: behaviour for _, behaviour in behaviours(workflow) for each in behaviour.exits if not each.to_parent
    }
    listed = {target.place for branch in workflow.branches for _, target in branch.path_map or () if target}
    has_map = {
        branch.router for branch in workflow.branches if branch.path_map is not None or branch.router.labels_from_hint
    }
    handoffs = [
        Mention(target.text, way.place, target.literals)
        for way in handoffs_to(workflow, context.unit.inventory.tool_nodes)
        for target in way.target.options
        if target.text is not None
    ]
    mentions = {(each.name, each.place): each for each in (*workflow.mentions, *handoffs)}.values()
    for mention in mentions:
        name, place = mention.name, mention.place
        if name in workflow.by_name or name in (START, END):
            continue
        if not (workflow.nodes_known or _is_slip(name, mentions, workflow)):
            continue
        chooser = at_run_time.get(place)
        if chooser in has_map and not any(each.kind == "send" and each.place == place for each in chooser.exits):
            continue  # A label that the path map lacks is `router-label`'s.
        is_late = chooser is not None or mention in handoffs
        if not (is_late or place in listed or _is_binding(workflow, name, place)):
            continue
        effect = (
            "LangGraph only logs a line, and the run ends early."
            if is_late
            else "Building the graph raises ValueError."
        )
        shared = chooser and any(name in other.by_name for other in _users(chooser.definition, context))
        yield Finding(
            place,
            f"There is no node `{name}`. {effect}",
            _cure(name, workflow),
            spelling(mention.literals, place),
            "warning" if shared or not workflow.nodes_known or (is_late and name.strip("_").upper() == "END") else None,
        )
    for edge in workflow.edges if workflow.nodes_known else ():
        nodes = workflow.by_name.get(edge.target, ())
        is_declared = edge.kind == "static" or edge.place in listed
        if nodes and is_declared and all(exclusive(node.guard, edge.guard) for node in nodes):
            yield Finding(
                edge.place,
                f"`{edge.target}` is only added in another branch than this edge. "
                f"Building the graph raises ValueError.",
                "Add the node and its edges under the same condition.",
                [Related(nodes[0].place, "the node is added here")],
            )


def _is_slip(name: str, mentions: Iterable[Mention], workflow: Workflow) -> bool:
    """A node that wasn't found would have an edge in and an edge out; a slip is made once."""
    return sum(mention.name == name for mention in mentions) == 1 and typo_of(name, workflow.by_name) is not None


def _is_binding(workflow: Workflow, name: str, place: Place) -> bool:
    """A type hint that LangGraph doesn't read is only a comment, and gives no edge."""
    signatures = [behaviour.signature for _, behaviour in behaviours(workflow) if behaviour.signature]
    is_hint = any(each.place == place for signature in signatures for each in signature.hinted_names())
    return not is_hint or any(edge.target == name and edge.place == place for edge in workflow.edges)


def _users(function: Definition | None, context: Context) -> Iterator[Workflow]:
    for workflow in context.workflows_using(function) if function else ():
        if any(behaviour.definition == function for _, behaviour in behaviours(workflow)):
            yield workflow


def _cure(name: str, workflow: Workflow) -> str:
    if (constant := name.strip("_").upper()) in ("START", "END"):
        return f"Use the constant `{constant}` from `langgraph.graph`, without quotes."
    return did_you_mean(name, workflow.by_name).strip() or "Name a node of this graph, or add this one with `add_node`."
