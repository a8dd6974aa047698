"""The graphs that `langgraph.json` names."""

import json

import pytest

from tests.support.lint import lint_files
from tests.support.wiring import PREAMBLE

BUILD = 'def build(saver=None): return StateGraph(State).add_node(a).add_edge(START, "a").compile(checkpointer=saver)'


def found(config, **modules):
    config = config if isinstance(config, str) else json.dumps({"graphs": {"orders": config}})
    files = {"shop/langgraph.json": config, **{f"shop/{name}.py": text for name, text in modules.items()}}
    findings = lint_files(files, "served-graph-missing", "served-checkpointer", preamble=PREAMBLE)
    return [(finding.rule, finding.place.path.name) for finding in findings]


@pytest.mark.parametrize(
    "config", [{"path": "./moved.py:build"}, {"path": "./graph.py:renamed"}, '{"graphs": {},}', ""]
)
def test_a_missing_file_or_name_or_a_syntax_error_is_shown_in_the_config(config):
    assert found(config, graph=BUILD) == [("served-graph-missing", "langgraph.json")]


@pytest.mark.parametrize("config", [{"path": "./graph.py:build"}, {"path": "installed.module:graph"}, {}, "[]"])
def test_factories_modules_and_other_shapes_are_left_to_the_server(config):
    assert found(config, graph=BUILD) == []


def test_only_the_served_graph_must_have_no_checkpointer():
    graph = f"{BUILD}\nlocal = build(InMemorySaver())\nserved = build()"
    assert found({"path": "./graph.py:served"}, graph=graph) == []
    assert found({"path": "./graph.py:local"}, graph=graph) == [("served-checkpointer", "graph.py")]
