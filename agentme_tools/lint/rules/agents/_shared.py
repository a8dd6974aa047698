"""What the agents' rules share: their examples' preamble, and what they need to know of libraries' releases."""

import re
from collections.abc import Iterable

from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Edit, EditFix
from agentme_tools.workflow.model.releases import Releases, releases_for

PREAMBLE = '''
import asyncio
from typing import TYPE_CHECKING, Annotated

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    TodoListMiddleware,
    before_model,
    wrap_model_call,
)
from langchain.tools import BaseTool, ToolRuntime, tool
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, SystemMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_config
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command


class ScriptedModel(GenericFakeChatModel):
    prompts: list = []

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *arguments, **options):
        self.prompts.append(messages)
        return super()._generate(messages, *arguments, **options)


def calling(name, **arguments):
    """A model that calls one tool, and then answers."""
    call = AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": "call-1"}])
    return ScriptedModel(messages=iter([call, "Done.", "Done."]))


model = ScriptedModel(messages=iter(["Done."]))
QUESTION = {"messages": [("user", "Where is order 7?")]}
'''

_KEYWORD_BEFORE = re.compile(r"(\w+)\s*=[\s(]*$")


def releases(context: Context, distribution: str, place: Place) -> Releases:
    """Those of a library that the code at a place may run with."""
    return context.shared(releases_for, context.project, distribution, place.path.parent)


def keyword_place(name: str, value: Place) -> Place | None:
    """Where `name=` is written before a value. None if it arrives by `**` or by position."""
    start = max(0, value.start - len(name) - 200)
    found = _KEYWORD_BEFORE.search(value.file.text, start, value.start)
    return Place(value.file, *found.span(1)) if found and found[1] == name else None


def replacing(place: Place, text: str, *, safe: bool) -> EditFix:
    return EditFix(f"Write `{text}`", [Edit(place, text)], safe)


def one_of(words: Iterable[str]) -> str:
    *others, last = (f"`{word}`" for word in words)
    return f"{', '.join(others)} or {last}" if others else last


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
