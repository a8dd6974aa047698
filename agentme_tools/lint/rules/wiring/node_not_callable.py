from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, a_kind, behaviours, plain_kind, subject
from agentme_tools.workflow.model.schema import schema_of
from agentme_tools.workflow.model.workflow import Behaviour, Workflow


@workflow_rule(
    severity="error",
    summary="The builder is given a function's result in place of the function.",
    explanation="""
        `add_node("a", step(state))` calls the function once, while the graph is built, and passes on what it returns.
        LangGraph raises TypeError. The same goes for a router, for a factory that forgets to return its function, for
        a subgraph that isn't compiled, and for a callable class in place of its instance.
    """,
    bad="""
        builder = StateGraph(order_state)
        builder.add_node("load_step", load_step({}))
        builder.add_edge(START, "load_step")
        builder.compile().invoke({})
    """,
    good="""
        builder = StateGraph(order_state)
        builder.add_node("load_step", load_step)
        builder.add_edge(START, "load_step")
        builder.compile().invoke({})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for name, behaviour in behaviours(workflow):
        if behaviour.shape.kind == "class" and (owner := schema_of(behaviour.shape)) and owner.defines("__call__"):
            yield Finding(
                behaviour.place,
                f"{subject(name, behaviour)} is given the class `{owner.name}`, so its `__call__` never runs.",
                f"Pass an instance: `{owner.name}(...)`.",
            )
        if behaviour.kind != "value" or not _is_surely_given(workflow, name, behaviour):
            continue
        shape, is_call = behaviour.shape, behaviour.place.text.endswith(")")
        # A dict of runnables is a runnable itself.
        holds_runnables = any(value.kind in ("function", "external", "graph") for _, value in shape.entries)
        if shape.kind == "dict" and (holds_runnables or not is_call):
            continue
        cure = "Pass the function itself, without calling it."
        if shape.kind == "builder":
            cure = "Pass the result of its `compile()`."
        elif is_call and shape.constant is None:
            cure = "Pass the function itself, without calling it, or return one from the call."
        yield Finding(
            behaviour.place,
            f"{subject(name, behaviour)} is given {a_kind(plain_kind(shape))}, not a function. "
            f"Building the graph raises an error.",
            cure,
        )


def _is_surely_given(workflow: Workflow, name: str, behaviour: Behaviour) -> bool:
    """Of several alternatives, a `None` is most likely one that the code rules out in a way that can't be followed."""
    alternatives = [each for other, each in behaviours(workflow) if other == name and each.place == behaviour.place]
    is_definite = behaviour.shape.constant is not None or behaviour.place.text.endswith(")")
    return is_definite and all(each.kind == "value" for each in alternatives)
