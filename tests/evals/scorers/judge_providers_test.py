"""Both judges, `ask_judge` and `llm-judge`, with each provider's real client."""

import json
import warnings

import pytest

from agentme_tools import JudgeReplyError, ask_judge
from agentme_tools.evals.scorers import Score
from tests.support.provider_server import ProviderServer, Reply
from tests.support.scoring import result_of, setup_of

ANSWER = {"findings": [{"level": "OK", "title": "Fine"}], "reason": "Fine.", "score": 1}
TEXT = json.dumps(ANSWER)


def llm_judge(folder, model, /, **config):
    entry = {"type": "llm-judge", "config": {"promptExtension": "The reply is polite.", **config}}
    result = result_of(setup_of(folder, entry, judge_model=model), "expected", "actual")
    return "fine" if isinstance(result, Score) and result.value == 1 else result.reason


def verdict_judge(folder, model):
    try:
        return "fine" if ask_judge(model, "The reply is polite.", "actual").verdict == "OK" else "not OK"
    except JudgeReplyError as error:
        return str(error)


@pytest.fixture(params=[llm_judge, verdict_judge])
def judge_with(request, tmp_path):
    """Gives "fine", or why the judge has no result."""
    return lambda model: request.param(tmp_path, model)


@pytest.mark.parametrize(
    ("provider", "options"),
    [
        ("anthropic", {"model": "claude-opus-5-5"}),
        ("anthropic", {"thinking": {"type": "enabled", "budget_tokens": 1024}}),
        ("bedrock", {"model": "us.anthropic.claude-opus-5-5"}),
        ("gemini", {}),
    ],
)
def test_json_as_text_counts_from_a_model_that_is_not_made_to_call_the_tool(judge_with, provider, options):
    with ProviderServer(TEXT) as server, warnings.catch_warnings(record=True) as warned:
        assert judge_with(server.chat_model(provider, **options)) == "fine"
    assert not [warning for warning in warned if "OutputParserException" in str(warning.message)]


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
def test_a_tool_call_counts(judge_with, provider):
    with ProviderServer(Reply(tool_calls=[("JudgeVerdict", ANSWER)])) as server:
        assert judge_with(server.chat_model(provider)) == "fine"


@pytest.mark.parametrize(
    ("provider", "reply", "cause"),
    [
        ("anthropic", Reply(TEXT, finish_reason="model_context_window_exceeded"), "context window was full"),
        ("gemini", Reply(TEXT, finish_reason="MAX_TOKENS"), "cut short"),
        ("openai", Reply(refusal="I can't help with that."), "refused to answer (I can't help with that.)"),
        ("openai", Reply(finish_reason="content_filter"), "refused to answer"),
        ("anthropic", Reply(finish_reason="refusal"), "refused to answer"),
        ("gemini", Reply(finish_reason="SAFETY"), "refused to answer (safety)"),
        ("bedrock", Reply("Blocked.", finish_reason="guardrail_intervened"), "refused to answer"),
    ],
)
def test_the_cause_of_an_unusable_reply_is_named(judge_with, provider, reply, cause):
    with ProviderServer(reply, reply) as server:
        assert cause in judge_with(server.chat_model(provider))


@pytest.mark.parametrize(
    ("provider", "refusal", "mark"),
    [
        ("gemini", Reply("JSON mode is not enabled for models/gemma-3-27b-it", status=400), "responseMimeType"),
        ("bedrock", Reply("This model doesn't support tool use.", status=400), "toolConfig"),
    ],
)
def test_a_server_without_structured_output_is_asked_in_words(judge_with, provider, refusal, mark):
    with ProviderServer(refusal, TEXT) as server:
        assert judge_with(server.chat_model(provider)) == "fine"
    assert [mark in json.dumps(request) for request in server.requests] == [True, False]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        lambda model: model.with_config(tags=["judge"]).with_retry(),
        lambda model: model.with_fallbacks([model]),
    ],
)
def test_what_is_bound_to_the_model_is_sent(judge_with, wrap):
    with ProviderServer(TEXT) as server:
        assert judge_with(wrap(server.chat_model().bind(temperature=0, seed=1))) == "fine"
    [request] = server.requests
    assert (request["temperature"], request["seed"], request["response_format"]["type"]) == (0, 1, "json_schema")


def test_a_model_that_is_named_gets_its_own_validation(tmp_path):
    with ProviderServer(reply=lambda _: TEXT) as server:
        small = server.chat_model(model="gpt-4o-mini", temperature=0, max_tokens=900).bind(seed=1)
        assert [llm_judge(tmp_path, small, model=name) for name in ("gpt-5-mini", "gpt-4.1")] == ["fine"] * 2
    sent = [
        [request.get(key) for key in ("model", "temperature", "max_completion_tokens", "seed")]
        for request in server.requests
    ]
    assert sent == [["gpt-5-mini", None, 900, 1], ["gpt-4.1", 0, 900, 1]]


@pytest.mark.parametrize(
    ("provider", "name"),
    [
        ("anthropic", "claude-opus-4-1"),
        ("gemini", "gemini-3-pro-preview"),
        ("bedrock", "mistral.mistral-large-2407-v1:0"),
    ],
)
def test_a_model_that_is_named_asks_as_one_that_was_made_so(tmp_path, provider, name):
    with ProviderServer(TEXT, TEXT) as server:
        assert llm_judge(tmp_path, server.chat_model(provider), model=name) == "fine"
        assert llm_judge(tmp_path, server.chat_model(provider, model=name)) == "fine"
    assert server.requests[0] == server.requests[1]
