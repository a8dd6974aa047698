"""What the wiring rules share: their examples' preamble, and small views of a workflow."""

from collections.abc import Iterable, Iterator

from agentme_tools.files.text import Place
from agentme_tools.lint.finding import Finding, Related, elsewhere
from agentme_tools.workflow.analysis.chains import is_reply
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.agents import Host
from agentme_tools.workflow.model.effects import Call
from agentme_tools.workflow.model.schema import Field, Schema
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import END, START, Behaviour, Compilation, Invocation, Node, Workflow

PREAMBLE = """
import asyncio
import operator
from typing import Annotated, Literal, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Overwrite, Send, interrupt


class order_state(TypedDict, total=False):
    total: int
    status: str
    log: Annotated[list[str], operator.add]


def load_step(state):
    return {"total": 40, "log": ["loaded"]}


def hold_step(state):
    return {"log": ["held"]}


def ship_step(state):
    return {"log": ["shipped"]}
"""

INTERRUPT_HINTS = ("interrupt(", "interrupt as")
_PROBES = ("isinstance", "hasattr", "getattr", "type", "is_dataclass")
_CONSTANT_KINDS = {str: "text", bool: "bool", int: "number", float: "number", type(None): "none"}
_DECLARED_KINDS = {"str": "text", "int": "number", "float": "number", "bool": "bool", "list": "list"}
_KIND_NAMES = {"text": "a string", "number": "a number", "bool": "a bool", "object": "an object"}


def shown(name: str) -> str:
    return {START: "`START`", END: "`END`"}.get(name, f"`{name}`")


def behaviours(workflow: Workflow) -> Iterator[tuple[str, Behaviour]]:
    """Each node, error handler and router, with the name of the node that it is or follows."""
    named = {behaviour: node.name for node in workflow.nodes for behaviour in node.behaviours}
    yield from ((name, behaviour) for behaviour, name in named.items())
    yield from ((branch.source.name, branch.router) for branch in workflow.branches)


def subject(name: str, behaviour: Behaviour) -> str:
    """How a sentence about a node or router starts."""
    if behaviour.is_error_handler:
        return f"The error handler of `{name}`" if behaviour.input_from else "The default error handler"
    return f"The router after {shown(name)}" if behaviour.is_router else f"`{name}`"


def probes_state(behaviour: Behaviour) -> bool:
    """Whether it tests what kind of state it was given, as a function that serves several graphs may."""
    return any(call.positional and call.positional[0].is_state for call in behaviour.calls(_PROBES, hints=()))


def declaration(field: Field, label: str) -> list[Related]:
    return [Related(field.place, label)] if field.place.end else []


def definition_of(schema: Schema | None) -> list[Related]:
    return [Related(schema.place, "the schema")] if schema and schema.owner else []


def where_to_declare(workflow: Workflow, schema: Schema | None) -> str:
    """How a sentence names the place for a new key."""
    if isinstance(workflow, Host) and not (workflow.graph or (schema and schema.owner)):
        return "a subclass of `AgentState` that is given as `state_schema`"
    return f"`{schema.name}`" if schema else "the state"


def key_of_tools(node: Node) -> str | None:
    """The key that a `ToolNode` reads and writes. None for any other node, and for a subclass."""
    made = next((step for step in node.behaviour.shape.ancestry() if step.is_from("langgraph", "ToolNode()")), None)
    if made is None:
        return None
    given = made.argument(None, "messages_key", "**")
    return given.text if given else "messages"


def checkpointer_of(compilation: Compilation) -> Shape | None:
    return compilation.options.get("checkpointer") or compilation.options.get("**")


def may_have_checkpointer(workflow: Workflow) -> bool:
    return any(saver and saver.constant not in (None, False) for saver in map(checkpointer_of, workflow.compilations))


def likely_slip(doing: str, key: str, place: Place, channels: Channels) -> Iterator[Finding]:
    """For a state whose keys aren't all known. `doing` is a sentence's subject and verb."""
    if meant := channels.slip_for(key):
        yield Finding(
            place, f"{doing} `{key}`, which no schema declares.", f"Did you mean `{meant}`?", severity="warning"
        )


def plain_kind(shape: Shape) -> str:
    """A value's kind, with constants told apart as `text`, `number`, `bool` or `none`."""
    if shape.kind == "constant":
        return _CONSTANT_KINDS.get(type(shape.constant), "object")
    name = shape.name or ""
    if (name.startswith("langchain") and name.endswith("Message()")) or is_reply(shape):
        return "message"
    return "text" if shape.step == "content" and shape.parent and is_reply(shape.parent) else shape.kind


def declared_kind(shape: Shape, channels: Channels) -> str:
    """As `plain_kind`, but the value of a state key has the kind that its type declares."""
    field = channels.field(shape.path[0]) if shape.path and len(shape.path) == 1 else None
    return _DECLARED_KINDS.get(field.type_name or "", "state") if field else plain_kind(shape)


def holds_old_value(shape: Shape, key: str) -> bool:
    """Whether a value is what the state had under `key`, alone or with more added to it."""
    for option in shape.options:
        parts = [element.shape for element in option.elements if element.spread]
        parts += [option.parent, *option.positional] if option.step == "Add" and option.parent else []
        if option.path == (key,) or any(holds_old_value(part, key) for part in parts):
            return True
    return False


def called_at(invocation: Invocation, finding: Place) -> list[Related]:
    return (
        elsewhere(invocation.place, "the graph is called here", finding)
        if not invocation.place.contains(finding)
        else []
    )


def spelling(literals: Iterable[Place], use: Place) -> list[Related]:
    """Where a name is written out, if that isn't where it is used."""
    return [Related(place, "it is spelled here") for place in literals if not use.contains(place)]


def first_interrupt(workflow: Workflow) -> Call | None:
    """A call of `interrupt()` in a workflow or its subgraphs."""
    pending = [workflow]
    for each in pending:
        for _, behaviour in behaviours(each):
            if call := next(interrupts_in(behaviour), None):
                return call
            if behaviour.subgraph and behaviour.subgraph not in pending:
                pending.append(behaviour.subgraph)
    return None


def interrupts_in(behaviour: Behaviour) -> Iterator[Call]:
    calls = behaviour.calls(["interrupt"], hints=INTERRUPT_HINTS)
    return (call for call in calls if call.callee.is_from("langgraph", "interrupt"))


def a_kind(kind: str) -> str:
    return "`None`" if kind == "none" else _KIND_NAMES.get(kind, f"a {kind}")
