from collections.abc import Hashable, Iterator

from agentme_tools.errors import did_you_mean
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, a_kind, shown, spelling
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.effects import Exit, is_command
from agentme_tools.workflow.model.workflow import END, START, Branch, Workflow


@workflow_rule(
    severity="error",
    summary="A router returns a label that its path map lacks.",
    explanation="""
        LangGraph looks the label up only when the router returns it, so the KeyError waits for the first run that
        takes that branch. `END` needs an entry too. A `Literal` return hint acts as the path map of a router that is
        given none.

        A router that serves several nodes may keep a label for one of them, so one path map that has it is enough.
        Where it returns a key of the state, the labels are what the node before it writes there; it is a warning
        where only the key's `Literal` or Enum type tells.
    """,
    bad="""
        def route(state):
            return "big" if state["total"] > 10 else "small"

        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(hold_step)
        builder.add_edge(START, "load_step")
        builder.add_conditional_edges("load_step", route, {"large": "hold_step", "small": END})
        builder.compile().invoke({})
    """,
    good="""
        def route(state):
            return "large" if state["total"] > 10 else "small"

        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(hold_step)
        builder.add_edge(START, "load_step")
        builder.add_conditional_edges("load_step", route, {"large": "hold_step", "small": END})
        builder.compile().invoke({})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for branch in workflow.branches:
        labels = _labels(branch)
        for way in branch.router.exits:
            if way.kind != "label" or ... in labels or not branch.path_map_known:
                continue
            if context.shared(Channels, workflow).never_holds(way.target.guard, branch.router, branch.source.name):
                continue
            label = way.target.constant
            if _is_of_wrong_kind(way, labels):
                yield _wrong_kind(branch, way, labels)
            elif labels and label not in (..., None, *labels):
                if label not in _labels_wherever_attached(branch, context):
                    yield _missing(branch, way, label, spelling(way.target.literals, way.place))
            elif labels and way.target.path and way.target.guard <= branch.guard:
                yield from _missing_values_of_key(workflow, branch, way, way.target.path)


def _is_of_wrong_kind(way: Exit, labels: set[Hashable]) -> bool:
    if way.target.kind == "bool" or (isinstance(way.target.constant, bool) and not labels):
        return labels.isdisjoint({True, False})
    return way.target.kind == "dict" or is_command(way.target)


def _wrong_kind(branch: Branch, way: Exit, labels: set[Hashable]) -> Finding:
    if way.target.kind == "dict":
        kind, error, cure = "dict", "TypeError", "Return a label or a node's name. Only a node can update the state."
    elif is_command(way.target):
        kind, error, cure = "`Command`", "TypeError", "Return the node's name. Only a node can return a `Command`."
    else:
        kind, error, cure = "bool", "KeyError", "Give it a path map such as `{True: ..., False: END}`."
    effect = f"LangGraph raises {error}" if labels else "LangGraph only logs a line, and the run ends early"
    return Finding(
        way.place,
        f"The router after {shown(branch.source.name)} can return {a_kind(kind)}, which leads to no node. {effect}.",
        cure,
        [Related(branch.place, "the router is attached here")],
    )


def _missing_values_of_key(workflow: Workflow, branch: Branch, way: Exit, path: tuple[str, ...]) -> Iterator[Finding]:
    field = workflow.schema.fields.get(path[0]) if workflow.schema and len(path) == 1 else None
    if field is None or field.reducer:
        return
    allowed = (..., None, *_labels(branch))
    nodes = workflow.by_name.get(branch.source.name, [])
    writes = [each for node in nodes for each in node.behaviour.writes if each.key == field.name]
    values = [(each, value.constant) for each in writes for value in each.value.options]
    for write, value in values:
        if value not in allowed and len(nodes) == 1:
            yield _missing(branch, way, value, [Related(write.place, "it is written here")])
            return
    if branch.source.name == START or any(value is ... for _, value in values):
        for value in [each for each in field.choices or () if each not in allowed][:1]:
            finding = _missing(branch, way, value, [Related(field.place, "the key's type allows it")])
            yield finding._replace(severity="warning")


def _missing(branch: Branch, way: Exit, label: Hashable, origin: list[Related]) -> Finding:
    where = "its path map" if branch.path_map is not None else "its `Literal` return hint"
    text = shown(".".join(map(str, label)) if isinstance(label, tuple) else str(label))
    names = [each for each in _labels(branch) if isinstance(each, str)]
    return Finding(
        way.place,
        f"The router after {shown(branch.source.name)} can return {text}, which {where} lacks. "
        "LangGraph raises KeyError when that branch is taken.",
        f"Add it to {where}, or return a label that is there.{did_you_mean(str(label), names) if label != END else ''}",
        [Related(branch.place, "the router is attached here"), *origin],
    )


def _labels(branch: Branch) -> set[Hashable]:
    if branch.path_map is None:
        return {each.constant for each in branch.router.labels_from_hint or ()}
    return {label.constant for label, _ in branch.path_map} if branch.path_map_known else set()


def _labels_wherever_attached(branch: Branch, context: Context) -> set[Hashable]:
    router = branch.router.definition
    branches = (
        other for workflow in (context.workflows_using(router) if router else ()) for other in workflow.branches
    )
    return {label for other in branches if other.router.definition == router for label in _labels(other)}
