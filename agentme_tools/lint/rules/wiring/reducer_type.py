from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import (
    PREAMBLE,
    a_kind,
    declaration,
    plain_kind,
)
from agentme_tools.workflow.channels import Channels
from agentme_tools.workflow.model import Workflow
from agentme_tools.workflow.shapes import Shape

_ADDABLE = {"list": ("list",), "str": ("text",), "int": ("number", "bool"), "float": ("number", "bool")}
_PLAIN = ("text", "number", "bool", "none", "list", "tuple", "set", "dict", "message", "object")


@workflow_rule(
    severity="error",
    summary="A node writes a value that the key's reducer can't add.",
    explanation="""
        `operator.add` on a list needs a list, even for one item. Anything else raises TypeError when the update is
        applied.
    """,
    bad="""
        def note_step(state):
            return {"log": "noted"}

        builder = StateGraph(order_state)
        builder.add_node(note_step)
        builder.add_edge(START, "note_step")
        builder.compile().invoke({})
    """,
    good="""
        def note_step(state):
            return {"log": ["noted"]}

        builder = StateGraph(order_state)
        builder.add_node(note_step)
        builder.add_edge(START, "note_step")
        builder.compile().invoke({})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    channels = context.shared(Channels, workflow)
    for node in workflow.nodes:
        for write in node.behaviour.writes:
            field = channels.field(write.key)
            if field is None or field.reducer != "add" or field.type_name not in _ADDABLE:
                continue
            for value in write.value.options:
                kind = _kind(value, channels)
                if kind not in _PLAIN or kind in _ADDABLE[field.type_name] or value.get("__overwrite__"):
                    continue
                cure = (
                    "Leave the key out to add nothing."
                    if kind == "none"
                    else "Wrap the value in a list."
                    if field.type_name == "list"
                    else f"Return a `{field.type_name}`."
                )
                yield Finding(
                    write.place,
                    f"`{node.name}` writes {a_kind(kind)} to `{write.key}`, "
                    f"whose reducer adds it to a `{field.type_name}`. That raises TypeError.",
                    cure,
                    declaration(field, "its reducer adds"),
                    None if value.guard <= write.returned.shape.guard else "warning",
                )
                break


def _kind(value: Shape, channels: Channels) -> str:
    if value.kind == "object" and not value.extends("builtins", "list") and (schema := value.as_schema()):
        return "object" if schema.kind in ("pydantic", "dataclass") else "unknown"
    source = channels.field(value.path[0]) if value.path and len(value.path) == 1 else None
    return "text" if source and source.type_name == "str" else plain_kind(value)
