"""The real OpenAI client, as a target's model, against a loopback server."""

import time

import pytest

from tests.support.openai_server import OpenAIServer, Reply

AT_ONCE = {"Retry-After": "0"}


def first_case(project, target, **settings):
    return project.run(target, **{"limit": 1} | settings).cases[0]


@pytest.mark.parametrize("trouble", [Reply(status=429, headers=AT_ONCE), Reply(status=500), Reply(drop=True)])
def test_passing_trouble_is_retried(project, trouble):
    with OpenAIServer(trouble, "Q1") as server:
        case = first_case(project, server.chat_model().ainvoke)
    assert (case.outcome, case.observation.attempts, case.observation.models) == ("passed", 2, ("loopback",))


@pytest.mark.parametrize("status", [429, 500])
def test_trouble_that_outlasts_the_retries_is_inconclusive(project, status):
    with OpenAIServer(reply=lambda _: Reply(status=status, headers=AT_ONCE)) as server:
        run = project.run(server.chat_model(), retries=2)
    assert (run.result, run.summary.inconclusive, len(server.requests)) == ("INCONCLUSIVE", 4, 12)
    assert run.cases[0].reason.startswith("the provider was unavailable in 3 attempts")
    assert run.cases[0].scores == ()


def test_retry_after_is_honoured(project):
    times = []

    def answer(_):
        times.append(time.monotonic())
        return "Q1" if times[1:] else Reply(status=429, headers={"Retry-After": "1"})

    with OpenAIServer(reply=answer) as server:
        assert first_case(project, server.chat_model()).outcome == "passed"
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("script", "client_retries", "outcome"),
    [
        ([Reply(hang=True)], 0, "failed"),
        ([Reply(status=400)], 0, "failed"),
        ([Reply(status=401)], 2, "failed"),
        ([Reply(status=429, headers={"Retry-After": "50"})], 0, "inconclusive"),
        ([Reply(status=429, headers=AT_ONCE), Reply(hang=True)], 0, "inconclusive"),
        ([Reply(status=429, headers={"Retry-After": "50"})], 2, "inconclusive"),
    ],
)
@pytest.mark.parametrize("method", ["invoke", "ainvoke"])
def test_outcome_at_the_deadline(project, script, client_retries, outcome, method):
    with OpenAIServer("warm", *script) as server:
        model = server.chat_model(max_retries=client_retries)
        model.invoke("The client imports much on its first call.")
        case = first_case(project, getattr(model, method), timeout=1)
    assert (case.outcome, len(server.requests)) == (outcome, 1 + len(script))


def test_tokens_of_a_failed_attempt_count(project):
    with OpenAIServer("draft", Reply(status=503, headers=AT_ONCE), "draft", "Q1") as server:
        model = server.chat_model()
        case = first_case(project, lambda text: model.invoke(model.invoke(text).text), prices={"loopback": (2, 4)})
    assert (case.outcome, case.observation.tokens, case.observation.cost) == ("passed", 45, pytest.approx(120e-6))
