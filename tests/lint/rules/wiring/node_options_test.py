"""Error handlers, timeouts, overwrites, joins and the builder's other options."""

import inspect

import pytest
from langgraph.graph import StateGraph

from agentme_tools.workflow.libraries.langgraph import BUILDER_APIS
from tests.support.wiring import cases, check

FAILS = """
        from langgraph.errors import NodeError
        def fail(state): raise ValueError("no")
"""
RUN = '.add_edge(START, "fail").compile().invoke({"x": 1})'


@cases(
    without_its_hint=f"""{FAILS}
        def recover(state, error): return {{}}  # error: parameter-not-injected (TypeError)
        StateGraph(State).add_node(fail, error_handler=recover){RUN}
    """,
    hinted_as_exception=f"""{FAILS}
        def recover(state, error: Exception): return {{}}  # error: parameter-not-injected (TypeError)
        StateGraph(State).set_node_defaults(error_handler=recover).add_node(fail){RUN}
    """,
    undeclared_write=f"""{FAILS}
        def recover(state, error: NodeError): return {{"txet": "t"}}  # error: undeclared-write (AssertionError)
        assert "text" in StateGraph(State).add_node(fail, error_handler=recover){RUN}
    """,
    returns_text=f"""{FAILS}
        def recover(state, error: NodeError): return "sorry"  # error: node-return (InvalidUpdateError)
        StateGraph(State).add_node(fail, error_handler=recover){RUN}
    """,
    its_own_hint_hides_nothing=f"""{FAILS}
        class Text(TypedDict):
            text: str
        def recover(state: Text, error: NodeError): return {{"x": state["x"]}}
        StateGraph(State).add_node(fail, error_handler=recover){RUN}
    """,
)
def test_error_handlers(case):
    check(case)


