"""Faults in where a run goes: routers, `goto`, joins and loops."""

from tests.support.wiring import cases, check


@cases(
    enum_label="""
        class Way(Enum):
            ON = 1
            OFF = 2
        class Flow:
            def route(self, state):
                if state.x:
                    return Way.OFF  # error: router-label (KeyError)
                return Way.ON
            def build(self):
                g = StateGraph(Data).add_node(a).add_node(b).add_edge(START, "a")
                return g.add_conditional_edges("a", self.route, path_map={Way.ON: "b"}).compile()
        Flow().build().invoke({"x": 1})
    """,
    end_missing_from_a_list={
        "routes.py": """
            async def route(state):
                way = END
                if state["x"]:
                    way = "b"
                return way  # error: router-label (KeyError)
        """,
        "graph.py": """
            from routes import route
            g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a").add_conditional_edges("a", route, ["b"])
            asyncio.run(g.compile().ainvoke({"x": 0}))
        """,
    },
    label_missing_from_the_hint="""
        def route(state) -> Literal["b"]:
            return "b" if state["x"] else END  # error: router-label (KeyError)
        g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a").add_conditional_edges("a", route)
        g.compile().invoke({"x": 0})
    """,
    tools_condition_with_another_name="""
        from langgraph.prebuilt import tools_condition
        def chat(state): return {"messages": [AIMessage("hi")]}
        g = StateGraph(MessagesState).add_node(chat).add_node("act", chat).add_edge(START, "chat")
        g.add_conditional_edges("chat", tools_condition, {"tools": "act"})  # error: router-label (KeyError)
        g.compile().invoke({"messages": []})
    """,
    label_from_a_literal_field="""
        class Triage(TypedDict):
            kind: Literal["bug", "idea", "spam"]
        def route(state):
            return state["kind"]  # warning: router-label (KeyError)
        g = StateGraph(Triage).add_node("fix", lambda s: None)
        g.add_conditional_edges(START, route, {"bug": "fix", "idea": END}).compile().invoke({"kind": "spam"})
    """,
    label_that_the_node_writes="""
        def pick(state): return {"text": "resarch" if state["x"] else "done"}
        g = StateGraph(State).add_node(pick).add_node(a).add_edge(START, "pick")
        def route(state): return state["text"]  # error: router-label (KeyError)
        g.add_conditional_edges("pick", route, {"research": "a", "done": END}).compile().invoke({"x": 1})
    """,
    none_is_ruled_out_first="""
        def parse(text):
            return "a" if text.startswith("a") else None
        def fallback(state): return parse("".join(os.listdir())) or END
        def raising(state):
            way = None
            for _ in range(2):
                try:
                    way = os.environ["PATH"] and END
                    break
                except KeyError:
                    continue
            if way is None:
                raise ValueError
            return way
        def asserting(state):
            way = END if state["x"] else None
            assert way is not None
            return way
        def typed(state):
            way = END if state["x"] else None
            if not isinstance(way, str):
                raise ValueError
            return way
        g = StateGraph(State).add_node(a)
        for route in (fallback, raising, asserting, typed):
            g.add_conditional_edges(START, route)
        g.compile().invoke({"x": 1})
    """,
    literal_field_narrowed_first="""
        class Triage(TypedDict):
            kind: Literal["bug", "idea", "spam"]
        def route(state):
            if state["kind"] == "spam":
                return "idea"
            return state["kind"]
        g = StateGraph(Triage).add_node("fix", lambda s: None)
        g.add_conditional_edges(START, route, {"bug": "fix", "idea": END}).compile().invoke({"kind": "spam"})
    """,
    label_only_in_the_hint_of_a_mapped_router="""
        def route(state) -> Literal["go", "stop"]: return "go"
        g = StateGraph(State).add_node(a).add_conditional_edges(START, route, {"go": "a"}).compile().invoke({})
    """,
    bool_keys_and_a_comprehension="""
        g = StateGraph(State).add_node(a).add_node(b).add_node(c)
        g.add_conditional_edges(START, lambda s: s["x"] > 0, {True: "a", False: END})
        g.add_conditional_edges("a", lambda s: Name.B if s["x"] else Name.C, {n.value: n for n in Name})
        g.compile().invoke({"x": 1})
    """,
    bool_without_a_path_map="""
        def route(state):
            return state["x"] > 0  # error: router-label (AssertionError)
        g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a").add_conditional_edges("a", route)
        assert "b" in g.compile().invoke({"x": 1})["log"]
    """,
    router_returns_an_update="""
        def route(state):
            return {"text": "b"}  # error: router-label (TypeError)
        g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a")
        g.add_conditional_edges("a", route, {"b": "b"}).compile().invoke({})
    """,
    unknown_node_from_a_table="""
        NEXT = {1: "b", 2: "see"}
        def route(state):
            return NEXT.get(state["x"], END)  # error: unknown-node (AssertionError)
        g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a").add_conditional_edges("a", route)
        assert len(g.compile().invoke({"x": 2})["log"]) == 2
    """,
    unknown_node_in_a_send="""
        def fan(state):
            return [Send("worker", {"x": x}) for x in range(state["x"])]  # error: unknown-node (AssertionError)
        g = StateGraph(State).add_node(a).add_conditional_edges(START, fan, ["a"])
        assert g.compile().invoke({"x": 2})["log"]
    """,
    unknown_goto_through_a_helper="""
        def go(target):
            return Command(goto=target)  # error: unknown-node (AssertionError)
        async def decide(state): return go("bee" if state.x else END)
        g = StateGraph(Model).add_node(decide).add_node(b).add_edge(START, "decide")
        assert asyncio.run(g.compile().ainvoke({"x": 1}))["log"]
    """,
    goto_end_and_goto_without_a_hint="""
        def decide(state): return Command(goto="b" if state["x"] else END, update={"text": "t"})
        StateGraph(State).add_node(decide).add_node(b).add_edge(START, "decide").compile().invoke({"x": 0})
    """,
    goto_to_the_parent="""
        def leave(state): return Command(goto="b", graph=Command.PARENT)
        inner = StateGraph(State).add_node(leave).add_edge(START, "leave").compile()
        g = StateGraph(State).add_node("inner", inner).add_node(b).add_edge(START, "inner")
        assert g.compile().invoke({})["log"] == ["b"]
    """,
    falls_off_a_match="""
        class Flow:
            def route(self, state):  # warning: router-returns-none (KeyError)
                match state.text:
                    case "go": return "go"
                    case "stop": return "stop"
        g = StateGraph(Model).add_node(a).add_conditional_edges(START, Flow().route, {"go": "a", "stop": END})
        g.compile().invoke({"text": "?"})
    """,
    bare_return="""
        def route(state):
            if not state["x"]:
                return  # error: router-returns-none (ValueError)
            return "a"
        StateGraph(State).add_node(a).add_conditional_edges(START, route).compile().invoke({"x": 0})
    """,
    every_value_is_covered="""
        class Switch(TypedDict):
            on: bool
            kind: Literal["x", "y"]
        def route(state):
            if state["kind"] == "x": return "n"
            elif state["kind"] == "y": return END
        def again(state):
            if state["on"]: return END
            elif not state["on"]: return END
        def strict(state):
            if state["on"]: return END
            raise ValueError
        g = StateGraph(Switch).add_node("n", lambda s: None).add_conditional_edges(START, route)
        g.add_conditional_edges("n", again).add_conditional_edges("n", strict).compile().invoke({"kind": "x", "on": 1})
    """,
    opposite_comparisons_cover_all="""
        def route(state):
            if state["x"] > 3: return "a"
            elif state["x"] <= 3: return END
        StateGraph(State).add_node(a).add_conditional_edges(START, route).compile().invoke({"x": 0})
    """,
)
def test_routers(case):
    check(case)


