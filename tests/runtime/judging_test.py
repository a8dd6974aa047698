import asyncio
import enum
import functools
from dataclasses import dataclass
from typing import Literal

import pytest
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from agentme_tools import JudgeVerdict, judge, log_verdict
from agentme_tools.errors import AgentmeError
from agentme_tools.runtime.runs.routing import capture_verdicts
from tests.runtime.graphs import ERROR, OK, State, evaluate_sync, fan_out, single, verdict_of


@pytest.fixture
def logged():
    seen = []
    with capture_verdicts(lambda node, verdict: seen.append((node, verdict.verdict))):
        yield seen


def looping(node, turns=3):
    builder = StateGraph(State).add_node("evaluate_a", node).add_edge(START, "evaluate_a")
    builder.add_node("count_step", lambda state: {"count": state.get("count", 0) + 1})
    builder.add_edge("evaluate_a", "count_step")
    return builder.add_conditional_edges("count_step", lambda s: END if s["count"] == turns else "evaluate_a").compile()


class Judges:
    @judge
    def evaluate_method(self, state):
        return OK

    @judge
    async def evaluate_async_method(self, state):
        return OK

    @judge
    @staticmethod
    def evaluate_static(state):
        return OK

    @judge
    @classmethod
    def evaluate_class(cls, state):
        return OK

    @judge
    def __call__(self, state):
        return OK


class EvaluateTone:
    async def __call__(self, state, config: RunnableConfig):
        assert config["metadata"]["langgraph_node"] == "evaluate_a"
        return OK


@pytest.mark.parametrize(
    "node",
    [
        evaluate_sync,
        Judges().evaluate_method,
        Judges().evaluate_async_method,
        Judges.evaluate_static,
        Judges.evaluate_class,
        Judges(),
        judge(EvaluateTone()),
        judge(functools.partial(lambda verdict, state: verdict, OK)),
    ],
)
def test_any_callable_is_stored_and_counted_under_the_running_nodes_name(node, logged):
    assert asyncio.run(single(node).ainvoke({}))["evaluate_a_result"] is OK
    assert logged == [("evaluate_a", "OK")]


def test_outside_a_graph_the_function_gives_the_name():
    @judge
    def _evaluate_tone(state):
        return OK

    assert _evaluate_tone({}) == {"evaluate_tone_result": OK}


def test_a_command_keeps_its_goto_and_declared_destinations(logged):
    @judge
    def evaluate_a(state) -> Command[Literal["fix_step"]]:
        return Command(update={"evaluate_a_result": ERROR, "attempts": 1}, goto="fix_step")

    builder = StateGraph(State).add_node(evaluate_a).add_node("fix_step", lambda state: {"count": 7})
    state = builder.add_edge(START, "evaluate_a").compile().invoke({})
    assert (state["evaluate_a_result"], state["attempts"], state["count"]) == (ERROR, 1, 7)
    assert builder.nodes["evaluate_a"].ends == ("fix_step",)
    assert logged == [("evaluate_a", "ERROR")]


class Update(BaseModel):
    evaluate_a_result: JudgeVerdict


@pytest.mark.parametrize(
    "update",
    [
        lambda state: OK,
        lambda state: {"evaluate_a_result": OK, "attempts": 1},
        lambda state: {"evaluate_a_result": OK.model_dump(mode="json")},
        lambda state: {"evaluate_b_result": ERROR, "evaluate_a_result": OK},
        lambda state: {"other": OK},
        lambda state: {"verdicts": [OK]},
        lambda state: {"other": OK, "verdicts": [OK]},
        lambda state: {"history": [*state.get("history", []), OK]},
        lambda state: {"other": {**state.get("other", {}), state.get("count"): OK}},
        lambda state: {"evaluate_b_result": state["evaluate_b_result"], "other": verdict_of("OK")},
        lambda state: Command(update=[("evaluate_a_result", OK)]),
        lambda state: [Command(update={"attempts": 1}), Command(update={"evaluate_a_result": OK})],
        lambda state: Update(evaluate_a_result=OK),
    ],
)
def test_each_turn_of_a_loop_counts_once_whatever_holds_the_verdict(update, logged):
    looping(judge(update)).invoke({"evaluate_b_result": ERROR})
    assert logged == [("evaluate_a", "OK")] * 3


