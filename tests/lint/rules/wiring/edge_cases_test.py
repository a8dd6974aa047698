"""Rarer spellings of each fault, the code that only looks like one, and what the messages advise."""

import pytest

from tests.support.wiring import cases, check, messages


@cases(
    whole_state_past_a_filled_input="""
        def node(state): return {**state, "x": 1}  # error: reducer-duplicates (AssertionError)
        assert StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({"log": [1]})["log"] == [1]
    """,
    old_list_from_a_helper="""
        def noted(history, entry): return list(history or []) + [entry]
        def node(state): return {"log": noted(state.get("log"), "n")}  # error: reducer-duplicates (AssertionError)
        assert StateGraph(State).add_sequence([a, node]).add_edge(START, "a").compile().invoke({})["log"] == ["a", "n"]
    """,
    old_list_sliced_whole="""
        def node(state):
            log = state["log"][:]
            log += ["n"]
            return {"log": log}  # error: reducer-duplicates (AssertionError)
        assert StateGraph(State).add_sequence([a, node]).add_edge(START, "a").compile().invoke({})["log"] == ["a", "n"]
    """,
    list_extended_by_an_operator="""
        def node(state):
            state.log += ["n"]
            return {"log": state.log}  # error: reducer-duplicates (AssertionError)
        assert StateGraph(Model).add_sequence([a, node]).add_edge(START, "a").compile().invoke({})["log"] == ["a", "n"]
    """,
    sequence_type_with_an_imported_add="""
        from collections.abc import Sequence
        from operator import add
        class Notes(TypedDict):
            log: Annotated[Sequence[str], add]
        def node(state): return {"log": ", ".join(["x"])}  # error: reducer-type (TypeError)
        StateGraph(Notes).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    append_on_a_model_is_lost="""
        class Notes(BaseModel):
            notes: list[str] = []
        def node(state):
            state.notes.append("n")  # warning: lost-mutation (AssertionError)
            return {}
        graph = StateGraph(Notes).add_node(node).add_edge(START, "node").compile()
        assert graph.invoke({"notes": []})["notes"]
    """,
    assigned_in_one_branch="""
        def node(state):
            if state["x"]:
                state["text"] = "t"  # error: lost-mutation (AssertionError)
                return Command(goto=END)
            return {"text": "other"}
        assert StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({"x": 1}).get("text")
    """,
    parallel_writers_two_steps_on="""
        def one(state): return {"text": "1"}
        def two(state):
            try:
                return {"text": "2"}  # error: parallel-write (InvalidUpdateError)
            except Exception:
                return {"text": "failed"}
        g = StateGraph(State).add_sequence([a, one]).add_sequence([b, two])
        g.add_edge(START, "a").add_edge(START, "b").compile().invoke({})
    """,
    parallel_by_a_comprehension_over_a_constant="""
        WORKERS = {"one": lambda s: {"x": 1}, "two": lambda s: {"x": 2}}  # error: parallel-write (InvalidUpdateError)
        g = StateGraph(State)
        for name, worker in WORKERS.items():
            g.add_node(name, worker)
        g.set_conditional_entry_point(lambda s: list(WORKERS)).compile().invoke({})
    """,
    uneven_after_sends="""
        g = StateGraph(State).add_node(a).add_node(b).add_node(c).add_node("join", lambda s: {"log": ["j"]})
        g.add_conditional_edges(START, lambda s: [Send("a", {}), Send("b", {})]).add_edge("a", "join")
        g.add_edge("b", "c").add_edge("c", "join")  # warning: uneven-fan-in (AssertionError)
        assert g.compile().invoke({})["log"].count("j") == 1
    """,
    loop_whose_exit_is_not_in_the_router="""
        def route(state): return "again" if state["x"] else "again"  # error: endless-loop (GraphRecursionError)
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        g.add_conditional_edges("a", route, {"again": "a", "done": END})
        g.compile().invoke({"x": 1}, FEW_STEPS)
    """,
    entry_only_in_the_other_branch="""
        def build(quick):
            g = StateGraph(State).add_node(a)
            if quick:
                return g.compile()  # error: missing-entrypoint (ValueError)
            return g.add_edge(START, "a").compile()
        build(os.environ.get("PATH"))
    """,
    entry_set_too_late="""
        g = StateGraph(State).add_node(a)
        graph = g.compile()
        g.set_entry_point("a")  # error: change-after-compile (ValueError)
    """,
    optional_config_in_a_bound_method="""
        class Flow:
            async def __call__(self, s, config: dict | None = None):  # error: parameter-not-injected (AssertionError)
                assert config
        asyncio.run(StateGraph(State).add_node("n", Flow()).add_edge(START, "n").compile().ainvoke({}))
    """,
    class_for_an_instance="""
        class Load:
            def __call__(self, state): return {}
        g = StateGraph(State).add_node("load", Load)  # error: node-not-callable (TypeError)
        g.add_edge(START, "load").compile().invoke({})
    """,
    default_read_as_an_inherited_key={
        "base.py": """
            class Base(TypedDict):
                tags: list = []  # error: typeddict-default (KeyError)
        """,
        "graph.py": """
            from base import Base
            class Job(Base):
                x: int
            graph = StateGraph(Job).add_node("n", lambda s: {"x": len(s["tags"])}).add_edge(START, "n").compile()
            graph.invoke(Job(x=1))
        """,
    },
    default_whose_writer_comes_first="""
        class Job(TypedDict):
            tries: int = 0
        def start(state): return {"tries": 0}
        def again(state): return {"tries": state["tries"] + 1}
        StateGraph(Job).add_sequence([start, again]).add_edge(START, "start").compile().invoke({})
    """,
    handler_that_lets_the_pause_through_by_a_helper="""
        def let_through(error):
            if isinstance(error, GraphInterrupt):
                raise error
        def node(state):
            try:
                return {"text": interrupt("?")}
            except Exception as error:
                let_through(error)
                return {}
        graph = StateGraph(State).add_node(node).add_edge(START, "node").compile(InMemorySaver())
        assert "__interrupt__" in graph.invoke({"x": 1}, THREAD)
    """,
    assigned_in_a_router_for_its_own_use_on_a_copy="""
        def route(state):
            state = dict(state)
            state["x"] = 0
            return END
        StateGraph(State).add_conditional_edges(START, route).compile().invoke({})
    """,
    none_from_another_file_is_ruled_out={
        "parsing.py": """
            def way_in(text): return END if "PATH" in text else None
        """,
        "graph.py": """
            from parsing import way_in
            def tested(state):
                way = way_in(os.environ)
                if way is None:
                    raise ValueError
                return way
            def typed(state):
                way = way_in(os.environ)
                if not isinstance(way, str):
                    raise ValueError
                return way
            def fallback(state): return way_in(os.environ) or END
            g = StateGraph(State).add_node("node", a).add_edge(START, "node")
            for route in (tested, typed, fallback):
                g.add_conditional_edges("node", route)
            g.compile().invoke({})
        """,
    },
    key_written_only_for_the_parent="""
        class Inner(TypedDict):
            x: int
        def leave(state): return Command(graph=Command.PARENT, update={"text": "t"})
        inner = StateGraph(Inner).add_node(leave).add_edge(START, "leave").compile()
        assert StateGraph(State).add_node("inner", inner).add_edge(START, "inner").compile().invoke({"x": 1})["text"]
    """,
    key_removed_before_the_return="""
        def node(state):
            update = {"x": 1, "scratch": 2}
            if state.get("text"):
                update["x"] = update["scratch"]
            update.pop("scratch")
            return {key: value for key, value in {**update, "more": 1}.items() if key in State.__annotations__}
        StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    managed_value_and_a_generic_schema="""
        from typing import Generic, TypeVar
        from langgraph.managed import RemainingSteps
        T = TypeVar("T")
        class Job(TypedDict, Generic[T]):
            left: RemainingSteps
            item: T
        def node(state: Job[int]): return {"item": state["left"]}
        StateGraph(Job).add_node(node).add_edge(START, "node").compile().invoke({"item": 1})
    """,
    model_state_with_a_dict_hint_and_a_method="""
        class Job(Model):
            def get(self, key, default=None): return getattr(self, key, default)
            def bumped(self): return {"x": self.x + 1}
        def node(state: dict): return {"text": state.get("text"), **state.bumped()}
        StateGraph(Job).add_node(node).add_edge(START, "node").compile().invoke({"x": 1})
    """,
    typed_dict_node_before_a_router_without_a_hint="""
        def node(state: State): return {"x": 1}
        g = StateGraph(Model).add_node(node).add_edge(START, "node")
        g.add_conditional_edges("node", lambda s: END if s["x"] else "node").compile().invoke({})
    """,
)
def test_rarer_spellings(case):
    check(case)


