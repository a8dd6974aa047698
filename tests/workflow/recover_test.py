"""Each idiom is recovered without running it, then run for real: the two graphs must be the same."""

import pytest

from tests.support.recovery import outline, real_outline, run_project, workflows_of

IDIOMS = {
    "every builder method": """
        builder = StateGraph(state_schema=State)
        builder.add_sequence([a, ("second", b)]).add_node(node="c", action=c)
        builder.set_entry_point("a")
        builder.set_conditional_entry_point(lambda s: "c", {"c": "c"})
        builder.add_edge(start_key=["a", "second"], end_key="c")
        builder.add_conditional_edges(source="c", path=lambda s: True, path_map={True: "a", False: END})
        builder.set_finish_point("second")
    """,
    "aliases": """
        import langgraph.graph as lg
        from langgraph.graph.state import StateGraph as Graph
        from langgraph import constants
        builder = Graph[State, None, State, State](State)
        add = builder.add_node
        add(a)
        builder.add_edge(lg.START, "a").add_edge("a", constants.END)
    """,
    "constants and enums": """
        class Step(str, Enum):
            FIRST = "first"
        class Auto(StrEnum):
            SECOND = auto()
        class Plain(Enum):
            THIRD = "third"
        class Names:
            LAST: str = "la" + "st"
        builder = StateGraph(State)
        builder.add_node(Step.FIRST, a).add_node(Auto.SECOND, b).add_node(Plain.THIRD.value, c).add_node(Names.LAST, c)
        builder.add_node(f"{Auto.SECOND}_{Plain.THIRD.name.lower()}", a).add_node("%s_{}".format(1) % "n", a)
        builder.add_conditional_edges(Step("first"), lambda s: Plain.THIRD, {Plain.THIRD: "third"})
    """,
    "loops": """
        from itertools import pairwise
        STEPS = {"one": a, "two": b, "three": c}
        builder = StateGraph(State)
        for name, step in STEPS.items():
            builder.add_node(name, step)
        names = list(STEPS)
        for source, target in zip([START, *names], names + [END]):
            builder.add_edge(source, target)
        previous = "one"
        for index in range(1, 4):
            if index == 2:
                continue
            builder.add_node(f"worker_{index}", a).add_edge(previous, f"worker_{index}")
            previous = f"worker_{index}"
        for index, (left, right) in enumerate(pairwise(sorted(names))):
            builder.add_edge(right, left) if index else builder.add_edge(left, names[-1])
    """,
    "computed path maps": """
        names = ["a", "b"]
        builder = StateGraph(State).add_node(a).add_node(b).add_node(c)
        builder.add_conditional_edges("c", lambda s: "a", {name: name for name in names} | {"done": END})
        paths = []
        paths.append("b")
        paths += [END]
        builder.add_conditional_edges("a", lambda s: "b", paths)
        paths.append("c")
        extra = dict(again="a")
        extra["on"] = "c"
        builder.add_conditional_edges("b", lambda s: "on", {**extra})
    """,
    "return hints": """
        Next = Literal["a", "__end__"]
        def route(state) -> Next:
            return state["next"]
        def jump(state) -> Command[Literal["a", "b"]]:
            return Command(goto=state["next"])
        builder = StateGraph(State).add_node(a).add_node(b, destinations=("a",)).add_node(jump)
        builder.add_conditional_edges("a", route)
    """,
    "a class that wires itself": """
        class OrderWorkflow:
            prefix = "order"
            def __init__(self):
                self.builder = StateGraph(State)
                self._nodes()
                self._edges()
            def _nodes(self):
                self.builder.add_node(self.load).add_node(f"{self.prefix}_save", self.save)
            def _edges(self):
                self.builder.add_edge(START, self.load.__name__).add_edge("load", "order_save")
            def load(self, state): return {}
            @staticmethod
            def save(state): return {}
        builder = OrderWorkflow().builder
    """,
    "a subclass of StateGraph": """
        class Graph(StateGraph):
            def __init__(self):
                super().__init__(State)
            def step(self, function):
                super().add_node(f"{function.__name__}_step", function)
        builder = Graph()
        builder.step(a)
        builder.add_edge(START, "a_step")
    """,
    "a facade": """
        class Facade:
            def __init__(self):
                self.inner = StateGraph(State)
            def __getattr__(self, name):
                return getattr(self.inner, name)
            def chain(self, *functions, **options):
                for function in functions:
                    self.inner.add_node(function, **options)
        facade = Facade()
        facade.chain(a, b, defer=True)
        facade.add_edge("a", "b")
        builder = facade.inner
    """,
    "wrapped nodes": """
        from langchain_core.runnables import RunnableLambda
        from langgraph.prebuilt import ToolNode, tools_condition
        def logged(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs):
                return function(*args, **kwargs)
            return wrapper
        @logged
        def decorated(state): return {}
        class Counter:
            def __call__(self, state): return {}
        builder = StateGraph(MessagesState)
        for node in (decorated, logged(a), Counter(), functools.partial(b), lambda s: {}, RunnableLambda(c)):
            builder.add_node(node)
        builder.add_node(ToolNode([])).add_conditional_edges("a", tools_condition)
    """,
    "a registering decorator": """
        builder = StateGraph(State)
        def node(name):
            def register(function):
                builder.add_node(name, function)
                return function
            return register
        @node("first")
        def one(state): return {}
        @node("second")
        def two(state): return {}
        builder.add_edge("first", "second")
    """,
    "a registry": """
        NODES = {}
        def register(function):
            NODES[function.__name__] = function
            return function
        @register
        def one(state): return {}
        builder = StateGraph(State)
        for name, function in NODES.items():
            builder.add_node(name, function)
    """,
    "records as specs": """
        from dataclasses import dataclass, field
        from typing import NamedTuple
        @dataclass
        class Spec:
            name: str
            run: object
            after: list = field(default_factory=list)
        class Link(NamedTuple):
            source: str
            target: str = END
        builder = StateGraph(State)
        for spec in [Spec("one", a), Spec(name="two", run=b, after=["one"])]:
            builder.add_node(spec.name, spec.run)
            for before in spec.after:
                builder.add_edge(before, spec.name)
        builder.add_edge(*Link("two"))
    """,
    "a module flag, match and try": """
        MODE = "fast"
        builder = StateGraph(State)
        match MODE:
            case "slow" | "slower":
                builder.add_node(a)
            case _:
                builder.add_node(b)
        try:
            builder.add_node(c)
        finally:
            if "b" not in builder.nodes:
                builder.add_node(a)
    """,
    "methods found by name": """
        class Flow:
            STEPS = ("load", "save")
            def _load(self, state): return {}
            def _save(self, state): return {}
            @functools.cached_property
            def builder(self):
                graph = StateGraph(State)
                for name in self.STEPS:
                    graph.add_node(name, getattr(self, "_" + name))
                return graph
        builder = Flow().builder
    """,
    "across files": {
        "graph.py": """
            from shop import NAMES, load
            from shop.wiring import finish
            import shop.steps
            builder = StateGraph(State).add_node(load).add_node(NAMES.save, shop.steps.save)
            finish(builder, last=NAMES.save)
        """,
        "shop/__init__.py": "from .steps import *\nfrom .names import NAMES as NAMES",
        "shop/names.py": "from types import SimpleNamespace\nNAMES = SimpleNamespace(save='save_step')",
        "shop/steps.py": "from . import names\ndef load(state): return {}\ndef save(state): return {}",
        "shop/wiring.py": "def finish(graph, last):\n    graph.add_edge(last, END)",
    },
    "a base class wraps add_node": {
        "base.py": """
            class Agent:
                def build(self):
                    self.graph = StateGraph(State)
                    self.wire()
                    return self.graph
                def wire(self):
                    raise NotImplementedError
                def step(self, function, name=None):
                    self.graph.add_node(name or function.__name__, function)
        """,
        "graph.py": """
            from base import Agent
            class Chat(Agent):
                def reply(self, state): return {}
                def wire(self):
                    self.step(self.reply)
                    self.step(a, "greet")
            builder = Chat().build()
        """,
    },
    "nodes register on an imported builder": {
        "core.py": "builder = StateGraph(State)",
        "steps.py": "from core import builder\nbuilder.add_node(a)",
        "graph.py": "from core import builder\nimport steps\nbuilder.add_edge(START, 'a')\nbuilder.compile()",
    },
    "a template's caller": {
        "template.py": """
            def make(first, functions):
                graph = StateGraph(State)
                graph.add_node(first, functions[first]).add_edge(START, first)
                return graph
        """,
        "graph.py": "from template import make\ndef build():\n    return make('one', {'one': a})\nbuilder = build()",
    },
    "an import cycle": {
        "graph.py": "import first\nbuilder = StateGraph(State).add_node(first.NAME, first.step)",
        "first.py": "NAME = 'one'\nimport second\nstep = second.step",
        "second.py": "import first\ndef step(state): return {'x': first.NAME}",
    },
    "500 chained calls": "builder = (StateGraph(State)" + "".join(f"\n.add_node('n{n}', a)" for n in range(500)) + ")",
}


