import random
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentme_tools.files.text import SourceFile
from agentme_tools.workflow.diagrams.comparison import Comparison
from agentme_tools.workflow.diagrams.mermaid import drawn_names, node_ids, render_mermaid
from agentme_tools.workflow.diagrams.mermaid_reader import read_flowcharts
from agentme_tools.workflow.model.workflow import END, START
from tests.support.diagrams import chart_of, parsed_by_mermaid, workflow_of

ODD_WORDS = r"""
    end End END START graph flowchart subgraph style class classDef click call href default linkStyle interpolate
    direction accTitle accDescr o x v TD _self _blank constructor __proto__ toString root end_step call_model_llm ok
    xray 1 1st a-b a_b a--b a-->b a.b a/b a\b a\nb a@b a&b a;b a|b #1 #quot; <b>x</b> %%x %%{init}%% `a` ``` **a**
    _a_ [a] (a) {a} $$a$$ fa:fa-car &amp; résumé 审核 😀 n_end_ it's
"""
ODD_PHRASES = ["a b", " a", 'say "hi"', "two\nlines", "1. first", "- item", "direction TB", "style a fill:#f00;", ""]
ODD_NAMES = [*ODD_WORDS.split(), *ODD_PHRASES]

HAND_DRAWN = {
    "graph TD; a-->b; b-->c": "a>b b>c",
    "flowchart LR\n a[One] --> b(Two) --> c{Three?}\n c -->|yes| d((D))\n c -- no --> a": "a>b b>c c>d c>a",
    "graph TD\n a & b --> c & d": "a>c a>d b>c b>d",
    "graph TD\n a -.-> b\n b -. or .-> c\n c ==> d\n d == so ==> e\n e ---> f\n f -..-> g": "a>b b>c c>d d>e e>f f>g",
    "graph TD\n a --- b\n b --o c\n c --x d\n d ~~~ e": "a>b b>c c>d",
    'graph TD\n a["x --> y; [z]"] -->|"p | q"| b[/"(in)"/]\n b --> c[(db)] --> d[[sub]] --> e>flag]': "a>b b>c c>d d>e",
    'graph TD\n a["one\ntwo"] --> b["`**bold**`"] --> c{{hex}} --> d(((end)))': "a>b b>c c>d",
    "graph TD\n my-node.v1 --> other-node\n other-node-->end_step\n end_step-.->ok": (
        "my-node.v1>other-node other-node>end_step end_step>ok"
    ),
    "---\ntitle: T\nconfig:\n  theme: dark\n---\nflowchart TB\n a --> b": "a>b",
    "%%{init: {'theme': 'dark'}}%%\n%% note --> x\ngraph TD\n %% c --> d\n a --> b": "a>b",
    "graph TD\n a:::hot --> b[B]:::cold\n classDef hot fill:#f00,stroke:#000;\n class a,b hot\n style a fill:#fff\n"
    ' linkStyle 0 stroke:red\n click a "page.html" "tip"': "a>b",
    "graph TD\n accTitle: x\n accDescr { y\n z }\n a --> b": "a>b",
    "graph TD\n s --> a\n subgraph g [Group]\n direction LR\n a --> b\n end\n subgraph Two words\n c\n end\n b --> c": (
        "s>a a>b b>c"
    ),
    'flowchart TD\n a@{shape: rect, label: "A"} --> b@{shape: diam}\n b e1@--> c\n e1@{ animate: true }': "a>b b>c",
    "graph TD;\n\t__start__([<p>__start__</p>]):::first\n\ta(a<hr/><small><em>k = v</em></small>)\n"
    "\t__start__ --> a;\n\ta -. &nbsp;go on&nbsp; .-> __end__;\n\tclassDef first opacity:0": "__start__>a a>__end__",
    "graph TD\r\n a --> b\r\n b -->\r\n c\r\n": "a>b b>c",
    'graph LR\n 审核 -- "x -- y" --> b\n b -- try-again --> 审核': "审核>b b>审核",
}


def chain_of(names):
    return workflow_of(*((first, second, second) for first, second in pairwise([START, *names, END])))


def drawn_edges(chart):
    return [[edge.source.id, edge.target.id] for edge in chart.edges]