@cases(
    default_timeout="""
        g = StateGraph(State).set_node_defaults(timeout=5)
        g.add_node(a)  # error: node-policy (ValueError)
        g.add_edge(START, "a").compile()
    """,
    no_timeout='StateGraph(State).add_node(a, timeout=None).add_edge(START, "a").compile().invoke({})',
    policy_without_a_cache="""
        from langgraph.types import CachePolicy
        runs = []
        g = StateGraph(State).add_node("n", lambda state: runs.append(1), cache_policy=CachePolicy())
        graph = g.add_edge(START, "n").compile()  # warning: node-policy (AssertionError)
        graph.invoke({"x": 1}), graph.invoke({"x": 1})
        assert len(runs) == 1
    """,
    checkpointer_given_to_the_builder="""
        g = StateGraph(State, checkpointer=InMemorySaver())  # error: unknown-option (AssertionError)
        assert g.add_node(a).add_edge(START, "a").compile().checkpointer
    """,
    condition_on_a_plain_edge="""
        g = StateGraph(State).add_node(a)
        g.add_edge(START, "a", condition=bool)  # error: unknown-option (TypeError)
    """,
    writer_with_another_hint="""
        def node(state, writer: object): return {}  # error: parameter-not-injected (TypeError)
        StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    store_whose_hint_is_a_string="""
        from langgraph.store.base import BaseStore
        from langgraph.store.memory import InMemoryStore
        def node(state, store: "BaseStore | None" = None):  # error: parameter-not-injected (AssertionError)
            assert store
        StateGraph(State).add_node(node).add_edge(START, "node").compile(store=InMemoryStore()).invoke({})
    """,
    two_lambdas_after_one_node="""
        g = StateGraph(State).add_node(a).add_node(b).add_conditional_edges(START, lambda state: "a")
        g.add_conditional_edges(START, lambda state: "b")  # error: invalid-edge (ValueError)
    """,
)
def test_options(case):
    check(case)


@pytest.mark.parametrize("api", BUILDER_APIS.values(), ids=BUILDER_APIS)
def test_the_builders_keywords_are_langgraphs(api):
    real = inspect.signature(getattr(StateGraph, api.name, StateGraph.__init__)).parameters
    deprecated = {"config_schema", "input", "output", "retry"}
    assert set(api.keywords) - deprecated == real.keys() - {"self", "kwargs"}
    assert api.takes_any_keyword == ("kwargs" in real)


def returning(value, mark):
    return f"""
        def node(state): return {value}  # error: node-return ({mark})
        graph = StateGraph(State).add_node(node).add_edge(START, "node").compile()
        assert graph.invoke({{"x": 1}}) != {{"x": 1, "log": []}}
    """


@cases(
    whole_update_overwritten=returning('Overwrite({"x": 2})', "AssertionError"),
    positional_command=returning('Command({"x": 2})', "TypeError"),
    goto_a_function=returning("Command(goto=a)", "TypeError"),
    text_as_update=returning('Command(update="done")', "AssertionError"),
    command_from_a_router="""
        def route(state): return Command(update={"x": 1}, goto="a")  # error: router-label (TypeError)
        StateGraph(State).add_node(a).add_conditional_edges(START, route, ["a"]).compile().invoke({})
    """,
    two_overwrites="""
        def reset(state): return {"log": Overwrite([])}
        def restart(state): return {"log": Overwrite(["r"])}  # error: parallel-write (InvalidUpdateError)
        g = StateGraph(State).add_node(reset).add_node(restart)
        g.add_edge(START, "reset").add_edge(START, "restart").compile().invoke({})
    """,
    one_overwrite="""
        def reset(state): return {"log": Overwrite([])}
        StateGraph(State).add_node(reset).add_node(a).add_edge(START, "reset").add_edge(START, "a").compile().invoke({})
    """,
    edge_beside_a_join="""
        g = StateGraph(State).add_sequence([a, b]).add_node(c).add_edge(START, "a").add_edge("a", "c")
        g.add_edge(["a", "b"], "c")  # warning: uneven-fan-in (AssertionError)
        assert g.compile().invoke({})["log"].count("c") == 1
    """,
    edge_in_the_step_of_a_join="""
        g = StateGraph(State).add_node(a).add_node(b).add_node(c).add_edge(START, "a").add_edge(START, "b")
        assert g.add_edge("a", "c").add_edge(["a", "b"], "c").compile().invoke({})["log"].count("c") == 1
    """,
    writers_sixty_steps_after_the_fork="""
        def write(state): return {"x": 1}  # error: parallel-write (InvalidUpdateError)
        g = StateGraph(State)
        for side in "lr":
            g.add_sequence([(f"{side}{n}", a) for n in range(60)]).add_node(side, write)
            g.add_edge(START, f"{side}0").add_edge(f"{side}59", side)
        g.compile().invoke({})
    """,
    goto_as_an_early_exit="""
        def check(state): return Command(goto="b") if state["x"] else {}
        g = StateGraph(State).add_node(check).add_node(a).add_node(b).add_edge(START, "check")
        g.add_edge("check", "a")  # warning: static-edge-override (AssertionError)
        assert g.compile().invoke({"x": 1})["log"] == ["b"]
    """,
)
def test_returns_and_steps(case):
    check(case)


@cases(
    state_with_a_foreign_base="""
        class Open(eval("State")):
            summary: str
        def node(state): return {"sumary": "s", "text": "t"}  # warning: undeclared-write (AssertionError)
        assert "summary" in StateGraph(Open).add_node(node).add_edge(START, "node").compile().invoke({"x": 1})
    """,
    hint_that_langgraph_does_not_read="""
        def node(state: State): return {"x": state["txet"]}  # warning: undeclared-read (KeyError)
        graph = StateGraph(dict).add_node("n", RunnableLambda(node)).add_edge(START, "n").compile()
        graph.invoke({"text": "t"})
    """,
    node_of_unknown_name="""
        g = StateGraph(State).add_node(eval("'first'"), a).add_node("second", b).add_edge(START, "first")
        g.add_edge("first", "secnod").compile()  # warning: unknown-node (ValueError)
    """,
    beside_a_node_that_cannot_be_read="""
        def node(state): return {"summary": "s"}  # warning: undeclared-write (AssertionError)
        g = StateGraph(State).add_node(node).add_node("other", eval("a")).add_edge(START, "node")
        assert "summary" in g.add_edge("node", "other").compile().invoke({})
    """,
    got_by_a_node_written_for_the_state="""
        def node(state: State): return {"text": state.get("model", "none")}  # warning: undeclared-read (AssertionError)
        graph = StateGraph(State).add_node(node).add_edge(START, "node").compile()
        assert graph.invoke(eval('{"model": "m"}'))["text"] == "m"
    """,
    attribute_that_starts_like_pydantics="""
        def node(state):
            state.model_dump_json()
            return {"text": state.model_name}  # error: undeclared-read (AttributeError)
        StateGraph(Model).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    under_a_foreign_decorator="""
        @eval("lambda function: function")
        def node(state): return {"txet": "t"}  # warning: undeclared-write (AssertionError)
        assert "text" in StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({"x": 1})
    """,
)
def test_a_wrong_key_or_name_is_found_where_much_is_unknown(case):
    check(case)
