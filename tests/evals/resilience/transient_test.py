import time
from email.utils import formatdate

import pytest

from agentme_tools.evals.resilience.transient import Backoff, is_transient, retry_after
from tests.support.provider_server import ProviderServer, Reply


def error_from(reply, **options):
    with ProviderServer(reply) as server, pytest.raises(Exception) as raised:  # noqa: B017, RUF100
        server.chat_model(**options).invoke("hello")
    return raised.value


def raised_while_handling(cause, *, suppress=False):
    error = RuntimeError("The step failed.")
    error.__context__, error.__suppress_context__ = cause, suppress
    return error


@pytest.mark.parametrize("status", [429, 500, 503, 529, 400, 401, 404])
def test_the_real_clients_statuses(status):
    error = error_from(Reply(status=status))
    transient = status == 429 or status >= 500
    assert is_transient(error) is transient
    assert is_transient(raised_while_handling(error)) is transient
    assert is_transient(ExceptionGroup("tasks", [error])) is transient


def test_a_dropped_or_silent_connection_is_lost():
    assert is_transient(error_from(Reply(drop=True)))
    assert is_transient(error_from(Reply(hang=True), timeout=0.05))


def test_an_error_of_the_targets_own_is_not_transient():
    lost = ConnectionResetError()
    circular = ValueError("429 Too Many Requests")
    circular.__cause__ = circular
    group = ExceptionGroup("tasks", [lost, KeyError()])
    for error in (circular, TimeoutError(), SystemExit(500), group, raised_while_handling(lost, suppress=True)):
        assert not is_transient(error)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "7", "retry-after-ms": "250"}, 0.25),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"Retry-After": "soon"}, None),
        ({"Retry-After": "nan"}, None),
        ({}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(raised_while_handling(error_from(Reply(status=429, headers=headers)))) == seconds


def test_a_wait_is_the_one_asked_for_unless_it_passes_the_deadline():
    error = error_from(Reply(status=429, headers={"Retry-After": formatdate(time.time() + 1000, usegmt=True)}))
    assert Backoff(time.monotonic() + 2000).delay_after(error) == pytest.approx(900, abs=100)
    assert Backoff(time.monotonic() + 50).delay_after(error) is None


def test_waits_double_until_the_retries_are_spent():
    backoff = Backoff(None, retries=3, first_delay=1)
    *delays, last = (backoff.delay_after(ConnectionError()) for _ in range(4))
    assert all(base <= delay <= base * 1.25 for base, delay in zip([1, 2, 4], delays, strict=True))
    assert last is None


def test_a_connection_that_outlived_its_event_loop_is_lost():
    assert is_transient(raised_while_handling(RuntimeError("Event loop is closed")))
