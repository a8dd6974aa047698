"""A chat model that says what a test tells it to."""

import dataclasses
import json
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, ToolCall
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, PrivateAttr
from pydantic_core import to_jsonable_python

from agentme_tools.errors import AgentmeError, did_you_mean

_turn = threading.Lock()  # shared, because a lock in the model would keep it from being copied


class ScriptError(AgentmeError, AssertionError):
    """The script has run out, or its next reply doesn't fit the call."""


@dataclasses.dataclass(frozen=True)
class ModelCall:
    """One call that the model got."""

    messages: list[BaseMessage]
    tools: list[str]
    """The names of the tools, or of the output schema, on offer."""

    @property
    def text(self) -> str:
        """The text of all the messages."""
        return "\n".join(message.text for message in self.messages)


def tool_call(name: str, /, **arguments: Any) -> ToolCall:
    """A reply that calls a tool. A list of them calls several at once."""
    return ToolCall(name=name, args=arguments, id=None, type="tool_call")


class ScriptedChatModel(BaseChatModel):
    """Gives `replies` in order, and after them whatever `respond(messages)` returns.

    A reply is a text, an `AIMessage`, a `tool_call(...)` or a list of them, structured output (a pydantic object,
    dataclass or dict), an exception to raise, or a function from the messages to any of these.
    """

    model_name: str = "scripted"

    _replies: list[object] = PrivateAttr()
    _respond: Callable[[list[BaseMessage]], object] | None = PrivateAttr()
    _calls: list[ModelCall] = PrivateAttr(default_factory=list)

    def __init__(
        self,
        replies: Iterable[object] = (),
        *,
        respond: Callable[[list[BaseMessage]], object] | None = None,
        **settings: Any,
    ) -> None:
        if isinstance(replies, str | Mapping | BaseModel) or not isinstance(replies, Iterable):
            raise ScriptError("Give the replies as a list, as in ScriptedChatModel([reply]), or pass respond=function.")
        if unknown := sorted(settings.keys() - type(self).model_fields.keys()):
            hint = did_you_mean(unknown[0], ["replies", "respond", *type(self).model_fields])
            raise ScriptError(f"ScriptedChatModel has no setting `{unknown[0]}`.{hint}")
        super().__init__(**{"cache": False, **settings})
        self._replies = list(replies)
        self._respond = respond

    @property
    def calls(self) -> list[ModelCall]:
        """Every call so far, in order."""
        return list(self._calls)

    @property
    def remaining(self) -> int:
        """How many replies have not been given yet."""
        return max(0, len(self._replies) - len(self._calls))

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(
        self, tools: Sequence[Any], *, tool_choice: Any = None, **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], tool_choice=tool_choice, **kwargs)

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._answer(messages, kwargs))])

    def _stream(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        message = self._answer(messages, kwargs)
        content = message.content
        *words, last = (re.findall(r"\S+\s*|\s+", content) if isinstance(content, str) else []) or [content]
        for word in words:
            yield ChatGenerationChunk(message=AIMessageChunk(content=word, id=message.id))
        calls = [(call["name"], json.dumps(call["args"], default=str), call["id"]) for call in message.tool_calls]
        broken = [(call["name"], call["args"], call["id"]) for call in message.invalid_tool_calls]
        chunks = [
            tool_call_chunk(name=name, args=arguments, id=call_id, index=index)
            for index, (name, arguments, call_id) in enumerate([*calls, *broken])
        ]
        rest = message.model_dump(include={"id", "name", "additional_kwargs", "response_metadata", "usage_metadata"})
        yield ChatGenerationChunk(
            message=AIMessageChunk(content=last, tool_call_chunks=chunks, chunk_position="last", **rest)
        )

    def _answer(self, messages: list[BaseMessage], options: Mapping[str, Any]) -> AIMessage:
        tools = [tool.get("function", tool) for tool in options.get("tools") or ()]
        with _turn:
            self._calls.append(ModelCall(list(messages), [tool.get("name") or tool["type"] for tool in tools]))
            number = len(self._calls)
        if number <= len(self._replies):
            reply = self._replies[number - 1]
        elif self._respond is not None:
            reply = self._respond
        else:
            last = f" Its last message was {messages[-1].text[:200]!r}." if messages else ""
            raise ScriptError(
                f"The script has run out: this is call {number}, and ScriptedChatModel was given "
                f"{len(self._replies)} {'reply' if len(self._replies) == 1 else 'replies'}.{last} "
                "Add a reply, or pass respond=function to answer every further call."
            )
        if callable(reply) and not isinstance(reply, type):
            reply = reply(messages)
        if isinstance(reply, BaseException) or (isinstance(reply, type) and issubclass(reply, BaseException)):
            raise reply
        message = _as_message(reply, tools, must_call=options.get("tool_choice") not in (None, False, "auto", "none"))
        message.response_metadata.setdefault("model_name", self.model_name)
        for call in message.tool_calls:
            call["id"] = call["id"] or f"call_{uuid4().hex[:24]}"
        return message


def _as_message(reply: object, tools: list[dict[str, Any]], *, must_call: bool) -> AIMessage:
    """Always a new message: LangChain gives it an id, and a graph would take a repeated one for an edit."""
    if isinstance(reply, AIMessage):
        return reply.model_copy(deep=True)
    if isinstance(reply, str):
        data = _json_object(reply) if must_call and len(tools) == 1 else None
        return AIMessage(reply) if data is None else _calling([tool_call(tools[0]["name"], **data)])
    calls = reply if isinstance(reply, list | tuple) else [reply]
    if calls and all(_is_tool_call(call) for call in calls):
        return _calling(calls)
    is_object = isinstance(reply, BaseModel | Mapping) or dataclasses.is_dataclass(reply)
    if not is_object or isinstance(reply, BaseMessage | type):
        raise ScriptError(
            f"{reply!r} is no reply. Use a text, an AIMessage, a tool_call(...), a pydantic object, "
            "a dataclass, a dict or an exception."
        )
    data = to_jsonable_python(reply)
    if not tools:
        return AIMessage(json.dumps(data, ensure_ascii=False))
    return _calling([tool_call(_schema_for(type(reply).__name__, data, tools, must_call), **data)])


def _is_tool_call(value: object) -> bool:
    return isinstance(value, dict) and {"name", "args"} <= value.keys() <= {"name", "args", "id", "type"}


def _calling(calls: Iterable[Any]) -> AIMessage:
    return AIMessage(
        "", tool_calls=[{"id": None, **call, "args": to_jsonable_python(call["args"], fallback=str)} for call in calls]
    )


def _json_object(text: str) -> dict[str, Any] | None:
    try:
        data = json.loads(text)
    except ValueError:
        return None
    return data if isinstance(data, dict) else None


def _schema_for(class_name: str, data: Mapping[str, Any], tools: list[dict[str, Any]], must_call: bool) -> str:
    """The schema that an object is meant for: the one of its name, the one demanded, or the only one it fits."""
    parameters = {tool["name"]: tool.get("parameters", {}) for tool in tools if "name" in tool}
    if class_name in parameters:
        return class_name
    fitting: list[str] = [
        name
        for name, schema in parameters.items()
        if (must_call and len(parameters) == 1)
        or set(schema.get("required", ())) <= data.keys() <= set(schema.get("properties", ()))
    ]
    if len(fitting) != 1:
        raise ScriptError(
            f"The next reply is a {class_name}, but this call offers {', '.join(parameters)}. "
            "Check the order of the replies, or name the one that is meant with tool_call(name, ...)."
        )
    return fitting[0]
