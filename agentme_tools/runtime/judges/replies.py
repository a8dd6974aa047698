"""Asking a chat model for JSON, and telling why its reply is of no use. Shared by `ask_judge` and evals."""

import re
import warnings
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from agentme_tools.runtime.compat.langchain import model_call_in
from agentme_tools.runtime.judges.provider_errors import causes_of, class_names, status_of

CUT_SHORT = "it was cut short (allow the model more output tokens)"
REFUSED = "the model refused to answer"

_STOP_KEYS = ("finish_reason", "stop_reason", "done_reason", "stopReason")
_LENGTH_STOPS = {"length", "max_tokens", "max_output_tokens"}
_WINDOW_STOPS = {"model_context_window_exceeded", "model_length"}
_REFUSAL_STOPS = set(
    "refusal content_filter content_filtered guardrail_intervened safety prohibited_content blocklist spii".split()
)
# Raised by clients that parse a reply themselves. By name, because each provider's package is optional.
_PARSING_ERRORS = {"OutputParserException", "ValidationError", "JSONDecodeError"}
_REFUSAL_ERRORS = {"ModelRefusalError", "OpenAIRefusalError", "ContentFilterFinishReasonError"}
_ABOUT_THE_SCHEMA = re.compile(
    r"response_?(format|schema|mime_?type)|json[_ ]?(schema|mode)|structured output|function call"
    r"|tools|tool[_ ]?(choice|config|use|call)",
    re.IGNORECASE,
)
_SET_BY_THE_SCHEMA = ("tools", "tool_choice", "parallel_tool_calls", "response_format")


def with_schema(model: Any, schema: dict[str, Any]) -> Any:
    """The model with structured output, if it has that, and with all that was bound to it.

    The prompt must describe the JSON too, since not every model can be made to use the schema. The reply is raw,
    because LangChain's parsers complete JSON that was cut short, and reject good JSON that came as text.
    """
    from langchain_core.runnables import RunnableWithFallbacks
    from langchain_core.runnables.base import RunnableBindingBase

    if isinstance(model, RunnableWithFallbacks):
        first, *others = (with_schema(choice, schema) for choice in model.runnables)
        return model.model_copy(update={"runnable": first, "fallbacks": others})
    if isinstance(model, RunnableBindingBase):
        inner = with_schema(model.bound, schema)
        settings = {name: value for name, value in model.kwargs.items() if name not in _SET_BY_THE_SCHEMA}
        if inner is model.bound or (settings and not isinstance(inner, RunnableBindingBase | RunnableWithFallbacks)):
            return model
        return model.model_copy(update={"bound": inner, "kwargs": settings})
    # These warn that a reply without a tool call will raise, which here it won't.
    warns = any(kind.__module__.startswith(("langchain_anthropic", "langchain_aws")) for kind in type(model).__mro__)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning) if warns else nullcontext():
            structured = model.with_structured_output(schema, include_raw=True)
    except (AttributeError, NotImplementedError):
        return model
    return model_call_in(structured) or structured


def raw_reply(reply: Any) -> Any:
    return reply.get("raw", reply) if isinstance(reply, Mapping) else reply


def refuses_schema(error: Exception) -> bool:
    """Whether the server turned a request down because it has no structured output."""
    return any(status_of(link) in (400, 422) and _ABOUT_THE_SCHEMA.search(str(link)) for link in causes_of(error))


def why_cut_short(metadata: Mapping[str, Any]) -> str | None:
    """If a reply's metadata says that it ended at a limit on tokens, a clause that says which."""
    stops = _stops_in(metadata)
    if stops & _WINDOW_STOPS:
        return "it was cut short (the model's context window was full)"
    return CUT_SHORT if stops & _LENGTH_STOPS else None


def refusal_in(message: Any) -> str | None:
    """If the model or its provider's filter declined to reply, a clause that says so, in their words."""
    metadata, content = getattr(message, "response_metadata", None) or {}, getattr(message, "content", None)
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    said = [
        getattr(message, "additional_kwargs", {}).get("refusal"),
        *(block.get("refusal") for block in blocks),
        *(_stops_in(metadata) & _REFUSAL_STOPS),
    ]
    if isinstance(feedback := metadata.get("prompt_feedback"), Mapping) and not content:
        said.append(feedback.get("block_reason"))
    return next((f"{REFUSED} ({_one_line(words)})" for words in said if words), None)


def parsing_problem(error: Exception) -> str | None:
    """If the client raised this over a reply that it got, a clause that says what was wrong with the reply."""
    kinds = class_names(error)
    if "LengthFinishReasonError" in kinds:
        return CUT_SHORT
    if kinds & _REFUSAL_ERRORS:
        return f"{REFUSED} ({_one_line(error)})"
    return f"the client raised {type(error).__name__}: {_one_line(error)}" if kinds & _PARSING_ERRORS else None


def _stops_in(metadata: Mapping[str, Any]) -> set[str]:
    incomplete = metadata.get("incomplete_details")
    stops = [*map(metadata.get, _STOP_KEYS), incomplete.get("reason") if isinstance(incomplete, Mapping) else None]
    return {str(stop).lower() for stop in stops}


def _one_line(text: object) -> str:
    return " ".join(str(text).split())[:300]
