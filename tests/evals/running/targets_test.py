"""Targets that would cost calls, or be miscounted, if the runner took them as they come."""

import asyncio
from typing import TypedDict

import pytest
from langchain_core.runnables import RunnableLambda
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from agentme_tools import JudgeVerdict, judge, log_verdict
from agentme_tools.errors import AgentmeError
from tests.runtime.graphs import ERROR, OK
from tests.support.case_clock import TIMEOUT

KEYS = {"input_key": "question", "output_key": "answer"}


class State(TypedDict, total=False):
    question: str
    answer: str
    evaluate_tone_result: JudgeVerdict


def judged(evaluate=None, router=None, calls=None):
    def answer_llm(state):
        if calls is not None:
            calls.append(state["question"])
        return {"answer": state["question"].upper()}

    builder = StateGraph(State).add_sequence([answer_llm, ("evaluate_tone", evaluate or judge(lambda state: OK))])
    if router:
        builder.add_conditional_edges("evaluate_tone", router, [END])
    return builder.add_edge(START, "answer_llm").compile()


async def finish(state):
    return END


def calls_something_async_only(state):
    return RunnableLambda(finish).invoke(state)


class AsyncOnlyWithin(RunnableLambda):
    def __init__(self):
        super().__init__(calls_something_async_only, afunc=finish)


def test_an_async_router_costs_no_second_call(project):
    calls = []
    run = project.run(judged(router=finish, calls=calls), **KEYS)
    assert (run.result, len(calls), run.summary.verdicts["evaluate_tone"]["OK"]) == ("PASS", 4, 4)


def test_a_call_that_is_made_again_with_ainvoke_counts_once(project):
    run = project.run(judged(router=AsyncOnlyWithin()), concurrency=1, **KEYS)
    assert [case.observation.attempts for case in run.cases] == [2, 1, 1, 1]
    assert {case.observation.nodes for case in run.cases} == {("answer_llm", "evaluate_tone")}
    assert run.summary.verdicts["evaluate_tone"]["OK"] == 4


def test_a_hang_after_the_change_to_ainvoke_is_no_outage(project, clock):
    async def hang(state):
        clock.pass_time()
        await asyncio.Event().wait()

    run = project.run(RunnableLambda(calls_something_async_only, afunc=hang), limit=1, timeout=TIMEOUT)
    assert (run.cases[0].outcome, run.cases[0].observation.stop) == ("failed", "timeout")


@pytest.mark.parametrize("wrap", [dict, lambda update: Command(update=update)], ids=["dict", "Command"])
def test_a_judge_that_only_stores_its_verdict_is_seen(project, wrap):
    (project.folder / "evaluators.yaml").write_text(
        "evaluators: [{name: tone, type: verdict, config: {node: evaluate_tone}}]"
    )
    graph = judged(lambda state: wrap({"evaluate_tone_result": ERROR if state["question"] == "q2" else OK}))
    run = project.run(graph, **KEYS)
    assert [case.outcome for case in run.cases] == ["passed", "failed", "passed", "passed"]
    assert project.store.metrics(run.run_id)["evaluate_tone.verdicts.ok"] == 3


@pytest.mark.parametrize("name", ["evaluate_tone", "tone"])
def test_a_verdict_that_is_stored_and_logged_counts_once(project, name):
    def evaluate(state):
        log_verdict(name, OK)
        return {"evaluate_tone_result": OK}

    run = project.run(judged(evaluate), limit=1, **KEYS)
    assert [verdict.node for verdict in run.cases[0].observation.verdicts] == [name]


@pytest.mark.parametrize(("name", "typo"), [("input_key", "questoin"), ("output_key", "anwser")])
def test_a_key_that_the_graph_lacks_is_refused_before_the_first_call(project, name, typo):
    calls = []
    project.write_script("", f"{name}={typo!r}")
    with pytest.raises(AgentmeError, match=rf"eval-basic.py:2: `{name}` is .*Did you mean `{KEYS[name]}`"):
        project.run(judged(calls=calls), **KEYS | {name: typo})
    assert calls == []


def test_a_target_that_yields_is_refused(project):
    async def stream(text):
        yield text

    with pytest.raises(AgentmeError, match=r"targets_test.py:\d+: the target yields"):
        project.run(stream)


def test_a_returned_error_or_an_unwritable_number_fails_its_own_case_only(project):
    odd = {"q1": ValueError("Q1"), "q2": 10**5000}
    run = project.run(lambda text: odd.get(text, text), scorers=[lambda output: 1])
    assert [case.outcome for case in run.cases] == ["failed", "failed", "passed", "passed"]
    assert run.cases[0].reason == "the target returned an error: ValueError: Q1"
