"""Programs that work: they get no finding, or a warning whose advice keeps them working."""

from tests.support.wiring import cases, check, messages

RECOVER = """
        from langgraph.errors import NodeError
        def fails(state): raise ValueError
"""


@cases(
    reached_by_an_error_handler=RECOVER
    + """
        def recover(state, error: NodeError): return Command(goto="b")
        g = StateGraph(State).add_node(fails, error_handler=recover).add_node(b).add_edge(START, "fails")
        assert g.add_edge("b", END).compile().invoke({})["log"] == ["b"]
    """,
    reached_by_the_default_error_handler=RECOVER
    + """
        def recover(state, error: NodeError): return Command(goto="b")
        g = StateGraph(State).add_node(fails).add_node(b).add_edge(START, "fails").add_edge("b", END)
        assert g.set_node_defaults(error_handler=recover).compile().invoke({})["log"] == ["b"]
    """,
    loop_left_by_the_default_error_handler=RECOVER
    + """
        g = StateGraph(State).set_node_defaults(error_handler=lambda state: {"text": "over"}).add_sequence([a, fails])
        assert g.add_edge(START, "a").add_edge("fails", "a").compile().invoke({}, FEW_STEPS)["text"] == "over"
    """,
    reached_by_the_input="""
        g = StateGraph(State).add_node(a).add_sequence([b, c]).add_edge(START, "a").compile(InMemorySaver())
        g.invoke({}, THREAD)
        assert g.invoke(Command(goto=[Send("b", {})]), THREAD)["log"] == ["a", "b", "c"]
    """,
    reached_by_an_update="""
        g = StateGraph(State).add_node(a).add_edge(START, "a").add_node(c)
        g.add_node(b)  # warning: unreachable-node
        graph = g.add_edge("b", "c").compile(InMemorySaver())
        graph.update_state(THREAD, {"x": 1}, as_node="b")
        assert graph.invoke(None, THREAD)["log"] == ["c"]
    """,
    reached_by_a_tool_of_another_file={
        "moves.py": """
            from langchain_core.tools import tool
            @tool
            def escalate():
                "Hand over."
                return Command(goto="b")
        """,
        "graph.py": """
            from langgraph.prebuilt import ToolNode
            from moves import escalate
            g = StateGraph(MessagesState).add_node(ToolNode([escalate])).add_node("b", lambda state: {})
            g.add_edge(START, "tools").add_edge("b", END).compile()
        """,
    },
    leftover_node="""
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        g.add_node(b).compile().invoke({})  # warning: unreachable-node
    """,
    state_as_a_cache="""
        def words(state):
            if not (text := state.get("text")):
                text = state["text"] = "a b"  # warning: lost-mutation
            return text.split()
        def count(state): return {"x": len(words(state))}
        assert StateGraph(State).add_node(count).add_edge(START, "count").compile().invoke({})["x"] == 2
    """,
    default_put_in_the_state="""
        def count(state):
            if "text" not in state:
                state["text"] = ""  # warning: lost-mutation
            return {"x": 1}
        StateGraph(State).add_node(count).add_edge(START, "count").compile().invoke({})
    """,
    old_value_before_any_write="""
        def first(state): return state  # warning: reducer-duplicates
        def second(state): return {"log": state["log"] + ["n"]}  # warning: reducer-duplicates
        graph = StateGraph(State).add_sequence([first, second, a]).add_edge(START, "first").compile()
        assert graph.invoke({"log": []})["log"] == ["n", "a"]
    """,
    default_that_this_input_never_reads="""
        class Letter(State):
            tone: str = "warm"  # warning: typeddict-default
        def write(state): return {"text": state["tone"] if state["x"] else ""}
        StateGraph(Letter).add_node(write).add_edge(START, "write").compile().invoke({"x": 0})
    """,
    lost_reducer_that_the_nodes_make_up_for="""
        class Notes(TypedDict):
            log: Optional[Annotated[list, operator.add]]  # warning: lost-reducer
        def note(state): return {"log": [*state["log"], "n"]}
        graph = StateGraph(Notes).add_node(note).add_edge(START, "note").compile()
        assert graph.invoke({"log": [1]})["log"] == [1, "n"]
    """,
    config_that_is_never_used="""
        def node(state, config: dict = None): return {}  # warning: parameter-not-injected
        StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    end_in_quotes="""
        def route(state): return "END"  # warning: unknown-node
        StateGraph(State).add_node(a).add_edge(START, "a").add_conditional_edges("a", route).compile().invoke({})
    """,
    edge_to_the_end_after_compiling="""
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        graph = g.compile()
        g.add_edge("a", END)  # warning: change-after-compile
        assert graph.invoke({})["log"] == ["a"]
    """,
    leftover_node_whose_keys_others_write="""
        def count(state): return {"x": 1}
        def recount(state): return {"x": 2}
        def show(state): return {"text": str(state["x"])}
        g = StateGraph(State).add_sequence([count, show]).add_edge(START, "count")
        assert g.add_node(recount).compile().invoke({})["text"] == "1"  # warning: unreachable-node
    """,
)
def test_a_working_program_gets_no_error(case):
    check(case)


def test_a_word_in_another_file_changes_nothing():
    graph = """
        from ledger import fetch
        g = StateGraph(State).add_node("a", lambda state: fetch(state)).add_node(b)
        g.add_edge(START, "a").add_edge("b", END)
    """
    beside = {"graph.py": graph, "rota.py": "handoff = goto = PARENT = as_node = Send = 1"}
    assert messages(beside, "unreachable-node") == messages(graph, "unreachable-node") != []


def test_parallel_nodes_are_not_told_to_return_the_same_key():
    case = """
        def first(state): state["text"] = "t"
        StateGraph(State).add_node(first).add_node(b).add_edge(START, "first").add_edge(START, "b")
    """
    (message,) = messages(case, "lost-mutation")
    assert "before the branches split" in message
