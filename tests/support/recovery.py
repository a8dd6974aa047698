"""Recovering the graphs of a few files, and building the same graphs for real."""

import runpy
import sys
import tempfile
from pathlib import Path

from agentme_tools.source.project import Project
from agentme_tools.workflow.recovery.project import recover
from tests.support.lint import write_project

PREAMBLE = """
import functools
import operator
from enum import Enum, StrEnum, auto
from typing import Annotated, Literal, TypedDict

from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command, Send


class State(TypedDict, total=False):
    x: int


def a(state):
    return {}


def b(state):
    return {}


def c(state):
    return {}
"""


def workflows_of(files, preamble=PREAMBLE):
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(write_project(Path(scratch), files, preamble))
        workflows = recover(project).workflows
        assert not project.problems
        return workflows


def outline(workflow):
    return {node.name for node in workflow.nodes}, {(edge.source, edge.target) for edge in workflow.edges}


def real_outline(builder):
    edges = set(builder.edges) | {(source, end) for sources, end in builder.waiting_edges for source in sources}
    for source, branches in builder.branches.items():
        edges |= {(source, target) for branch in branches.values() for target in (branch.ends or {}).values()}
    edges |= {(name, target) for name, node in builder.nodes.items() for target in node.ends or ()}
    return set(builder.nodes), edges


def run_project(files, preamble=PREAMBLE, main="graph.py"):
    """The names that `main` defines when it is really run."""
    with tempfile.TemporaryDirectory() as scratch:
        root = write_project(Path(scratch), files, preamble)
        sys.path.insert(0, scratch)
        try:
            return runpy.run_path(str(root / main))
        finally:
            sys.path.remove(scratch)
            for name, module in list(sys.modules.items()):
                if scratch in str(vars(module).get("__file__") or vars(module).get("__path__")):
                    del sys.modules[name]
