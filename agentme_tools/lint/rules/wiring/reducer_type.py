from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, a_kind, declaration, declared_kind
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.schema import schema_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Workflow

_ADDABLE = {
    "list": ("list",),
    "str": ("text",),
    "int": ("number", "bool"),
    "float": ("number", "bool"),
    "dict": (),
    "set": (),
}
_PLAIN = ("text", "number", "bool", "none", "list", "tuple", "set", "dict", "message", "object")


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A node writes a value that the key's reducer can't add.",
    explanation="""
        `operator.add` on a list needs a list, even for one item. Anything else raises TypeError when the update is
        applied. Dicts and sets can't be added at all.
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
            if field is None or not field.adds_with_plus or field.type_name not in _ADDABLE:
                continue
            for value in write.value.options:
                kind = _kind(value, channels)
                if kind not in _PLAIN or kind in _ADDABLE[field.type_name] or value.get("__overwrite__"):
                    continue
                yield Finding(
                    write.place,
                    f"`{node.name}` writes {a_kind(kind)} to `{write.key}`, "
                    f"whose reducer adds it to a `{field.type_name}`. That raises TypeError.",
                    _cure(kind, field.type_name),
                    declaration(field, "its reducer adds"),
                    None if value.guard <= write.returned.shape.guard else "warning",
                )
                break


def _kind(value: Shape, channels: Channels) -> str:
    if value.kind == "object" and not value.extends("builtins", "list") and (schema := schema_of(value)):
        return "object" if schema.kind in ("pydantic", "dataclass") else "unknown"
    return declared_kind(value, channels)


def _cure(kind: str, type_name: str) -> str:
    if not _ADDABLE[type_name]:
        return "Merge with `operator.or_` instead."
    if kind == "none":
        return "Leave the key out to add nothing."
    return "Wrap the value in a list." if type_name == "list" else f"Return a `{type_name}`."
