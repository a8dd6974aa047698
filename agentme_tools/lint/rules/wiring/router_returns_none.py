from collections.abc import Hashable, Iterator

from agentme_tools.conventions import LEVELS
from agentme_tools.interpret.guards import TRUTHY, Guard
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, shown
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.schema import schema_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Workflow


@workflow_rule(
    severity="warning",
    summary="A router can return `None`.",
    explanation="""
        A router that falls off its end returns `None`, and LangGraph raises ValueError (KeyError with a path map). To
        stop, a router returns `END`.

        An explicit `None` is an error. The rule is silent where the tests cover every value of a `Literal`, Enum or
        `bool` field.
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
    channels = context.shared(Channels, workflow)
    for branch in workflow.branches:
        if not branch.path_map_known or any(label.constant in (None, ...) for label, _ in branch.path_map or ()):
            continue
        for returned in branch.router.returns:
            if returned.shape.constant is not None or _is_impossible(returned.shape.guard, channels):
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


def _is_impossible(guard: Guard, channels: Channels) -> bool:
    """Whether the tests that failed on the way here leave a field of the state no value."""
    excluded: dict[tuple[str, ...], set[Hashable]] = {}
    for tested, value, holds in guard:
        if not holds and isinstance(value, str) and Shape.is_parameter(tested):
            return True  # The builder's argument is one of the values that the router knows.
        if isinstance(tested, tuple) and tested[0] == "state" and (not holds or value is TRUTHY):
            excluded.setdefault(tested[1], set()).add(not holds if value is TRUTHY else value)
    for path, values in excluded.items():
        field = channels.field(path[0])
        for name in path[1:]:
            schema = schema_of(field.types[0]) if field and field.types else None
            field = schema.fields.get(name) if schema else None
        choices = LEVELS if path[-1] == "verdict" and values <= set(LEVELS) else field and field.choices
        if choices and values.issuperset(choices):
            return True
    return False
