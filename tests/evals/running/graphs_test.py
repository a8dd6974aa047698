"""What is captured from real graphs and agents, with no code from the user."""

import asyncio
import operator
import sqlite3
import sys
import threading
from contextlib import closing
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, wrap_model_call
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, RetryPolicy, Send, interrupt

from agentme_tools import JudgeFinding, JudgeVerdict, judge, workflow_run
from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.observation import ToolCall
from agentme_tools.testing import ScriptedChatModel, tool_call
from tests.support.case_clock import TIMEOUT
from tests.support.eval_project import numbered_rows, wait_until

KEYS = {"input_key": "question", "output_key": "answer"}


class State(TypedDict, total=False):
    question: str
    answer: str
    seen: Annotated[list, operator.add]
    evaluate_tone_result: Annotated[JudgeVerdict, lambda _, new: new]


def answer_step(state):
    return {"answer": state["question"].upper()}


async def wait_step(state):
    await asyncio.sleep(0)
    return {}


@judge
def evaluate_tone(state):
    rude = JudgeFinding(level="ERROR", title="Rude", reason="It shouts.", details="It MUST not.")
    return JudgeVerdict.from_findings([rude if state["question"] == "q2" else JudgeFinding(level="OK", title="Fine")])


def chain(*nodes, **options):
    first = nodes[0][0] if isinstance(nodes[0], tuple) else nodes[0].__name__
    return StateGraph(State).add_sequence(nodes).add_edge(START, first).compile(**options)


def observe(project, target, **settings):
    return project.run(target, limit=1, **settings).cases[0].observation


def reply(text="", tokens=(10, 5), calls=(), **metadata):
    usage = {"input_tokens": tokens[0], "output_tokens": tokens[1], "total_tokens": sum(tokens)}
    tool_calls = [{"name": name, "args": args, "id": f"{name}-{n}"} for n, (name, args) in enumerate(calls)]
    return AIMessage(text, usage_metadata=usage, tool_calls=tool_calls, response_metadata=metadata)


@tool
def look_up(order: int) -> str:
    """Find an order."""
    return "found"


@pytest.mark.parametrize("how", ["sync graph", "async graph", "inside a function", "inside a lambda"])
def test_nodes_of_subgraphs_are_seen(project, how):
    is_async = how in ("async graph", "inside a lambda")
    inner = chain(("inner_step", wait_step if is_async else lambda state: {}), answer_step)
    graph = chain(
        ("nested", inner), ("call_step", lambda state: chain(("called_step", lambda _: {})).invoke({}) and {})
    )
    target = {"inside a function": lambda state: graph.invoke(state), "inside a lambda": lambda s: graph.ainvoke(s)}
    run = project.run(target.get(how, graph), **KEYS)
    assert run.result == "PASS"
    assert {case.observation.nodes for case in run.cases} == {
        ("nested", "inner_step", "answer_step", "call_step", "called_step")
    }


