"""Each way to spell a node's name. `rename` runs the graph before and after."""

import pytest

from agentme_tools.lint.rule import tidy
from tests.support.commands import agentme
from tests.support.renaming import load, project, refusal, rename, text

NODES = """\
def plan(state):
    return {"plan": "made", "log": [state.get("plan")]}

def act(state):
    return {"log": ["acted"]}

b = StateGraph(State)
"""


def wire(wiring, **modules):
    project(NODES + tidy(wiring) + "graph = b.compile()\n", **modules)


SPELLINGS = {
    "edges": 'b.add_node("plan", plan).add_node(act).add_edge(START, "plan").add_edge(["plan"], "act")',
    "entry and finish": "b.add_node(node='plan', action=plan).set_entry_point('plan').set_finish_point(r'pl' 'an')",
    "inferred": 'b.add_node(plan).add_edge(START, "plan")',
    "dunder name": "b.add_node(plan.__name__, plan).add_edge(START, plan.__name__)",
    "sequence": 'b.add_sequence([plan, ("act", act)]).add_edge(START, "plan")',
    "constant": 'NAME = "plan"\nb.add_node(NAME, plan).add_edge(START, NAME)',
    "enum": """
        import enum
        class Name(str, enum.Enum):
            PLAN = "plan"
        b.add_node(Name.PLAN.value, plan).add_edge(START, Name.PLAN.value)
    """,
    "automatic enum": """
        import enum
        class Name(enum.StrEnum):
            PLAN = enum.auto()
        b.add_node(Name.PLAN, plan).add_conditional_edges(START, lambda state: Name.PLAN)
    """,
    "wrapper that takes the function's name": """
        def add(action):
            b.add_node(action.__name__, lambda state: action(state))
        add(plan)
        b.add_edge(START, "plan")
    """,
    "loop": """
        for name, action in {"plan": plan, "act": act}.items():
            b.add_node(name, action).add_edge(START, name)
    """,
    "wrapper": """
        def add(builder, name, action):
            builder.add_node(name, action).add_edge(START, name)
        add(b, "plan", plan)
    """,
    "router": """
        def route(state) -> Literal["plan", "act"]:
            return "plan" if state["n"] else "act"
        b.add_node(plan).add_node(act).add_conditional_edges(START, route)
    """,
    "listed paths": """
        b.add_node(plan).add_node(act)
        b.add_conditional_edges(START, lambda state: ["plan", "act"] if state["n"] else "act", ["plan", "act"])
    """,
    "label that is the constant": """
        NAME = "plan"
        b.add_node(NAME, plan).add_conditional_edges(START, lambda state: "plan", {NAME: NAME})
    """,
    "router that returns the constant": """
        NAME = "plan"
        b.add_node(NAME, plan).add_conditional_edges(START, lambda state: NAME, {"plan": "plan"})
    """,
    "goto": """
        def choose(state) -> "Command[Literal['plan', 'act']]":
            return Command(goto="plan" if state["n"] else "act")
        b.add_node(plan).add_node(act).add_node(choose, destinations=("plan", "act")).add_edge(START, "choose")
    """,
    "send": 'b.add_node(plan).add_conditional_edges(START, lambda state: [Send("plan", {})], ["plan"])',
    "goto in the parent": """
        inner = StateGraph(State).add_node("up", lambda state: Command(goto="plan", graph=Command.PARENT))
        b.add_node(plan).add_node("inner", inner.add_edge(START, "up").compile()).add_edge(START, "inner")
    """,
    "goto behind an unknown decorator": """
        import contextlib
        @contextlib.contextmanager
        def timed():
            yield
        @timed()
        def choose(state):
            return Command(goto="plan")
        b.add_node(plan).add_node(choose).add_edge(START, "choose")
    """,
    "branch that is switched off": """
        REVIEW = False
        b.add_node(plan).add_node(act).add_edge(START, "plan")
        if REVIEW:
            b.add_edge("plan", "act")
    """,
}


