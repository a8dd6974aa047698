"""Cases about agents, which both the linter and the real libraries judge: see `tests.support.wiring`."""

from agentme_tools.lint.rules.agents._shared import PREAMBLE as EXAMPLES_PREAMBLE
from tests.support import wiring

PREAMBLE = f'''{EXAMPLES_PREAMBLE}
import functools, operator
from typing import Any, NotRequired, Optional, TypedDict

from langchain.agents.middleware import (
    ExtendedModelResponse, PIIMiddleware, SummarizationMiddleware, ToolCallLimitMiddleware, ToolRetryMiddleware,
    after_model, before_agent, dynamic_prompt, hook_config, wrap_tool_call,
)
from langchain.tools import InjectedState, InjectedToolArg, InjectedToolCallId
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import StructuredTool, Tool
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt import create_react_agent
from langgraph.runtime import Runtime
from langgraph.types import interrupt
from pydantic import BaseModel


def answer(result):
    """What the tool answered."""
    return next(message for message in result["messages"] if message.type == "tool").text


def ok(x: int) -> str:
    """Say so."""
    return "ok"


class X(BaseModel):
    """One number."""

    x: int
'''

cases = wiring.cases


def check(case):
    wiring.check(case, PREAMBLE)
