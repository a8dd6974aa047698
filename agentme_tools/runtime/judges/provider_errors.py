"""Reading the exceptions of providers' clients, without importing any client."""

from collections.abc import Iterator, Mapping
from typing import Any


def causes_of(error: BaseException) -> Iterator[BaseException]:
    """The error, and then each one that led to it."""
    seen = set()
    link: BaseException | None = error
    while link is not None and id(link) not in seen:
        seen.add(id(link))
        yield link
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)


def class_names(error: BaseException) -> set[str]:
    return {kind.__name__ for kind in type(error).__mro__}


def body_of(error: BaseException) -> Mapping[str, Any]:
    """What the provider said about the error, where the client kept that. Its keys are in lower case."""
    # OpenAI and Anthropic, Gemini, Bedrock, and LangChain for an error inside a reply with status 200.
    places = [getattr(error, name, None) for name in ("body", "details", "response")] + list(error.args[:1])
    body = next((place for place in places if isinstance(place, dict)), {})
    inner = body.get("error") or body.get("Error")
    return {str(key).lower(): value for key, value in (inner if isinstance(inner, dict) else body).items()}


def details_of(error: BaseException) -> list[Mapping[str, Any]]:
    """The typed details that Google's errors have."""
    details = body_of(error).get("details")
    return [detail for detail in details if isinstance(detail, dict)] if isinstance(details, list) else []


def status_of(error: BaseException) -> int | None:
    """The HTTP error status that an exception carries."""
    response = getattr(error, "response", None)
    candidates = [getattr(holder, name, None) for holder in (error, response) for name in ("status_code", "status")]
    if hasattr(error, "response"):  # on any other error, `code` is no HTTP status
        candidates.append(getattr(error, "code", None))
    if isinstance(response, dict):  # botocore
        candidates.append(response.get("ResponseMetadata", {}).get("HTTPStatusCode"))
    return next((int(status) for status in candidates if isinstance(status, int) and 400 <= status < 600), None)