def test_each_role_has_its_shape_and_conditional_edges_their_label():
    names = ["load_step", "draft_llm", "search_tool", "research_agent", "evaluate_draft"]
    edges = [*pairwise([START, *names]), ("evaluate_draft", "draft_llm", "ERROR"), ("evaluate_draft", END, None)]
    assert [line.strip() for line in render_mermaid(workflow_of(*edges)).splitlines()] == [
        "graph TD",
        "%% review_workflow, drawn by agentme graph",
        '__start__(("START"))',
        'load_step["load_step"]',
        'draft_llm(["draft_llm"])',
        'search_tool[/"search_tool"/]',
        'research_agent[["research_agent"]]',
        'evaluate_draft{{"evaluate_draft"}}',
        '__end__(("END"))',
        "__start__ --> load_step",
        "load_step --> draft_llm",
        "draft_llm --> search_tool",
        "search_tool --> research_agent",
        "research_agent --> evaluate_draft",
        'evaluate_draft -.->|"ERROR"| draft_llm',
        'evaluate_draft -.->|"done"| __end__',
    ]


@given(st.lists(st.sampled_from(ODD_NAMES[:-1]) | st.text(min_size=1, max_size=8), min_size=1, max_size=6, unique=True))
def test_a_drawing_reads_back_as_its_workflow(names):
    workflow = chain_of(names)
    chart = chart_of(render_mermaid(workflow))
    assert [box.label for box in chart.nodes.values()] == ["START", *names, "END"]
    assert Comparison(chart, workflow).differences == []


@pytest.mark.parametrize(("diagram", "edges"), HAND_DRAWN.items(), ids=range(len(HAND_DRAWN)))
def test_reads_what_people_write(diagram, edges):
    chart = chart_of(diagram)
    assert chart.unreadable == []
    assert drawn_edges(chart) == [edge.split(">") for edge in edges.split()]


def test_mermaid_itself_reads_the_same_graphs():
    chance = random.Random(1)
    glued = ["".join(chance.sample(ODD_NAMES, 2)) for _ in range(60)]
    workflows = [chain_of([name]) for name in [*ODD_NAMES, *glued]] + [chain_of(ODD_NAMES)]
    ours = [render_mermaid(workflow) for workflow in workflows]
    results = parsed_by_mermaid([*ours, *HAND_DRAWN, "graph TD\n end --> a"])
    for workflow, diagram, result in zip(workflows, ours, results, strict=False):
        ids = node_ids(drawn_names(workflow))
        edges = [[ids[edge.source], ids[edge.target]] for edge in workflow.edges]
        assert result == {"nodes": list(ids.values()), "edges": edges}, diagram
    for diagram, result in zip(HAND_DRAWN, results[len(ours) :], strict=False):
        assert result.get("edges") == drawn_edges(chart_of(diagram)), (diagram, result)
    assert "error" in results[-1]


@pytest.mark.parametrize(
    ("markdown", "count"),
    [
        ("~~~ mermaid\ngraph TD\na-->b\n~~~\n", 1),
        ("1. Step\n\n   ```mermaid\n   graph TD\n   a-->b\n   ```\n", 1),
        ("```mermaid\ngraph TD\na-->b", 1),
        ("```mermaid\ngraph TD\n```\ntext\n```mermaid\nflowchart LR\n```", 2),
        ("````markdown\n```mermaid\ngraph TD\n```\n````\n", 0),
        ("<!--\n```mermaid\ngraph TD\n```\n-->\n", 0),
        ("```mermaid\nsequenceDiagram\na->>b: graph TD\n```\n", 0),
    ],
)
def test_finds_the_flowcharts_that_a_reader_sees(markdown, count):
    assert len(read_flowcharts(SourceFile(Path("README.md"), markdown))) == count


@given(st.lists(st.sampled_from([*'ab[](){}|"&;@\n -.>=', "-->", "subgraph ", "end", "%%", "class "]), max_size=30))
def test_any_text_is_read_or_marked_unreadable(pieces):
    chart = chart_of("graph TD\nfirst --> second\n" + "".join(pieces))
    assert chart.unreadable or drawn_edges(chart)[0] == ["first", "second"]
