"""Telling a provider's transient error from a lasting one, and waiting it out."""

import math
import random
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from traceback import walk_tb

from agentme_tools.evals.resilience.accounts import account_problem
from agentme_tools.runtime.judges.provider_errors import body_of, causes_of, class_names, details_of, status_of

RETRIES = 4
FIRST_DELAY = 0.5
LONGEST_DELAY = 30.0
LONGEST_WAIT_WITHOUT_DEADLINE = 600.0

# Matched by name, so that no client library has to be imported, or even installed.
_LOST_CONNECTION = frozenset(
    {
        "ConnectionError",  # built in, requests
        "ChunkedEncodingError",  # requests
        "ReadTimeout",
        "APIConnectionError",  # openai, anthropic and their like
        "NetworkError",  # httpx
        "RemoteProtocolError",
        "TimeoutException",
        "ClientConnectionError",  # aiohttp
        "ClientPayloadError",
        "IncompleteRead",  # http.client
        "gaierror",  # socket
        "RateLimitError",  # raised without a status by some clients
        "StreamChunkTimeoutError",  # langchain-openai
    }
)
# A stream has status 200 before its provider fails, so then only the error's body tells.
_OUTAGE_CODES = frozenset(
    "server_error rate_limit_exceeded overloaded_error api_error rate_limit_error timeout_error "
    "throttlingException serviceUnavailableException internalServerException modelStreamErrorException".split()
)
_RAISE_A_BARE_TIMEOUT = ("aiohttp.", "google.genai.")


def is_transient(error: BaseException) -> bool:
    """Whether this is a rate limit, a 5xx or a lost connection, or was raised because of one."""
    if account_problem(error):
        return False
    for link in causes_of(error):
        if isinstance(link, BaseExceptionGroup):
            return all(is_transient(member) for member in link.exceptions)
        if getattr(link, "is_retryable", False) is True or _reports_an_outage(link):
            return True
        if (status := status_of(link)) is not None:
            return _is_passing(status)
        if class_names(link) & _LOST_CONNECTION or _is_a_clients_timeout(link):
            return True
        if link.args == ("Event loop is closed",):  # a client's pooled connection from an earlier loop, now dropped
            return True
    return False


def _is_passing(status: object) -> bool:
    return isinstance(status, int) and (status == 429 or 500 <= status < 600)


def _reports_an_outage(error: BaseException) -> bool:
    body = body_of(error)
    codes = (body.get("code"), body.get("type"))
    return "message" in body and any(_is_passing(code) or str(code) in _OUTAGE_CODES for code in codes)


def _is_a_clients_timeout(error: BaseException) -> bool:
    """A `TimeoutError` of the target's own is its failure."""
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in walk_tb(error.__traceback__))
    return isinstance(error, TimeoutError) and any(module.startswith(_RAISE_A_BARE_TIMEOUT) for module in modules)


def retry_after(error: BaseException) -> float | None:
    """The seconds that the server asked to be left alone for."""
    for link in causes_of(error):
        if isinstance(link, BaseExceptionGroup):
            return max((wait for wait in map(retry_after, link.exceptions) if wait is not None), default=None)
        for detail in details_of(link):  # Gemini
            if (seconds := _seconds(str(detail.get("retryDelay", "")).removesuffix("s"))) is not None:
                return seconds
        headers = getattr(getattr(link, "response", None), "headers", None) or getattr(link, "headers", None)
        if headers is None or not hasattr(headers, "items"):
            continue
        values = {str(name).lower(): str(value) for name, value in headers.items()}
        if (milliseconds := _seconds(values.get("retry-after-ms", ""))) is not None:
            return milliseconds / 1000
        if (seconds := _seconds(values.get("retry-after", ""))) is not None:
            return seconds
    return None


class Backoff:
    """The waits between the attempts of one call. `deadline` is a value of `time.monotonic()`."""

    def __init__(self, deadline: float | None, retries: int = RETRIES, first_delay: float = FIRST_DELAY) -> None:
        self._deadline, self._retries, self._first_delay = deadline, retries, first_delay
        self.failures = 0

    def delay_after(self, error: BaseException) -> float | None:
        """How long to wait after a transient error. None once the retries or the time are spent."""
        self.failures += 1
        if self.failures > self._retries:
            return None
        # The jitter keeps concurrent cases from coming back together.
        jitter = random.uniform(1, 1.25)
        asked = retry_after(error)
        delay = min(self._first_delay * 2 ** (self.failures - 1), LONGEST_DELAY) * jitter if asked is None else asked
        left = LONGEST_WAIT_WITHOUT_DEADLINE if self._deadline is None else self._deadline - time.monotonic()
        return delay if delay < left else None


def _seconds(header: str) -> float | None:
    try:
        seconds = float(header)
    except ValueError:
        try:
            moment = parsedate_to_datetime(header)
        except (ValueError, OverflowError):
            return None
        seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return max(seconds, 0.0) if math.isfinite(seconds) else None
