"""Graphs whose builder is filled by code that the project itself never calls, or may call at any time."""

import pytest

from tests.support.recovery import outline, workflows_of


@pytest.mark.parametrize(
    "source",
    [
        """
        class Agent:
            def __init__(self):
                self.builder = StateGraph(State)
            def setup(self, model):
                self.builder.add_node("a", a).add_edge(START, "a")
            def add(self, name, function):
                self.builder.add_node(name, function)
        """,
        """
        builder = StateGraph(State)
        def setup(model):
            builder.add_node("a", a)
            list(map(lambda name: builder.add_edge(START, name), ["a"]))
        """,
    ],
)
def test_a_set_up_function_without_a_caller_still_adds_its_nodes(source):
    [workflow] = workflows_of(source)
    assert workflow.complete and outline(workflow) == ({"a"}, {("__start__", "a")})


def test_a_collection_that_another_method_fills_is_not_taken_for_empty():
    [workflow] = workflows_of("""
        class Agent:
            def __init__(self):
                self.tools, self.hooks = [], {}
            async def connect(self, client):
                self.tools = await client.tools()
            def register(self, name, function):
                self.hooks[name] = function
            def build(self):
                builder = StateGraph(State)
                if self.tools:
                    builder.add_node("tools", b)
                for name, function in self.hooks.items():
                    builder.add_node(name, function)
    """)
    assert outline(workflow)[0] == {"tools"} and not workflow.nodes_known


def test_a_default_that_the_environment_can_override_decides_no_branch():
    [workflow] = workflows_of("""
        from pydantic_settings import BaseSettings
        class Settings(BaseSettings):
            review: bool = False
        builder = StateGraph(State)
        if Settings().review:
            builder.add_node(b)
    """)
    assert outline(workflow)[0] == {"b"}


BASE = """
class Base:
    def __init__(self):
        self.graph = StateGraph(State)
        WIRING
        self.wire()
"""
HEIR = """
from {parent} import {base}
class {name}({base}):
    def wire(self):
        {more}
        self.graph.add_node("{name}", a)
"""


@pytest.mark.parametrize("shared", [[], ["load"]])
def test_each_subclass_that_wires_its_bases_builder_is_one_workflow(shared):
    files = {
        "base.py": BASE.replace("WIRING", "".join(f'self.graph.add_node("{name}", b)' for name in shared)),
        "pay.py": HEIR.format(parent="base", base="Base", name="Pay", more=""),
        "ship.py": HEIR.format(parent="base", base="Base", name="Ship", more=""),
        "rush.py": HEIR.format(parent="ship", base="Ship", name="Rush", more="super().wire()"),
    }
    found = {(workflow.place.path.name, *workflow.by_name) for workflow in workflows_of(files)}
    assert found == {("pay.py", *shared, "Pay"), ("rush.py", *shared, "Ship", "Rush")}


def test_a_subclass_with_its_own_nodes_leaves_its_base_listed():
    workflows = workflows_of("""
        class Chat:
            def __init__(self, tools): self.tools = tools
            def build(self):
                self.graph = StateGraph(State)
                self.add_nodes()
            def add_nodes(self): self.graph.add_node("tools", self.tools)

        class Judge(Chat):
            def add_nodes(self): self.graph.add_node("tools", self.tools).add_node("verdict", a)
    """)
    assert sorted(list(workflow.by_name) for workflow in workflows) == [["tools"], ["tools", "verdict"]]
