"""Cases in the shapes that whole applications take: packages, factories, base classes and prebuilt parts."""

from tests.support.wiring import cases, check


@cases(
    package_with_an_enum_and_a_route_table={
        "app/__init__.py": "from .flow import build",
        "app/names.py": """
            class Step(str, Enum):
                LOAD = "load"
                SAVE = "save"
        """,
        "app/routes.py": """
            from .names import Step
            class Router:
                def __init__(self, limit): self.limit = limit
                def __call__(self, state: Model) -> str:
                    if state.x > self.limit:
                        return "retry"  # error: router-label (KeyError)
                    return Step.SAVE.value
        """,
        "app/flow.py": """
            from . import routes
            from .names import Step
            PATHS = {Step.SAVE.value: Step.SAVE.value}
            def build():
                g = StateGraph(Model)
                for name, step in {Step.LOAD: a, Step.SAVE: b}.items():
                    g.add_node(name.value, step)
                g.add_edge(START, Step.LOAD.value)
                return g.add_conditional_edges(Step.LOAD.value, routes.Router(1), PATHS | {"end": END}).compile()
        """,
        "graph.py": """
            from app import build
            build().invoke({"x": 5})
        """,
    },
    subclass_overrides_a_node="""
        class Base:
            def build(self):
                g = StateGraph(State).add_node("one", self.one).add_node("two", self.two)
                return g.add_edge(START, "one").add_edge(START, "two").compile()
            def one(self, state): return {"x": 1}
            def two(self, state): return {"text": "t"}
        class Child(Base):
            def two(self, state): return {"x": 2}  # error: parallel-write (InvalidUpdateError)
        Child().build().invoke({})
    """,
    nodes_registered_by_a_decorator="""
        builder = StateGraph(State)
        def node(function):
            builder.add_node(function.__name__, function)
            return function
        @node
        def load(state): return {}
        @node
        def save(state): return {"text": "saved"}  # warning: unreachable-node (AssertionError)
        builder.add_edge(START, "load")
        assert builder.compile().invoke({"x": 1}).get("text")
    """,
    router_bound_by_a_partial="""
        def route(state, on_success, on_failure="recover"):
            return on_success if state["x"] else on_failure  # error: unknown-node (AssertionError)
        g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a")
        g.add_conditional_edges("a", functools.partial(route, on_success="b"))
        assert len(g.compile().invoke({"x": 0})["log"]) == 2
    """,
    runnable_around_an_async_function="""
        async def load(state): return {}
        graph = StateGraph(State).add_node("load", RunnableLambda(load)).add_edge(START, "load").compile()
        graph.invoke({})  # error: async-node-sync-call (TypeError)
    """,
    graph_behind_a_cached_getter="""
        @functools.cache
        def get_graph():
            return StateGraph(State).add_node(a).add_edge(START, "a").compile(checkpointer=InMemorySaver())
        def handle(x):
            return get_graph().invoke({"x": x})  # error: missing-thread-id (ValueError)
        handle(1)
    """,
    graph_passed_to_a_runner={
        "runner.py": """
            def run(graph, x):
                return graph.invoke({"x": x})  # error: missing-thread-id (ValueError)
        """,
        "graph.py": """
            from runner import run
            graph = StateGraph(State).add_node(a).add_edge(START, "a").compile(checkpointer=InMemorySaver())
            run(graph, 1)
        """,
    },
    graph_in_a_lazy_property="""
        class Service:
            def __init__(self): self._graph = None
            async def load(self, state): return {}
            @property
            def graph(self):
                if self._graph is None:
                    self._graph = StateGraph(State).add_node("load", self.load).add_edge(START, "load").compile()
                return self._graph
            def run(self): return self.graph.invoke({})  # error: async-node-sync-call (TypeError)
        Service().run()
    """,
    resumed_in_a_loop={
        "flow.py": """
            from langgraph import types
            def ask(state): return {"text": types.interrupt("?")}
            g = StateGraph(State).add_node(ask).add_edge(START, "ask")
            graph = g.compile()  # error: resume-without-checkpointer (RuntimeError)
        """,
        "graph.py": """
            from flow import graph
            async def main():
                given = {"x": 1}
                while "__interrupt__" in await graph.ainvoke(given, THREAD):
                    given = Command(resume="yes")
            asyncio.run(main())
        """,
    },
    async_saver_not_entered="""
        from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
        class Service:
            def __init__(self, path): self.saver = AsyncSqliteSaver.from_conn_string(path)
            def build(self):
                g = StateGraph(State).add_node(a).add_edge(START, "a")
                return g.compile(checkpointer=self.saver)  # error: invalid-checkpointer (TypeError)
        Service(":memory:").build()
    """,
    builder_extended_by_an_importer={
        "flow.py": """
            builder = StateGraph(State).add_node(a).add_edge(START, "a")
            graph = builder.compile()
        """,
        "graph.py": """
            from flow import builder, graph
            builder.add_node(b).add_edge("a", "b")  # error: change-after-compile (AssertionError)
            assert "b" in graph.invoke({})["log"]
        """,
    },
    parallel_subgraphs_share_a_key="""
        class Job(TypedDict):
            x: int
        def part(): return StateGraph(Job).add_node("n", lambda s: {"x": 1}).add_edge(START, "n").compile()
        g = StateGraph(Job).add_node("one", part())
        g.add_node("two", part())  # error: parallel-write (InvalidUpdateError)
        g.add_edge(START, "one").add_edge(START, "two").compile().invoke({"x": 0})
    """,
    sends_to_a_chain_of_workers="""
        def fan(state): return [Send("work", {**state, "text": letter}) for letter in state["text"]]
        def work(state):
            update = {}
            update["x"] = len(state["text"])  # error: parallel-write (InvalidUpdateError)
            return update
        StateGraph(State).add_node(work).add_conditional_edges(START, fan).compile().invoke({"text": "ab"})
    """,
    uneven_branches_wired_from_a_table="""
        EDGES = [(START, "a"), (START, "b"), ("b", "c"), ("a", "join"), ("c", "join")]
        g = StateGraph(State).add_node(a).add_node(b).add_node(c).add_node("join", lambda s: {"log": ["j"]})
        for source, target in EDGES:
            g.add_edge(source, target)  # warning: uneven-fan-in (AssertionError)
        assert g.compile().invoke({})["log"].count("j") == 1
    """,
    state_model_rebuilt_with_the_old_list="""
        def node(state: Model) -> Model:
            return Model(x=1, log=state.log + ["n"])  # error: reducer-duplicates (AssertionError)
        assert StateGraph(Model).add_sequence([a, node]).add_edge(START, "a").compile().invoke({})["log"] == ["a", "n"]
    """,
    list_appended_to_and_state_returned="""
        def node(state):
            state["log"].append("n")
            return state  # error: reducer-duplicates (AssertionError)
        assert StateGraph(State).add_sequence([a, node]).add_edge(START, "a").compile().invoke({})["log"] == ["a", "n"]
    """,
    list_cleared_on_the_state="""
        def reset(state):
            return {"log": [], "x": 0}  # warning: reducer-clear (AssertionError)
        assert not StateGraph(Data).add_sequence([a, reset]).add_edge(START, "a").compile().invoke({})["log"]
    """,
    key_outside_the_output_of_a_typed_update="""
        class Update(TypedDict):
            verdict: str
        def node(state) -> Update: return Update(verdict="ok")  # error: undeclared-write (AssertionError)
        assert "verdict" in StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({"x": 1})
    """,
    tools_node_with_another_name="""
        from langgraph.prebuilt import ToolNode, tools_condition
        def chat(state): return {"messages": [AIMessage("", tool_calls=[{"name": "t", "args": {}, "id": "1"}])]}
        g = StateGraph(MessagesState).add_node(chat).add_node("act", ToolNode([])).add_edge(START, "chat")
        g.add_conditional_edges("chat", tools_condition)  # error: unknown-node (ValueError)
        g.add_edge("act", END).compile()
    """,
    goto_target_missing_from_the_hint="""
        def decide(state) -> Command[Literal["a", "gone"]]:  # error: unknown-node (ValueError)
            return Command(goto="a")
        StateGraph(State).add_node(decide).add_node(a).add_edge(START, "decide").compile()
    """,
    goto_to_a_node_that_the_parent_lacks="""
        def leave(state): return Command(goto="bee", graph=Command.PARENT)  # error: unknown-node (AssertionError)
        inner = StateGraph(State).add_node(leave).add_edge(START, "leave").compile()
        g = StateGraph(State).add_node("inner", inner).add_node(b).add_edge(START, "inner").add_edge("b", END)
        assert g.compile().invoke({"x": 1})["log"] == ["b"]
    """,
    read_by_a_router_of_a_key_in_a_constant="""
        class Keys:
            SCORE = "score"
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        g.add_conditional_edges("a", lambda s: END if s[Keys.SCORE] > 1 else "a")  # error: undeclared-read (KeyError)
        g.compile().invoke({})
    """,
    node_hidden_behind_a_decorator_without_wraps="""
        def logged(function):
            def wrapper(state): return function(state)
            return wrapper
        @logged
        def load(state): return {}
        g = StateGraph(State).add_node(load)
        g.add_edge(START, "load").compile()  # error: unknown-node (ValueError)
    """,
    config_lost_by_a_lambda="""
        def node(state, config): return {}
        g = StateGraph(State)
        g.add_node("n", lambda state, cfg: node(state, cfg))  # error: parameter-not-injected (TypeError)
        g.add_edge(START, "n").compile().invoke({})
    """,
)
def test_faults(case):
    check(case)


