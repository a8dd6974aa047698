"""What LangChain's integrations and providers' clients do inside."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

# By logger: the level and the first words of the line that a client logs before it waits to try again.
_RETRY_LINES = {
    "openai._base_client": (logging.INFO, "Retrying request"),
    "anthropic._base_client": (logging.INFO, "Retrying request"),
    "groq._base_client": (logging.INFO, "Retrying request"),
    "google_genai._api_client": (logging.INFO, "Retrying "),
    "botocore.retryhandler": (logging.DEBUG, "Retry needed,"),
    "botocore.retries.standard": (logging.DEBUG, "Retry needed,"),
}


def model_call_in(structured: Any) -> Any | None:
    """The bound model inside `with_structured_output(include_raw=True)`, without the parsers and checks after it.

    None for a model that builds it in some other way, whose caller must use the whole.
    """
    steps = getattr(getattr(structured, "first", None), "steps__", None)
    raw = steps.get("raw") if isinstance(steps, dict) else None
    call = getattr(raw, "first", raw)
    return call if hasattr(call, "bound") else None


@contextmanager
def noticing_client_retries(on_retry: Callable[[], None]) -> Iterator[None]:
    """Providers' clients wait out an outage by themselves, which looks like a hang. Only their log tells."""
    loggers = [logging.getLogger(name) for name in _RETRY_LINES]
    levels = {logger.name: (logger.level, logger.getEffectiveLevel()) for logger in loggers}

    def notice(record: logging.LogRecord) -> bool:
        if str(record.msg).startswith(_RETRY_LINES[record.name][1]):
            on_retry()
        return record.levelno >= levels[record.name][1]

    for logger in loggers:
        logger.setLevel(min(_RETRY_LINES[logger.name][0], logger.getEffectiveLevel()))
        logger.addFilter(notice)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(notice)
            logger.setLevel(levels[logger.name][0])
