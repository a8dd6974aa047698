"""What the rules about prompts, models and messages share."""

from collections.abc import Iterable

PREAMBLE = """
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, SystemMessage
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder, PromptTemplate
from langgraph.graph import END, START, MessagesState, StateGraph


class FakeChatModel(FakeListChatModel):
    def bind_tools(self, tools, **options):
        return self


model = FakeChatModel(responses=["Water weekly."])
"""


def listed(names: Iterable[str]) -> str:
    """`a`, `b` and `c`."""
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} and {last}" if first else last
