"""Set-ups in which a wrong answer could pass."""

import asyncio
import json
from typing import TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain.agents.structured_output import ToolStrategy
from langchain_core.caches import InMemoryCache
from langchain_core.globals import set_llm_cache
from langchain_core.messages import AIMessage, ChatMessage, HumanMessage, ToolMessage
from langgraph.cache.memory import InMemoryCache as NodeCache
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import CachePolicy
from pydantic import BaseModel

from agentme_tools.evals import scorer
from agentme_tools.testing import ScriptedChatModel, tool_call
from tests.support.files import run_agentme
from tests.support.shop_agents import hand_built, plain_agent, shop_tools

QUESTION = {"input": "Is your return window 30 days?", "expected": "30 days"}


class State(TypedDict, total=False):
    question: str
    answer: str


class Route(BaseModel):
    team: str


def one_node(node, schema=State, **options):
    return StateGraph(schema).add_node("work", node, **options).add_edge(START, "work")


def outcomes(project, target, *rows, **settings):
    project.write_rows(rows)
    return [case.outcome for case in project.run(target, **settings).cases]


@pytest.mark.parametrize("key", ["messages", "messages[-1]", "messages[-1].content", None])
def test_the_users_own_words_are_no_answer(project, key):
    project.write_scorers("contains")
    keys, right = {"input_key": "messages", "output_key": key}, {**QUESTION, "expected": "which order"}
    assert outcomes(project, plain_agent([]), QUESTION, right, **keys) == ["failed", "passed"]
    assert outcomes(project, one_node(lambda state: {}, MessagesState).compile(), QUESTION, **keys) == ["failed"]


def test_a_named_message_is_a_reply_only_if_the_row_did_not_send_it(project):
    project.write_scorers("contains")
    row = {**QUESTION, "input": {"messages": [{"role": "user", "name": "ada", "content": QUESTION["input"]}]}}
    silent = one_node(lambda state: {}, MessagesState).compile()
    team = one_node(lambda state: {"messages": [HumanMessage("30 days.", name="clerk")]}, MessagesState).compile()
    assert outcomes(project, silent, row, output_key="messages[-1]") == ["failed"]
    assert outcomes(project, team, row, output_key="messages[-1]") == ["passed"]


@pytest.mark.parametrize("key", [None, "[-1]"])
def test_a_chat_message_is_the_users_or_the_agents_by_its_role(project, key):
    def target(text):
        return [ChatMessage(text, role="user"), ChatMessage("Which order?", role="assistant")]

    project.write_scorers("contains")
    right = {**QUESTION, "expected": "which order"}
    assert outcomes(project, target, QUESTION, right, output_key=key) == ["failed", "passed"]


@pytest.mark.parametrize("wrapped", [False, True])
def test_the_question_that_a_state_hands_back_is_no_answer(project, wrapped):
    project.write_scorers("contains")
    graph = one_node(lambda state: {"answer": "30 days" if state["question"] == "30 days" else "No idea."}).compile()
    target, key = (lambda text: graph.invoke({"question": text}), None) if wrapped else (graph, "question")
    assert outcomes(project, target, QUESTION, {**QUESTION, "input": "30 days"}, input_key=key) == ["failed", "passed"]


@pytest.mark.parametrize(
    "how", ["awaits approval", "awaits it in a graph", "middleware answers", "never run", "by hand"]
)
def test_a_call_that_the_model_asked_for_counts_though_no_tool_ran(project, how):
    @wrap_tool_call
    def answer(request, handler):
        return ToolMessage("blocked", tool_call_id=request.tool_call["id"])

    model, find = ScriptedChatModel([tool_call("issue_refund", order_id="A-1"), "Done."]), shop_tools()[0]
    request = AIMessage("", tool_calls=[{"name": "issue_refund", "args": {"order_id": "A-1"}, "id": "1"}])
    target = {
        "awaits approval": lambda: plain_agent(shop_tools()),
        "awaits it in a graph": lambda: hand_built(shop_tools()),
        "middleware answers": lambda: create_agent(model, shop_tools(), middleware=[answer]),
        "never run": lambda: model.bind_tools([find]),
        "by hand": lambda: one_node(lambda state: {"messages": request}, MessagesState).compile(),
    }[how]()
    project.write_scorers({"type": "trajectory", "severity": "gate"})
    project.write_rows([{"input": "Refund A-1", "expected": None, "expected_tools": []}])
    [case] = project.run(target).cases
    assert (case.outcome, [(call.name, call.arguments) for call in case.observation.tools]) == (
        "failed",
        [("issue_refund", {"order_id": "A-1"})],
    )


@pytest.mark.parametrize("how", ["structured output", "forced", "response format", "history", "run by hand"])
def test_what_only_looks_like_a_further_call_is_none(project, how):
    find = shop_tools()[0]
    model = ScriptedChatModel([tool_call("find_order", order_id="A-1") if how == "run by hand" else Route(team="a")])
    old_call = {"role": "assistant", "content": "", "tool_calls": [{"name": "old", "args": {}, "id": "1"}]}
    target = {
        "structured output": lambda: model.with_structured_output(Route),
        "forced": lambda: one_node(
            lambda _: model.bind_tools([Route], tool_choice="any").invoke("?") and {"messages": AIMessage("Routed.")},
            MessagesState,
        ).compile(),
        "response format": lambda: create_agent(model, [find], response_format=ToolStrategy(Route)),
        "history": lambda: one_node(one_node(lambda state: state, MessagesState).compile(), MessagesState).compile(),
        "run by hand": lambda: lambda sent: find.invoke(model.invoke(sent).tool_calls[0]["args"]),
    }[how]()
    project.write_rows([{"input": ["Hello", old_call] if how == "history" else "Hello", "expected": None}])
    seen = project.run(target).cases[0].observation
    assert (seen.error, seen.tool_names) == (None, ("find_order",) if how == "run by hand" else ())


