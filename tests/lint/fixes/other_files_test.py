"""A judge's key, diagrams, evals, notebooks, and the bytes around an edit."""

import json
from pathlib import Path

import pytest

from tests.support.commands import agentme
from tests.support.files import write_tree
from tests.support.renaming import HEADER, files, load, project, refusal, rename, text

SIMPLE = (
    'b = StateGraph(State).add_node("plan", lambda state: {"plan": "é"})\ngraph = b.add_edge(START, "plan").compile()\n'
)
JUDGED = """
    from agentme_tools import JudgeFinding, JudgeVerdict, judge
    from states import review_state

    @judge
    def evaluate_tone(state):
        return JudgeVerdict.from_findings([JudgeFinding(level="OK", title="Polite")])

    def route(state):
        return END if {read}.verdict == "OK" else "evaluate_tone"

    b = StateGraph(review_state).add_node(evaluate_tone).add_edge(START, "evaluate_tone")
    graph = b.add_conditional_edges("evaluate_tone", route).compile()

    METRIC = "evaluate_tone.verdicts.ok"

    def level():
        return graph.invoke(review_state(evaluate_tone_result=None))["evaluate_tone_result"].verdict
"""
STATES = {
    'state["evaluate_tone_result"]': "class review_state(TypedDict):\n    evaluate_tone_result: object\n",
    'state.get("evaluate_tone_result")': 'review_state = TypedDict("review_state", {"evaluate_tone_result": object})',
    "state.evaluate_tone_result": "class review_state(pydantic.BaseModel):\n    evaluate_tone_result: object\n",
}


@pytest.mark.parametrize(("read", "state"), STATES.items())
def test_a_judges_key_follows_its_name(read, state):
    project(JUDGED.format(read=read), states=f"from typing import TypedDict\nimport pydantic\n{state}")
    assert agentme("rename", "evaluate_tone", "evaluate_style").exit_code == 0
    assert "tone" not in text() + text("states.py")
    assert load(lambda module: module.level()) == "OK"


def test_another_nodes_result_key_is_just_a_key():
    project(SIMPLE.replace('{"plan":', '{"plan_result":'))
    rename()
    assert '"plan_result"' in text()


def test_a_generated_diagram_stays_current():
    project(
        SIMPLE.replace('add_edge(START, "plan")', 'add_conditional_edges(START, lambda s: "plan", {"plan": "plan"})')
    )
    agentme("graph", "--write")
    rename("plan", "plan_llm")
    assert "plan_llm" in text("README.md")
    assert agentme("graph", "--check").exit_code == 0


def test_a_hand_drawn_diagram_keeps_its_style_and_prose_is_listed():
    project(SIMPLE)
    readme = "We plan. See `plan`.\n\n```mermaid\ngraph LR\n  START --> {} --> END\n```\n"
    write_tree(Path(), {"README.md": readme.format("plan")})
    assert "README.md:1: We plan. See `plan`." in rename()
    assert text("README.md") == readme.format("plan_step")


EVALS = {
    "evals/eval-a/evaluators.yaml": """\
evaluators:
  - {name: plan, type: verdict, config: {node: NAME}}  # plan
  - {name: path, type: trajectory, config: {of: nodes, expected: ['NAME']}}
  - {name: tools, type: trajectory, config: {expected: [plan]}}
""",
    "evals/eval-a/dataset/cases.jsonl": '{"id":1,  "expected_nodes": ["a","NAME"], "expected_tools": ["plan"]}\n',
}


@pytest.mark.parametrize("is_ambiguous", [False, True])
def test_evals_follow_a_name_that_only_one_node_has(is_ambiguous):
    project(SIMPLE, other=HEADER + SIMPLE if is_ambiguous else "")
    write_tree(Path(), {path: content.replace("NAME", "plan") for path, content in EVALS.items()})
    assert "cases.jsonl:1" in rename("plan", "plan_step", "graph.py")
    for path, content in EVALS.items():
        assert text(path) == content.replace("NAME", "plan" if is_ambiguous else "plan_step")


FUNCTION = (
    'def NAME(state):\n\treturn {"plan": "é"}  # é\n\x0c\n'
    'graph = StateGraph(State).add_node(NAME).add_edge(START, "NAME").compile()'
)


@pytest.mark.parametrize(
    ("first_line", "encoding", "line_end"),
    [("", "utf-8-sig", "\r\n"), ("# coding: latin-1\n", "latin-1", "\n"), ("", "utf-8", "\r")],
)
def test_encoding_line_ends_and_mode_are_kept(first_line, encoding, line_end):
    def content(name):
        return (first_line + HEADER + FUNCTION).replace("NAME", name).replace("\n", line_end).encode(encoding)

    path = write_tree(Path(), {"graph.py": content("plan")}) / "graph.py"
    path.chmod(0o750)
    rename()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (content("plan_step"), 0o750)


def test_a_name_that_the_encoding_lacks_is_refused():
    write_tree(Path(), {"graph.py": f"# coding: latin-1\n{HEADER}{SIMPLE}".encode("latin-1")})
    assert "can't be written in" in refusal("plan", "план")


@pytest.mark.parametrize("layout", [{"indent": 1, "ensure_ascii": False}, {}])
@pytest.mark.parametrize("split", [lambda code: code.splitlines(keepends=True), str])
def test_a_notebook_keeps_all_but_the_name(layout, split):
    def notebook(name):
        sources = ["%pip install x", "%%bash\nls", HEADER, "", '"😀é"; ' + FUNCTION.partition("\x0c\n")[2]]
        sources.insert(3, FUNCTION.partition("\x0c")[0])
        cells = [{"cell_type": "markdown", "source": split('"plan"')}] + [
            {"cell_type": "code", "outputs": [{"source": ["plan"]}], "source": split(each.replace("NAME", name))}
            for each in sources
        ]
        return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, **layout).encode()

    write_tree(Path(), {"demo.ipynb": notebook("plan")})
    result = agentme("rename", "plan", "plan_step")
    assert files() == {"demo.ipynb": notebook("plan_step")}, result.stderr
