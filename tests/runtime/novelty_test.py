"""A looping judge is counted exactly, however it builds its update."""

import copy
import operator
from dataclasses import dataclass
from typing import Annotated, Literal, TypedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command
from pydantic import BaseModel

from agentme_tools import JudgeVerdict, judge
from agentme_tools.conventions import LEVELS
from agentme_tools.runtime.runs.routing import capture_verdicts
from tests.runtime.graphs import ERROR, OK, verdict_of


class State(TypedDict, total=False):
    question: str
    turn: int
    review: object
    previous: object
    history: list
    by_turn: dict
    added: Annotated[list, operator.add]
    added_by_hand: Annotated[list, lambda old, new: [*old, *new]]
    evaluate_a_result: object
    evaluate_b_result: object


@dataclass
class OwnVerdict:
    verdict: str
    findings: list


CONSTANTS = {level: verdict_of(level) for level in LEVELS}
KINDS = {
    "fresh": verdict_of,
    "constant": CONSTANTS.get,
    "json": lambda level: verdict_of(level).model_dump(mode="json"),
    "own class": lambda level: OwnVerdict(level, [{"level": level, "title": "A title"}]),
}


def extend_in_place(state, made):
    state["history"].extend(made)
    return {"history": state["history"]}


FOR_ONE = {
    "own key": lambda state, made: {"evaluate_a_result": made[0]},
    "other key": lambda state, made: {"review": made[0]},
    "last three": lambda state, made: {"history": [*state["history"], *made][-3:]},
    "latest and all": lambda state, made: {"review": made[0], "history": [*state["history"], *made]},
    "own key and all": lambda state, made: {"evaluate_a_result": made[0], "history": [*made, *state["history"]]},
}
FOR_SEVERAL = {
    "append": lambda state, made: {"history": [*state["history"], *made]},
    "prepend": lambda state, made: {"history": [*made, *state["history"]]},
    "in place": extend_in_place,
    "dict": lambda state, made: {"by_turn": state["by_turn"] | {(state["turn"], n): v for n, v in enumerate(made)}},
}
WRAPPINGS = {
    "alone": lambda build, state, made: build(state, made),
    "command": lambda build, state, made: Command(update=build(state, made)),
    "spread": lambda build, state, made: {**state, **build(state, made)},
    "deep copy": lambda build, state, made: (copied := copy.deepcopy(state)) | build(copied, made),
    "changed in place": lambda build, state, made: state.update(build(state, made)) or state,
}


def run_loop(body, turns, state=State, checkpointer=None):
    """The levels that were counted, and the final state."""
    builder = StateGraph(state).add_node("evaluate_a", judge(body)).add_edge(START, "evaluate_a")
    builder.add_node("count_step", lambda state: {"turn": dict(state)["turn"] + 1}).add_edge("evaluate_a", "count_step")
    builder.add_conditional_edges("count_step", lambda state: END if dict(state)["turn"] == turns else "evaluate_a")
    counted = []
    start = {"question": "Why?", "turn": 0, "history": [], "by_turn": {}, "evaluate_b_result": verdict_of("INFO")}
    with capture_verdicts(lambda node, verdict: counted.append(verdict.verdict)):
        return counted, builder.compile(checkpointer).invoke(start, {"configurable": {"thread_id": "1"}})


def assert_exact(build, wrapping, kind, turns):
    def body(state):
        return WRAPPINGS[wrapping](build, state, [KINDS[kind](level) for level in turns[state["turn"]]])

    counted, _ = run_loop(body, len(turns))
    assert sorted(counted) == sorted(level for turn in turns for level in turn)


def turns_of(fewest, most):
    return st.lists(st.lists(st.sampled_from(["OK", "ERROR"]), min_size=fewest, max_size=most), min_size=2, max_size=7)


def one_of(names):
    return st.sampled_from(list(names))


@settings(max_examples=200)
@given(one_of(FOR_ONE), one_of(WRAPPINGS), one_of(KINDS), turns_of(1, 1))
def test_one_verdict_a_turn(way, wrapping, kind, turns):
    assert_exact(FOR_ONE[way], wrapping, kind, turns)


