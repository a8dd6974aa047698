"""Faults in how a state is declared, and in what it is made to hold."""

import pytest

from tests.support.wiring import cases, check

TWO_WRITES = """
        graph = StateGraph(S).add_sequence([a, b]).add_edge(START, "a").compile()
        assert graph.invoke({})["log"] == ["a", "b"]
"""
CHAT = """
        from langgraph.prebuilt import ToolNode
        def look_up():
            "Find it."
            return "found"
        CALL = AIMessage("", tool_calls=[{"name": "look_up", "args": {}, "id": "1"}])
"""


@pytest.mark.parametrize(
    "declared",
    [
        "ReadOnly[Annotated[list, operator.add]]",
        "NotRequired[ReadOnly[Annotated[list, operator.add]]]",
        "list[Annotated[str, operator.add]]",
        'Annotated[list, "add"]',
        "list = operator.add",
    ],
)
def test_a_reducer_that_langgraph_misses(declared):
    check(f"""
        from typing_extensions import ReadOnly, TypedDict
        class S(TypedDict):
            log: {declared}  # error: lost-reducer (AssertionError){TWO_WRITES}""")


@cases(
    read_only_inside=f"""
        from typing_extensions import ReadOnly, TypedDict
        class S(TypedDict):
            log: Annotated[ReadOnly[list], operator.add]{TWO_WRITES}""",
    declared_again=f"""
        class S(State):
            log: list  # warning: lost-reducer (AssertionError){TWO_WRITES}""",
    class_never_given_to_the_graph="""
        class Log(TypedDict):
            log: Annotated[list, operator.add]  # warning: lost-reducer (AssertionError)
        def note(state: Log): return {"log": ["new"]}
        graph = StateGraph(dict).add_node("note", RunnableLambda(note)).add_edge(START, "note").compile()
        assert graph.invoke({"log": ["old"]})["log"] == ["old", "new"]
    """,
    tools_replace_the_conversation=f"""{CHAT}
        class Chat(TypedDict):
            chat: list  # error: missing-reducer (AssertionError)
        g = StateGraph(Chat).add_node("tools", ToolNode([look_up], messages_key="chat").with_config(tags=["t"]))
        g.add_node("answer", lambda state: {{}}).add_edge(START, "tools").add_edge("tools", "answer")
        g.add_conditional_edges("answer", lambda state: "tools" if not state["chat"] else END)
        assert len(g.compile().invoke({{"chat": [CALL]}})["chat"]) == 2
    """,
    reply_replaces_the_conversation="""
        class Chat(TypedDict):
            messages: list  # warning: missing-reducer (AssertionError)
        def answer(state): return {"messages": [AIMessage(str(len(state["messages"])))]}
        graph = StateGraph(Chat).add_node(answer).add_edge(START, "answer").compile(InMemorySaver())
        assert len(graph.invoke({"messages": [HumanMessage("hi")]}, THREAD)["messages"]) == 2
    """,
    conversation_kept_by_hand="""
        class Chat(TypedDict):
            messages: list
        def answer(state): return {"messages": [*state["messages"], AIMessage("hello")]}
        graph = StateGraph(Chat).add_node(answer).add_edge(START, "answer").compile(InMemorySaver())
        assert len(graph.invoke({"messages": [HumanMessage("hi")]}, THREAD)["messages"]) == 2
    """,
)
def test_reducers(case):
    check(case)


@cases(
    reducer_with_an_option="""
        def keep_last(old, new, limit=5): return (old + new)[-limit:]
        class S(TypedDict):
            log: Annotated[list, keep_last]  # error: invalid-schema (ValueError)
        StateGraph(S)
    """,
    reducer_with_a_keyword="""
        def keep_last(old, new, *, limit=5): return (old + new)[-limit:]
        class S(TypedDict):
            log: Annotated[list, keep_last]
        StateGraph(S)
    """,
    reducer_only_in_the_output="""
        class Output(TypedDict):
            x: Annotated[int, operator.add]  # error: invalid-schema (ValueError)
        StateGraph(State, output_schema=Output)
    """,
    another_reducer_in_a_hint="""
        class Own(TypedDict):
            log: Annotated[list, add_messages]  # error: invalid-schema (ValueError)
        def node(state: Own): return {}
        StateGraph(State).add_node(node)
    """,
    reducer_left_out_of_the_input="""
        class Input(TypedDict):
            log: list
        StateGraph(State, input_schema=Input)
    """,
    managed_value_in_the_input="""
        from langgraph.managed import RemainingSteps
        class Input(TypedDict):
            left: RemainingSteps  # error: invalid-schema (ValueError)
        class Whole(Input):
            x: int
        StateGraph(Whole, input_schema=Input)
    """,
    instance_for_a_class="StateGraph(State())  # error: invalid-schema (TypeError)",
    unreadable_hint_of_a_node_is_ignored="""
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from decimal import Decimal
        class Own(TypedDict):
            x: "Decimal"
        def node(state: Own): return {}
        StateGraph(State).add_node(node)
    """,
    hint_for_type_checkers_only="""
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from decimal import Decimal
        class S(TypedDict):
            total: "Decimal"  # error: unresolvable-hint (NameError)
        StateGraph(S)
    """,
)
def test_schemas_that_langgraph_refuses(case):
    check(case)


def stored(value, mark="", declared="Any", saver="InMemorySaver()"):
    return f"""
        import datetime, io, sqlite3, threading
        from langgraph.channels import UntrackedValue
        from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
        class Plan: pass
        class S(TypedDict):
            held: {declared}
        def node(state): return {{"held": {value}}}{mark}
        StateGraph(S).add_node(node).add_edge(START, "node").compile({saver}).invoke({{}}, THREAD)
    """


@pytest.mark.parametrize(
    "value",
    ["Plan()", '{"plans": [Plan()]}', "a", "(n for n in [1])", 'sqlite3.connect(":memory:")', "threading.Lock()"],
)
def test_a_value_that_the_checkpointer_refuses(value):
    check(stored(value, "  # error: unserializable-state (TypeError)"))


@cases(
    records=stored("[Model(), Data(), Name.A, {1}, datetime.date.today(), ValueError()]"),
    no_checkpointer=stored("Plan()", saver=""),
    untracked=stored("Plan()", declared="Annotated[Plan, UntrackedValue]"),
    pickled=stored("io.BytesIO()", saver="InMemorySaver(serde=JsonPlusSerializer(pickle_fallback=True))"),
    by_its_type=stored("eval('Plan()')", declared="Optional[Plan]  # warning: unserializable-state (TypeError)"),
)
def test_what_a_checkpointed_state_holds(case):
    check(case)
