"""The tokens of a model's reply, and what they cost."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import LLMResult
from langchain_core.tracers.context import register_configure_hook

Prices = Mapping[str, Sequence[float]]

_meter: ContextVar["UsageMeter | None"] = ContextVar("agentme_usage_meter", default=None)
register_configure_hook(_meter, inheritable=True)


class Usage(NamedTuple):
    names: tuple[str, ...]
    """The model as the provider named it, and as it was asked for."""
    input_tokens: int
    output_tokens: int
    cache_read: int = 0
    """Of the input tokens, those that the provider read from its prompt cache."""
    cache_written: int = 0


def read_response(response: LLMResult) -> tuple[BaseMessage, dict[str, Any]]:
    """A call's reply, and what came beside it."""
    first = next((choices[0] for choices in response.generations if choices), None)
    message = getattr(first, "message", None) or AIMessage(getattr(first, "text", ""))
    return message, {**(response.llm_output or {}), **(getattr(first, "generation_info", None) or {})}


def model_names(about: Mapping[str, Any], call_metadata: Mapping[str, Any]) -> tuple[str, ...]:
    names = (about.get("model_name") or about.get("model"), call_metadata.get("ls_model_name"))
    return tuple(str(name) for name in names if name)


def usage_of(message: BaseMessage, about: Mapping[str, Any], names: tuple[str, ...]) -> Usage | None:
    """None if the model reported none. A reply from LangChain's cache used nothing."""
    reported = getattr(message, "usage_metadata", None) or about.get("token_usage")
    if not isinstance(reported, Mapping):
        return None
    if reported.get("total_cost") == 0:  # its mark on a hit, which keeps the first call's counts
        return Usage(names, 0, 0)
    sent = reported.get("input_tokens", reported.get("prompt_tokens"))
    received = reported.get("output_tokens", reported.get("completion_tokens"))
    if not (isinstance(sent, int) and isinstance(received, int)):
        return None
    details = reported.get("input_token_details") or {}
    # OpenAI puts a service tier before these keys, and Anthropic splits its writes by how long they are kept.
    read = sum(count or 0 for key, count in details.items() if key.endswith("cache_read"))
    created = sum(count or 0 for key, count in details.items() if key.endswith("cache_creation"))
    by_lifetime = sum(count or 0 for key, count in details.items() if key.startswith("ephemeral_"))
    return Usage(names, sent, received, read, by_lifetime or created)


def cost_of(usage: Sequence[Usage], prices: Prices) -> float | None:
    """None unless every model that used tokens has a price. Cached tokens without one of their own cost as input."""
    total = 0.0
    for names, sent, received, read, written in usage:
        price = next((prices[name] for name in names if name in prices), None)
        if price is None and (sent or received):
            return None
        if price:
            for_input, for_output, for_read, for_written = (*price, price[0], price[0])[:4]
            uncached = max(sent - read - written, 0)
            total += uncached * for_input + received * for_output + read * for_read + written * for_written
    return total / 1e6 if usage and prices else None


class UsageMeter(BaseCallbackHandler):
    """The usage of every model that is called in a context, such as by one scorer."""

    run_inline = True

    def __init__(self) -> None:
        self.usage: list[Usage] = []
        self._call_metadata: dict[UUID, Mapping[str, Any]] = {}

    @property
    def tokens(self) -> int | None:
        return sum(entry.input_tokens + entry.output_tokens for entry in self.usage) if self.usage else None

    @contextmanager
    def watching(self) -> Iterator[None]:
        token = _meter.set(self)
        try:
            yield
        finally:
            _meter.reset(token)

    def on_chat_model_start(self, serialized: Any, messages: Any, **event: Any) -> None:
        self._call_metadata[event["run_id"]] = event.get("metadata") or {}

    def on_llm_end(self, response: LLMResult, **event: Any) -> None:
        message, about = read_response(response)
        about |= message.response_metadata
        if usage := usage_of(message, about, model_names(about, self._call_metadata.pop(event["run_id"], {}))):
            self.usage.append(usage)
