"""Findings that 0.1.0 placed in a shared wrapper or base class stay accepted there."""

from pathlib import Path

import pytest

from tests.support.commands import agentme
from tests.support.lint import write_project

BASELINE = Path(__file__).parent / "released" / "baseline.json"
"""Written by 0.1.0 for `files()`."""
RULES = "node-role, workflow-name, workflow-diagram"
BASE = """
from langgraph.graph import MessagesState, StateGraph

class Base:
    def build(self):
        self.graph = StateGraph(MessagesState)
        self.wire()
        return self.graph.compile()

    def add(self, function):
        name = function.__name__
        self.graph.add_node(name, lambda state: function(state))
        self.graph.add_edge("__start__", name)
"""
SUBCLASS = """
from base import Base

class {name}(Base):
    def {node}(self, state):
        return {{}}

    def wire(self):
        self.add(self.{node})
        self.graph.add_edge("{node}", "__end__")
"""


def files(base=BASE, settings=""):
    return {
        "pyproject.toml": f"[tool.agentme]\nselect = {[*RULES.split(', '), 'unused-suppression']}\n{settings}",
        "base.py": base,
        "billing.py": SUBCLASS.format(name="Billing", node="charge"),
        "shipping.py": SUBCLASS.format(name="Shipping", node="dispatch"),
    }


@pytest.fixture
def lint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(project, *arguments):
        write_project(tmp_path, project)
        fresh, cached = (agentme("lint", "--format", "concise", *arguments).output for _ in range(2))
        assert fresh == cached
        return fresh

    return run


def test_the_findings_stand_at_the_subclasses(lint):
    output = lint(files())
    assert (output.count("billing.py:"), output.count("shipping.py:"), output.count("base.py:")) == (3, 3, 0)


def test_an_old_baseline_hides_them_and_no_new_one(lint):
    output = lint(files(), "--baseline", BASELINE)
    assert "hides 6 findings" in output and "now gone" not in output
    output = lint(files() | {"billing.py": SUBCLASS.format(name="Billing", node="refund")}, "--baseline", BASELINE)
    assert "`refund` states no role" in output and "1 finding now gone" in output


def test_comments_in_the_base_class_silence_them(lint):
    base = BASE.replace("(MessagesState)", "(MessagesState)  # agentme: ignore[workflow-name, workflow-diagram]")
    base = base.replace("function(state))", "function(state))  # agentme: ignore[node-role]")
    assert lint(files(base)).startswith("No findings")


def test_so_does_a_setting_for_its_file(lint):
    assert lint(files(settings='per-file-ignores = {"base.py" = ["all"]}')).startswith("No findings")
