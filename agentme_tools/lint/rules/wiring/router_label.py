from collections.abc import Hashable, Iterator

from agentme_tools.errors import did_you_mean
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, shown
from agentme_tools.workflow.model import END, Branch, Workflow


@workflow_rule(
    severity="error",
    summary="A router returns a label that its path map lacks.",
    explanation="""
        LangGraph looks the label up only when the router returns it, so the KeyError waits for the first run that
        takes that branch. `END` needs an entry too. A `Literal` return hint acts as the path map of a router that is
        given none.

        A router that serves several nodes may keep a label for one of them, so one path map that has it is enough.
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
        if not labels or ... in labels:
            continue
        where = "its path map" if branch.path_map is not None else "its `Literal` return hint"
        for each in branch.router.exits:
            label = each.target.constant
            is_stray_bool = each.target.kind == "bool" and labels.isdisjoint({True, False})
            if each.kind != "label" or not (is_stray_bool or label not in (..., None, *labels)):
                continue
            if not is_stray_bool and label in context.shared(_labels_by_router, context)[branch.router.definition]:
                continue
            text = "a bool" if is_stray_bool else shown(label[-1] if isinstance(label, tuple) else str(label))
            guess = did_you_mean(str(label), [one for one in labels if isinstance(one, str)]) if label != END else ""
            yield Finding(
                each.place,
                f"The router after {shown(branch.source.name)} can return {text}, which {where} lacks. "
                "LangGraph raises KeyError when that branch is taken.",
                f"Add it to {where}, or return a label that is there.{guess}",
                [Related(branch.place, "the router is attached here")],
            )


def _labels(branch: Branch) -> set[Hashable]:
    if branch.path_map is None:
        return {each.constant for each in branch.router.labels_from_hint or ()}
    return {label.constant for label, _ in branch.path_map} if branch.path_map_known else set()


def _labels_by_router(context: Context) -> dict[object, set[Hashable]]:
    labels: dict[object, set[Hashable]] = {}
    for workflow in context.workflows:
        for branch in workflow.branches:
            labels.setdefault(branch.router.definition, set()).update(
                _labels(branch) if branch.router.definition else ()
            )
    return labels
