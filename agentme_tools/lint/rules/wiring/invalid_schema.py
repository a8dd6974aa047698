from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import (
    PREAMBLE,
    declaration,
)
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.schema import Field, schema_of
from agentme_tools.workflow.model.workflow import Workflow

_MANAGED = ("RemainingSteps", "IsLastStep")


@workflow_rule(
    severity="error",
    summary="LangGraph refuses a state schema.",
    explanation="""
        A schema is a class, not an instance. A reducer takes exactly two positional parameters, the old value and the
        new. Where several schemas of a graph declare one key, a later one may leave its reducer out, but may neither
        add one nor name another. `RemainingSteps` and `IsLastStep` can't be in an input or output schema.
    """,
    bad="""
        class tally_state(TypedDict):
            total: Annotated[int, lambda new: new]

        StateGraph(tally_state)
    """,
    good="""
        class tally_state(TypedDict):
            total: Annotated[int, lambda old, new: new]

        StateGraph(tally_state)
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for name, given in workflow.schema_arguments.items():
        schema = schema_of(given)
        if given.kind == "dict":
            message = "This is a dict where a class is needed, so `StateGraph` raises TypeError."
            yield Finding(workflow.schema_places[name], message, "Pass a `TypedDict` class itself, without calling it.")
        elif schema and workflow.schema and schema.place != workflow.schema.place:
            for field in schema.fields.values():
                if any(member.is_from("langgraph", *_MANAGED) for member in field.types):
                    message = f"LangGraph manages `{field.name}` itself, so it raises ValueError for it in an `{name}`."
                    yield Finding(field.place, message, "Declare it in the graph's state only.")
    for key, (first, *later) in context.shared(Channels, workflow).fields.items():
        for field in (first, *later):
            if field.reducer_arity not in (None, 2):
                yield Finding(
                    field.place,
                    f"The reducer of `{key}` doesn't take two positional parameters, so LangGraph raises ValueError.",
                    "Give it two, the old value and the new; make any other keyword-only.",
                )
        for field in later:
            if _conflict(first, field):
                yield Finding(
                    field.place,
                    f"`{key}` is already declared {'with another' if first.reducer else 'without a'} reducer, "
                    "so building the graph raises ValueError.",
                    "Declare it alike in both schemas.",
                    [*declaration(first, "it is first declared here"), Related(workflow.place, "the graph")],
                )


def _conflict(first: Field, later: Field) -> bool:
    reducers = [field.metadata[-1] for field in (first, later) if field.metadata and field.reducer]
    if "unknown" in (first.reducer, later.reducer) or later.reducer is None:
        return False
    if first.reducer is None:
        return later.reducer != "other" or reducers[-1].kind == "function"
    # LangGraph takes a lambda to equal any other reducer.
    if any(
        reducer.place.text.startswith("lambda") or reducer.kind not in ("function", "external") for reducer in reducers
    ):
        return False
    are_functions = len(reducers) == 2 and all(reducer.kind == "function" for reducer in reducers)
    return reducers[0].place != reducers[1].place if are_functions else first.reducer != later.reducer