@pytest.mark.parametrize("idiom", IDIOMS)
def test_the_recovered_graph_is_the_real_one(idiom):
    [workflow] = workflows_of(IDIOMS[idiom])
    assert workflow.unresolved == []
    assert outline(workflow) == real_outline(run_project(IDIOMS[idiom])["builder"])


def edges_of(source):
    return {edge[:4] for workflow in workflows_of(source) for edge in workflow.edges}


def test_edges_have_their_kind_and_label():
    assert edges_of("""
        def jump(state):
            return Command(goto="b" if state["x"] else END)
        def spread(state):
            return [Send("c", {"x": x}) for x in range(state["x"])]
        def route(state):
            return {"yes": "a"}.get(state["x"], END)
        builder = StateGraph(State).add_node(jump).add_node(a).add_node(b).add_node(c).add_edge(START, "jump")
        builder.add_conditional_edges("b", spread, ["c"]).add_conditional_edges("c", route)
        builder.add_conditional_edges("a", lambda s: s["x"] > 1, {True: "b"})
    """) == {
        ("__start__", "jump", "static", None),
        ("jump", "b", "goto", None),
        ("jump", "__end__", "goto", None),
        ("b", "c", "send", None),
        ("c", "a", "conditional", None),
        ("c", "__end__", "conditional", None),
        ("a", "b", "conditional", "True"),
    }