@cases(
    goto_in_a_method="""
        class Flow:
            async def decide(self, state) -> Command[Literal["b", "c"]]:
                target = Name.B if state.x else Name.C
                return Command(goto=target)
            def build(self):
                g = StateGraph(Model).add_node("decide", self.decide).add_node(b).add_node(c).set_entry_point("decide")
                g.add_edge("decide", Name.B)  # error: static-edge-override (AssertionError)
                return g.compile()
        assert asyncio.run(Flow().build().ainvoke({}))["log"] == ["c"]
    """,
    router_beside_a_sequence="""
        g = StateGraph(State).add_sequence([a, b]).add_edge(START, "a")  # error: static-edge-override (AssertionError)
        g.add_conditional_edges("a", lambda s: bool(s["x"]), {True: "b", False: END})
        assert g.compile().invoke({"x": 0})["log"] == ["a"]
    """,
    deliberate_side_branches="""
        def decide(state): return Command(goto="b" if state["x"] else END)
        g = StateGraph(State).add_node(decide).add_node(a).add_node(b).add_node(c).add_node("audit", a)
        g.add_edge(START, "a").add_conditional_edges("a", lambda s: "decide" if s["x"] else END).add_edge("a", "audit")
        g.add_edge("decide", "c").compile().invoke({"x": 1})
    """,
    router_or_edge_by_a_flag="""
        class Flow:
            def __init__(self, settings): self.settings = settings
            def build(self):
                g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a")
                if self.settings.get("review"):
                    g.add_conditional_edges("a", lambda s: "b" if s["x"] else END)
                    return g.compile()
                return g.add_edge("a", "b").compile()
        Flow({}).build().invoke({"x": 0})
    """,
    uneven_after_a_router_list="""
        g = StateGraph(State).add_node(a).add_node(b).add_node(c).add_node("join", lambda s: {"log": ["j"]})
        g.add_conditional_edges(START, lambda s: [Name.A, Name.B])
        g.add_edge(Name.A, "join").add_edge(Name.B, Name.C)
        g.add_edge(Name.C, "join")  # warning: uneven-fan-in (AssertionError)
        assert g.compile().invoke({})["log"].count("j") == 1
    """,
    uneven_but_deferred="""
        g = StateGraph(State).add_node(a).add_node(b).add_node(c).add_node("join", lambda s: {"log": ["j"]}, defer=True)
        g.add_edge(START, "a").add_edge(START, "b").add_edge("a", "join").add_edge("b", "c").add_edge("c", "join")
        assert g.compile().invoke({})["log"].count("j") == 1
    """,
    uneven_but_exclusive="""
        g = StateGraph(State).add_node(a).add_node(b).add_node(c).add_node("join", lambda s: {"log": ["j"]})
        g.add_conditional_edges(START, lambda s: "a" if s["x"] else "b")
        g.add_edge("a", "join").add_edge("b", "c").add_edge("c", "join")
        assert g.compile().invoke({"x": 0})["log"].count("j") == 1
    """,
    join_after_a_goto="""
        def decide(state): return Command(goto=Name.A if state.x else Name.B)
        g = StateGraph(Data).add_node(decide).add_node(a).add_node(b).add_node(c).add_node("more", a)
        g.add_edge(START, "decide").add_edge("a", "more")
        g.add_edge(("more", Name.B), Name.C)  # error: join-never-fires (AssertionError)
        assert "c" in g.compile().invoke({})["log"]
    """,
    join_after_a_field_picks="""
        g = StateGraph(State).add_node(a).add_node(b).add_node(c)
        g.add_conditional_edges(START, lambda s: s["text"], {"x": "a", "y": "b"})
        g.add_edge(["a", "b"], "c")  # error: join-never-fires (AssertionError)
        assert "c" in g.compile().invoke({"text": "x"})["log"]
    """,
    join_after_a_router_that_may_pick_both="""
        def route(state):
            ways = []
            if state["x"] > 0: ways.append("a")
            if state["x"] > 1: ways.append("b")
            return ways
        g = StateGraph(State).add_node(a).add_node(b).add_node(c).add_conditional_edges(START, route, ["a", "b"])
        assert "c" in g.add_edge(["a", "b"], "c").compile().invoke({"x": 2})["log"]
    """,
    loop_through_a_router="""
        def route(state) -> Literal["a", "c"]: return "a" if state.x else "c"
        g = StateGraph(Model).add_node(a).add_node(b).add_node(c).add_edge(START, "a")
        g.add_edge("a", "b").add_conditional_edges("b", route)  # error: endless-loop (GraphRecursionError)
        g.add_edge("c", "a")
        g.compile().invoke({"x": 1}, FEW_STEPS)
    """,
    loop_of_gotos="""
        def ping(state): return Command(goto="pong")
        def pong(state): return Command(goto="ping")  # error: endless-loop (GraphRecursionError)
        StateGraph(State).add_node(ping).add_node(pong).add_edge(START, "ping").compile().invoke({}, FEW_STEPS)
    """,
    loop_through_a_path_map_without_end="""
        g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a")
        g.add_conditional_edges("a", lambda s: s["text"], {"on": "b", "again": "a"})
        g.add_edge("b", "a")  # error: endless-loop (GraphRecursionError)
        g.compile().invoke({"text": "on"}, FEW_STEPS)
    """,
    loop_with_an_edge_to_end_beside_it="""
        g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a").add_edge("a", "b").add_edge("b", END)
        g.add_edge("b", "a")  # error: endless-loop (GraphRecursionError)
        g.compile().invoke({}, FEW_STEPS)
    """,
    loop_that_leaves_by_a_node_without_edges="""
        g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a")
        g.add_conditional_edges("a", lambda s: "a" if len(s["log"]) < 2 else "b").compile().invoke({})
    """,
    loop_that_waits_for_a_person="""
        def ask(state): return {"text": interrupt("?")}
        g = StateGraph(State).add_node(a).add_node(ask).add_edge(START, "a").add_edge("a", "ask").add_edge("ask", "a")
        g.compile(InMemorySaver()).invoke({}, THREAD)
    """,
    order_reversed_by_a_flag="""
        def build(flip):
            g = StateGraph(State).add_node(a).add_node(b)
            first, second = ("a", "b") if flip else ("b", "a")
            return g.add_edge(START, first).add_edge(first, second).compile()
        build(os.environ.get("FLIP")).invoke({})
    """,
)
def test_edges_that_add_up(case):
    check(case)
