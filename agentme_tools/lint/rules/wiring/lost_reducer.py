from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, holds_old_value
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.agents import Host
from agentme_tools.workflow.model.workflow import Workflow

_CAUSES = {
    "union": (
        "inside a union",
        "Put `Annotated` outermost, as in `Annotated[list, reducer]`; use `NotRequired[...]` for an optional key.",
    ),
    "not last": ("not the last item of `Annotated`", "Move the reducer to the end."),
    "read only": ("inside `ReadOnly`", "Put `Annotated` outermost: `Annotated[ReadOnly[list], reducer]`."),
    "item": ("on the list's items", "Put `Annotated` outermost: `Annotated[list[...], reducer]`."),
    "text": ("a string", "Import the function, and write it without quotes."),
    "default": ("written as a default", "Put it in the type: `Annotated[list, reducer]`."),
    "declared again": ("only in the base class", "Repeat the reducer here, or don't declare the key again."),
}


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A reducer is written where LangGraph doesn't look for it.",
    explanation="""
        LangGraph takes the last item of a field's outermost `Annotated`. Inside `Optional`, a union, `ReadOnly` or
        `list[...]`, in quotes, or followed by a description, the reducer is ignored, and each write replaces the
        value. `NotRequired[Annotated[...]]` is fine.

        In an agent, a key that a later middleware's schema or the agent's own declares again loses it too.

        It is a warning where a subclass declares the key again, and where the reducer is in a class that a node's hint
        names but the graph isn't built on.
        So it is where no node writes the key, or where the nodes make up for it by returning the old value too.
    """,
    bad="""
        class note_state(TypedDict):
            total: int
            log: Annotated[list[str], operator.add, "What happened"]

        builder = StateGraph(note_state)
        builder.add_sequence([load_step, ship_step])
        builder.add_edge(START, "load_step")
        assert builder.compile().invoke({})["log"] == ["loaded", "shipped"]
    """,
    good="""
        class note_state(TypedDict):
            total: int
            log: Annotated[list[str], "What happened", operator.add]

        builder = StateGraph(note_state)
        builder.add_sequence([load_step, ship_step])
        builder.add_edge(START, "load_step")
        assert builder.compile().invoke({})["log"] == ["loaded", "shipped"]
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    channels = context.shared(Channels, workflow)
    yield from _declared_again(workflow) if isinstance(workflow, Host) else _only_hinted(workflow, channels)
    for key, fields in channels.fields.items():
        for field in fields:
            # Reading a type can cost a file for each name in it, so look at the text first.
            is_worth_reading = field.overrides or "Annotated" in field.place.file.text or field.default
            if not is_worth_reading or not field.lost_reducer:
                continue
            if all(each.reducer is None for each in fields):
                where, cure = _CAUSES[field.lost_reducer]
                writes = [write for node in workflow.nodes for write in node.behaviour.writes if write.key == key]
                is_relied_on = any(holds_old_value(write.value, key) for write in writes)
                may_be_meant = field.lost_reducer == "declared again"
                if may_be_meant and (is_relied_on or not writes or (isinstance(workflow, Host) and key == "messages")):
                    continue
                if is_relied_on:
                    cure = "Remove the reducer, or first make each node return only what is new."
                yield Finding(
                    field.place,
                    f"The reducer of `{key}` is {where}, so LangGraph ignores it and each write replaces the value.",
                    cure,
                    severity="warning" if is_relied_on or may_be_meant or not (writes or key == "messages") else None,
                )


def _declared_again(host: Host) -> Iterator[Finding]:
    """An agent merges its schemas by name, and the last declaration of a key replaces the others."""
    for first, last in host.replaced_fields:
        has_reducer = first.reducer in ("add", "add_messages", "other")
        is_lost_here = not last.lost_reducer or (last.name, last.lost_reducer) == ("messages", "declared again")
        if has_reducer and last.reducer is None and is_lost_here and host.state.fields[last.name] is last:
            yield Finding(
                last.place,
                f"This declares `{last.name}` again without its reducer, so each write replaces the value.",
                "Repeat the reducer, or leave the key to the schema that has it.",
                [Related(first.place, "it has a reducer here")],
            )


def _only_hinted(workflow: Workflow, channels: Channels) -> Iterator[Finding]:
    """LangGraph doesn't read the hint of a wrapped function, so that class's reducers count for nothing."""
    for node in workflow.nodes:
        hinted = None if node.behaviour.own_input else node.behaviour.hinted_input
        if hinted is None or workflow.schema is None:
            continue
        for write in node.behaviour.writes:
            field = hinted.fields.get(write.key)
            is_replaced = channels.is_one_dict or channels.takes_one_value(write.key)
            is_meant_to_add = field and field.reducer in ("add", "add_messages")
            if field and is_replaced and is_meant_to_add and not holds_old_value(write.value, write.key):
                yield Finding(
                    field.place,
                    f"The reducer of `{write.key}` never applies, because the graph is built on "
                    f"`{workflow.schema.name}`. Each write replaces the value.",
                    f"Give `StateGraph` the class `{hinted.name}`, which its nodes are written for.",
                    [Related(workflow.schema_places["state_schema"], "the graph's state")],
                    "warning",
                )
