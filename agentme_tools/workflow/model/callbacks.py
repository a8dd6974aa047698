"""What a hook or a tool does. Each is followed as a node is, but with the arguments that LangChain gives it."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret import containers
from agentme_tools.interpret.choices import resolved_so_far
from agentme_tools.interpret.context import Context
from agentme_tools.interpret.objects import Mapping
from agentme_tools.interpret.values import Argument, Arguments, Unknown, Value
from agentme_tools.workflow.libraries.handed import Handed, NextHandler
from agentme_tools.workflow.libraries.langchain_agents import DYNAMIC_PROMPT, NODE_HOOKS
from agentme_tools.workflow.libraries.langgraph import Builder
from agentme_tools.workflow.model import effects, seeds
from agentme_tools.workflow.model.effects import Call, Return, Update
from agentme_tools.workflow.model.injection import ToolParameter, tool_parameter
from agentme_tools.workflow.model.schema import Schema
from agentme_tools.workflow.model.setups import Given, given
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Behaviour, Workflow

WorkflowOf = Callable[[Builder], Workflow]
_RETURNED_CALL = re.compile(r"\breturn (?:\w+\.)*(\w+)\(")
_LOOP = re.compile(r"(?m)^\s*(?:async )?(?:for|while) .*:")
_TOOL_CALL = "tool_call"
_SYSTEM_MESSAGE = "system_message"


class Change(NamedTuple):
    """A new value for an attribute of a request, by `override` or by assignment."""

    class_name: str
    attribute: str
    value: Given


class Callback(Behaviour):
    def __init__(self, action: Argument, context: Context, workflow_of: WorkflowOf, *, is_awaited: bool) -> None:
        super().__init__(action, context, Workflow(action.place), workflow_of, node_name="")
        self.is_awaited = is_awaited
        """LangChain awaits what the call gives."""
        self._handed: list[Handed] = []

    @cached_property
    def own_input(self) -> Schema | None:
        return None

    def _hand(self, context: Context, class_name: str, **parts: Value) -> Handed:
        self._handed.append(Handed(context, class_name, parts, self.place))
        return self._handed[-1]

    @property
    def changes(self) -> list[Change]:
        _ = self._trace
        return [
            Change(handed.class_name, name, given(argument, self.shape.guard))
            for handed in self._handed
            for name, argument in handed.changes
        ]

    @cached_property
    def returns(self) -> list[Return]:
        found = super().returns
        if self.is_async or not self.is_awaited:
            return found
        # A plain function may hand on the coroutine that LangChain then awaits.
        return [
            returned._replace(shape=Shape(Unknown(returned.place), returned.shape.guard))
            if returned.shape.kind not in ("constant", "dict", "text", "list")
            else returned
            for returned in found
        ]

    @cached_property
    def updates(self) -> list[Update]:
        if self.part == "hook":
            return super().updates
        return [
            update
            for returned in self.returns
            for command in _commands_in(returned.shape)
            for update in effects.updates_of(returned._replace(shape=command), None, None)
        ]


def _commands_in(returned: Shape) -> list[Shape]:
    extended = returned.argument(1, "command") if returned.is_from("langchain", "ExtendedModelResponse()") else None
    return [shape for shape, _ in effects.spread_out(extended or returned) if effects.is_command(shape)]


class HookBody(Callback):
    def __init__(
        self, kind: str, action: Argument, context: Context, workflow_of: WorkflowOf, *, is_awaited: bool
    ) -> None:
        super().__init__(action, context, workflow_of, is_awaited=is_awaited)
        self._hook_kind = kind
        self.part = "hook" if kind in NODE_HOOKS else "wrapper"
        self.wraps_tools = kind == "wrap_tool_call"
        self._handler: Value | None = None

    def _arguments(self, context: Context) -> Arguments:
        state, place = self._state_stand_in(context, None), self.place
        if self.part == "hook":
            return self._for_node(state, self._hand(context, "Runtime"))
        if self.wraps_tools:
            runtime = self._hand(context, "ToolRuntime", state=state)
            call, result = Unknown(place), Unknown(place)
            call.step = _TOOL_CALL
            request = self._hand(context, "ToolCallRequest", state=state, runtime=runtime, tool_call=call)
        else:
            message, runtime = Unknown(place), self._hand(context, "Runtime")
            message.step = _SYSTEM_MESSAGE
            request = self._hand(context, "ModelRequest", state=state, runtime=runtime, system_message=message)
            result = self._hand(context, "ModelResponse")
        self._handler = NextHandler(context, result, place, is_async=self.is_awaited)
        given = [request] if self._hook_kind == DYNAMIC_PROMPT else [request, self._handler]
        return Arguments([Argument(value, place) for value in given], {})

    def _for_node(self, state: Value, runtime: Value) -> Arguments:
        """A method gets the runtime by name, and a decorated function by position."""
        if self.kind == "method":
            return Arguments([Argument(state, self.place)], {"runtime": Argument(runtime, self.place)}, complete=False)
        return Arguments([Argument(state, self.place), Argument(runtime, self.place)], {})

    @property
    def may_replace_state(self) -> bool:
        """Whether it may hand the model or the tool a state with keys of its own."""
        text = self.text if self.part == "wrapper" else ""
        return ".override(" in text and re.search(r"[(,]\s*state=", text) is not None

    @property
    def has_loop(self) -> bool:
        return _LOOP.search(self.text) is not None

    @property
    def discarded_requests(self) -> list[Place]:
        """The calls of `request.override` that stand as statements."""
        return [use.place for use in self.uses if use.style == "discard" and _is_new_request(use.subject, use.place)]

    @property
    def handler_calls(self) -> list[Call]:
        """Where it calls its `handler`."""
        return [call for call in self.calls(None, hints=()) if call.callee.value is self._handler]


def is_system_message(shape: Shape) -> bool:
    """Whether a value is the `system_message` of the request that a hook was given."""
    return shape.step == _SYSTEM_MESSAGE and shape.parent is None and not shape.is_parameter(shape.value)


def handed_class(shape: Shape) -> str | None:
    """`ModelRequest`, `Runtime` and so on, for what LangChain hands to a hook or a tool."""
    return shape.value.class_name if isinstance(shape.value, Handed) else None


def _is_new_request(value: Value, statement: Place) -> bool:
    return isinstance(made := resolved_so_far(value), Handed) and statement.contains(made.place)


def attribute_reads(behaviour: Behaviour) -> Iterator[tuple[str, str, Place, bool]]:
    """What it reads of a runtime, a request or a response: the class, the attribute, where, and whether in a `try`."""
    parameters = behaviour.signature.parameters[1:] if behaviour.part == "node" and behaviour.signature else []
    runtime = next((parameter.place for parameter in parameters if parameter.name == "runtime"), None)
    for use in behaviour.uses if runtime or behaviour.part != "node" else ():
        subject = resolved_so_far(use.subject)
        is_tool_call = isinstance(subject, Unknown) and subject.step == _TOOL_CALL and subject.place == behaviour.place
        owner = "Runtime" if subject.place == runtime else "ToolCall" if is_tool_call else None
        owner = subject.class_name if isinstance(subject, Handed) else owner
        if use.style == "attribute" and owner:
            yield owner, use.name, use.place, bool(use.context.catches)


class ToolBody(Callback):
    part = "tool"

    @cached_property
    def parameters(self) -> list[ToolParameter]:
        return [tool_parameter(parameter) for parameter in self.signature.parameters] if self.signature else []

    @property
    def is_unbound_method(self) -> bool:
        return self.kind == "method" and [parameter.name for parameter in self.parameters[:1]] in (["self"], ["cls"])

    @property
    def is_worth_following(self) -> bool:
        """Whether it can use the state or the config, pause or block the run, or return a coroutine. Most can't."""
        if self._function is None:
            return False
        if any(parameter.role in ("state", "runtime", "call id", "config") for parameter in self.parameters):
            return True
        if self.names_a_call(("Command", "interrupt", "get_runtime", "get_store")):
            return True
        if self.is_async and self.project.matches(self._function.place.path, seeds.BLOCKS):
            return True
        returned = _RETURNED_CALL.findall(self.text)
        return any(name == "ainvoke" or f"async def {name}(" in self._function.place.file.text for name in returned)

    def _arguments(self, context: Context) -> Arguments:
        state = self._state_stand_in(context, None)
        assert isinstance(state, Mapping)
        given: dict[str, Value] = {}
        for parameter in self.parameters:
            if parameter.role == "runtime":
                given[parameter.name] = self._hand(context, "ToolRuntime", state=state)
            elif parameter.role == "state" and (key := parameter.state_key):
                style = "get" if parameter.has_default else "item"
                given[parameter.name] = containers.look_up(context, state, key.value, key.place, style, None)
            elif parameter.role == "state":
                given[parameter.name] = state
        return Arguments([], {name: Argument(value, self.place) for name, value in given.items()}, complete=False)
