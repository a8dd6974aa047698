"""Faults in what nodes read from the state and write to it."""

from tests.support.wiring import cases, check


@cases(
    typo_in_a_command="""
        def node(state): return Command(update={"txet": "t"})  # error: undeclared-write (AssertionError)
        assert StateGraph(Model).add_node(node).add_edge(START, "node").compile().invoke({"x": 1}).get("text")
    """,
    key_added_in_a_helper={
        "keys.py": """
            SUMMARY = "summary"
            def finish(update):
                update[SUMMARY] = "done"  # error: undeclared-write (AssertionError)
                return update
        """,
        "graph.py": """
            from keys import finish
            async def node(state): return finish(dict(x=1))
            graph = StateGraph(Data).add_node(node).add_edge(START, "node").compile()
            assert "summary" in asyncio.run(graph.ainvoke({}))
        """,
    },
    key_beside_a_spread_state="""
        class Plain(TypedDict):
            x: int
        def node(state): return {**state, "y": 1}  # error: undeclared-write (AssertionError)
        assert "y" in StateGraph(Plain).add_node(node).add_edge(START, "node").compile().invoke({"x": 1})
    """,
    key_beside_a_tool_node="""
        from langgraph.prebuilt import ToolNode, tools_condition
        class Chat(MessagesState):
            topic: str
        def chat(state: Chat): return {"message": [AIMessage("hi")]}  # error: undeclared-write (AssertionError)
        g = StateGraph(Chat).add_node(chat).add_node(ToolNode([])).add_edge(START, "chat")
        g.add_conditional_edges("chat", tools_condition).add_edge("tools", "chat")
        assert len(g.compile().invoke({"messages": ["x"]})["messages"]) == 2
    """,
    key_that_another_hint_declares="""
        class Private(TypedDict):
            secret: str
        def hide(state): return {"secret": "s"}
        def show(state: Private): return {"text": state["secret"]}
        assert StateGraph(State).add_sequence([hide, show]).add_edge(START, "hide").compile().invoke({})["text"] == "s"
    """,
    keys_of_a_send_payload="""
        def work(task): return {"log": [task["item"]]}
        def fan(state): return [Send("work", {"item": x}) for x in "ab"]
        StateGraph(State).add_node(work).add_conditional_edges(START, fan, ["work"]).compile().invoke({})
    """,
    key_missing_from_a_send_payload="""
        def work(state): return {"log": [state["text"]]}  # error: undeclared-read (KeyError)
        def fan(state): return [Send("work", {"item": x}) for x in state["text"]]
        StateGraph(State).add_node(work).add_conditional_edges(START, fan, ["work"]).compile().invoke({"text": "ab"})
    """,
    misspelt_attribute="""
        class Flow:
            def __call__(self, state: Model): return {"x": state.ex}  # error: undeclared-read (AttributeError)
        StateGraph(Model).add_node("n", Flow()).add_edge(START, "n").compile().invoke({})
    """,
    misspelt_in_a_formatted_string="""
        def prompt(data): return f"About {data['topic']!r:>10}"  # error: undeclared-read (KeyError)
        def node(state): return {"text": prompt(state)}
        StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    hidden_by_a_dataclass_hint="""
        @dataclass
        class Small:
            x: int
        def node(state: Small): return {"text": state.text}  # error: undeclared-read (AttributeError)
        StateGraph(Data).add_node(node).add_edge(START, "node").compile().invoke({"x": 1})
    """,
    hidden_by_messages_state="""
        class Chat(MessagesState):
            topic: str
        def route(state: MessagesState): return END if state["topic"] else END  # error: undeclared-read (KeyError)
        StateGraph(Chat).add_conditional_edges(START, route).compile().invoke({"topic": "t"})
    """,
    item_of_a_model="""
        def node(state): return {"x": state["x"] + 1}  # error: state-access (TypeError)
        StateGraph(Model).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    get_on_a_dataclass="""
        def node(state: Data): return {"x": state.get("x", 0)}  # error: state-access (AttributeError)
        StateGraph(Data).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    attribute_of_a_typed_dict="""
        def route(state): return END if state.x else "a"  # error: state-access (AttributeError)
        StateGraph(State).add_node(a).add_conditional_edges(START, route).compile().invoke({"x": 1})
    """,
    either_style_by_a_test="""
        def read(state): return state["x"] if isinstance(state, dict) else state.x
        def probe(state): return state.x if hasattr(state, "x") else state.get("x")
        def node(state): return {"x": read(state) + probe(state) + getattr(state, "x", 0)}
        for schema in (State, Model):
            StateGraph(schema).add_node(node).add_edge(START, "node").compile().invoke({"x": 1})
    """,
    model_that_acts_as_a_dict="""
        class Both(Model):
            def __getitem__(self, key): return getattr(self, key)
            @property
            def double(self): return self.x * 2
        def node(state): return {"x": state["x"] + state.double + state.model_dump()["x"]}
        def plain(state: Model): return {"x": dict(state)["x"] + vars(state)["x"] + state.model_copy().x}
        def typed(state: State): return {"x": state["x"]}
        StateGraph(Both).add_sequence([node, plain, typed]).add_edge(START, "node").compile().invoke({"x": 1})
    """,
    attribute_assigned="""
        async def node(state: Model):
            state.x += 1  # error: lost-mutation (AssertionError)
            return {"text": "t"}
        graph = StateGraph(Model).add_node(node).add_edge(START, "node").compile()
        assert asyncio.run(graph.ainvoke({"x": 1}))["x"] == 2
    """,
    counter_in_a_router="""
        def count(state):
            state.update(x=state["x"] + 1)  # error: lost-mutation (GraphRecursionError)
        def route(state):
            count(state)
            return END if state["x"] > 2 else "a"
        g = StateGraph(State).add_node(a).add_edge(START, "a").add_conditional_edges("a", route)
        g.compile().invoke({"x": 0}, FEW_STEPS)
    """,
    assigned_in_a_node_that_logs_its_state="""
        import logging
        logger = logging.getLogger(__name__)
        def node(state):
            logger.debug("state: %s", state)
            state["text"] = "t"  # error: lost-mutation (AssertionError)
        assert StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({"x": 1}).get("text")
    """,
    assigned_and_returned="""
        class Plain(BaseModel):
            x: int = 0
        def whole(state):
            state.x = 1
            return state
        def part(state):
            state.x += 1
            return {"x": state.x}
        assert StateGraph(Plain).add_sequence([whole, part]).add_edge(START, "whole").compile().invoke({})["x"] == 2
    """,
    default_in_a_messages_state="""
        class Chat(MessagesState):
            tries: int = 0  # error: typeddict-default (KeyError)
        class Flow:
            def node(self, state): return {"tries": state["tries"] + 1}
        StateGraph(Chat).add_node("n", Flow().node).add_edge(START, "n").compile().invoke({"messages": []})
    """,
    default_whose_key_every_caller_passes="""
        class Job(TypedDict):
            tries: int = 0
        def node(state): return {"tries": state["tries"] + 1}
        StateGraph(Job).add_node(node).add_edge(START, "node").compile().invoke({"tries": 0})
    """,
    undeclared_attribute_of_a_model="""
        def finish(state):
            state.done = True  # error: undeclared-write (ValueError)
            return {"x": 1}
        StateGraph(Model).add_node(finish).add_edge(START, "finish").compile().invoke({})
    """,
    undeclared_attribute_under_a_handler="""
        def finish(state):
            try:
                state.done = True  # warning: undeclared-write
            except ValueError:
                pass
        StateGraph(Model).add_node(finish).add_edge(START, "finish").compile().invoke({})
    """,
    attributes_that_a_model_allows="""
        class Open(Model, extra="allow"): ...
        class Loose(Model):
            model_config = {"extra": "allow"}
        def note(state):
            state.scratch = 1
        def tested(state):
            state._seen = True
            if hasattr(state, "done"):
                state.done = True
        for schema, node in ((Open, note), (Loose, note), (Data, note), (Model, tested)):
            StateGraph(schema).add_node("n", node).add_edge(START, "n").compile().invoke({})
    """,
)
def test_keys(case):
    check(case)


@cases(
    parallel_in_a_loop="""
        def make(word):
            def node(state): return {"text": word}  # error: parallel-write (InvalidUpdateError)
            return node
        g = StateGraph(Model)
        for word in ("x", "y"):
            g.add_node(word, make(word)).add_edge(START, word)
        g.compile().invoke({})
    """,
    parallel_after_a_goto_list="""
        def fork(state): return Command(goto=["one", "two"])
        async def one(state): return Command(update={"x": 1})
        async def two(state): return {"x": 2}  # error: parallel-write (InvalidUpdateError)
        g = StateGraph(Data).add_node(fork).add_node(one).add_node(two).add_edge(START, "fork")
        asyncio.run(g.compile().ainvoke({}))
    """,
    parallel_models="""
        class Plain(BaseModel):
            x: int = 0
        def one(state): return Plain(x=1)
        def two(state): return Plain(x=2)  # error: parallel-write (InvalidUpdateError)
        StateGraph(Plain).add_node(one).add_node(two).add_edge(START, "one").add_edge(START, "two").compile().invoke({})
    """,
    sends_appended_in_a_loop="""
        def fan(state):
            sends = []
            for letter in state.text:
                sends.append(Send(node=Name.A, arg={"letter": letter}))
            return Command(goto=sends)
        def work(task): return {"text": task["letter"]}  # error: parallel-write (InvalidUpdateError)
        StateGraph(Model).add_node(fan).add_node(Name.A, work).add_edge(START, "fan").compile().invoke({"text": "ab"})
    """,
    one_send_from_a_node="""
        def hand(state): return Send("work", {"letter": "a"})
        def work(task): return {"text": task["letter"]}
        assert StateGraph(State).add_node(hand).add_node(work).add_edge(START, "hand").compile().invoke({})["text"]
    """,
    writers_in_exclusive_branches="""
        def one(state): return {"x": 1}
        def two(state): return {"x": 2}
        def build(flag):
            g = StateGraph(State).add_node(one).add_node(two)
            if flag:
                g.add_edge(START, "one").add_edge("one", "two")
            if not flag:
                g.add_edge(START, "two").add_edge("two", END)
            return g.compile()
        build(True).invoke({})
        g = StateGraph(State).add_node(one).add_node(two)
        g.add_conditional_edges(START, lambda s: ["one"] if s["x"] else ["two"]).compile().invoke({"x": 0})
    """,
    reducer_by_an_alias="""
        Latest = Annotated[int, lambda old, new: new]
        class Shared(TypedDict):
            x: Latest
            log: NotRequired[Annotated[list, operator.add]]
        def one(state): return {"x": 1, "log": [1]}
        def two(state): return {"x": 2, "log": [2]}
        g = StateGraph(Shared).add_node(one).add_node(two)
        g.add_edge(START, "one").add_edge(START, "two").compile().invoke({})
    """,
    old_list_appended_to="""
        def node(state):
            log = state.get("log", [])
            log.append("n")
            return {"log": log}  # error: reducer-duplicates (AssertionError)
        assert StateGraph(State).add_sequence([a, node]).add_edge(START, "a").compile().invoke({})["log"] == ["a", "n"]
    """,
    old_list_spread="""
        def node(state): return Command(update={"log": [*state.log, "n"]})  # error: reducer-duplicates (AssertionError)
        assert StateGraph(Data).add_sequence([a, node]).add_edge(START, "a").compile().invoke({})["log"] == ["a", "n"]
    """,
    model_copied="""
        def node(state): return state.model_copy(update={"x": 1})  # error: reducer-duplicates (AssertionError)
        assert StateGraph(Model).add_sequence([a, node]).add_edge(START, "a").compile().invoke({})["log"] == ["a"]
    """,
    counter_added_to_itself="""
        class Count(TypedDict):
            n: Annotated[int, operator.add]
        def node(state): return {"n": state["n"] + 1}  # error: reducer-duplicates (AssertionError)
        assert StateGraph(Count).add_node(node).add_edge(START, "node").compile().invoke({"n": 1})["n"] == 2
    """,
    own_reducer_that_allows_none="""
        def extend(old, new):
            '''Join two lists.'''
            return (old or []) + (new or [])
        class Notes(TypedDict):
            log: Annotated[list, extend]
        def node(state): return state  # error: reducer-duplicates (AssertionError)
        assert StateGraph(Notes).add_sequence([a, node]).add_edge(START, "a").compile().invoke({})["log"] == ["a"]
    """,
    whole_state_with_add_messages="""
        def node(state): return state
        def more(state): return {"messages": state["messages"] + [AIMessage("hi")]}
        graph = StateGraph(MessagesState).add_sequence([node, more]).add_edge(START, "node").compile()
        assert len(graph.invoke({"messages": ["x"]})["messages"]) == 2
    """,
    subgraph_from_a_factory={
        "inner.py": "def build(): return StateGraph(State).add_node(b).add_edge(START, 'b').compile()",
        "graph.py": """
            import inner
            g = StateGraph(State).add_node(a).add_edge(START, "a").add_edge("a", "inner")
            g.add_node("inner", inner.build())  # error: reducer-duplicates (AssertionError)
            assert g.compile().invoke({})["log"] == ["a", "b"]
        """,
    },
    subgraph_first_with_a_filled_input="""
        inner = StateGraph(State).add_node(b).add_edge(START, "b").compile()
        g = StateGraph(State).add_node("inner", inner)  # error: reducer-duplicates (AssertionError)
        assert g.add_edge(START, "inner").compile().invoke({"log": ["old"]})["log"] == ["old", "b"]
    """,
    subgraph_invoked_by_a_node="""
        inner = StateGraph(State).add_node(b).add_edge(START, "b").compile()
        async def node(state):
            return await inner.ainvoke(state)  # error: reducer-duplicates (AssertionError)
        graph = StateGraph(State).add_sequence([a, node]).add_edge(START, "a").compile()
        assert asyncio.run(graph.ainvoke({}))["log"] == ["a", "b"]
    """,
    subgraph_key_taken_from_its_result="""
        inner = StateGraph(State).add_node(b).add_edge(START, "b").compile()
        def node(state):
            result = inner.invoke({"log": state["log"]})
            return {"log": result["log"]}  # error: reducer-duplicates (AssertionError)
        assert StateGraph(State).add_sequence([a, node]).add_edge(START, "a").compile().invoke({})["log"] == ["a", "b"]
    """,
    subgraph_given_none_of_the_list="""
        inner = StateGraph(State).add_node(b).add_edge(START, "b").compile()
        def node(state): return inner.invoke({"x": 1})
        def tail(state): return {"log": inner.invoke(state)["log"][len(state["log"]):]}
        graph = StateGraph(State).add_sequence([a, node, tail]).add_edge(START, "a").compile()
        assert graph.invoke({})["log"] == ["a", "b", "b"]
    """,
    message_without_a_list="""
        def node(state): return {"log": AIMessage("hi")}  # error: reducer-type (TypeError)
        StateGraph(Data).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    reply_without_a_list="""
        class Flow:
            def __init__(self, llm): self.llm = llm
            async def node(self, state):
                reply = await self.llm.ainvoke("hi")
                return {"log": reply}  # error: reducer-type (TypeError)
        g = StateGraph(State).add_node("n", Flow(FakeListChatModel(responses=["x"])).node).add_edge(START, "n")
        asyncio.run(g.compile().ainvoke({}))
    """,
    reply_with_add_messages="""
        llm = FakeListChatModel(responses=["x"])
        def node(state): return {"messages": llm.invoke("hi")}
        StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile().invoke({"messages": []})
    """,
    number_field_into_a_list="""
        def node(state): return {"log": state["x"]}  # error: reducer-type (TypeError)
        StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({"x": 1})
    """,
    dicts_added="""
        class Scores(TypedDict):
            by_name: Annotated[dict, operator.add]
        def node(state): return {"by_name": {"x": 1}}  # error: reducer-type (TypeError)
        StateGraph(Scores).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
    reset_by_a_method="""
        class Flow:
            def reset_history(self, state):
                return Command(update={"log": list()})  # warning: reducer-clear (AssertionError)
        g = StateGraph(Model).add_node("n", Flow().reset_history).add_edge(START, "n")
        assert not g.compile().invoke({"log": [1]})["log"]
    """,
    cleared_as_the_docstring_says="""
        def start_over(state):
            '''Clear the log before the next round.'''
            return {"log": []}  # warning: reducer-clear (AssertionError)
        graph = StateGraph(State).add_node("n", start_over).add_edge(START, "n").compile()
        assert not graph.invoke({"log": [1]})["log"]
    """,
    nothing_to_add="""
        def search(state): return {"log": ["hit"] if state["x"] else []}
        def quiet(state): return {}
        def silent(state): return None
        StateGraph(State).add_sequence([search, quiet, silent]).add_edge(START, "search").compile().invoke({"x": 0})
    """,
    reducer_inside_optional="""
        class Notes(TypedDict):
            log: Optional[Annotated[list, operator.add]]  # error: lost-reducer (AssertionError)
        assert len(StateGraph(Notes).add_sequence([a, b]).add_edge(START, "a").compile().invoke({})["log"]) == 2
    """,
    reducer_in_a_union_by_an_alias={
        "kinds.py": "Log = Annotated[list, operator.add]",
        "graph.py": """
            from kinds import Log
            @dataclass
            class Notes:
                log: Log | None = None  # error: lost-reducer (AssertionError)
            assert len(StateGraph(Notes).add_sequence([a, b]).add_edge(START, "a").compile().invoke({})["log"]) == 2
        """,
    },
    reducer_before_a_field="""
        class Notes(BaseModel):
            log: Annotated[list, operator.add, Field(description="d")] = []  # error: lost-reducer (AssertionError)
        assert len(StateGraph(Notes).add_sequence([a, b]).add_edge(START, "a").compile().invoke({})["log"]) == 2
    """,
)
def test_reducers(case):
    check(case)
