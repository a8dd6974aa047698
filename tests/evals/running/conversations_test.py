"""Rows with turns, against real agents and graphs."""

import signal
from typing import TypedDict

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.transcript import walk
from tests.support.shop_agents import (
    APPROVE,
    REFUND_ROW,
    Customer,
    ShopModel,
    calling,
    deep_agent,
    hand_built,
    plain_agent,
    shop_tools,
)


def cases_of(project, target, *rows, scorers=("contains",), **settings):
    project.write_rows([{"turns": row} if isinstance(row, list) else row for row in rows])
    project.write_scorers(*scorers)
    return project.run(target, **settings).cases


def chat_graph(*nodes, schema=MessagesState, **options):
    builder = StateGraph(schema).add_sequence(nodes).add_edge(START, nodes[0].__name__)
    return builder.compile(**options)


@pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
@pytest.mark.parametrize("build", [plain_agent, deep_agent, hand_built])
def test_an_unchanged_agent_holds_a_conversation_with_an_approval(project, build, is_async):
    ran = []
    agent = build(shop_tools(is_async, ran))
    [case] = cases_of(project, agent, REFUND_ROW, scorers=["contains", "tool-calls", "completion"])
    seen = case.observation

    assert (case.outcome, case.tags, ran) == ("passed", ("refunds",), [])
    assert [turn.output for turn in seen.turns] == ['{"status": "shipped"}', "", "refunded A-1 to u1 (free, en)"]
    assert [turn.stop for turn in seen.turns] == ["completed", "interrupt", "completed"]
    assert [(turn.number, turn.outcome) for turn in case.turns] == [(1, "passed"), (3, "passed")]
    assert [(step.turn, step.kind) for step in seen.transcript] == [
        *[(1, kind) for kind in ("user", "reply", "tool", "reply")],
        *[(2, kind) for kind in ("user", "reply", "tool", "pause")],
        *[(3, kind) for kind in ("answer", "reply")],
    ]
    found, refund = (step for step in seen.transcript if step.kind == "tool")
    assert (found.arguments, found.status, found.content) == ({"order_id": "A-1"}, "given", seen.turns[0].output)
    assert (refund.arguments, refund.status, refund.content) == ({"order_id": "A-1"}, "ok", seen.output)
    assert "refund" in str(seen.transcript[7].content)
    assert [(step.input_tokens, step.name) for step in seen.transcript if step.kind == "reply"] == [(10, "shop")] * 4
    assert (seen.tokens, agent.checkpointer) == (60, None)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda graph: graph.invoke,
        lambda graph: graph.ainvoke,
        lambda graph: graph.with_fallbacks([graph]),
        lambda graph: (lambda state: state) | graph | (lambda state: state),
    ],
    ids=["invoke", "ainvoke", "fallbacks", "pipe"],
)
def test_a_wrapped_graph_remembers_its_turns(project, wrap):
    def count(state):
        return {"messages": AIMessage(f"{len(state['messages'])} so far")}

    turns = [{"input": "a", "expected": "1 so far"}, {"input": "b", "expected": "3 so far"}]
    [case] = cases_of(project, wrap(chat_graph(count)), turns, input_key="messages", output_key="messages[-1]")
    assert case.outcome == "passed"


def test_a_check_on_the_run_cannot_lift_a_wrong_turn(project):
    row = {"turns": [{"input": "Where is A-1?", "expected": "shipped"}], "expected_tools": ["find_order"]}
    scorers = [{"type": "contains", "severity": "soft"}, {"type": "trajectory", "weight": 5}]
    [case] = cases_of(project, plain_agent(shop_tools()), row, scorers=scorers)
    assert (case.outcome, case.mean) == ("failed", 5 / 6)
    assert "Turn 1" in case.reason


