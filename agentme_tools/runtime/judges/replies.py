"""Asking a chat model for JSON, and telling why its reply is of no use. Shared by `ask_judge` and evals."""

from collections.abc import Mapping
from typing import Any

CUT_SHORT = "it was cut short (allow the model more output tokens)"

_STOP_KEYS = ("finish_reason", "stop_reason", "done_reason", "stopReason")
_LENGTH_STOPS = {"length", "max_tokens", "max_output_tokens"}
# Raised by clients that parse a reply themselves. By name, because each provider's package is optional.
_PARSING_ERRORS = {"OutputParserException", "ValidationError", "JSONDecodeError", "OpenAIRefusalError"}
_SCHEMA_WORDS = ("response_format", "json_schema", "structured output", "tool_choice", "tools")


def with_schema(model: Any, schema: dict[str, Any]) -> Any:
    """The model with structured output, if it has that. The prompt must describe the JSON too.

    The schema is plain JSON and the reply raw, because LangChain's own parsers complete JSON that was cut short.
    """
    try:
        return model.with_structured_output(schema, include_raw=True)
    except (AttributeError, NotImplementedError):
        return model


def raw_reply(reply: Any) -> Any:
    return reply.get("raw", reply) if isinstance(reply, Mapping) else reply


def refuses_schema(error: Exception) -> bool:
    """Whether the server turned a request down because it has no structured output."""
    statuses = (getattr(holder, "status_code", None) for holder in (error, getattr(error, "response", None)))
    return any(status in (400, 422) for status in statuses) and any(word in str(error) for word in _SCHEMA_WORDS)


def was_cut_short(metadata: Mapping[str, Any]) -> bool:
    """Whether a reply's metadata says that it ended at the token limit."""
    incomplete = metadata.get("incomplete_details")
    stops = [*map(metadata.get, _STOP_KEYS), incomplete.get("reason") if isinstance(incomplete, Mapping) else None]
    return any(str(stop).lower() in _LENGTH_STOPS for stop in stops)


def parsing_problem(error: Exception) -> str | None:
    """If the client raised this over a reply that it got, a clause that says what was wrong with the reply."""
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if "LengthFinishReasonError" in kinds:
        return CUT_SHORT
    if kinds & _PARSING_ERRORS:
        return f"the client raised {type(error).__name__}: {' '.join(str(error).split())[:300]}"
    return None