@pytest.mark.parametrize("positive", [None, "Q1"])
def test_f1_gives_nothing_for_the_right_label_in_a_failed_case(project, positive):
    gate = scorer(lambda output: output == "Q1", severity="gate")
    labels = {"labels": ["Q1", "Q2", "Q3", "Q4"], "positive_label": positive}
    run = project.run(str.upper, scorers=[gate], min_f1=0.9, **labels)
    assert (run.result, run.summary.f1.value) == ("FAIL", 0.4 if positive else 0.25)
    assert "3 cases gave the right label but failed." in project.report


def test_with_no_scorers_expected_tools_and_nodes_are_gates(project):
    row = {"input": "Where is A-1?", "expected": "lost"}
    wrong = [{"expected_tools": []}, {"expected_tools": [{"name": "find_order", "args": {"order_id": "B-2"}}]}]
    right = {"expected_tools": ["find_order"], "expected_nodes": ["chat", "approve", "tools", "chat"]}
    project.write_rows([row | more for more in (*wrong, {"expected_nodes": ["chat"]}, right, {})])
    cases = project.run(hand_built(shop_tools())).cases
    assert [case.failed_gates for case in cases] == [("expected-tools",)] * 2 + [("expected-nodes",), (), ()]
    assert "No scorer checks" not in project.report


@pytest.mark.parametrize(
    ("scorers", "fields", "unread"),
    [
        (["contains"], {"expected_tools": []}, "`expected_tools`"),
        (["contains", "trajectory"], {"expected_tools": [], "expected_nodes": []}, "`expected_nodes`"),
        (["contains", "tool-calls"], {"expected_tools": [], "evaluators": ["contains"]}, "`expected_tools`"),
        (
            ["contains", "trajectory"],
            {"expected_tools": [{"name": "a", "args": {"b": 1}}]},
            "`args` in `expected_tools`",
        ),
        (["completion"], {}, "`expected`"),
        ([], {"expectedTools": ["a"]}, "`expectedTools`"),
    ],
)
def test_an_expectation_that_no_scorer_reads_is_named_in_the_report_and_by_lint(project, scorers, fields, unread):
    project.write_rows([{"input": "a", "expected": "A", **fields}] * 2)
    project.write_scorers(*scorers)
    project.write_script("")
    notice = f"No scorer checks {unread} of this row and 1 more."
    assert [notice in note for note in project.run(str.upper).notes] == [True]
    assert "No scorer checks" in project.report
    found = run_agentme("lint", "--select", "eval-dataset", "--format", "json", "--no-cache", cwd=project.root)
    [finding] = json.loads(found.stdout)["findings"]
    assert (notice in finding["message"], finding["severity"], finding["line"]) == (True, "warning", 1)


def test_a_function_that_takes_the_row_may_read_any_expectation(project):
    project.write_rows([{"input": "a", "expected": "A", "expected_tools": []}])
    notes = [project.run(str.upper, scorers=[check]).notes for check in (lambda row: 1, lambda output: 1)]
    assert [len(found) for found in notes] == [0, 1]


def test_a_target_cannot_end_the_process_with_the_status_of_a_pass(project):
    project.write_script("import os\ndef target(text): os._exit(0)")
    with project.start_script("--no-tracing") as process:
        _, errors = process.communicate()
    assert (process.returncode, "os._exit(0)" in errors, "INCOMPLETE" in project.report) == (2, True, True)


@pytest.fixture
def global_cache():
    set_llm_cache(InMemoryCache())
    yield
    set_llm_cache(None)


@pytest.mark.usefixtures("global_cache")
@pytest.mark.parametrize("where", ["global", "in the model", "async", "of a node"])
def test_repeats_bypass_caches_and_the_report_counts_cached_replies(project, where):
    cache = {"in the model": InMemoryCache(), "of a node": False}.get(where)
    model = ScriptedChatModel(["Q1", *["Q1", "wrong"] * 3], cache=cache)
    cached_node = one_node(lambda state: {"answer": model.invoke("?").text}, cache_policy=CachePolicy())
    graph = cached_node.compile(cache=NodeCache())
    target = {"async": model.ainvoke, "of a node": lambda text: graph.invoke({"question": text})["answer"]}
    project.write_rows([{"input": "q1", "expected": "Q1"}] * 3)

    project.run(target.get(where, model), concurrency=1)
    assert (len(model.calls), "2 replies came from a cache" in project.report) == (1, True)
    run = project.run(target.get(where, model), concurrency=1, limit=1, repeats=6)
    assert (run.summary.passed, len(model.calls), "0 replies came from a cache" in project.report) == (3, 7, True)


@pytest.mark.usefixtures("global_cache")
def test_repeats_bypass_the_cache_in_a_thread_that_the_target_starts(project):
    model = ScriptedChatModel(["Q1", "wrong"] * 3, cache=None)

    async def target(text):
        return await asyncio.get_running_loop().run_in_executor(None, model.invoke, text)

    assert project.run(target, concurrency=1, limit=1, repeats=6).summary.passed == 3
    assert model.invoke("q1").text == "wrong"
