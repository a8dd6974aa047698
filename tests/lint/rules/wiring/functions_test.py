"""Faults in a node's own function: its parameters, its result and its `except` clauses."""

import pytest

from tests.support.lint import lint_files
from tests.support.recovery import run_project
from tests.support.wiring import cases, check


@cases(
    text_from_a_method="""
        class Flow:
            async def node(self, state):
                return f"x is {state.x}"  # error: node-return (InvalidUpdateError)
        asyncio.run(StateGraph(Model).add_node("n", Flow().node).add_edge(START, "n").compile().ainvoke({}))
    """,
    router_added_as_a_node="""
        g = StateGraph(State).add_node("n", lambda s: s["x"] > 1)  # error: node-return (InvalidUpdateError)
        g.add_edge(START, "n").compile().invoke({"x": 1})
    """,
    list_field="""
        def node(state): return state["log"]  # error: node-return (InvalidUpdateError)
        StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    list_with_a_reply="""
        llm = FakeListChatModel(responses=["x"])
        def node(state): return [llm.invoke("hi")]  # error: node-return (InvalidUpdateError)
        StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile().invoke({"messages": []})
    """,
    bare_reply="""
        llm = FakeListChatModel(responses=["x"])
        def node(state): return llm.invoke("hi")  # error: node-return (AssertionError)
        graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
        assert graph.invoke({"messages": []})["messages"]
    """,
    content_of_a_reply="""
        llm = FakeListChatModel(responses=["x"])
        def node(state): return llm.invoke("hi").content  # error: node-return (InvalidUpdateError)
        StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    object_with_no_state_key="""
        class Grade(BaseModel):
            score: int
        def node(state): return Grade(score=1)  # error: node-return (AssertionError)
        assert "score" in StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({"x": 0})
    """,
    trailing_comma="""
        def node(state): return {"x": len(state)},  # error: node-return (InvalidUpdateError)
        StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    list_of_sends="""
        def fan(state): return [Send("a", {}) for _ in state.text]  # error: node-return (InvalidUpdateError)
        StateGraph(Data).add_node(fan).add_node(a).add_edge(START, "fan").compile().invoke({"text": "xy"})
    """,
    updates_of_every_kind="""
        from langchain_core.output_parsers import JsonOutputParser
        llm = FakeListChatModel(responses=['{"x": 1}'])
        def parsed(state): return (llm | JsonOutputParser()).invoke("hi")
        def model(state): return Model(x=1)
        def commands(state): return [Command(update={"x": 2}), {"text": "t"}]
        StateGraph(Model).add_sequence([parsed, model, commands]).add_edge(START, "parsed").compile().invoke({})
    """,
    lambda_around_a_coroutine="""
        async def load(state, x): return {"x": x}
        g = StateGraph(State).add_node("n", lambda s: load(s, 1))  # error: unawaited-return (InvalidUpdateError)
        asyncio.run(g.add_edge(START, "n").compile().ainvoke({}))
    """,
    plain_decorator_on_a_coroutine="""
        def timed(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs):
                return function(*args, **kwargs)  # error: unawaited-return (InvalidUpdateError)
            return wrapper
        @timed
        async def load(state): return {}
        g = StateGraph(State).add_node(load)
        asyncio.run(g.add_edge(START, "load").compile().ainvoke({}))
    """,
    helper_of_another_file_not_awaited={
        "service.py": """
            class Service:
                async def fetch(self): return {"x": 1}
        """,
        "graph.py": """
            from service import Service
            service = Service()
            async def node(state):
                result = service.fetch()
                return result  # error: unawaited-return (InvalidUpdateError)
            asyncio.run(StateGraph(State).add_node(node).add_edge(START, "node").compile().ainvoke({}))
        """,
    },
    decorator_for_both_kinds="""
        import inspect
        def timed(function):
            if inspect.iscoroutinefunction(function):
                @functools.wraps(function)
                async def wrapper(state): return await function(state)
            else:
                @functools.wraps(function)
                def wrapper(state): return function(state)
            return wrapper
        @timed
        async def load(state): return {}
        def blocking(state): return asyncio.run(load(state))
        asyncio.run(StateGraph(State).add_sequence([load, blocking]).add_edge(START, "load").compile().ainvoke({}))
    """,
    config_by_another_name="""
        class Flow:
            def node(self, state, cfg: RunnableConfig): return {}  # error: parameter-not-injected (TypeError)
        StateGraph(State).add_node("n", Flow().node).add_edge(START, "n").compile().invoke({})
    """,
    config_as_a_quoted_union="""
        def node(state, config: "RunnableConfig | None" = None):  # error: parameter-not-injected (AssertionError)
            assert config
        StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    config_of_a_router="""
        def route(state, *, config: dict[str, Any]): return END  # error: parameter-not-injected (TypeError)
        StateGraph(State).add_conditional_edges(START, route).compile().invoke({})
    """,
    method_without_an_instance="""
        class Flow:
            def node(self, state): return {}  # error: parameter-not-injected (TypeError)
        StateGraph(State).add_node("n", Flow.node).add_edge(START, "n").compile().invoke({})
    """,
    no_parameter_for_the_state="""
        def node(): return {}  # error: parameter-not-injected (TypeError)
        StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    parameters_that_are_filled="""
        from langgraph.runtime import Runtime
        def one(state, config: Optional[RunnableConfig], runtime: Runtime, writer): return {}
        def two(state, config: RunnableConfig | None, size=3): return {}
        def three(size, state, config): return {}
        def four(*args): return {}
        g = StateGraph(State).add_sequence([one, two, ("three", functools.partial(three, 1)), four])
        g.add_edge(START, "one").compile().invoke({})
    """,
    swallowed_around_a_helper={
        "asking.py": "def ask(question): return interrupt(question)",
        "graph.py": """
            from asking import ask
            async def node(state):
                try:
                    return {"text": ask("?")}
                except (ValueError, Exception) as error:  # error: interrupt-swallowed (AssertionError)
                    return {"text": str(error)}
            graph = StateGraph(State).add_node(node).add_edge(START, "node").compile(InMemorySaver())
            assert "__interrupt__" in asyncio.run(graph.ainvoke({}, THREAD))
        """,
    },
    swallowed_by_a_decorator="""
        def safe(function):
            @functools.wraps(function)
            def wrapper(state):
                with contextlib.suppress(Exception):  # error: interrupt-swallowed (AssertionError)
                    return function(state)
            return wrapper
        @safe
        def node(state): return {"text": interrupt("?")}
        graph = StateGraph(State).add_node(node).add_edge(START, "node").compile(InMemorySaver())
        assert "__interrupt__" in graph.invoke({"x": 1}, THREAD)
    """,
    swallowed_around_a_subgraph="""
        def ask(state): return {"text": interrupt("?")}
        inner = StateGraph(State).add_node(ask).add_edge(START, "ask").compile()
        def node(state):
            try:
                return {"text": inner.invoke({})["text"]}
            except Exception:  # error: interrupt-swallowed (AssertionError)
                return {}
        graph = StateGraph(State).add_node(node).add_edge(START, "node").compile(InMemorySaver())
        assert "__interrupt__" in graph.invoke({"x": 1}, THREAD)
    """,
    turned_into_another_error="""
        def node(state):
            try:
                return {"text": interrupt("?")}
            except Exception as error:  # error: interrupt-swallowed (RuntimeError)
                raise RuntimeError("failed") from error
        StateGraph(State).add_node(node).add_edge(START, "node").compile(InMemorySaver()).invoke({}, THREAD)
    """,
    raised_again_first="""
        def node(state):
            try:
                return {"text": interrupt("?")}
            except GraphInterrupt:
                raise
            except Exception:
                return {}
        graph = StateGraph(State).add_node(node).add_edge(START, "node").compile(InMemorySaver())
        assert "__interrupt__" in graph.invoke({"x": 1}, THREAD)
    """,
)
def test_functions(case):
    check(case)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("hint", "is_filled"),
    [("RunnableConfig | None", False), ("RunnableConfig", True), ("Optional[RunnableConfig]", True)],
)
def test_postponed_annotations_make_the_hint_of_config_a_string(hint, is_filled):
    source = f"""
        from __future__ import annotations
        from typing import Optional, TypedDict
        from langchain_core.runnables import RunnableConfig
        from langgraph.graph import START, StateGraph
        def node(state, config: {hint} = None): return {{"filled": config is not None}}
        graph = StateGraph(TypedDict("State", {{"filled": bool}})).add_node(node).add_edge(START, "node").compile()
    """
    files = {"graph.py": source}
    assert run_project(files, preamble="\n")["graph"].invoke({})["filled"] is is_filled
    assert [each.rule for each in lint_files(files, "wiring", preamble="\n")] == ["parameter-not-injected"] * (
        not is_filled
    )
