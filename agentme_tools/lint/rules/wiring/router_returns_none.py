from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, shown
from agentme_tools.workflow.model.guards import Guard
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Workflow


@workflow_rule(
    severity="warning",
    summary="A router can return `None`.",
    explanation="""
        A router that falls off its end returns `None`, and LangGraph raises ValueError (KeyError with a path map). To
        stop, a router returns `END`.

        An explicit `None` is an error. The rule is silent where the tests cover every value that a declared
        `Literal`, Enum or `bool` allows.
    """,
    bad="""
        def route(state):
            if state["total"] > 100:
                return "hold_step"

        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(hold_step)
        builder.add_edge(START, "load_step")
        builder.add_conditional_edges("load_step", route)
        builder.compile().invoke({})
    """,
    good="""
        def route(state):
            if state["total"] > 100:
                return "hold_step"
            return END

        builder = StateGraph(order_state)
        builder.add_node(load_step).add_node(hold_step)
        builder.add_edge(START, "load_step")
        builder.add_conditional_edges("load_step", route)
        builder.compile().invoke({})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for branch in workflow.branches:
        if not branch.path_map_known or any(label.constant in (None, ...) for label, _ in branch.path_map or ()):
            continue
        for returned in branch.router.returns:
            if returned.shape.constant is not None or _refuses_an_argument(returned.shape.guard):
                continue
            # A helper's `None` is for all its callers, and this one may never get it.
            if branch.router.kind != "lambda" and branch.router.is_from_helper(returned.shape):
                continue
            is_spelled_out = (
                not returned.implicit
                and returned.place.contains(returned.shape.place)
                and returned.shape.place.text.endswith(("None", "return"))
            )
            how = "can reach its end and return" if returned.implicit else "can return"
            error = "KeyError" if branch.path_map or branch.router.labels_from_hint else "ValueError"
            yield Finding(
                returned.place,
                f"The router after {shown(branch.source.name)} {how} `None`, for which LangGraph raises {error}.",
                "Return a label, a node or `END` on every path.",
                [Related(branch.place, "the router is attached here")],
                "error" if is_spelled_out else None,
            )


def _refuses_an_argument(guard: Guard) -> bool:
    """An argument of the function that builds the graph is taken to be one of the values that the router knows."""
    return any(not holds and isinstance(value, str) and Shape.is_parameter(tested) for tested, value, holds in guard)