@pytest.mark.parametrize(
    ("rule", "wiring", "advice"),
    [
        ("unknown-node", 'g.add_edge("load", "lod")', "`load`"),
        ("unknown-node", 'g.add_edge("load", "END")', "the constant `END`"),
        ("invalid-edge", 'g.add_edge("load", a)', '`"load"`'),
        ("invalid-edge", 'g.add_edge("load", ["load", END])', "one edge for each"),
        ("node-not-callable", 'g.add_node("inner", StateGraph(Model))', "`compile()`"),
        ("router-label", 'g.add_conditional_edges("load", lambda s: "don", {"done": END})', "`done`"),
        ("router-label", 'g.add_conditional_edges("load", lambda s: s["x"] > 1)', "{True: ..., False: END}"),
        ("state-access", 'g.add_node("n", lambda s: {"x": s.x})', '`state["x"]`'),
        ("undeclared-write", 'g.add_node("n", lambda s: {"txet": ""})', "`text`"),
        ("node-return", 'g.add_node("n", lambda s: "load")', "Command(goto=...)"),
    ],
)
def test_the_message_names_the_cure(rule, wiring, advice):
    [message] = messages(f'g = StateGraph(State).add_node("load", a).add_edge(START, "load")\n{wiring}', rule)
    assert advice in message
