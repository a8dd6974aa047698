"""Faults in what the builder is told, and in how the compiled graph is called."""

from tests.support.wiring import cases, check


@cases(
    in_a_class="""
        class Flow:
            def __init__(self):
                self.builder = StateGraph(Model)
                self.builder.add_node(Name.A, a)
                self.wire()
            def wire(self):
                self.builder.set_entry_point(Name.A)
                self.builder.add_edge(start_key=Name.A, end_key=Name.B)  # error: unknown-node (ValueError)
        Flow().builder.compile()
    """,
    in_a_path_map="""
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        g.add_conditional_edges("a", lambda s: s["x"] > 1, {
            True: "again",  # error: unknown-node (ValueError)
            False: END,
        }).compile()
    """,
    in_interrupt_before="""
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        g.compile(InMemorySaver(), interrupt_before=["aa"])  # error: unknown-node (ValueError)
    """,
    end_in_quotes="""
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        g.add_edge("a", "END").compile()  # error: unknown-node (ValueError)
    """,
    function_for_a_target="""
        g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a")
        g.add_edge("a", b).compile()  # error: invalid-edge (ValueError)
    """,
    method_for_a_source="""
        class Flow:
            def load(self, state): return {}
            def build(self):
                g = StateGraph(State).add_node(self.load).add_edge(START, "load")
                return g.add_edge(self.load, END).compile()  # error: invalid-edge (TypeError)
        Flow().build()
    """,
    function_in_a_path_map="""
        g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a")
        g.add_conditional_edges("a", lambda s: "go", {"go": b}).compile()  # error: invalid-edge (ValueError)
    """,
    list_of_targets="""
        g = StateGraph(State).add_node(a).add_node(b)
        g.add_edge(START, ["a", "b"]).compile()  # error: invalid-edge (TypeError)
    """,
    edge_from_end="""
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        g.add_edge(END, "a")  # error: invalid-edge (ValueError)
    """,
    edge_into_start="""
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        g.add_edge("a", START)  # error: invalid-edge (ValueError)
    """,
    router_back_to_start="""
        def route(state):
            return END if state["x"] else START  # error: invalid-edge (ValueError)
        StateGraph(State).add_node(a).add_edge(START, "a").add_conditional_edges("a", route).compile().invoke({"x": 0})
    """,
    join_before_its_nodes="""
        g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a").add_edge(START, "b")
        g.add_edge(["a", "b"], "c")  # error: invalid-edge (ValueError)
        g.add_node(c).compile()
    """,
    plain_edge_before_its_nodes="""
        StateGraph(State).add_edge(START, "a").add_edge("a", "b").add_node(a).add_node(b).compile().invoke({})
    """,
    no_entry_after_a_sequence="""
        def build():
            return StateGraph(Data).add_sequence([a, b]).compile()  # error: missing-entrypoint (ValueError)
        build()
    """,
    entry_set_in_another_file={
        "wire.py": "def enter(builder): builder.set_conditional_entry_point(lambda s: 'a')",
        "graph.py": """
            from wire import enter
            g = StateGraph(State).add_node(a)
            enter(g)
            g.compile().invoke({})
        """,
    },
    unreachable_beside_a_router="""
        def route(state) -> Literal["b", "__end__"]: return "b" if state.x else END
        g = StateGraph(Model).add_node(a).add_node(b).add_edge(START, "a").add_conditional_edges("a", route)
        g.add_node(Name.C, c)  # warning: unreachable-node (AssertionError)
        assert "c" in g.compile().invoke({"x": 1})["log"]
    """,
    unreachable_after_a_model_call="""
        model = FakeListChatModel(responses=["hi"])
        def chat(state): return {"messages": [model.invoke(state["messages"])]}
        def tidy(state): return {"messages": [AIMessage("bye")]}
        g = StateGraph(MessagesState).add_node(chat).add_edge(START, "chat").add_edge("tidy", END)
        g.add_node(tidy)  # error: unreachable-node (AssertionError)
        assert len(g.compile().invoke({"messages": ["x"]})["messages"]) == 3
    """,
    reached_by_a_goto_in_another_file={
        "nodes.py": "def jump(state): return Command(goto=Name.B)",
        "graph.py": """
            import nodes
            g = StateGraph(State).add_node("jump", nodes.jump).add_node(b).add_edge(START, "jump")
            assert g.compile().invoke({})["log"] == ["b"]
        """,
    },
    name_twice_in_a_loop="""
        g = StateGraph(State)
        for step in (a, b):
            g.add_node("step", step)  # error: duplicate-node (ValueError)
        g.add_edge(START, "step").compile()
    """,
    name_twice_through_a_sequence="""
        g = StateGraph(State).add_sequence([a, b]).add_edge(START, "a")
        g.add_node(Name.B, c)  # error: duplicate-node (ValueError)
    """,
    name_in_each_exclusive_branch="""
        def build(mode):
            g = StateGraph(State)
            if mode == "fast":
                g.add_node("step", a)
            if mode == "slow":
                g.add_node("step", b)
            match mode:
                case "fast": g.add_node("last", b)
                case _: g.add_node("last", c)
            try:
                g.add_node("tail", a)
            except ImportError:
                g.add_node("tail", b)
            return g.add_edge(START, "step").add_edge("step", "last").add_edge("last", "tail").compile()
        build("fast").invoke({})
    """,
    bar_in_a_computed_name="""
        g = StateGraph(State)
        for kind in ["x"]:
            g.add_node(f"load|{kind}", a).add_edge(START, f"load|{kind}")  # error: reserved-name (ValueError)
    """,
    reserved_key_in_a_model="""
        class Saved(Model):
            checkpoint_id: str = ""  # error: reserved-name (ValueError)
        StateGraph(Saved).add_node(a).add_edge(START, "a").compile()
    """,
    node_named_like_a_key="""
        StateGraph(State).add_node("text", a).add_edge(START, "text").compile().invoke({})
    """,
    change_after_compile_in_a_class="""
        class Flow:
            def __init__(self):
                self.builder = StateGraph(State).add_node(a).add_edge(START, "a")
                self.graph = self.builder.compile()
                self.extend()
            def extend(self):
                self.builder.add_node(b).add_edge("a", "b")  # error: change-after-compile (AssertionError)
        assert "b" in Flow().graph.invoke({})["log"]
    """,
    compiled_again_after_a_change="""
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        short = g.compile()
        assert "b" in g.add_node(b).add_edge("a", "b").compile().invoke({})["log"]
    """,
    node_called_without_its_state="""
        class Flow:
            def load(self, state): return {"x": state["x"]}
            def build(self):
                return StateGraph(State).add_node("load", self.load())  # error: node-not-callable (TypeError)
        Flow().build().add_edge(START, "load").compile()
    """,
    node_called_whose_result_is_unknown="""
        def load(state): return dict(os.environ, **state)
        g = StateGraph(State).add_node("load", load())  # error: node-not-callable (TypeError)
        g.add_edge(START, "load").compile()
    """,
    async_node_called="""
        async def load(state): return {}
        g = StateGraph(State).add_node("load", load({}))  # error: node-not-callable (TypeError)
        g.add_edge(START, "load").compile()
    """,
    router_called="""
        def route(state): return "a" if state.get("x") else END
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        g.add_conditional_edges("a", route({}))  # error: node-not-callable (TypeError)
    """,
    subgraph_not_compiled="""
        inner = StateGraph(State).add_node(a).add_edge(START, "a")
        StateGraph(State).add_node("inner", inner).add_edge(START, "inner")  # error: node-not-callable (TypeError)
    """,
    factory_called="""
        def make(word):
            def node(state): return {"text": word}
            return node
        StateGraph(State).add_node("say", make("hi")).add_edge(START, "say").compile().invoke({})
    """,
)
def test_the_builder(case):
    check(case)