@settings(max_examples=120)
@given(one_of(FOR_SEVERAL), one_of(WRAPPINGS), one_of(KINDS), turns_of(1, 3))
def test_several_verdicts_a_turn(way, wrapping, kind, turns):
    assert_exact(FOR_SEVERAL[way], wrapping, kind, turns)


@pytest.mark.parametrize("form", [dict, JudgeVerdict.model_validate])
@pytest.mark.parametrize("keep", [lambda old, new: [*old, new][-3:], lambda old, new: [new, *old][:3]])
def test_the_last_three_may_be_rebuilt_from_their_json(form, keep):
    def body(state):
        new = {"verdict": "OK", "findings": [{"level": "OK", "title": f"Draft {state['turn']} is fine"}]}
        old = [JudgeVerdict.model_validate(verdict).model_dump() for verdict in state["history"]]
        return {"history": [form(verdict) for verdict in keep(old, new)]}

    assert run_loop(body, 6)[0] == ["OK"] * 6


@given(one_of(["added", "added_by_hand"]), one_of(KINDS), turns_of(2, 2))
def test_all_that_a_reducer_appends_is_new(key, kind, turns):
    assert_exact(lambda state, made: {key: made}, "alone", kind, turns)


@pytest.mark.parametrize("kind", ["fresh", "json", "own class"])
@pytest.mark.parametrize(
    "build", [lambda state, made: {"history": made}, lambda state, made: {"review": made[0], "previous": made[1]}]
)
def test_new_verdicts_that_equal_the_ones_they_replace_count(build, kind):
    assert_exact(build, "alone", kind, [["OK", "OK"], ["OK", "OK"], ["OK", "ERROR"]])


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize(
    "build",
    [
        lambda state, made: {"previous": state.get("review"), "review": made[0]},
        lambda state, made: {"history": [*made, *state["history"]][:2]},
        lambda state, made: {"history": [*copy.deepcopy(state["history"]), *made][-2:]},
        lambda state, made: {"review": made[0], "history": [*state["history"], made[0].model_dump()]},
    ],
)
def test_a_verdict_that_is_moved_or_copied_is_not_new(build, wrapping):
    assert_exact(build, wrapping, "fresh", [["OK"], ["ERROR"], ["OK"], ["OK"], ["ERROR"], ["ERROR"]])


def test_an_old_result_that_is_handed_on_gives_way_to_the_new_verdict():
    levels = ["OK"] * 3 + ["ERROR"] * 3
    counted, state = run_loop(lambda s: {**s, "review": verdict_of(levels[s["turn"]])}, 6, checkpointer=InMemorySaver())
    assert (counted, state["evaluate_a_result"].verdict) == (levels, "ERROR")


class ModelState(BaseModel):
    turn: int
    history: list[JudgeVerdict]
    evaluate_b_result: JudgeVerdict


def test_a_pydantic_state_may_be_copied_whole():
    def body(state):
        state = state.model_copy(deep=True)
        state.history.append(verdict_of("OK"))
        return state

    assert run_loop(body, 4, ModelState)[0] == ["OK"] * 4


@pytest.mark.parametrize("result", [ERROR, {"evaluate_a_verdict": ERROR, "review": OK}, {"review": ERROR}])
def test_the_key_may_be_named_verdict(result):
    state = TypedDict("state", {"turn": int, "review": object, "evaluate_a_verdict": JudgeVerdict | None})  # noqa: UP013
    counted, final = run_loop(lambda state: result, 2, state)
    assert (counted, final["evaluate_a_verdict"]) == (["ERROR"] * 2, ERROR)


@pytest.mark.parametrize(
    "keys",
    [
        {"evaluate_a_verdict": str | None},
        {"evaluate_a_verdict": Literal["OK"]},
        {"evaluate_a_verdict": object, "evaluate_a_result": object},
    ],
)
def test_a_key_named_verdict_that_serves_another_purpose_is_left_alone(keys):
    state = TypedDict("state", {"turn": int, "review": object, **keys})
    assert "evaluate_a_verdict" not in run_loop(lambda state: {"review": OK}, 1, state)[1]