@pytest.mark.parametrize("wiring", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_changes_and_the_state_key_stays(wiring):
    wire(wiring)
    rename()
    assert text().startswith(NODES.replace("def plan", "def plan_step"))
    assert '"plan"' not in text().removeprefix(NODES.replace("def plan", "def plan_step")).replace("'", '"')


def test_a_label_and_prose_stay():
    wire("""
        # The plan comes first.
        b.add_node( 'plan',plan )  # "plan"
        b.add_conditional_edges(START, lambda state: "plan", {"plan": "plan"})
    """)
    assert "mention" not in rename()
    assert """# The plan comes first.\nb.add_node( 'plan_step',plan_step )  # "plan"\n""" in text()
    assert 'lambda state: "plan", {"plan": "plan_step"})' in text()


def test_interrupts_and_state_updates():
    project(
        NODES
        + tidy("""
            from langgraph.checkpoint.memory import InMemorySaver
            b.add_sequence([act, plan]).add_edge(START, "act")
            graph = b.compile(InMemorySaver(), interrupt_before=["plan"])

            def review(config):
                graph.invoke({}, config, interrupt_after=["plan"])
                waiting = graph.get_state(config).next
                graph.update_state(config, {"n": 1}, as_node="plan")
                return waiting
        """)
    )
    assert agentme("rename", "plan", "plan_step").exit_code == 0
    assert load(lambda module: module.review({"configurable": {"thread_id": "1"}})) == ("plan_step",)


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("", 'tools_condition, {"tools": "add_tool", END: END})'),
        (', ["tools", END]', 'tools_condition, {"tools": "add_tool", END: END})'),
        (', {"tools": "tools", END: END}', 'tools_condition, {"tools": "add_tool", END: END})'),
    ],
)
def test_tools_condition_gets_a_path_map(paths, expected):
    project(f"""
        from langchain_core.messages import AIMessage
        from langgraph.prebuilt import ToolNode, tools_condition

        def add(a: int) -> int:
            "Add one."
            return a + 1

        call = AIMessage("", id="1", tool_calls=[{{"name": "add", "args": {{"a": 1}}, "id": "c"}}])
        b = StateGraph(MessagesState).add_node("ask", lambda state: {{"messages": [call]}})
        b.add_node(ToolNode([add])).add_edge(START, "ask")
        graph = b.add_conditional_edges("ask", tools_condition{paths}).compile()
    """)
    assert agentme("rename", "tools", "add_tool").exit_code == 0
    assert expected in text()
    assert 'b.add_node("add_tool", ToolNode([add]))' in text()
    assert load(lambda module: module.graph.invoke({"messages": []})["messages"][-1].content) == "2"


@pytest.mark.parametrize("hint, paths", [("", ', ["plan", "act"]'), (' -> Literal["plan", "act"]', "")])
def test_a_router_that_decides_at_run_time_keeps_its_answers(hint, paths):
    wire(f"""
        def route(state){hint}:
            return state["plan"]
        b.add_node(plan).add_node(act).add_conditional_edges(START, route{paths})
    """)
    rename(inputs=[{"plan": "plan"}, {"plan": "act"}])
    assert 'route, {"plan": "plan_step", "act": "act"})' in text()


ANSWERS = {
    "compared": 'choice = state["plan"]\n    return choice if choice == "plan" else "act"',
    "among": 'choice = state["plan"].lower()\n    return choice if choice in ("plan", "act") else "act"',
    "matched": 'match choice := state["plan"]:\n        case "plan":\n            return choice\n    return "act"',
    "looked up": 'return {"plan": "plan", "act": "act"}[state["plan"]]',
    "looked up with a default": 'return {"plan": "plan"}.get(state["plan"], "act")',
    "searched for": 'return next(name for name in ["plan", "act"] if name in state["plan"])',
    "looped over": 'for name in ["plan", "act"]:\n        if name in state["plan"]:\n            return name',
    "parsed": 'return Choice(next=state["plan"]).next',
}


@pytest.mark.parametrize("body", ANSWERS.values(), ids=ANSWERS)
def test_a_router_still_understands_its_input(body):
    project(
        f'{NODES}import pydantic\nclass Choice(pydantic.BaseModel):\n    next: Literal["plan", "act"]\n'
        f"def route(state):\n    {body}\n"
        'graph = b.add_node(plan).add_node(act).add_conditional_edges(START, route, ["plan", "act"]).compile()'
    )
    rename(inputs=[{"plan": "plan"}, {"plan": "act"}])


@pytest.mark.parametrize("field", ["Step", "str"])
def test_a_hint_that_also_types_a_field_stays(field):
    wire(f"""
        import pydantic
        Step = Literal["plan", "act"]
        class Order(pydantic.BaseModel):
            kind: {field}
        def route(state) -> Step:
            return "plan" if Order(kind=state["plan"]).kind == "plan" else "act"
        b.add_node(plan).add_node(act).add_conditional_edges(START, route)
    """)
    rename(inputs=[{"plan": "plan"}, {"plan": "act"}])
    assert ('Step = Literal["plan", "act"]' in text()) == (field == "Step")