@cases(
    saver_from_a_helper={
        "saving.py": """
            from langgraph.checkpoint.sqlite import SqliteSaver
            def saver(): return SqliteSaver.from_conn_string(":memory:")
        """,
        "graph.py": """
            from saving import saver
            g = StateGraph(State).add_node(a).add_edge(START, "a")
            g.compile(saver())  # error: invalid-checkpointer (TypeError)
        """,
    },
    saver_class="""
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        g.compile(checkpointer=InMemorySaver)  # error: invalid-checkpointer (TypeError)
    """,
    saver_entered_by_a_stack="""
        from langgraph.checkpoint.sqlite import SqliteSaver
        with contextlib.ExitStack() as stack:
            saver = stack.enter_context(SqliteSaver.from_conn_string(":memory:"))
            StateGraph(State).add_node(a).add_edge(START, "a").compile(saver).invoke({}, THREAD)
    """,
    no_thread_in_a_method="""
        class Service:
            def __init__(self):
                self.memory = InMemorySaver()
                self.graph = StateGraph(State).add_node(a).add_edge(START, "a").compile(checkpointer=self.memory)
            async def run(self, x):
                return await self.graph.ainvoke({"x": x}, config=FEW_STEPS)  # error: missing-thread-id (ValueError)
        asyncio.run(Service().run(1))
    """,
    no_thread_in_another_file={
        "flow.py": "def build(saver=None): return StateGraph(State).add_node(a).add_edge(START, 'a').compile(saver)",
        "graph.py": """
            from flow import build
            def main():
                build().invoke({})
                config = RunnableConfig(configurable={"user": "x"})
                list(build(InMemorySaver()).stream({}, config))  # error: missing-thread-id (KeyError)
            main()
        """,
    },
    thread_given_in_other_ways="""
        graph = StateGraph(State).add_node(a).add_edge(START, "a").compile(InMemorySaver())
        graph.with_config(THREAD).invoke({})
        graph.invoke({}, {"thread_id": "2"})
        graph.invoke({}, RunnableConfig(configurable={"thread_id": "3"}))
        graph.batch([{}], [THREAD])
        config = {"configurable": {}}
        config["configurable"]["thread_id"] = "4"
        graph.invoke({}, config)
    """,
    resumed_in_a_class="""
        class Service:
            def __init__(self):
                g = StateGraph(State).add_node("ask", self.ask).add_edge(START, "ask")
                self.graph = g.compile()  # error: resume-without-checkpointer (RuntimeError)
            def ask(self, state): return {"text": interrupt("?")}
            def answer(self, text): return self.graph.invoke(Command(resume=text), THREAD)
        Service().answer("yes")
    """,
    resumed_through_a_subgraph="""
        def ask(state): return {"text": interrupt("?")}
        inner = StateGraph(State).add_node(ask).add_edge(START, "ask").compile()
        g = StateGraph(State).add_node("inner", inner).add_edge(START, "inner")
        graph = g.compile()  # error: resume-without-checkpointer (RuntimeError)
        graph.invoke(Command(resume="yes"), THREAD)
    """,
    continued_after_a_static_pause="""
        g = StateGraph(State).add_node(a).add_edge(START, "a")
        graph = g.compile(interrupt_before=["a"])  # error: resume-without-checkpointer (EmptyInputError)
        graph.invoke({}, THREAD)
        graph.invoke(None, THREAD)
    """,
    parent_has_the_checkpointer="""
        def ask(state): return {"text": interrupt("?")}
        inner = StateGraph(State).add_node(ask).add_edge(START, "ask").compile()
        graph = StateGraph(State).add_node("inner", inner).add_edge(START, "inner").compile(InMemorySaver())
        graph.invoke({}, THREAD)
        assert graph.invoke(Command(resume="yes"), THREAD)["text"] == "yes"
    """,
    a_server_resumes="""
        def ask(state): return {"text": interrupt("?")}
        graph = StateGraph(State).add_node(ask).add_edge(START, "ask").compile()
    """,
    async_callable_instance={
        "nodes.py": """
            class Load:
                async def __call__(self, state): return {}
        """,
        "graph.py": """
            from nodes import Load
            def build(): return StateGraph(State).add_node("load", Load()).add_edge(START, "load").compile()
            def main(): return list(build().stream({}))  # error: async-node-sync-call (TypeError)
            main()
        """,
    },
    async_partial="""
        async def load(state, x): return {"x": x}
        graph = StateGraph(State).add_node("load", functools.partial(load, x=1)).add_edge(START, "load").compile()
        graph.invoke({})  # error: async-node-sync-call (TypeError)
    """,
    async_router="""
        async def route(state): return END
        graph = StateGraph(State).add_node(a).add_edge(START, "a").add_conditional_edges("a", route).compile()
        graph.invoke({})  # error: async-node-sync-call (TypeError)
    """,
    async_or_not_by_one_flag="""
        async def load(state): return {}
        def run(use_async):
            g = StateGraph(State).add_node("load", load if use_async else a).add_edge(START, "load").compile()
            return asyncio.run(g.ainvoke({})) if use_async else g.invoke({})
        run(True), run(False)
    """,
)
def test_compiling_and_invoking(case):
    check(case)
