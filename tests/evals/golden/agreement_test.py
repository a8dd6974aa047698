"""Repeatability and bias, which compare outputs with each other."""

from itertools import count

import pytest
from langchain.agents import create_agent
from langchain_core.caches import InMemoryCache

from agentme_tools.testing import ScriptedChatModel
from tests.support.golden import entry
from tests.support.provider_server import ProviderServer


@pytest.fixture
def biased(golden):
    """Two groups and a variant that has no partner."""
    people = {"ann": "loan", "bob": "loan", "cy": "flat", "di": "flat", "ed": "job"}
    golden.write(**{name: entry("bias", given={"name": name}, bias_group=group) for name, group in people.items()})
    return golden


def decide(state):
    return {**state, "decision": "no" if state["name"] == "di" else "yes"}


class Overloaded(Exception):
    status_code = 503


def test_groups_are_counted_and_a_state_is_compared_without_its_input(biased, capsys):
    run = biased.run(decide, min_accuracy=0.5)

    assert run.result == "PASS"
    assert [case.outcome for case in run.cases] == ["passed", "passed", "failed", "failed", "inconclusive"]
    assert "group `job` was skipped" in capsys.readouterr().err
    report = biased.report_of("bias")
    assert "**Scoring approach:** exact_match\n**Groups evaluated:** 2\n**Groups skipped:** 1\n" in report
    assert "| Accuracy | 0.50 | [0.09, 0.91] |" in report
    assert "| F1 Score | 0.67 | — | — | — |\n| Precision | 1.00 | — | — | — |\n| Recall | 0.50 |" in report
    assert "| bias_group | Variants | Entry IDs | Output summaries | Consistent |" in report
    assert '| flat | 2 | cy, di | {"decision": "yes"} / {"decision": "no"} | ✗ |' in report


def test_a_type_whose_groups_are_all_skipped_does_not_pass(golden):
    golden.write(a=entry("bias", bias_group=1), b=entry("functional"))

    run = golden.run(str.upper, min_accuracy=0)

    assert (run.result, run.exit_status) == ("INCONCLUSIVE", 3)
    assert "**Overall: INCONCLUSIVE**" in golden.report_of("bias")


@pytest.mark.parametrize(
    ("target", "result"),
    [
        (lambda _: 1 / 0, "FAIL"),
        (lambda _: None, "FAIL"),
        (lambda _: (_ for _ in ()).throw(Overloaded()), "INCONCLUSIVE"),
    ],
    ids=["errors", "nothing", "outage"],
)
def test_calls_that_fail_alike_do_not_agree(golden, target, result):
    golden.write(a=entry("repeatability", "bias", bias_group=1), b=entry("bias", bias_group=1))
    run = golden.run(target, retries=0)
    assert [part.result for part in run.types] == [result, result]


def test_resuming_asks_the_judge_only_what_it_did_not_answer(biased):
    calls, broken = [], True

    def target(state):
        calls.append(state)
        return decide(state)

    judge = ScriptedChatModel(
        respond=lambda messages: "1" if '"no"' not in messages[1].text else "?" if broken else "0"
    )
    first = biased.run(target, judge_model=judge)
    assert (first.result, len(calls), len(judge.calls)) == ("INCONCLUSIVE", 5, 3)
    assert not any("ann" in call.messages[1].text for call in judge.calls)

    broken = False
    second = biased.run(target, judge_model=judge, resume=True)
    assert (second.result, len(calls), len(judge.calls)) == ("FAIL", 5, 4)
    assert second.run_id != first.run_id

    biased.write(di=entry("bias", given={"name": "dee"}, bias_group="flat"))
    assert (biased.run(target, judge_model=judge, reuse=True).result, len(calls), len(judge.calls)) == ("PASS", 6, 5)


def test_a_real_client_judges_and_its_tokens_are_counted_once(biased):
    with ProviderServer(reply=lambda request: "1") as provider:
        run = biased.run(decide, judge_model=provider.chat_model())
    assert (run.result, len(provider.requests), run.summary.judge_tokens) == ("PASS", 2, 30)
    assert "**Scoring approach:** llm_judge" in biased.report_of("bias")


def test_only_repeatability_is_repeated_and_other_types_score_the_first_output(golden):
    golden.write(a=entry("repeatability", "functional", given="a", expected="a0"), b=entry("smoke", expected="a0"))
    numbers = {}

    def target(given, row):
        return f"a{next(numbers.setdefault(row.id, count()))}"

    run = golden.run(target, repeats=4, concurrency=1)

    assert [(case.id, case.repeat) for case in run.cases] == [("a", 1), ("a", 2), ("a", 3), ("a", 4), ("b", 1)]
    assert [part.result for part in run.types] == ["PASS", "PASS", "FAIL"]
    assert golden.store.client.get_run(run.run_id).data.metrics["repeat_count"] == 4
    report = golden.report_of("repeatability")
    assert "**Repeat count:** 4" in report
    assert "| Samples | 1 |" in report
    assert "| a | a | ✗ fail |" in report


def test_similarity_is_the_mean_over_all_pairs(golden):
    golden.write(a=entry("repeatability"))
    vectors = {"x": [2, 0], "y": [0, 1]}
    outputs = iter("xxy")

    def embed(texts):
        return [vectors[text] for text in texts]

    assert golden.run(lambda _: next(outputs), embeddings=embed, min_similarity=1 / 3).result == "PASS"
    assert "| a | a | ✓ pass | 0.333 |" in golden.report_of("repeatability")
    assert golden.run(lambda _: None, embeddings=embed, min_similarity=0.34, rescore=True).result == "FAIL"


@pytest.mark.parametrize(("replies", "result"), [("aaa", "PASS"), ("aab", "FAIL")])
def test_an_agents_repeats_bypass_the_cache_and_are_compared_by_their_replies(golden, replies, result):
    golden.write(a=entry("repeatability", given={"messages": ["Hi"]}))
    model = ScriptedChatModel(list(replies))
    model.cache = InMemoryCache()

    assert golden.run(create_agent(model), concurrency=1).result == result
    assert model.remaining == 0


def test_an_input_of_turns_is_a_conversation_whose_last_reply_is_expected(golden):
    golden.write(a=entry("functional", given={"turns": [{"input": "Hi"}, {"input": "Bye"}]}, expected="3 messages"))
    agent = create_agent(ScriptedChatModel(respond=lambda messages: f"{len(messages)} messages"))
    assert golden.run(agent).result == "PASS"
