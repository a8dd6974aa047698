"""Telling a provider's passing trouble from a real error, and waiting it out."""

import math
import random
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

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
    }
)


def is_transient(error: BaseException) -> bool:
    """Whether this is a rate limit, a 5xx or a lost connection, or was raised because of one."""
    for link in _chain(error):
        if isinstance(link, BaseExceptionGroup):
            return all(is_transient(member) for member in link.exceptions)
        if (status := _status_of(link)) is not None:
            return status == 429 or status >= 500
        if any(kind.__name__ in _LOST_CONNECTION for kind in type(link).__mro__):
            return True
    return False


def _status_of(error: BaseException) -> int | None:
    """The HTTP error status that an exception carries."""
    response = getattr(error, "response", None)
    candidates = [getattr(holder, name, None) for holder in (error, response) for name in ("status_code", "status")]
    if hasattr(error, "response"):  # on any other error, `code` is no HTTP status
        candidates.append(getattr(error, "code", None))
    if isinstance(response, dict):  # botocore
        candidates.append(response.get("ResponseMetadata", {}).get("HTTPStatusCode"))
    return next((int(status) for status in candidates if isinstance(status, int) and 400 <= status < 600), None)


def retry_after(error: BaseException) -> float | None:
    """The seconds that the server asked to be left alone for."""
    for link in _chain(error):
        if isinstance(link, BaseExceptionGroup):
            return max((wait for wait in map(retry_after, link.exceptions) if wait is not None), default=None)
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


def _chain(error: BaseException) -> Iterator[BaseException]:
    seen = set()
    link: BaseException | None = error
    while link is not None and id(link) not in seen:
        seen.add(id(link))
        yield link
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)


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
