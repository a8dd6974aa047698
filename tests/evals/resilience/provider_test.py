"""Providers' real clients, as a target's model, against a loopback server."""

import asyncio
import threading
from types import SimpleNamespace

import httpx
import pytest
from langchain_core.caches import InMemoryCache

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.resilience import transient
from tests.support.case_clock import TIMEOUT
from tests.support.eval_project import numbered_rows, wait_until
from tests.support.files import write_tree
from tests.support.provider_server import ProviderServer, Reply

AT_ONCE = {"Retry-After": "0"}
HANG = Reply(hang=True)
NO_QUOTA = Reply("You exceeded your current quota", status=429, error={"code": "insufficient_quota"})
GOOD = Reply('{"reason": "Fine.", "score": 1}', tokens=(100, 20))
JUDGE = "evaluators: [{name: tone, type: llm-judge, config: {promptExtension: The reply is polite.}}]"


def bedrock_error(kind, status):
    return Reply(status=status, headers={"x-amzn-ErrorType": kind})


def first_case(project, target, **settings):
    return project.run(target, **{"limit": 1} | settings).cases[0]


def answering(model):
    """A target that gives the text of the reply, by the client's async methods."""

    async def answer(question):
        return (await model.ainvoke(question)).text

    return answer


@pytest.fixture
def waits(monkeypatch):
    """The waits between attempts, which are noted and skipped."""
    noted, delay_after = [], transient.Backoff.delay_after

    def skip(backoff, error):
        noted.append(delay_after(backoff, error))
        return noted[-1] and 0

    monkeypatch.setattr(transient.Backoff, "delay_after", skip)
    return noted


@pytest.mark.parametrize(
    ("provider", "options", "trouble"),
    [
        ("openai", {}, Reply(status=429)),
        ("openai", {}, Reply(status=500)),
        ("openai", {}, Reply(drop=True)),
        ("openai", {}, Reply(error={"code": 429})),
        ("openai", {"streaming": True}, Reply(error={"type": "server_error"})),
        ("anthropic", {}, Reply(status=529, error={"type": "overloaded_error"})),
        ("gemini", {}, Reply(status=503, error={"code": 503, "status": "UNAVAILABLE"})),
        ("bedrock", {}, bedrock_error("ThrottlingException", 429)),
    ],
)
def test_passing_trouble_is_retried(project, waits, provider, options, trouble):
    with ProviderServer(trouble, "Q1") as server:
        case = first_case(project, answering(server.chat_model(provider, **options)))
    assert (case.outcome, case.observation.attempts) == ("passed", 2)


@pytest.mark.parametrize(
    ("provider", "options", "trouble"),
    [
        ("openai", {}, Reply(status=500)),
        ("openai", {"streaming": True, "stream_chunk_timeout": 0.05}, Reply(stall=True)),
        ("anthropic", {"streaming": True}, Reply(error={"type": "overloaded_error"})),
        ("gemini", {"timeout": 0.05}, HANG),
    ],
)
def test_trouble_that_outlasts_the_retries_is_inconclusive(project, waits, provider, options, trouble):
    with ProviderServer(reply=lambda _: trouble) as server:
        case = first_case(project, answering(server.chat_model(provider, **options)), retries=1)
    assert (case.outcome, case.scores) == ("inconclusive", ())
    assert case.reason.startswith("the provider was unavailable in 2 attempts")


def test_a_timeout_that_the_target_sets_itself_is_its_failure(project):
    async def impatient(question):
        return await asyncio.wait_for(model.ainvoke(question), 0.05)

    with ProviderServer(HANG) as server:
        model = server.chat_model("gemini")
        assert first_case(project, impatient).outcome == "failed"


@pytest.mark.parametrize(
    ("provider", "trouble"),
    [
        ("openai", Reply(status=429, headers={"Retry-After": "37"})),
        ("gemini", Reply(status=429, error={"code": 429, "details": [{"@type": "RetryInfo", "retryDelay": "37s"}]})),
    ],
)
def test_the_wait_that_the_provider_asks_for_is_honoured(project, waits, provider, trouble):
    with ProviderServer(trouble, "Q1") as server:
        assert first_case(project, answering(server.chat_model(provider))).outcome == "passed"
    assert waits == [37]


@pytest.mark.parametrize(
    ("provider", "script", "client_retries", "outcome"),
    [
        ("openai", [], 0, "failed"),
        ("openai", [Reply(status=429, headers=AT_ONCE)], 0, "inconclusive"),
        ("openai", [Reply(status=429, headers=AT_ONCE)], 1, "inconclusive"),
        ("anthropic", [Reply(status=529, headers=AT_ONCE)], 1, "inconclusive"),
        ("gemini", [Reply(status=503)], 1, "inconclusive"),
        ("bedrock", [bedrock_error("ThrottlingException", 429)], 1, "inconclusive"),
    ],
)
@pytest.mark.parametrize("method", ["invoke", "ainvoke"])
def test_outcome_at_the_deadline(project, clock, monkeypatch, provider, script, client_retries, outcome, method):
    def hang_past_the_deadline(request):
        clock.pass_time(case=SimpleNamespace(key=("001", 1)))
        return HANG

    monkeypatch.setattr(transient, "time", SimpleNamespace(monotonic=clock.case_time))
    with ProviderServer(*script, reply=hang_past_the_deadline) as server:
        target = getattr(server.chat_model(provider, max_retries=client_retries), method)
        case = first_case(project, target, timeout=TIMEOUT)
    assert (case.outcome, len(server.requests)) == (outcome, len(script) + 1)


