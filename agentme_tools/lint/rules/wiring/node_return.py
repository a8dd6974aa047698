from collections.abc import Iterator

from agentme_tools.conventions import role_of
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, a_kind, behaviours, declared_kind, plain_kind, subject
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.effects import is_command, is_send, spread_out
from agentme_tools.workflow.model.schema import schema_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import END, Workflow


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A node returns something that isn't an update.",
    explanation="""
        A node returns a dict of changed keys, a `Command`, one `Send`, or `None`. For a string, a number or a list,
        LangGraph raises InvalidUpdateError; a model's bare reply, an `Overwrite`, or an object with no key of the
        state, is dropped silently. Only a router may return a list of `Send`.
    """,
    bad="""
        def approve_step(state):
            return "approved"

        builder = StateGraph(order_state)
        builder.add_node(approve_step)
        builder.add_edge(START, "approve_step")
        builder.compile().invoke({})
    """,
    good="""
        def approve_step(state):
            return {"status": "approved"}

        builder = StateGraph(order_state)
        builder.add_node(approve_step)
        builder.add_edge(START, "approve_step")
        builder.compile().invoke({})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    if workflow.schema is None or not workflow.schema.fields:
        return
    channels = context.shared(Channels, workflow)
    for name, behaviour in behaviours(workflow):
        if behaviour.is_router or behaviour.has_judge_decorator or behaviour.part in ("wrapper", "tool"):
            continue
        for returned in behaviour.returns:
            if fault := _fault(returned.shape, workflow, channels, is_judge=role_of(name) == "judge"):
                what, cure = fault
                added = Related(behaviour.place, "it is added as a node here")
                yield Finding(returned.place, f"{subject(name, behaviour)} returns {what}.", cure, [added])


def _fault(shape: Shape, workflow: Workflow, channels: Channels, *, is_judge: bool) -> tuple[str, str] | None:
    """What is returned and what comes of it, and the cure."""
    kind = declared_kind(shape, channels)
    items = [each for each, _ in spread_out(shape)] if shape.kind in ("list", "tuple") else []
    if any(map(_may_be_command, items)):
        return None
    if any(map(is_send, items)):
        return (
            "a list of `Send`, which only a router may do. LangGraph raises InvalidUpdateError",
            "Return `Command(goto=[Send(...), ...])`, or pass the function to `add_conditional_edges`.",
        )
    if shape.is_from("langgraph", "Overwrite()"):
        what = "an `Overwrite` as its whole update. LangGraph drops it silently"
        return what, 'Wrap the value of one key: `{"messages": Overwrite(...)}`.'
    if is_command(shape):
        return _command_fault(shape)
    if kind == "message":
        return "a message, not a dict. LangGraph drops it silently", 'Put it under a key: `{"messages": [reply]}`.'
    if kind == "object" and not is_judge and _has_no_state_key(shape, channels):
        what = f"a `{shape.class_name}`, which has no key of the state. LangGraph drops it silently"
        return what, "Return a dict that holds it under one of the state's keys."
    if kind not in ("text", "number", "bool", "list", "tuple", "set"):
        return None
    what = f"{a_kind(kind)}, not a dict. LangGraph raises InvalidUpdateError"
    if shape.text in workflow.by_name or shape.text == END:
        return what, "To choose the next node, return `Command(goto=...)` or use a router."
    return what, "Return a dict of the keys to change."


def _command_fault(command: Shape) -> tuple[str, str] | None:
    update, goto = command.argument(None, "update"), command.argument(None, "goto")
    if command.positional:
        return "a `Command` with a positional argument, which raises TypeError", "Name it: `update=` or `goto=`."
    if goto and goto.kind == "function":
        return "a `goto` to a function, which raises TypeError", "Write the node's name."
    if update and plain_kind(update) in ("text", "number", "message"):
        return f"{a_kind(plain_kind(update))} as an `update`. LangGraph drops it silently", "Put it under a key."
    return None


def _may_be_command(item: Shape) -> bool:
    return is_command(item) or (plain_kind(item) in ("unknown", "state", "external") and not is_send(item))


def _has_no_state_key(shape: Shape, channels: Channels) -> bool:
    schema = schema_of(shape)
    if not (schema and schema.fields and schema.complete and schema.kind in ("pydantic", "dataclass")):
        return False
    if not shape.keywords.keys() <= schema.fields.keys():
        return False
    return not any(key in schema.fields or schema.defines(key) for key in channels.fields) and channels.complete