def test_a_subgraph_knows_its_parent_and_can_jump_into_it():
    inner, outer = workflows_of("""
        def leave(state):
            return Command(goto="b", graph=Command.PARENT)
        def make_inner():
            return StateGraph(State).add_node(leave).add_edge(START, "leave").compile()
        outer = StateGraph(State).add_node("inner", make_inner()).add_node(b).add_edge(START, "inner")
    """)
    assert inner.runs_inside(outer) and inner.is_nested and not outer.is_nested
    assert outer.nodes[0].behaviour.subgraph is inner
    assert ("inner", "b") in outline(outer)[1] and ("leave", "b") not in outline(inner)[1]


def test_both_sides_of_an_unknown_condition_are_kept_in_one_workflow():
    [workflow] = workflows_of("""
        def build(careful=False):
            builder = StateGraph(State).add_node(a)
            if careful:
                builder.add_node(b)
            builder.add_edge(START, "b" if careful else "a")
            return builder.compile()
        graph = build()
    """)
    assert outline(workflow) == ({"a", "b"}, {("__start__", "a"), ("__start__", "b")})
    assert [each.name for each in workflow.exports] == ["graph"]


def test_each_caller_of_a_template_gives_a_workflow():
    workflows = workflows_of("""
        def make(name):
            return StateGraph(State).add_node(name, a).compile()
        first, second = make("one"), make("two")
    """)
    assert sorted(node.name for each in workflows for node in each.nodes) == ["one", "two"]


