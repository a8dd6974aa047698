"""Small workflows for the tests of the convention rules."""

from agentme_tools.lint.rule import IMPORTS, tidy
from tests.support.lint import lint_files

PREAMBLE = f"""\
{IMPORTS}
import json, logging, re, requests, mlflow
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from functools import cache, partial, wraps
from agentme_tools import JudgeFinding, JudgeVerdict, aask_judge, ask_judge, judge, log_verdict
from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_core.output_parsers import PydanticOutputParser, StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.prebuilt import ToolNode, create_react_agent
from pydantic import BaseModel

PROMPT = ChatPromptTemplate.from_template("{{draft}}")
FINE = JudgeVerdict.from_findings([JudgeFinding(level="OK", title="Complete")])
"""

STATE = """
class review_workflow_state(TypedDict):
    draft: str
    attempts: int
    mode: Literal["quick", "full"]
    history: list
    notes: list[str]
    evaluate_draft_result: JudgeVerdict
"""

OWN_VERDICT = """
@dataclass
class JudgeFinding:
    level: str
    title: str
    reason: str | None = None
    details: str | None = None
    fix: str | None = None

@dataclass
class JudgeVerdict:
    verdict: str
    findings: list[JudgeFinding] = field(default_factory=list)
"""


def source(*parts):
    return "\n".join(map(tidy, parts))


def findings(rule, *parts, files=None):
    return lint_files({"graph.py": source(*parts), **(files or {})}, rule, preamble=PREAMBLE)


def one_node(name, action="work"):
    return f'review_workflow = StateGraph(review_workflow_state)\nreview_workflow.add_node("{name}", {action})'


def node_findings(rule, name, code, action="work", files=None):
    """The findings on a graph of one node, which `code` defines as `work`."""
    return findings(rule, STATE, code, one_node(name, action), files=files)


def body(*lines, head="def work(state):"):
    return "\n".join([head, *(f"    {line}" for line in lines)])


def injected(*lines, parameters="model"):
    """A `work` that a factory makes, from parameters of which nothing else is known."""
    inner = "\n".join(f"        {line}" for line in lines)
    return (
        f"def build_review_workflow({parameters}):\n    async def work(state):\n{inner}\n"
        "    return StateGraph(review_workflow_state).add_node(NAME, work)"
    )
