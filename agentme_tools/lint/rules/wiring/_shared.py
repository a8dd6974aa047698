"""What the wiring rules share: their examples' preamble, and small views of a workflow."""

from collections.abc import Iterator

from agentme_tools.lint.finding import Related
from agentme_tools.workflow.behaviour import Behaviour
from agentme_tools.workflow.model import END, START, Compilation, Workflow
from agentme_tools.workflow.schema import Field, Schema
from agentme_tools.workflow.shapes import Shape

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
_KIND_NAMES = {"text": "a string", "number": "a number", "bool": "a bool", "object": "an object"}


def shown(name: str) -> str:
    return {START: "`START`", END: "`END`"}.get(name, f"`{name}`")


def behaviours(workflow: Workflow) -> Iterator[tuple[str, Behaviour]]:
    """Each node and router, with the name of the node that it is or follows."""
    yield from ((node.name, node.behaviour) for node in workflow.nodes)
    yield from ((branch.source.name, branch.router) for branch in workflow.branches)


def subject(name: str, behaviour: Behaviour) -> str:
    """How a sentence about a node or router starts."""
    return f"The router after {shown(name)}" if behaviour.is_router else f"`{name}`"


def declaration(field: Field, label: str) -> list[Related]:
    return [Related(field.place, label)] if field.place.end else []


def definition_of(schema: Schema | None) -> list[Related]:
    return [Related(schema.place, "the schema")] if schema and schema.owner else []


def checkpointer_of(compilation: Compilation) -> Shape | None:
    return compilation.options.get("checkpointer") or compilation.options.get("**")


def plain_kind(shape: Shape) -> str:
    """A value's kind, with constants told apart as `text`, `number`, `bool` or `none`."""
    if shape.kind != "constant":
        is_message = (shape.name or "").startswith("langchain") and (shape.name or "").endswith("Message()")
        return "message" if is_message else shape.kind
    kinds = {str: "text", bool: "bool", int: "number", float: "number", type(None): "none"}
    return kinds.get(type(shape.constant), "object")


def a_kind(kind: str) -> str:
    return "`None`" if kind == "none" else _KIND_NAMES.get(kind, f"a {kind}")