@cases(
    optional_step_whose_name_is_a_variable="""
        def build(hook=None):
            g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a")
            last = "a"
            if hook is not None:
                g.add_node("hook", hook).add_edge("a", "hook")
                last = "hook"
            return g.add_conditional_edges(last, lambda s: "b" if s["x"] else END).compile()
        build(c).invoke({"x": 0})
    """,
    router_that_sends_only_without_the_edge="""
        def build(hook):
            def route(state):
                if hook is not None:
                    return state["text"]
                return [Send("b", {})]
            g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a")
            if hook is not None:
                g.add_node(c).add_edge("a", "c")
            return g.add_conditional_edges("a", route, ["c"] if hook is not None else ["b"]).compile()
        build(os.environ.get("PATH")).invoke({"text": "c"})
    """,
    router_label_behind_the_flag_that_adds_it="""
        class Flow:
            def __init__(self, review): self.review = review
            def route(self, state): return "review" if self.review and state["x"] else "done"
            def build(self):
                g, paths = StateGraph(State).add_node(a).add_edge(START, "a"), {"done": END}
                if self.review:
                    g.add_node(b)
                    paths["review"] = "b"
                return g.add_conditional_edges("a", self.route, paths).compile()
        Flow(False).build().invoke({"x": 1})
        Flow(True).build().invoke({"x": 1})
    """,
    router_target_behind_a_flag_that_is_off="""
        REVIEW = False
        def route(state): return "b" if REVIEW else END
        g = StateGraph(State).add_node(a).add_edge(START, "a").add_conditional_edges("a", route)
        if REVIEW:
            g.add_node(b)
        g.compile().invoke({})
    """,
    checkpointer_and_thread_under_one_flag="""
        def run(remember):
            g = StateGraph(State).add_node(a).add_edge(START, "a")
            if remember:
                graph = g.compile(InMemorySaver())
            else:
                graph = g.compile()
            return graph.invoke({}, THREAD) if remember else graph.invoke({})
        run(True), run(False)
    """,
    compiled_early_in_one_branch="""
        def build(short):
            g = StateGraph(State).add_node(a).add_edge(START, "a")
            if short:
                return g.compile()
            return g.add_node(b).add_edge("a", "b").compile()
        build(False).invoke({})
    """,
    parallel_writers_that_take_turns="""
        def one(state): return {"x": 1} if state["text"] == "one" else {}
        def two(state): return {"x": 2} if state["text"] == "two" else {}
        g = StateGraph(State).add_node(one).add_node(two)
        g.add_edge(START, "one").add_edge(START, "two").compile().invoke({"text": "one"})
    """,
    one_send_for_each_kind_of_worker="""
        def one(task): return {"x": 1}
        def two(task): return {"text": "t"}
        def fan(state): return [Send(name, {}) for name in ("one", "two")]
        StateGraph(State).add_node(one).add_node(two).add_conditional_edges(START, fan).compile().invoke({})
    """,
    old_list_replaced_by_overwrite="""
        def node(state): return {"log": Overwrite(state["log"] + ["n"])}
        def last(state): return {"log": [state["log"][-1]]}
        StateGraph(State).add_sequence([a, node, last]).add_edge(START, "a").compile().invoke({})
    """,
    reducer_that_clears_or_takes_one_item="""
        def merge(old, new):
            if not new:
                return []
            return old + (new if isinstance(new, list) else [new])
        class Notes(TypedDict):
            log: Annotated[list, merge]
        def one(state): return {"log": "x"}
        def clear(state): return {"log": []}
        assert not StateGraph(Notes).add_sequence([one, clear]).add_edge(START, "one").compile().invoke({})["log"]
    """,
    input_and_output_schemas="""
        class In(TypedDict):
            question: str
        class Out(TypedDict):
            answer: str
        def one(state: In): return {"text": state["question"]}
        def two(state): return {"answer": state["text"]}
        g = StateGraph(State, input_schema=In, output_schema=Out).add_sequence([one, two]).add_edge(START, "one")
        assert g.compile().invoke({"question": "q"}) == {"answer": "q"}
    """,
    state_that_is_a_plain_dict_or_a_list="""
        StateGraph(dict).add_node("n", lambda s: {"any": s["key"]}).add_edge(START, "n").compile().invoke({"key": 1})
        g = StateGraph(Annotated[list, operator.add]).add_node("n", lambda s: ["x"])
        g.add_edge(START, "n").compile().invoke([])
    """,
    wrapper_that_turns_a_result_into_an_update="""
        def writes(key):
            def decorate(function):
                @functools.wraps(function)
                def wrapper(state): return {key: function(Model(**state), "extra")}
                return wrapper
            return decorate
        @writes("text")
        def node(state, extra): return f"{state.x} {extra}"
        StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({"x": 1})
    """,
    wrapper_that_takes_names_or_functions="""
        def link(g, *steps):
            names = [each if isinstance(each, str) else each.__name__ for each in steps]
            for source, target in zip(names, names[1:]):
                g.add_edge(source, target)
        g = StateGraph(State).add_node(a).add_node(b)
        link(g, START, a, b, END)
        g.compile().invoke({})
    """,
    hint_under_type_checking_hides_nothing="""
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from small import Small
        def node(state: "Small"): return {"x": len(state["text"])}
        StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({"text": "t"})
    """,
    loop_that_a_goto_in_a_helper_leaves="""
        def step(state): return Command(update={"log": [1]}, goto=END if len(state["log"]) > 2 else "step")
        StateGraph(State).add_node("step", lambda s: step(s)).add_edge(START, "step").compile().invoke({})
    """,
    interrupt_outside_the_try="""
        def node(state):
            answer = interrupt("?")
            try:
                return {"x": int(answer)}
            except Exception:
                return {"x": interrupt("A number?")}
        StateGraph(State).add_node(node).add_edge(START, "node").compile(InMemorySaver()).invoke({"x": 0}, THREAD)
    """,
    router_with_a_default_after_a_loop="""
        def route(state):
            for word in state["text"].split():
                if word == "a":
                    return "a"
            else:
                return END
        def retrying(state):
            while True:
                try:
                    return END
                except ValueError:
                    continue
        g = StateGraph(State).add_node(a).add_conditional_edges(START, route).add_conditional_edges("a", retrying)
        g.compile().invoke({"text": "a"})
    """,
    label_of_an_enum_field_in_a_match="""
        class Job(BaseModel):
            name: Name
        def route(state: Job):
            match state.name:
                case Name.A | Name.B: return "n"
                case Name.C: return END
        g = StateGraph(Job).add_node("n", lambda s: None)
        g.add_conditional_edges(START, route).compile().invoke({"name": "a"})
    """,
)
def test_correct_look_alikes(case):
    check(case)