def test_each_judged_turn_must_pass_and_the_reason_names_it(project):
    wrong_first = [{"input": "Where is A-1?", "expected": "shipped"}, {"input": "Where now?", "expected": "lost"}]
    last_unjudged = [{"input": "Where is A-1?", "expected": "lost"}, {"input": "Thanks"}]
    soft = {"type": "contains", "severity": "soft"}
    failed, passed = cases_of(project, plain_agent(shop_tools()), wrong_first, last_unjudged, scorers=[soft])
    assert (failed.outcome, failed.mean, [turn.outcome for turn in failed.turns]) == ("failed", 0, ["failed", "passed"])
    assert "Turn 1: 1 of 1 required phrases not found" in failed.reason
    assert (passed.outcome, passed.expected, passed.actual) == ("passed", "lost", "lost")


def test_an_earlier_reply_is_no_answer_to_a_later_turn(project):
    turns = [{"input": "Where is A-1?", "expected": "lost"}, {"input": "Thanks", "expected": "lost"}]
    [case] = cases_of(project, plain_agent(shop_tools()), turns, input_key="messages", output_key="messages")
    assert [turn.outcome for turn in case.turns] == ["passed", "failed"]


def test_a_conversation_that_expects_no_answer_needs_another_check_to_pass(project):
    row = {"turns": [{"input": "Where is A-1?"}]}
    agent, scorers = plain_agent(shop_tools()), ["contains", "completion", "tool-calls"]
    unjudged = {**row, "evaluators": scorers[:2]}
    cases = cases_of(project, agent, {**row, "expected_tools": ["find_order"]}, unjudged, scorers=scorers)
    assert [case.outcome for case in cases] == ["passed", "inconclusive"]
    assert "No turn has an `expected`" in cases[1].reason


def test_how_a_conversation_can_go_wrong(project):
    no_pause, left_paused, crashed = cases_of(
        project,
        plain_agent(shop_tools()),
        [{"input": "Where is A-1?", "expected": "lost"}, {"resume": APPROVE}],
        [{"input": "Where is A-1?", "expected": "lost"}, {"input": "Refund it"}],
        [{"input": "Hello"}, {"input": "Crash"}, {"input": "Hello", "expected": "order"}],
        scorers=["contains", "completion"],
    )
    assert (no_pause.outcome, no_pause.reason[:39]) == ("failed", "Turn 2: `resume` has no pause to answer")
    assert left_paused.failed_gates == ("completion",)
    assert crashed.reason.startswith("Turn 2: the target raised ValueError: the model crashed")
    assert [step.content for step in crashed.observation.transcript] == ["Hello", "Which order do you mean?", "Crash"]


def test_a_retry_starts_the_conversation_again_on_a_new_thread(project):
    outages = [ConnectionError()]

    def count(state):
        if len(state["messages"]) == 3 and outages:
            raise outages.pop()
        return {"messages": ("assistant", f"{len(state['messages'])} messages")}

    graph = chat_graph(count, checkpointer=InMemorySaver())
    [case] = cases_of(project, graph, [{"input": "a"}, {"input": "b", "expected": "3 messages"}])
    assert (case.outcome, case.observation.attempts) == ("passed", 2)
    assert [step.content for step in case.observation.transcript] == ["a", "1 messages", "b", "3 messages"]


@pytest.mark.parametrize("answer", ["yes", False, None, {}])
def test_any_value_answers_a_pause_and_a_breakpoint(project, answer):
    def ask(state):
        return {"messages": AIMessage(f"got {interrupt('May I?')}")}

    def stay_silent(state):
        return {}

    turns = [{"input": "a"}, {"resume": answer}, {"resume": answer, "expected": f"got {answer}"}]
    graph = chat_graph(stay_silent, ask, interrupt_before=["stay_silent"], checkpointer=False).with_retry()
    [case] = cases_of(project, graph, turns)
    assert (case.reason, case.observation.nodes) == ("", ("stay_silent", "ask"))


