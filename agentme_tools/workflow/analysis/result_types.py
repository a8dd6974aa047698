"""The type of what a call of a graph, a model or a task gives."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

from agentme_tools.workflow.analysis.chains import binding_of, is_chat_model, is_text_model, links_of
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.libraries.langchain_core import RUNNING_METHODS
from agentme_tools.workflow.libraries.running import SNAPSHOT_FIELDS
from agentme_tools.workflow.model.agents import Agent
from agentme_tools.workflow.model.schema import Schema, schema_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.uses import Use
from agentme_tools.workflow.model.workflow import Invocation

Kind = Literal["dict", "object", "list", "tuple", "text", "none", "coroutine", "future", "stream", "async stream"]

_ASYNC_METHODS = frozenset(
    "ainvoke abatch aget_state aupdate_state aformat aformat_messages aformat_prompt "
    "aget aput asearch adelete adelete_thread asimilarity_search aadd_documents".split()
)
_TYPED_METHODS = RUNNING_METHODS | _ASYNC_METHODS
_STREAMS: dict[str, Kind] = {
    **dict.fromkeys(("stream", "get_state_history"), "stream"),
    **dict.fromkeys(("astream", "astream_events", "aget_state_history"), "async stream"),
}


class Type(NamedTuple):
    kind: Kind
    noun: str
    """What to call such a value in a sentence."""
    parts: tuple[Type | None, ...] = ()
    """A tuple's parts, or the one type of a list's items, a stream's chunks or an awaitable's result."""
    members: Mapping[str, Type | None] = {}
    """A dict's keys, or an object's attributes."""
    is_closed: bool = False
    """It has no other `members`."""
    schema: Schema | None = None
    from_model: bool = False
    """It is a message or a model's answer, and not a part of what a graph gives."""
    has_node_keys: bool = False
    """`members` are the names of nodes: a dict's keys, or what a text can be."""
    data_by_mode: Mapping[str, Type | None] = {}
    """For a chunk of several modes, what its last part is when the part before that names a mode."""


_TOOL_CALL = Type("dict", "a tool call's dict", (), dict.fromkeys(("name", "args", "id")), from_model=True)
_TOOL_CALLS = Type("list", "a list of tool calls", (_TOOL_CALL,), from_model=True)
_INTERRUPTS = Type("list", "a list of interrupts", (Type("object", "an `Interrupt`", (), {"value": None, "id": None}),))
MESSAGE = Type("object", "a message object", (), {"tool_calls": _TOOL_CALLS}, from_model=True)
MESSAGES = Type("list", "a list of messages", (MESSAGE,), from_model=True)
_TEXT = Type("text", "a string", from_model=True)


def may_have_type(call: Use) -> bool:
    """A quick test: where it fails, `call_type` is None."""
    return (
        call.name in _TYPED_METHODS or (call.function is not None and call.function.facts.is_async) or call.calls_task
    )


def call_type(call: Use) -> Type | None:
    """For any call but a graph's: see `invocation_type`."""
    if function := call.function:
        is_coroutine = function.facts.is_async and not function.facts.is_generator and not function.facts.decorators
        return coroutine_of(None) if is_coroutine else None
    if call.calls_task:
        return Type("future", "a task's future", (None,))
    if call.name not in _TYPED_METHODS or call.subject.kind == "function":
        return None
    answers = [_answer_type(links_of(option)[-1]) for option in call.receiver.options] if call.receiver else []
    answer = answers[0] if len({answer and answer.noun for answer in answers}) == 1 else None
    if call.name in ("invoke", "ainvoke"):
        return _as_called(call.name, answer)
    if call.name in ("stream", "astream") and answer is MESSAGE:
        return _as_called(call.name, answer)
    return _as_called(call.name, None) if call.name in _ASYNC_METHODS else None


def _as_called(method: str, result: Type | None) -> Type | None:
    if method in _STREAMS:
        noun = "a generator" if _STREAMS[method] == "stream" else "an async generator"
        return Type(_STREAMS[method], noun, (result,))
    return coroutine_of(result) if method in _ASYNC_METHODS else result


def coroutine_of(result: Type | None) -> Type:
    return Type("coroutine", "a coroutine", (result,))


def _answer_type(link: Shape) -> Type | None:
    if binding_of(link) == "with_structured_output":
        return _structured_type(link)
    if is_chat_model(link):
        return MESSAGE
    is_parser = (link.name or "").startswith("langchain") and (link.name or "").endswith(".StrOutputParser()")
    return _TEXT if is_parser or is_text_model(link) else None


