import pytest

from tests.support.commands import agentme
from tests.support.renaming import files, load, project, refusal, text

GRAPH = """
    b = StateGraph(State).add_node("add_up", lambda state: {"n": 5}).add_edge(START, "add_up")
    graph = b.compile()
"""
MAIN = """
from graph import graph
from helper import seen

def main():
    return [seen(update) for update in graph.stream({"n": 0})]
"""
PROVED = {
    "key of a loop": 'def seen(update):\n    for name, value in update.items():\n        return name == "add_up"',
    "one of several": 'def seen(update):\n    return any(name in ("x", "add_up") for name in update.keys())',
    "membership": 'def seen(update):\n    return "add_up" in update',
    "subscript": 'def seen(update):\n    return update["add_up"]["n"] == 5',
    "get": 'def seen(update):\n    return inner(got=update)\ndef inner(got):\n    return bool(got.get("add_up"))',
    "match": "def seen(update):\n    for name, _ in update.items():\n        match name:\n"
    '            case "add_up":\n                return True',
}
PROBABLE = {
    "constant": 'WATCHED = "add_up"\ndef seen(update):\n    return WATCHED in update',
    "table": 'LABELS = {"add_up": True}\ndef seen(update):\n    return LABELS.get(next(iter(update)))',
    "prefix": 'def seen(update):\n    return next(iter(update)).startswith("add_up")',
    "list of names": 'def seen(update):\n    return list(update) == ["add_up"]',
    "kept in an object": "class Log(list):\n    def seen(self, update):\n        self.append(update)\n"
    '        return "add_up" in self[-1]\nseen = Log().seen',
}


def fix():
    return agentme("lint", "--fix", "--unsafe-fixes", "--select", "node-role").stderr


@pytest.mark.parametrize("helper", PROVED.values(), ids=PROVED)
@pytest.mark.parametrize("command", [fix, lambda: agentme("rename", "add_up", "add_up_step")], ids=["fix", "rename"])
def test_a_helper_that_is_given_the_stream_is_renamed_too(helper, command):
    project(GRAPH, main=MAIN, helper=helper)
    command()
    assert '"add_up_step"' in text() and load(lambda module: module.main(), "main") == [True]


@pytest.mark.parametrize("helper", PROBABLE.values(), ids=PROBABLE)
def test_where_that_is_not_proved_the_node_is_left(helper):
    project(GRAPH, main=MAIN, helper=helper)
    before = files()
    assert "watches a graph run" in fix() and files() == before
    assert "helper.py:" in refusal("add_up", "add_up_step")
    assert "watches a graph run" in agentme("rename", "add_up", "add_up_step", "--force").stderr
    assert '"add_up_step"' in text() and text("helper.py") == helper


def test_a_helper_whose_caller_is_outside_the_project_counts():
    project(GRAPH, helper=PROVED["key of a loop"])
    assert "watches a graph run" in fix()
    assert "helper.py:3" in refusal("add_up", "add_up_step")


def test_a_state_key_of_the_same_name_is_no_obstacle():
    reader = 'from graph import graph\nplan = graph.invoke({})["plan"]\nlist(graph.stream({"plan": ""}))'
    project(GRAPH.replace("add_up", "plan"), reader=reader)
    fix()
    assert '"plan_step"' in text() and text("reader.py") == reader