def test_a_subgraphs_node_of_the_same_name_is_renamed_with_it():
    wire("""
        inner = StateGraph(State).add_node("plan", act).add_edge(START, "plan").compile()
        b.add_node("plan", inner).add_edge(START, "plan")
    """)
    assert "2 workflows" in rename()


def test_a_name_that_python_cannot_have_is_written_out():
    wire('b.add_sequence([plan, act]).add_edge(START, "plan")')
    assert "the function `plan` keeps its name" in rename("plan", "make a plan")
    assert 'add_sequence([("make a plan", plan), act])' in text()


def test_workflows_that_share_a_router_change_together_and_others_stay():
    other = """
        from langgraph.graph import START, StateGraph
        from routes import route
        graph = StateGraph(dict).add_node("plan", lambda state: {{}}).{}.compile()
    """
    wire(
        "from routes import route\nb.add_node(plan).add_conditional_edges(START, route)",
        routes='def route(state):\n    return "plan"\n',
        twin=other.format("add_conditional_edges(START, route)"),
        stranger=other.format('add_edge(START, "plan")'),
    )
    assert "twin.py" in rename("plan", "plan_step", "graph.py")
    assert load(lambda module: list(module.graph.stream({})), "twin") == [{"plan_step": {}}]
    assert "plan_step" not in text("stranger.py")


def test_a_function_that_names_another_workflows_node_keeps_its_name():
    wire(
        'b.add_node(plan).add_edge(START, "plan")',
        other="""
            from graph import START, State, StateGraph, plan
            second = StateGraph(State).add_node(plan).add_edge(START, "plan").compile()
        """,
    )
    assert "keeps its name" in agentme("rename", "plan", "plan_step", "other.py").stderr
    assert 'add_node("plan_step", plan)' in text("other.py")
    assert "plan_step" not in text()


def test_what_cannot_be_proved_is_listed():
    wire('b.add_node(plan).add_edge(START, "plan")', show='def show(event):\n    print(event["plan"])\n')
    assert 'show.py:2: print(event["plan"])' in rename()
    assert 'event["plan"]' in text("show.py")


def test_a_prompt_that_names_the_node_is_listed():
    wire('b.add_node("make_plan", plan).add_edge(START, "make_plan")', prompts='ASK = """Answer\nmake_plan or no."""\n')
    assert "prompts.py:2: make_plan or no." in rename("make_plan", "plan_step")


REFUSED = {
    "is also the state key": """
        KEY = "plan"
        b.add_node(KEY, lambda state: {KEY: "made"}).add_edge(START, KEY)
    """,
    "is also a value in the state": """
        NAME = "plan"
        b.add_node(NAME, plan).add_node("pick", lambda state: {"plan": NAME})
        b.add_conditional_edges("pick", lambda state: state["plan"], {"plan": NAME})
    """,
    "is computed": 'for stem in ["pl"]:\n    b.add_node(f"{stem}an", act)',
    "name is computed": 'b.add_node("plan", plan).add_edge(START, "pl" + "an")',
    "already has a node": 'b.add_node(plan).add_node("plan_step", act)',
    "only reached by a name that is chosen": 'b.add_node(plan).add_conditional_edges(START, lambda s: s["plan"])',
    "is chosen at run time, and may be": """
        def choose(state) -> Command[Literal["plan", "act"]]:
            return Command(goto=state["plan"])
        b.add_node(plan).add_node(act).add_node(choose)
    """,
    "is a label of the path map": """
        names = ["plan"]
        b.add_node("plan", plan).add_conditional_edges(START, lambda s: s["plan"], {each: each for each in names})
    """,
    "would change the kinds of node": """
        actions = {"plan": plan}
        for name in ["plan"]:
            b.add_node(name, actions[name])
    """,
    "would change the state keys": """
        for name in ["plan"]:
            b.add_node(name, lambda state: {f"{name}_done": True})
    """,
}


@pytest.mark.parametrize(("reason", "wiring"), REFUSED.items(), ids=REFUSED)
def test_refusals_give_the_reason_and_change_nothing(reason, wiring):
    wire(wiring)
    assert reason in refusal()
