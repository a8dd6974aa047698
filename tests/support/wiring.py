"""Wiring cases that both the linter and LangGraph judge.

A case is a program, or a mapping of paths to programs with `graph.py` as the main one. Each line that the linter must
report ends in `# error: RULE` or `# warning: RULE`. One of the marks says in brackets what running the case raises;
a silent fault shows as the AssertionError of the case's own `assert`. A case without marks must be clean, and run.
"""

import re
import warnings

import pytest

from tests.support.lint import lint_files
from tests.support.recovery import run_project

PREAMBLE = """
import asyncio, contextlib, functools, operator, os
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import Annotated, Any, Literal, NotRequired, Optional, TypedDict

from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphInterrupt
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from langgraph.types import Command, Overwrite, Send, interrupt
from pydantic import BaseModel, Field

THREAD = {"configurable": {"thread_id": "1"}}
FEW_STEPS = {"recursion_limit": 8}


class State(TypedDict, total=False):
    x: int
    text: str
    log: Annotated[list, operator.add]


class Model(BaseModel):
    x: int = 0
    text: str = ""
    log: Annotated[list, operator.add] = Field(default_factory=list)


@dataclass
class Data:
    x: int = 0
    text: str = ""
    log: Annotated[list, operator.add] = field(default_factory=list)


class Name(StrEnum):
    A = "a"
    B = "b"
    C = "c"


def a(state): return {"log": ["a"]}
def b(state): return {"log": ["b"]}
def c(state): return {"log": ["c"]}
"""

_MARK = re.compile(r"# (error|warning): ([a-z-]+)(?: \((\w+)\))?")


def cases(**programs):
    return pytest.mark.parametrize("case", programs.values(), ids=programs.keys())


def check(case, preamble=PREAMBLE):
    files = {"graph.py": case} if isinstance(case, str) else case
    marks = [
        (line.strip(), found) for text in files.values() for line in text.splitlines() for found in _MARK.finditer(line)
    ]
    raised = _raised_by(files, preamble)
    assert raised == next((mark[3] for _, mark in marks if mark[3]), None), f"LangGraph gives {raised}"
    findings = lint_files(files, "bugs", preamble=preamble)
    found = sorted((each.place.line_text.strip(), each.severity, each.rule) for each in findings)
    assert found == sorted((line, mark[1], mark[2]) for line, mark in marks), found


def messages(case, rule):
    return [each.full_message for each in lint_files(case, rule, preamble=PREAMBLE)]


def _raised_by(files, preamble):
    with warnings.catch_warnings(action="ignore"):
        try:
            run_project(files, preamble)
        except Exception as error:
            print(repr(error))
            return type(error).__name__
    return None