def test_defaults_stand_in_where_no_caller_is_found():
    [workflow] = workflows_of("""
        def build(names=None):
            builder = StateGraph(State)
            for name in names or ["news", "market"]:
                builder.add_node(f"{name.capitalize()} Analyst", a)
    """)
    assert workflow.complete and outline(workflow)[0] == {"News Analyst", "Market Analyst"}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("for each in agents: builder.add_node(each.name, each)", "the node's name isn't known"),
        ("plugins.extend(builder)", "the builder is passed to code that can't be followed"),
        ("builder.add_edge('a', os.environ['NEXT'])", "the edge's target isn't known"),
        ("builder.add_conditional_edges('a', lambda s: s['next'])", "where `a` goes next isn't known"),
        ("builder.add_node('given', agents)", "the function behind `given` isn't known"),
    ],
)
def test_what_cannot_be_known_is_recorded(line, reason):
    [workflow] = workflows_of(f"""
        import os, plugins
        def build(agents):
            builder = StateGraph(State).add_node(a)
            {line}
    """)
    assert [gap.reason for gap in workflow.unresolved] == [reason]
    assert not workflow.complete


def test_another_library_s_add_node_is_no_node():
    [workflow] = workflows_of("""
        import networkx
        class Tree:
            def add_node(self, name): self.name = name
        def draw(other):
            networkx.DiGraph().add_node("city")
            Tree().add_node("leaf")
            other.add_node("unknown")
        builder = StateGraph(State).add_node(a)
    """)
    assert outline(workflow)[0] == {"a"}


def test_a_helper_without_a_caller_is_a_fragment():
    [workflow] = workflows_of("def wire(builder: StateGraph):\n    builder.add_node(a)")
    assert workflow.is_fragment and not workflow.complete and outline(workflow)[0] == {"a"}


@pytest.mark.parametrize("layout", ["src", "lib/src", "packages/shop/src"])
def test_imports_resolve_in_source_layouts(layout):
    [workflow] = workflows_of(
        {
            f"{layout}/shop/__init__.py": "",
            f"{layout}/shop/names.py": "LOAD = 'load_step'",
            "scripts/run.py": "from shop.names import LOAD\nStateGraph(State).add_node(LOAD, a)",
        }
    )
    assert outline(workflow)[0] == {"load_step"}


def test_reducers_are_read_through_bases_and_aliases():
    [workflow] = workflows_of("""
        from typing import NotRequired
        Log = Annotated[list[str], operator.add]
        class Chat(MessagesState):
            log: NotRequired[Log]
            joined: Annotated[list, lambda old, new: old + new]
            newest: Annotated[int, lambda old, new: new]
            plain: str
        StateGraph(Chat).add_node(a)
    """)
    reducers = {name: field.reducer for name, field in workflow.schema.fields.items()}
    assert reducers == {"messages": "add_messages", "log": "add", "joined": "add", "newest": "other", "plain": None}


@pytest.mark.parametrize(
    "source",
    [
        "def f(x): return f(x) + f(x)\nStateGraph(State).add_node(f('a'), a)",
        "x = 'ab'\n" + "x = x + x\n" * 60 + "StateGraph(State).add_node(x, a)",
        "x = [1]\n" + "x = x + x\n" * 60 + "g = StateGraph(State)\nfor n in x: g.add_node(str(n) + y, a)",
        "g = StateGraph(State)\nfor i in range(10**9):\n    while True: g.add_node(f'n{i}', a)",
        "g = StateGraph(State)\nfor i in range(9999):\n  for j in range(9999): x = i\ng.add_node(y, a)",
        "class A(A): pass\nclass B(B.C): pass\nStateGraph(A).add_node(B().name, B())",
        "x = []\nx.append(x)\nStateGraph(State).add_sequence(x)",
        "StateGraph(State).add_node('{:99999999999}'.format(1), a)",
    ],
)
def test_code_without_end_is_left_unresolved(source):
    assert not any(workflow.complete for workflow in workflows_of(source))