@pytest.mark.parametrize(
    ("reply", "outcome", "reason"),
    [
        (Reply("Malformed", status=400), "failed", "Malformed"),
        (Reply(status=429, headers={"Retry-After": "5000"}), "inconclusive", "unavailable in 1 attempt"),
        (Reply(refusal="I can't help."), "failed", "the model refused to answer (I can't help.)"),
    ],
)
def test_what_no_retry_can_cure_is_asked_once(project, reply, outcome, reason):
    with ProviderServer(reply) as server:
        case = first_case(project, server.chat_model())
    assert (case.outcome, len(server.requests)) == (outcome, 1)
    assert reason in case.reason


def test_a_full_context_window_is_a_limit(project):
    with ProviderServer(Reply("Q1", finish_reason="model_context_window_exceeded")) as server:
        assert first_case(project, server.chat_model("anthropic")).observation.stop == "limit"


@pytest.mark.parametrize(
    ("provider", "refusal", "cause"),
    [
        ("openai", NO_QUOTA, "quota or credit is used up: .*exceeded your current quota"),
        ("openai", Reply("Incorrect API key", status=401), "does not accept its API key.*Incorrect API key"),
        ("anthropic", Reply(status=401, error={"type": "authentication_error"}), "API key"),
        ("anthropic", Reply("Your credit balance is too low", status=400), "credit is used up"),
        ("gemini", Reply(status=400, error={"code": 400, "details": [{"reason": "API_KEY_INVALID"}]}), "API key"),
        ("bedrock", bedrock_error("UnrecognizedClientException", 403), "credentials"),
    ],
)
def test_a_refused_account_stops_the_run_which_can_be_resumed(project, provider, refusal, cause):
    with ProviderServer("Q1", refusal, "Q2", "Q3", "Q4") as server:
        target = answering(server.chat_model(provider))
        with pytest.raises(AgentmeError, match=f"target's model .*{cause}.*--resume"):
            project.run(target, concurrency=1)
        assert (len(server.requests), "INCOMPLETE" in project.report) == (2, True)
        assert (project.run(target, concurrency=1, resume=True).result, len(server.requests)) == ("PASS", 5)


def test_a_judges_refused_account_stops_the_run_and_keeps_the_calls_under_way(project):
    project.write_rows(numbered_rows(20))
    write_tree(project.folder, {"evaluators.yaml": JUDGE})
    asked, has_credit = [], threading.Event()

    def answer(question):
        asked.append(question)
        if question == "q2":
            wait_until(lambda: server.requests)
        return question.upper()

    with ProviderServer(reply=lambda _: GOOD if has_credit.is_set() else NO_QUOTA) as server:
        settings = {"judge_model": server.chat_model(), "concurrency": 2}
        with pytest.raises(AgentmeError, match=r"scorer `tone` .*quota"):
            project.run(answer, **settings)
        assert sorted(asked) == ["q1", "q2"]
        has_credit.set()
        assert (project.run(answer, resume=True, **settings).result, len(asked)) == ("PASS", 20)


def test_a_401_from_a_tool_of_the_targets_fails_only_its_case(project):
    with ProviderServer(reply=lambda _: Reply(status=401)) as server:
        run = project.run(lambda question: httpx.post(server.base_url, json={}, trust_env=False).raise_for_status())
    assert run.summary.failed == 4


def test_tokens_of_a_failed_attempt_count(project):
    with ProviderServer("draft", Reply(status=503, headers=AT_ONCE), "draft", "Q1") as server:
        model = server.chat_model()
        case = first_case(project, lambda text: model.invoke(model.invoke(text).text), prices={"loopback": (2, 4)})
    assert (case.outcome, case.observation.tokens, case.observation.cost) == ("passed", 45, pytest.approx(120e-6))


@pytest.mark.parametrize(
    ("provider", "price", "millionths"),
    [
        ("openai", (2, 10), 1000 * 2 + 50),
        ("openai", (2, 10, 0.5), 400 * 2 + 600 * 0.5 + 50),
        ("anthropic", (2, 10, 0.5), 400 * 2 + 600 * 0.5 + 50),
        ("anthropic", (2, 10, 0.5, 3), 100 * 2 + 600 * 0.5 + 300 * 3 + 50),
    ],
)
def test_cached_tokens_have_their_own_prices(project, provider, price, millionths):
    with ProviderServer(Reply("Q1", tokens=(1000, 5), cached_tokens=(600, 300))) as server:
        case = first_case(project, server.chat_model(provider, model="any"), prices={"any": price})
    assert (case.observation.tokens, case.observation.cost) == (1005, pytest.approx(millionths / 1e6))


def test_the_judges_share_is_beside_the_targets_and_a_cache_hit_costs_nothing(project):
    project.write_rows(numbered_rows(2))
    write_tree(project.folder, {"evaluators.yaml": JUDGE})
    prices = {"loopback": (1000, 2000), "large": (300, 1500)}
    with ProviderServer(reply=lambda request: GOOD if request["model"] == "large" else "Q") as server:
        target, judge = (server.chat_model(model=name, cache=InMemoryCache()) for name in prices)
        paid = project.run(target, judge_model=judge, prices=prices)
        assert "judges used 240 tokens, at a cost of 0.1200" in project.report
        assert "whole cost, 0.1600, is 75%" in project.report
        again = project.run(target, judge_model=judge, prices=prices, resume=True).summary
        cached = project.run(target, judge_model=judge, prices=prices).summary
    figures = [(s.tokens, s.cost, s.judge_tokens, s.judge_cost) for s in (paid.summary, again, cached)]
    assert figures == [pytest.approx((30, 0.04, 240, 0.12))] * 2 + [(0, 0, 0, 0)]
    assert project.store.metrics(paid.run_id)["judge_cost"] == pytest.approx(0.12)