def test_one_answer_serves_pauses_that_came_together(project):
    builder = StateGraph(MessagesState)
    for name in ("left", "right"):
        builder.add_node(name, lambda state: {"messages": AIMessage(interrupt("May I?"))}).add_edge(START, name)
    [case] = cases_of(project, builder.compile(), [{"input": "a"}, {"resume": "yes", "expected": "yes"}])
    assert (case.outcome, [step.kind for step in case.observation.transcript].count("pause")) == ("passed", 2)


def test_a_graph_without_messages_has_its_outputs_as_replies(project):
    class State(TypedDict, total=False):
        number: int
        total: dict

    def add(state):
        return {"total": {"sums": [state.get("total", {"sums": [0]})["sums"][0] + state["number"]]}}

    turns = [{"input": 2, "expected": 2}, {"input": 3, "expected": 5}]
    keys = {"input_key": "number", "output_key": "total.sums[0]"}
    [case] = cases_of(project, chat_graph(add, schema=State), turns, scorers=[], **keys)
    assert (case.outcome, [step.content for step in case.observation.transcript]) == ("passed", [2, 2, 3, 5])


@pytest.mark.parametrize("build", [plain_agent, deep_agent])
def test_a_subagents_conversation_lies_inside_the_call_that_started_it(project, build):
    task = ("task", {"description": "Where is A-1?", "subagent_type": "general-purpose"})
    call, name = (
        (task, "general-purpose") if build is deep_agent else (("ask_clerk", {"question": "Where A-1"}), "clerk")
    )
    row = {"input": calling(call), "expected": "shipped", "given": {"tools": {"find_order": "shipped"}}}
    [case] = cases_of(project, build(shop_tools()), row)
    assert case.outcome == "passed"
    assert [(call.name, call.by_subagent) for call in case.observation.tools] == [
        (call[0], False),
        ("find_order", True),
    ]
    inside = [(step.kind, step.agent) for depth, step in walk(case.observation.transcript) if depth]
    assert inside == [("reply", name), ("tool", name), ("reply", name)]


@pytest.mark.parametrize("default", [Customer(plan="gold"), {"plan": "gold"}], ids=["dataclass", "dict"])
def test_the_script_sets_the_defaults_of_context_and_config(project, default):
    turns = [{"input": "Refund A-1"}, {"resume": APPROVE, "expected": "refunded"}]
    given = {"context": {"user": "u2"}, "config": {"configurable": {"locale": "fr"}}}
    defaults = {"context": default, "config": {"configurable": {"locale": "de"}}}
    cases = cases_of(project, plain_agent(shop_tools()), turns, {"turns": turns, "given": given}, **defaults)
    assert [case.actual[16:] for case in cases] == ["nobody (gold, de)", "u2 (gold, fr)"]
    with pytest.raises(AgentmeError, match="another target: `given`"):
        project.run(plain_agent(shop_tools()), resume=True, context=default)


def test_a_function_takes_what_it_names(project):
    agent = plain_agent(shop_tools(), checkpointer=InMemorySaver())

    def target(message, row, config, context):
        sent = message if isinstance(message, Command) else {"messages": f"{message} {row.id}"}
        return agent.invoke(sent, config, context=context)

    turns = [{"input": "Refund"}, {"resume": APPROVE, "expected": "refunded B-2 to u1 (free, en)"}]
    [case] = cases_of(project, target, {**REFUND_ROW, "id": "B-2", "turns": turns}, output_key="messages[-1]")
    assert case.reason == ""


def test_a_graph_inside_a_plain_function_inherits_the_thread_and_config(project):
    agent = plain_agent(shop_tools(), checkpointer=InMemorySaver())
    turns = [{"input": "Refund A-1"}, {"resume": APPROVE, "expected": "(free, en)"}]
    row = {"turns": turns, "given": {"config": REFUND_ROW["given"]["config"]}}
    [case] = cases_of(project, lambda sent: agent.invoke(sent), row, input_key="messages", output_key="messages[-1]")
    assert case.reason == ""


def test_parameters_keep_their_earlier_meaning_where_no_row_sets_them(project):
    assert project.run(lambda row, config="", context="": row.upper() + config + context).result == "PASS"


