"""Deep code is followed, and what a budget or a fault of ours cuts off is listed with its place."""

import json

import pytest

from agentme_tools.interpret import limits, methods
from agentme_tools.workflow.diagrams.export import export_workflows
from tests.support.commands import agentme
from tests.support.lint import lint_files, write_project
from tests.support.recovery import PREAMBLE, workflows_of

GRAPH = 'graph = StateGraph(State).add_node("node", helper0).add_edge(START, "node").compile()\n'


def chain(depth, last, argument="state"):
    helpers = [f"def helper{level}(state):\n    return helper{level + 1}({argument})\n" for level in range(depth)]
    return "".join([*helpers, f"def helper{depth}(state):\n    {last}\n"])


def gaps(workflow):
    return [(gap.place.line_text.strip(), gap.reason) for gap in workflow.unresolved]


@pytest.mark.parametrize("depth", [8, 20])
@pytest.mark.parametrize("argument", ["state", "1"])
def test_a_wrong_write_is_found_many_helpers_deep(depth, argument):
    findings = lint_files(chain(depth, 'return {"y": 1}', argument) + GRAPH, "wiring", preamble=PREAMBLE)
    assert [(finding.rule, finding.place.text) for finding in findings] == [("undeclared-write", '"y"')]


def test_a_wrong_read_is_found_through_twenty_files():
    files = {f"m{n}.py": f"from m{n + 1} import step as inner\ndef step(state): return inner(state)" for n in range(20)}
    files["m20.py"] = 'def step(state): return {"x": state["y"]}'
    files["graph.py"] = f"from m0 import step as helper0\n{GRAPH}"
    assert [finding.rule for finding in lint_files(files, "wiring", preamble=PREAMBLE)] == ["undeclared-read"]


def test_a_builder_is_followed_through_plain_helpers():
    source = chain(10, 'getattr(state, "add_node")(a)') + "builder = StateGraph(State)\nhelper0(builder)\n"
    (workflow,) = workflows_of(source)
    assert (list(workflow.by_name), gaps(workflow)) == (["a"], [])


@pytest.mark.parametrize("argument", ["state", "1"])
def test_calls_that_go_too_deep_are_listed(argument):
    (workflow,) = workflows_of(chain(limits.CALL_DEPTH + 5, "return {}", argument) + GRAPH)
    call = f"return helper{limits.CALL_DEPTH}({argument})"
    assert gaps(workflow) == [(call, "`node` wasn't followed to its end: the calls go too deep")]
    assert export_workflows([workflow], [])["workflows"][0]["complete"] is False


def test_a_node_that_takes_too_many_steps_is_listed():
    doubling = [f"def helper{n}(state):\n    helper{n + 1}(state)\n    helper{n + 1}(state)\n" for n in range(25)]
    (workflow,) = workflows_of("".join(doubling) + "def helper25(state): return {}\n" + GRAPH)
    assert [reason for _, reason in gaps(workflow)] == [
        "`node` wasn't followed to its end: following it takes too many steps"
    ]


def test_a_builder_that_takes_too_many_steps_is_listed(monkeypatch):
    monkeypatch.setattr(limits, "STEPS_PER_RUN", 100)
    (workflow,) = workflows_of("builder = StateGraph(State)\nfor n in range(900):\n    builder.add_node(f'n{n}', a)")
    assert ("for n in range(900):", "this wasn't followed: following it takes too many steps") in gaps(workflow)


def test_a_name_past_a_limit_says_so():
    source = chain(9, 'return "a"', "1") + "StateGraph(State).add_node(helper0(1), a)"
    (workflow,) = workflows_of(source)
    assert [reason for _, reason in gaps(workflow)] == ["the node's name isn't known: the calls go too deep"]


@pytest.mark.parametrize(
    "faulty",
    [
        'first = StateGraph(State).add_node("n", lambda state: {"x": "a".upper()})',
        'first = StateGraph(State)\nfirst.add_node("a".upper(), a)',
    ],
)
def test_an_exception_of_ours_costs_only_its_workflow(monkeypatch, faulty):
    monkeypatch.setattr(methods, "call_method", lambda *_: {}["fault"])
    first, second = workflows_of({"first.py": faulty, "second.py": "second = StateGraph(State).add_node(a)"})
    assert [reason.rpartition(": ")[2] for _, reason in gaps(first)] == ["agentme failed on it (KeyError)"]
    assert (list(second.by_name), second.complete) == (["a"], True)


def test_lint_lists_a_caller_that_was_cut_off(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    caller = "def main():\n    for n in range(9000):\n        total = n + n\n    graph.invoke({})\n"
    write_project(tmp_path, chain(0, "return {}") + GRAPH + caller, PREAMBLE)
    for _ in ("fresh", "cached"):
        (gap,) = json.loads(agentme("lint", "--select", "bugs", "--format", "json").stdout)["unresolved"]
        assert (gap["path"], gap["reason"]) == ("graph.py", "following it takes too many steps")
    assert f"first at graph.py:{gap['line']}" in agentme("lint", "--select", "bugs").output


def test_lint_names_the_place_of_an_exception_of_ours(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(methods, "call_method", lambda *_: {}["fault"])
    faulty = 'StateGraph(State).add_node("n", lambda state: {"x": "a".upper()}).add_edge(START, "n")'
    write_project(tmp_path, {"faulty.py": faulty, "graph.py": chain(0, 'return {"y": 1}') + GRAPH}, PREAMBLE)
    result = agentme("lint", "--select", "bugs", "--no-cache")
    assert (result.exit_code, "undeclared-write" in result.stdout, "faulty.py:" in result.stderr) == (2, True, True)


def test_a_top_level_with_too_many_uses_is_listed(monkeypatch):
    monkeypatch.setattr(limits, "USES_PER_RUN", 20)
    (workflow,) = workflows_of("print(1)\n" * 30 + "StateGraph(State).add_node(a).add_edge(START, 'a')")
    assert list(workflow.by_name) == ["a"]
    assert ("print(1)", "this wasn't followed: it has too many calls and operations") in gaps(workflow)
