"""Random graphs in random spellings, against the real builder."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.recovery import outline, real_outline, run_project, workflows_of

NAMES = ["load", "check", "draft", "review", "send"]
NAME_SPELLINGS = [
    lambda name: repr(name),
    lambda name: name.upper(),
    lambda name: f"Node.{name.upper()}",
    lambda name: f"Plain.{name.upper()}.value",
    lambda name: f"names.{name.upper()}",
    lambda name: f"f'{{{name[:2]!r}}}{name[2:]}'".replace("f'", 'f"', 1)[:-1] + '"',
    lambda name: f"ORDER[{NAMES.index(name)}]",
    lambda name: f"{name}.__name__",
    lambda name: f"{name.upper()!r}.lower()",
]
FRAMES = [
    "builder = g = StateGraph(State)\n{0}",
    "def build():\n    g = StateGraph(State)\n{4}\n    return g\nbuilder = build()",
    "def wire(g):\n{4}\nbuilder = StateGraph(State)\nwire(builder)",
    "class Flow:\n    def __init__(self):\n        self.g = StateGraph(State)\n        self.wire()\n"
    "    def wire(self):\n        g = self.g\n{8}\nbuilder = Flow().g",
]
DEFINITIONS = "\n".join(
    [
        "import names\nfrom names import *",
        "class Node(StrEnum):" + "".join(f"\n    {name.upper()} = auto()" for name in NAMES),
        "class Plain(Enum):" + "".join(f"\n    {name.upper()} = {name!r}" for name in NAMES),
        f"ORDER = {NAMES}",
        "def put(graph, function, name=None):\n    graph.add_node(name or function.__name__, function)",
    ]
)
NAMES_MODULE = "\n".join(f"{name.upper()} = {name!r}\ndef {name}(state): return {{}}" for name in NAMES)


@st.composite
def programs(draw):
    def spell(name):
        return name if name in ("START", "END") else draw(st.sampled_from(NAME_SPELLINGS))(name)

    def one_of(*lines):
        return draw(st.sampled_from(lines))

    nodes = draw(st.lists(st.sampled_from(NAMES), min_size=1, unique=True))
    lines = []
    for name in nodes:
        said = spell(name)
        lines.append(
            one_of(
                f"g.add_node({name})",
                f"g.add_node({said}, lambda s: {{}})",
                f"g.add_node(node={said}, action=functools.partial({name}))",
                f"put(g, {name})",
                f"put(g, a, name={said})",
                f"g.add_sequence([({said}, a)])",
                f"[g.add_node(each, a) for each in ({said},)]",
            )
        )
    for source in draw(st.lists(st.sampled_from(["START", *nodes]), unique=True)):
        targets = [spell(each) for each in draw(st.lists(st.sampled_from([*nodes, "END"]), min_size=1, unique=True))]
        start, listed = spell(source), ", ".join(targets)
        lines.append(
            one_of(
                f"g.add_edge({start}, {targets[0]})",
                f"for each in [{listed}]: g.add_edge(end_key=each, start_key={start})",
                f"g.add_conditional_edges({start}, lambda s: s['x'], [{listed}])",
                f"g.add_conditional_edges({start}, lambda s: s['x'], dict(enumerate([{listed}])))",
                f"g.add_conditional_edges({start}, lambda s: s['x'], {{f'to {{n}}': n for n in [{listed}]}})",
                "g" + "".join(f".add_edge({start}, {each})" for each in targets),
            )
        )
    indented = ["\n".join(" " * depth + line for line in lines) for depth in range(9)]
    return {"names.py": NAMES_MODULE, "graph.py": f"{DEFINITIONS}\n{one_of(*FRAMES).format(*indented)}\n"}


@settings(max_examples=60)
@given(programs())
def test_any_spelling_gives_the_real_builder_s_graph(files):
    [workflow] = workflows_of(files)
    assert workflow.unresolved == []
    assert outline(workflow) == real_outline(run_project(files)["builder"])