@pytest.mark.parametrize(
    ("target", "given", "message"),
    [
        (str.upper, {"context": {"user": "u1"}}, "`given.context` would reach nothing"),
        (plain_agent([]), {"context": {"usr": "u1"}}, "doesn't fit the graph's context: .*usr"),
        (ShopModel(), {}, "remembers no earlier turn"),
    ],
)
def test_a_row_that_the_target_cannot_run_is_refused_with_its_line(project, target, given, message):
    row = {"turns": [{"input": "a"}, {"input": "b", "expected": "c"}], "given": given}
    with pytest.raises(AgentmeError, match=f"rows.jsonl:2: .*{message}"):
        cases_of(project, target, {"input": "a", "expected": "b"}, row)


def test_a_turn_may_be_a_message_but_not_something_that_the_graph_would_drop(project):
    first = {"input": {"role": "user", "content": "Where is A-1?"}, "expected": "lost"}
    assert cases_of(project, plain_agent(shop_tools()), [first])[0].actual == "lost"
    with pytest.raises(AgentmeError, match=r"`turns\[1\].input` has none of the graph's keys"):
        cases_of(project, plain_agent([]), [first, {"input": {"text": "Thanks"}, "expected": "lost"}])


def test_a_call_that_a_reviewer_edits_or_rejects_is_still_one_call(project):
    edit = {"type": "edit", "edited_action": {"name": "issue_refund", "args": {"order_id": "B-2"}}}
    rows = [[{"input": "Refund A-1"}, {"resume": {"decisions": [choice]}}] for choice in (edit, {"type": "reject"})]
    cases = cases_of(project, plain_agent(shop_tools()), *rows)
    calls = [
        (step.arguments, step.status) for case in cases for step in case.observation.transcript if step.kind == "tool"
    ]
    assert calls == [({"order_id": "B-2"}, "ok"), ({"order_id": "A-1"}, "error")]


def test_rescoring_judges_the_saved_turns_again(project):
    agent = plain_agent(shop_tools())
    [first] = cases_of(project, agent, REFUND_ROW)
    changed = [{**REFUND_ROW["turns"][0], "expected": "delivered"}, *REFUND_ROW["turns"][1:]]
    [again] = cases_of(project, "not_importable:agent", {**REFUND_ROW, "turns": changed}, rescore=True)
    assert (first.outcome, again.outcome, again.observation) == ("passed", "failed", first.observation)
    with pytest.raises(AgentmeError, match="no output for the present input"):
        cases_of(project, agent, {**REFUND_ROW, "given": {"tools": {"find_order": "lost"}}}, rescore=True)


def test_a_kill_in_mid_conversation_repeats_no_finished_case(project):
    turns = [[{"input": f"{name} 1"}, {"input": f"{name} 2", "expected": f"{name} 1, {name} 2"}] for name in "abc"]
    project.write_rows([{"turns": conversation} for conversation in turns])
    source = """
        import os, pathlib, signal
        from langgraph.graph import START, MessagesState, StateGraph

        def reply(state):
            said, log = [message.text for message in state["messages"][::2]], pathlib.Path("calls.txt")
            with log.open("a") as file:
                file.write(said[-1] + "\\n")
            if said[-1] == "b 2" and log.read_text().count("b 2") == 1:
                os.kill(os.getpid(), signal.SIGKILL)
            return {"messages": ("assistant", ", ".join(said))}

        target = StateGraph(MessagesState).add_node(reply).add_edge(START, "reply").compile()
    """
    project.write_script(source, "target=target, concurrency=1, tracing=False")
    statuses = []
    for flags in ([], ["--resume"]):
        with project.start_script(*flags) as process:
            process.communicate()
            statuses.append(process.returncode)
    assert statuses == [-signal.SIGKILL, 0]
    calls = (project.folder / "calls.txt").read_text().splitlines()
    assert calls == ["a 1", "a 2", "b 1", "b 2", "b 1", "b 2", "c 1", "c 2"]
