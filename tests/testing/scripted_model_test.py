import asyncio
from typing import TypedDict

import pytest
from deepagents import create_deep_agent
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel

from agentme_tools.testing import ScriptedChatModel, ScriptError, tool_call


class Total(BaseModel):
    amount: int


class TotalDict(TypedDict):
    amount: int


@tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def test_replies_come_in_order_and_calls_are_recorded():
    model = ScriptedChatModel(["one", AIMessage("two"), lambda messages: messages[-1].text.upper(), "spare"])
    assert model.invoke("a").text == "one"
    assert asyncio.run(model.bind_tools([add]).ainvoke("b")).text == "two"
    assert model.invoke("c").text == "C"
    assert [(call.text, call.tools) for call in model.calls] == [("a", []), ("b", ["add"]), ("c", [])]
    assert model.remaining == 1


def test_respond_answers_every_call_after_the_script():
    model = ScriptedChatModel(["first"], respond=lambda messages: messages[-1].text * 2)
    assert model.invoke("x").text == "first"
    assert [reply.text for reply in model.batch(list("abcdefgh"))] == [letter * 2 for letter in "abcdefgh"]


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.invoke("Hello"),
        lambda model: asyncio.run(model.ainvoke("Hello")),
        lambda model: list(model.stream("Hello")),
        lambda model: model.with_structured_output(Total, include_raw=True).invoke("Hello"),
    ],
)
def test_a_script_that_runs_out_says_so(call):
    model = ScriptedChatModel(["only"])
    model.invoke("First")
    with pytest.raises(ScriptError, match=r"run out: this is call 2, .* given 1 reply. Its last message was 'Hello'"):
        call(model)


@pytest.mark.parametrize("error", [TimeoutError("slow"), TimeoutError])
def test_an_exception_is_raised_and_the_script_goes_on(error):
    model = ScriptedChatModel([error, "fine"])
    with pytest.raises(TimeoutError):
        model.invoke("a")
    assert model.invoke("a").text == "fine"


@pytest.mark.parametrize("reply", [Total(amount=3), {"amount": 3}, '{"amount": 3}', tool_call("Total", amount=3)])
def test_structured_output(reply):
    model = ScriptedChatModel([reply] * 2).with_structured_output(Total, method="json_schema", strict=True)
    assert model.invoke("a") == list(model.stream("a"))[-1] == Total(amount=3)


def test_structured_output_fits_another_kind_of_schema_or_becomes_json_text():
    model = ScriptedChatModel([Total(amount=3)] * 2)
    assert model.with_structured_output(TotalDict).invoke("a") == {"amount": 3}
    assert model.invoke("a").text == '{"amount": 3}'


def test_a_streamed_reply_adds_up_to_the_whole_one():
    usage = {"input_tokens": 1, "output_tokens": 2, "total_tokens": 3}
    reply = AIMessage(" Let me\nadd. ", tool_calls=[tool_call("add", a=1, b=2)], usage_metadata=usage)
    first, *rest = ScriptedChatModel([reply]).stream("a")
    whole = sum(rest, first)
    assert len(rest) == 3
    assert (whole.text, whole.tool_calls[0]["args"], whole.usage_metadata) == (reply.text, {"a": 1, "b": 2}, usage)


def test_a_graph_streams_tokens_and_keeps_a_repeated_message():
    model = ScriptedChatModel([AIMessage("Good day")] * 4 + [""] * 2)
    builder = StateGraph(MessagesState).add_edge(START, "a")
    for name in "ab":
        builder.add_node(name, lambda state: {"messages": [model.invoke(state["messages"])]})
    graph = builder.add_edge("a", "b").compile()
    assert len(graph.invoke({"messages": ["Hi"]})["messages"]) == 3
    assert [chunk.text for chunk, _ in graph.stream({"messages": ["Hi"]}, stream_mode="messages")] == [
        "Good ",
        "day",
    ] * 2
    assert [chunk.text for chunk, _ in graph.stream({"messages": ["Hi"]}, stream_mode="messages")] == [""] * 2


async def last_state(agent, inputs):
    return [
        value async for mode, value in agent.astream(inputs, stream_mode=["messages", "values"]) if mode == "values"
    ][-1]


@pytest.mark.parametrize(
    "run", [lambda agent, inputs: agent.invoke(inputs), lambda *args: asyncio.run(last_state(*args))]
)
def test_a_deep_agent_calls_tools_and_gives_a_structured_response(run):
    model = ScriptedChatModel([[tool_call("add", a=1, b=2), tool_call("add", a=3, b=4)], Total(amount=10)])
    state = run(create_deep_agent(model, [add], response_format=Total), {"messages": ["Add them"]})
    assert state["structured_response"] == Total(amount=10)
    assert [message.text for message in model.calls[1].messages[-2:]] == ["3", "7"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: ScriptedChatModel("Hello"), "as a list"),
        (lambda: ScriptedChatModel(responses=["Hello"]), "no setting `responses`"),
        (lambda: ScriptedChatModel([None]).invoke("a"), "None is no reply"),
        (lambda: ScriptedChatModel([Total(amount=1)]).bind_tools([add]).invoke("a"), "is a Total, but .* offers add"),
    ],
)
def test_mistakes_in_a_script_are_named(mistake, message):
    with pytest.raises(ScriptError, match=message):
        mistake()
