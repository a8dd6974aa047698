"""Paths that can't be taken, and names that mean something else later, raise no alarm."""

from tests.support.wiring import cases, check

ROUTED = """
        g = StateGraph(State).add_node(a).add_node(b).add_conditional_edges(START, route, ["a", "b"])
        g.compile().invoke({"text": "sea"})
"""
CARRIER = """
        class Pick(BaseModel):
            carrier: Literal["air", "sea"]
"""
BOTH = """
            if {0} == "air": return "a"
            elif {0} == "sea": return "b"
"""


def router(assignment, tested, before=""):
    return f"{CARRIER}{before}\n        def route(state):\n            {assignment}{BOTH.format(tested)}{ROUTED}"


@cases(
    validated=router('pick = Pick.model_validate({"carrier": state["text"]})', "pick.carrier"),
    constructed=router('pick = Pick(carrier=state["text"].strip())', "pick.carrier"),
    annotated_variable=router('carrier: Literal["air", "sea"] = state["text"].strip()', "carrier"),
    returned_by_a_helper=router(
        'carrier = clean(state["text"])',
        "carrier",
        '        def clean(text) -> Literal["air", "sea"]: return text.strip()',
    ),
    structured_output=router(
        'pick = model.with_structured_output(Pick).invoke("which?")',
        "pick.carrier",
        """
        from unittest.mock import Mock
        model = Mock(**{"with_structured_output.return_value.invoke.return_value": Pick(carrier="air")})
        """,
    ),
    match_over_an_enum="""
        class Way(Enum):
            AIR = "air"
            SEA = "sea"
        def route(state):
            match Way(state["text"]):
                case Way.AIR: return "a"
                case Way.SEA: return "b"
    """
    + ROUTED,
    one_value_is_left="""
        class Pick(BaseModel):
            carrier: Literal["air", "road", "sea"]
        def route(state):  # warning: router-returns-none (KeyError)
            pick = Pick.model_validate({"carrier": state["text"]})
            if pick.carrier == "air": return "a"
            elif pick.carrier == "road": return "b"
    """
    + ROUTED,
)
def test_tests_that_cover_a_type(case):
    check(case)


@cases(
    read_write_and_label="""
        def node(state):
            if state.get("complaint") is not None:
                return {"retries": 1, "text": state["last_dish"]}
            return {}
        def route(state): return "again" if "complaint" in state else "done"
        g = StateGraph(State).add_node(node).add_edge(START, "node")
        g.add_conditional_edges("node", route, {"done": END}).compile().invoke({})
    """,
    the_other_side_is_taken="""
        def node(state):
            if not state.get("complaint"):
                return {"text": state["first_dish"]}  # error: undeclared-read (KeyError)
        StateGraph(State).add_node(node).add_edge(START, "node").compile().invoke({})
    """,
)
def test_behind_a_test_for_a_key_that_is_never_given(case):
    check(case)


@cases(
    class_and_helper="""
        class Basket(TypedDict):
            apples: int
        def count(basket): return {"apples": basket["apples"] + 1}
        def node(state: Basket): return count(state)
        StateGraph(Basket).add_node(node).add_edge(START, "node").compile().invoke({"apples": 1})

        class Basket(TypedDict):
            pears: int
        def count(basket): return {"pears": basket["pears"] + 1}
    """,
    before_the_graph_runs="""
        KEY = "text"
        def node(state): return {"x": state[KEY]}  # error: undeclared-read (KeyError)
        graph = StateGraph(State).add_node(node).add_edge(START, "node").compile()
        KEY = "title"
        graph.invoke({"text": "t"})
    """,
)
def test_a_name_that_is_defined_again(case):
    check(case)