def test_parallel_nodes_have_a_fixed_order_and_a_retry_is_one_visit(project):
    failures = [ConnectionError()]

    def flaky_step(state):
        if failures:
            raise failures.pop()
        return answer_step(state)

    builder = StateGraph(State).add_node(flaky_step, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
    names = [f"{letter}_step" for letter in "zyxwvutsrqpo"]
    for name in names:
        builder.add_node(name, lambda state: {"seen": [1]})
    builder.add_edge(START, "flaky_step").add_conditional_edges("flaky_step", lambda s: [Send(n, s) for n in names])
    assert observe(project, builder.compile(), **KEYS).nodes == ("flaky_step", *names)


def test_tools_tokens_and_cost_inside_a_deep_agent_and_its_subagent(project):
    from deepagents import create_deep_agent

    model = ScriptedChatModel(
        [
            reply(calls=[("look_up", {"order": number}) for number in range(6)]),
            reply(calls=[("task", {"description": "Check.", "subagent_type": "general-purpose"})]),
            reply(calls=[("look_up", {"order": 9})]),
            reply("checked"),
            reply("Q1", tokens=(60, 30)),
        ],
        model_name="tiny",
    )
    agent = create_deep_agent(model, [look_up])

    def answer_agent(state):
        return {"answer": agent.invoke({"messages": state["question"]})["messages"][-1].text}

    run = project.run(chain(answer_agent), limit=1, prices={"tiny": (1000, 2000)}, **KEYS)
    seen = run.cases[0].observation
    assert (run.summary.passed, seen.stop, run.model) == (1, "completed", "tiny")
    assert seen.tools[:6] == tuple(ToolCall("look_up", {"order": number}) for number in range(6))
    assert seen.tool_names[6:] == ("task", "look_up")
    assert (seen.nodes[0], seen.nodes.count("model")) == ("answer_agent", 5)
    assert (seen.input_tokens, seen.output_tokens, seen.cost) == (100, 50, pytest.approx(0.2))
    assert (run.summary.tokens, run.summary.cost) == (150, pytest.approx(0.2))


def test_a_chat_model_is_a_target_and_without_a_price_it_has_no_cost(project):
    seen = observe(project, ScriptedChatModel([reply("Q1")]), prices={"another": (1, 1)})
    assert (seen.output, seen.tokens, seen.cost) == ("Q1", 15, None)


@pytest.mark.parametrize("part", ["sync middleware", "async middleware", "async tool"])
def test_an_agent_is_called_in_the_way_that_its_parts_allow(project, part):
    @tool
    async def fetch() -> str:
        """Fetch it."""
        return "fetched"

    async def async_wrapper(request, handler):
        return await handler(request)

    model = ScriptedChatModel([*([tool_call("fetch")] if part == "async tool" else []), "Q1"])
    wrappers = {"sync middleware": lambda request, handler: handler(request), "async middleware": async_wrapper}
    middleware = [wrap_model_call(wrappers[part], name="Wrapper")] if part in wrappers else []
    agent = create_agent(model, [fetch] if part == "async tool" else [], middleware=middleware)
    seen = observe(project, agent, input_key="messages", output_key="messages")
    assert (seen.error, seen.output[-1]) == (None, {"type": "ai", "content": "Q1"})


def test_each_call_of_a_graph_with_a_checkpointer_has_its_own_thread(project):
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as connection:
        graph = chain(("note_step", lambda state: {"seen": [state["question"]]}), checkpointer=SqliteSaver(connection))
        run = project.run(graph, input_key="question", output_key="seen", repeats=2, limit=2)
    assert [case.observation.output for case in run.cases] == [["q1"], ["q1"], ["q2"], ["q2"]]


def test_how_a_call_stopped(project):
    def ask_step(state):
        return interrupt("May I?")

    looping = StateGraph(State).add_node(answer_step).add_edge(START, "answer_step").add_edge(*["answer_step"] * 2)
    endless = ScriptedChatModel(respond=lambda _: tool_call("look_up", order=1))
    capped = create_agent(endless, [look_up], middleware=[ModelCallLimitMiddleware(run_limit=2)])

    paused = observe(project, chain(answer_step, ask_step), input_key="question")
    assert (paused.stop, paused.error, paused.output["answer"]) == ("interrupt", None, "Q1")
    assert "__interrupt__" not in paused.output
    assert "interrupt before it gave `answer`" in observe(project, chain(ask_step), **KEYS).error
    assert observe(project, looping.compile().with_config(recursion_limit=3), **KEYS).stop == "limit"
    assert observe(project, capped, input_key="messages").stop == "limit"
    assert observe(project, ScriptedChatModel([reply("Q", finish_reason="length")])).stop == "limit"


def test_breakpoints_and_interrupts_inside_a_function(project):
    def ask_step(state):
        interrupt("May I?")

    asking = chain(answer_step, ask_step, checkpointer=InMemorySaver())

    def leaves_it(text):
        return asking.invoke({"question": text}, {"thread_id": "1"})["answer"]

    def resumes_it(text):
        return leaves_it(text) and asking.invoke(Command(resume="yes"), {"thread_id": "1"})["answer"]

    assert observe(project, chain(answer_step, ask_step, interrupt_before=["ask_step"]), **KEYS).stop == "interrupt"
    assert [observe(project, target).stop for target in (leaves_it, resumes_it)] == ["interrupt", "completed"]


def test_a_graphs_own_callbacks_and_config_still_apply(project):
    counter = UsageMetadataCallbackHandler()
    model = ScriptedChatModel([reply("Q1", model_name="tiny")])

    def answer_llm(state, config):
        return {"answer": model.invoke("?").text + config["configurable"]["suffix"]}

    graph = chain(answer_llm).with_config(callbacks=[counter], configurable={"suffix": "!"})
    seen = observe(project, graph, **KEYS)
    assert (seen.output, seen.tokens, counter.usage_metadata["tiny"]["total_tokens"]) == ("Q1!", 15, 15)


def test_a_node_that_exits_fails_only_its_case(project):
    async def quit_step(state):
        return sys.exit(0) if state["question"] == "q2" else {}

    run = project.run(chain(quit_step, answer_step), **KEYS)
    assert [case.outcome for case in run.cases] == ["passed", "failed", "passed", "passed"]


def test_a_graph_that_timed_out_takes_no_further_step(project, clock, caplog):
    release, steps, threads = threading.Event(), [], []

    def hang_step(state):
        clock.pass_time()
        release.wait()

    def target(state):
        try:
            return chain(hang_step, ("spend_step", steps.append)).invoke(state)
        finally:
            threads.append("ended")

    seen = observe(project, target, timeout=TIMEOUT, **KEYS)
    release.set()
    wait_until(lambda: threads)
    assert (seen.stop, seen.nodes, steps, caplog.text) == ("timeout", ("hang_step",), [], "")


def test_an_uncompiled_graph_is_refused(project):
    with pytest.raises(AgentmeError, match=r"\.compile\(\)"):
        project.run(StateGraph(State))


@pytest.mark.parametrize("is_async", [False, True])
def test_traces_and_verdicts_land_on_the_evals_run(project, is_async):
    project.write_rows(numbered_rows(6))
    graph = chain(*([wait_step] if is_async else []), answer_step, evaluate_tone)
    run = project.run(graph, tracing=True, **KEYS)

    assert [logged.info.run_id for logged in project.store.runs()] == [run.run_id]
    assert [case.observation.verdicts[0].level for case in run.cases] == ["OK", "ERROR", "OK", "OK", "OK", "OK"]
    assert project.store.history(run.run_id, "evaluate_tone.verdict") == list(enumerate([0, 3, 0, 0, 0, 0], 1))
    assert project.store.metrics(run.run_id)["evaluate_tone.verdicts.ok"] == 5
    assert "Verdicts of evaluate_tone: 5 OK, 0 INFO, 0 WARNING, 1 ERROR." in project.report

    traces = project.store.client.search_traces(locations=[run.experiment_id], run_id=run.run_id)
    by_case = {trace.info.tags["agentme.case"]: trace for trace in traces}
    assert {name: trace.info.trace_id for name, trace in by_case.items()} == {
        case.id: case.observation.trace_id for case in run.cases
    }
    spans = [span.name for span in by_case["002"].data.spans]
    assert sorted(spans) == sorted(["case 002", "LangGraph", *run.cases[1].observation.nodes])


def test_a_target_that_logs_to_mlflow_itself_is_traced_once(project):
    import mlflow

    graph = chain(answer_step, evaluate_tone)
    target = mlflow.trace(lambda state: graph.invoke(state), name="own span")
    mlflow.langchain.autolog()
    try:
        run = project.run(target, tracing=True, limit=1, **KEYS)
    finally:
        mlflow.langchain.autolog(disable=True)
    (trace,) = project.store.client.search_traces(locations=[run.experiment_id], run_id=run.run_id)
    spans = sorted(span.name for span in trace.data.spans)
    assert spans == ["LangGraph", "answer_step", "case 001", "evaluate_tone", "own span"]


def test_a_workflow_run_inside_the_target_uses_the_evals_store(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = chain(answer_step, evaluate_tone)

    def target(state):
        with workflow_run("inner_workflow"):
            return graph.invoke(state)

    run = project.run(target, tracing=True, limit=1, **KEYS)
    assert [logged.data.metrics["evaluate_tone.verdicts.ok"] for logged in project.store.runs()] == [1, 1]
    assert len(project.store.client.search_traces(locations=[run.experiment_id], run_id=run.run_id)) == 1
    assert not (tmp_path / ".mlflow").exists()


def test_a_call_that_hangs_or_raises_has_a_trace_too(project, clock, caplog):
    release = threading.Event()

    def trouble_step(state):
        if state["question"] == "q1":
            raise ValueError("boom")
        clock.pass_time()
        release.wait()

    run = project.run(chain(trouble_step), tracing=True, limit=2, timeout=TIMEOUT, **KEYS)
    traces = project.store.client.search_traces(locations=[run.experiment_id], run_id=run.run_id)
    release.set()
    assert sorted((trace.info.tags["agentme.case"], trace.info.state) for trace in traces) == [
        ("001", "ERROR"),
        ("002", "ERROR"),
    ]
    assert caplog.text == ""