@pytest.mark.parametrize("update", [{"other": OK}, Command(update={"other": OK})])
def test_a_verdict_under_another_key_reaches_the_judges_own_key_too(update):
    state = single(judge(lambda state: update)).invoke({})
    assert state["other"] is state["evaluate_a_result"] is OK


@judge
def logs_inside(state):
    log_verdict("evaluate_a", OK)
    return OK


@judge
def logs_a_copy_inside(state):
    log_verdict("evaluate_a", OK)
    return {"evaluate_a_result": OK.model_dump()}


def logs_afterwards(state):
    update = evaluate_sync(state)
    log_verdict("evaluate_a", update["evaluate_a_result"])
    return update


def only_logs(state):
    log_verdict("evaluate_a", OK)


@pytest.mark.parametrize(
    "node",
    [logs_inside, logs_a_copy_inside, logs_afterwards, only_logs, judge(logs_afterwards), judge(judge(logs_inside))],
)
def test_a_verdict_is_logged_once_and_the_same_object_once_for_each_execution(node, logged):
    looping(node).invoke({})
    fan_out(node).invoke({"count": 20})
    assert logged == [("evaluate_a", "OK")] * 23


def test_logging_a_judges_verdict_after_the_graph_adds_nothing(logged):
    log_verdict("evaluate_a", single().invoke({})["evaluate_a_result"])
    assert logged == [("evaluate_a", "OK")]


def test_a_judge_and_the_judge_of_a_graph_that_it_invokes_both_count(logged):
    inner = single(name="evaluate_b")
    single(judge(lambda state: inner.invoke({})["evaluate_b_result"])).invoke({})
    assert logged == [("evaluate_b", "OK"), ("evaluate_a", "OK")]


def test_an_interrupted_judge_counts_when_it_is_resumed(logged):
    node = judge(lambda state: verdict_of(interrupt("Which level?")))
    graph = StateGraph(State).add_node("evaluate_a", node).add_edge(START, "evaluate_a").compile(InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    graph.invoke({}, config)
    assert logged == []
    graph.invoke(Command(resume="INFO"), config)
    assert logged == [("evaluate_a", "INFO")]


def test_a_projects_own_dataclass_is_stored_as_it_is():
    Level = enum.Enum("Level", "OK WARNING")

    @dataclass
    class Finding:
        level: Level
        title: str

    @dataclass
    class JudgeVerdict:
        verdict: Level
        findings: list

    own = JudgeVerdict(Level.WARNING, [Finding(Level.OK, "Fine"), Finding(Level.WARNING, "Long " * 20)])
    seen = []
    with capture_verdicts(lambda node, verdict: seen.append(verdict)):
        assert single(judge(lambda state: own)).invoke({})["evaluate_a_result"] is own
    assert [(each.verdict, [finding.level for finding in each.findings]) for each in seen] == [
        ("WARNING", ["OK", "WARNING"])
    ]


@pytest.mark.parametrize("result", [None, "OK", True, {"attempts": 1}, Command(goto=END), [OK], OK.findings[0]])
def test_a_judge_without_a_verdict_is_told_what_to_return(result):
    with pytest.raises(AgentmeError, match=r"`evaluate_a` returned .* holds no verdict.*evaluate_a_result"):
        single(judge(lambda state: result)).invoke({})


def test_misuse_is_named():
    with pytest.raises(AgentmeError, match="takes no arguments"):
        judge("evaluate_a")
    with pytest.raises(AgentmeError, match="a node's name and a verdict"):
        log_verdict(OK, "evaluate_a")
    with pytest.raises(AgentmeError, match="levels are OK"):
        log_verdict("evaluate_a", {"verdict": "PASS", "findings": []})