def _structured_type(link: Shape) -> Type | None:
    given, raw = link.argument(0, "schema"), link.argument(None, "include_raw", "**")
    parsed = record_type(given, from_model=True) if given else None
    if raw is None or raw.constant is False:
        return parsed
    members = {"raw": MESSAGE, "parsed": parsed, "parsing_error": None}
    return (
        Type("dict", "a dict of `raw` and `parsed`", (), members, True, from_model=True)
        if raw.constant is True
        else None
    )


def record_type(given: Shape, *, from_model: bool = False) -> Type | None:
    """The type of an instance of a pydantic model, a dataclass or a `TypedDict` of the project."""
    schema = schema_of(given) if given.kind == "class" else None
    if schema is None or schema.kind == "class" or any(map(schema.defines, ("__getitem__", "__getattr__"))):
        return None
    is_dict = schema.kind == "typed dict" or (from_model and schema.kind == "dataclass")
    is_closed = schema.complete and not any(
        map(schema.defines, ("model_config", "Config", "__post_init__", "__init__"))
    )
    noun = f"a `{schema.name}` {'dict' if is_dict else 'object'}"
    return Type("dict" if is_dict else "object", noun, (), dict.fromkeys(schema.fields), is_closed, schema, from_model)


def invocation_type(invocation: Invocation, channels: Channels) -> Type | None:
    method, call = invocation.method, invocation.use
    if method.removeprefix("a") in ("get_state", "get_state_history"):
        members = {**dict.fromkeys(SNAPSHOT_FIELDS), "values": _state_type(invocation, channels, None)}
        return _as_called(method, Type("tuple", "a `StateSnapshot`", (None,) * len(members), members))
    version = call.argument(None, "version")
    if not call.complete or call.argument(None, "output_keys") or (version and version.text != "v1"):
        return _as_called(method, None)
    if method in ("invoke", "ainvoke") and not call.argument(None, "stream_mode"):
        workflow = invocation.outline
        return _as_called(method, _state_type(invocation, channels, workflow.schema_of("output_schema")))
    return _as_called(method, _chunk_type(invocation, channels) if method in ("stream", "astream") else None)


def _state_type(invocation: Invocation, channels: Channels, output: Schema | None) -> Type | None:
    schema = output or invocation.outline.schema
    if schema is None or not schema.fields:
        return None
    keys = list(output.fields if output else channels.fields)
    if isinstance(invocation.outline, Agent) and invocation.lacks("response_format") and invocation.lacks("middleware"):
        keys = [key for key in keys if key != "structured_response"]
    is_closed = output.complete if output else channels.complete
    members = {key: MESSAGES if holds_messages(key, channels) else None for key in keys}
    return Type("dict", "a dict of the state", (), {**members, "__interrupt__": _INTERRUPTS}, is_closed, schema)


def holds_messages(key: str, channels: Channels) -> bool:
    """Whether a key's reducer turns whatever is written to it into message objects."""
    field = channels.field(key)
    return field is not None and field.reducer == "add_messages"


def _chunk_type(invocation: Invocation, channels: Channels) -> Type | None:
    mode, nested = invocation.use.argument(None, "stream_mode"), invocation.use.argument(None, "subgraphs")
    if invocation.option("stream_mode") or (nested and not isinstance(nested.constant, bool)):
        return None
    prefix = ["namespace"] if nested and nested.constant else []
    # A subgraph's chunks have its own nodes and state.
    names = None if prefix else invocation.outline.streamed_names
    runs_graphs = any(node.behaviour.kind in ("subgraph", "agent") for node in invocation.outline.nodes)
    metadata = Type("dict", "a dict of metadata", (), {"langgraph_node": _node_name(None if runs_graphs else names)})
    by_mode = {
        "messages": Type("tuple", "a pair `(message, metadata)`", (MESSAGE, metadata)),
        "values": None if prefix else _state_type(invocation, channels, None),
        "updates": _node_name(names)._replace(kind="dict", noun="a dict of updates by node"),
    }
    if mode and mode.kind == "list":
        return _tuple_type([*prefix, "mode", "data"], None)._replace(data_by_mode=by_mode)
    name = mode.text if mode else None if invocation.use.may_be_in_callback else "updates"
    if name is None:
        return None
    return _tuple_type([*prefix, "data"], by_mode.get(name)) if prefix else by_mode.get(name)


def _tuple_type(names: list[str], last: Type | None) -> Type:
    return Type("tuple", f"a tuple `({', '.join(names)})`", (*(None for _ in names[1:]), last))


def _node_name(nodes: list[str] | None) -> Type:
    members = dict.fromkeys([*(nodes or ()), "__interrupt__", "__metadata__"])
    return Type("text", "the name of a node", (), members, nodes is not None, has_node_keys=True)
