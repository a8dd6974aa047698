"""Cases about prompts, models and calls: see `wiring`."""

from tests.support import wiring

PREAMBLE = f"""{wiring.PREAMBLE}
import json, textwrap, time
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel, GenericFakeChatModel
from langchain_core.messages import RemoveMessage, SystemMessage, ToolMessage, trim_messages
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder, PromptTemplate, SystemMessagePromptTemplate
from langgraph.func import entrypoint, task


class FakeChat(GenericFakeChatModel):
    def bind_tools(self, tools, **options): return self


class Pest(BaseModel):
    name: str


def fake(*replies): return FakeChat(messages=iter([*replies, "one", "two"]))
def one_node(node, state=State, **options):
    return StateGraph(state).add_node("n", node).add_edge(START, "n").compile(**options)

NAMES_PEST = AIMessage("", tool_calls=[{{"name": "Pest", "args": {{"name": "aphid"}}, "id": "1"}}])
HI = {{"messages": ["hi"]}}
"""

cases = wiring.cases


def check(case):
    wiring.check(case, PREAMBLE)
