"""The values that a library converts to messages."""

from collections.abc import Iterator
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.workflow.analysis.chains import starts_with_chat_model
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.analysis.result_types import holds_messages
from agentme_tools.workflow.libraries.langchain_core import MESSAGE_ROLES, RUNNING_METHODS, TEMPLATE_ROLES
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.uses import Use
from agentme_tools.workflow.model.workflow import Invocation, Workflow


class MessageList(NamedTuple):
    value: Shape
    place: Place
    line: Place
    """The call or the return that holds it."""
    receiver: str
    """What converts it, as a sentence starts."""
    roles: tuple[str, ...] = MESSAGE_ROLES
    key: str | None = None
    """The key of the state that a node writes it to."""


def given_to_call(call: Use) -> Iterator[MessageList]:
    given = call.argument(0, "input") if call.name in RUNNING_METHODS else None
    if given and given.so_far.kind == "list" and starts_with_chat_model(call):
        yield MessageList(given, call.argument_place(0, "input"), call.place, "The model")
    given = call.argument(0, "messages") if call.name in ("ChatPromptTemplate", "from_messages") else None
    if given and given.so_far.kind == "list" and "ChatPromptTemplate" in (call.outside_callee or ""):
        yield MessageList(given, call.argument_place(0, "messages"), call.place, "The template", TEMPLATE_ROLES)


def given_to_graph(invocation: Invocation, channels: Channels) -> Iterator[MessageList]:
    for key, value in invocation.input.entries if invocation.input else ():
        if key.text and holds_messages(key.text, channels):
            yield MessageList(value.so_far, key.place, invocation.place, "`add_messages`")


def written_by_nodes(workflow: Workflow, channels: Channels) -> Iterator[MessageList]:
    for write in (write for node in workflow.nodes for write in node.behaviour.writes):
        if holds_messages(write.key, channels):
            yield MessageList(write.value, write.place, write.returned.place, "`add_messages`", key=write.key)
