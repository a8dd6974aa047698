"""Keys that are read before anything has written them."""

from tests.support.wiring import cases, check

NODES = """
        def write(state): return {"text": "t"}
"""
READ = '        def read(state): return {"log": [state["text"]]}'


def flow(wiring, mark=""):
    lines = "".join(f"\n        {line.strip()}" for line in wiring.strip().splitlines())
    return f"{NODES}{READ}{mark}\n        g = StateGraph(State).add_node(write).add_node(read){lines}\n"


ERROR = "  # error: unwritten-read (KeyError)"
WARNING = "  # warning: unwritten-read (KeyError)"


@cases(
    written_later=flow('g.add_edge(START, "read").add_edge("read", "write").compile().invoke({"x": 1})', ERROR),
    written_in_the_same_step=flow('g.add_edge(START, "read").add_edge(START, "write").compile().invoke({})', ERROR),
    one_caller_forgets=flow(
        """
        graph = g.add_edge(START, "read").add_edge("read", "write").compile()
        graph.invoke({"text": "t"})
        graph.invoke({"x": 1})
        """,
        ERROR,
    ),
    router_skips_the_writer=flow(
        """
        g.add_conditional_edges(START, lambda state: "write" if state["x"] else "read").add_edge("write", "read")
        g.compile().invoke({"x": 0})
        """,
        WARNING,
    ),
    first_turn_under_a_checkpointer=flow(
        'g.add_edge(START, "read").add_edge("read", "write").compile(InMemorySaver()).invoke({"x": 1}, THREAD)', WARNING
    ),
    counter_never_started="""
        def count(state):
            state["x"] += 1  # error: unwritten-read (KeyError)
            return {"x": state["x"]}
        def main(): StateGraph(State).add_node(count).add_edge(START, "count").compile().invoke({"text": "t"})
        main()
    """,
    read_by_a_router="""
        def route(state): return END if state["x"] else "b"  # error: unwritten-read (KeyError)
        g = StateGraph(State).add_node(a).add_node(b).add_edge(START, "a").add_conditional_edges("a", route)
        g.compile().invoke({"text": "t"})
    """,
    kept_out_by_the_input_schema="""
        class Input(TypedDict):
            x: int
        def read(state: State): return {"log": [state["text"]]}  # error: unwritten-read (KeyError)
        graph = StateGraph(State, input_schema=Input).add_node(read).add_edge(START, "read").compile()
        graph.invoke(eval('{"text": "t"}'))
    """,
    required_field_of_a_model="""
        class Order(BaseModel):
            x: int
            text: str  # error: unwritten-read (ValidationError)
        StateGraph(Order).add_node("n", lambda s: {"text": "t"}).add_edge(START, "n").compile().invoke({"x": 1})
    """,
    key_that_the_parent_lacks="""
        class Inner(TypedDict):
            topic: str
            text: str
        def read(state): return {"text": state["topic"]}  # error: unwritten-read (KeyError)
        inner = StateGraph(Inner).add_node(read).add_edge(START, "read").compile()
        StateGraph(State).add_node("inner", inner).add_edge(START, "inner").compile().invoke({"text": "t"})
    """,
    plain_dict_is_replaced="""
        def first(state): return {"x": 1}
        def second(state): return {"y": state["text"]}  # error: unwritten-read (KeyError)
        StateGraph(dict).add_sequence([first, second]).add_edge(START, "first").compile().invoke({"text": "t"})
    """,
)
def test_a_key_is_missing(case):
    check(case)


@cases(
    written_before=flow('g.add_edge(START, "write").add_edge("write", "read").compile().invoke({})'),
    passed=flow('g.add_edge(START, "read").add_edge("read", "write").compile().invoke({"text": "t"})'),
    filled_by_a_helper=flow(
        """
        graph = g.add_edge(START, "read").add_edge("read", "write").compile()
        def fill(inputs): inputs["text"] = "t"
        def main(inputs=None): inputs = {"x": 1}; fill(inputs); graph.invoke(inputs)
        main()
        """
    ),
    **{
        f"added_to_what_another_file_gives_{number}": {
            "inputs.py": "def initial(): return {'x': 1}",
            "graph.py": flow(
                f"""
                from inputs import initial
                graph = g.add_edge(START, "read").add_edge("read", "write").compile()
                def main(saved): given = initial(); {change}; graph.invoke(given)
                main({{"text": "t"}})
                """
            ),
        }
        for number, change in enumerate(["given[next(iter(saved))] = 't'", "given.update(saved)"])
    },
    written_a_step_earlier_in_another_branch=flow(
        'g.add_node(a).add_edge(START, "write").add_edge(START, "a").add_edge("a", "read").compile().invoke({})'
    ),
    after_a_join=flow(
        'g.add_node(a).add_edge(START, "write").add_edge(START, "a").add_edge(["a", "write"], "read")\n'
        "g.compile().invoke({})"
    ),
    router_tests_for_it=flow(
        """
        g.add_conditional_edges(START, lambda state: "read" if state.get("text") else "write")
        g.add_edge("write", "read").compile().invoke({})
        """
    ),
    second_round_of_a_loop=flow(
        """
        g.add_node(a).add_edge(START, "a").add_edge("write", "a")
        g.add_conditional_edges("a", lambda state: "write" if len(state["log"]) < 2 else "read").compile().invoke({})
        """
    ),
    set_by_update_state=flow(
        """
        graph = g.add_edge(START, "read").add_edge("read", "write").compile(InMemorySaver())
        graph.update_state(THREAD, {"text": "t"}, as_node="write")
        graph.invoke({"x": 1}, THREAD)
        """
    ),
    plain_dict_is_passed_on="""
        def first(state): return {**state, "x": 1}
        def second(state): return {"y": state["text"]}
        StateGraph(dict).add_sequence([first, second]).add_edge(START, "first").compile().invoke({"text": "t"})
    """,
)
def test_the_key_is_there(case):
    check(case)
