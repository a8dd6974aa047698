"""One support agent, built in three ways. It needs LangChain only, so that a LangGraph server can load it too."""

import json
from dataclasses import dataclass
from uuid import uuid4

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt

APPROVE = {"decisions": [{"type": "approve"}]}
REFUND_ROW = {
    "id": "refund",
    "tags": ["refunds"],
    "given": {
        "context": {"user": "u1"},
        "config": {"configurable": {"locale": "en"}},
        "tools": {"find_order": {"status": "shipped"}},
    },
    "turns": [
        {"input": "Where is A-1?", "expected": "shipped"},
        {"input": "Refund it, please."},
        {"resume": APPROVE, "expected": "refunded"},
    ],
    "expected_tools": ["find_order", {"name": "issue_refund", "args": {"order_id": "A-1"}}],
}


@dataclass
class Customer:
    user: str = "nobody"
    plan: str = "free"


class ShopModel(BaseChatModel):
    """Does what the last message asks. It finds the order's id in the first one, so it needs the whole thread."""

    @property
    def _llm_type(self):
        return "shop"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **_):
        said = [message for message in messages if message.type != "system"]
        text, order = said[-1].text, {"order_id": said[0].text.split()[-1].rstrip("?")}
        calls = []
        if said[-1].type == "tool":
            text = " ".join(message.text for message in said[-len(_last_calls(said)) :])
        elif text.startswith("["):
            calls = json.loads(text)
        elif text.startswith(("Where", "Refund")):
            calls = [("find_order" if text.startswith("Where") else "issue_refund", order)]
        elif text == "Outage":
            raise ConnectionError
        elif text == "Crash":
            raise ValueError("the model crashed")
        else:
            text = "Which order do you mean?"
        reply = AIMessage(
            "" if calls else text,
            tool_calls=[{"name": name, "args": arguments, "id": uuid4().hex} for name, arguments in calls],
            usage_metadata={"input_tokens": 10, "output_tokens": 5, "total_tokens": 15},
            response_metadata={"model_name": "shop"},
        )
        return ChatResult(generations=[ChatGeneration(message=reply)])


def _last_calls(messages):
    return next(message.tool_calls for message in reversed(messages) if message.type == "ai")


def calling(*calls):
    """The message that makes the model call these tools, each a name and its arguments."""
    return json.dumps(calls)


def shop_tools(is_async=False, ran=None):
    def find(order_id: str) -> str:
        """Find an order."""
        if ran is not None:
            ran.append(order_id)
        return "lost"

    def refund(order_id: str, runtime: ToolRuntime[Customer]) -> str:
        """Refund an order."""
        customer, locale = runtime.context or Customer(), runtime.config["configurable"].get("locale")
        return f"refunded {order_id} to {customer.user} ({customer.plan}, {locale})"

    async def find_async(order_id: str) -> str:
        """Find an order."""
        return find(order_id)

    @tool
    def ask_clerk(question: str) -> str:
        """Hand a question to a clerk."""
        clerk = create_agent(ShopModel(), [tool("find_order")(find)], name="clerk")
        return clerk.invoke({"messages": question})["messages"][-1].text

    return [tool("find_order")(find_async if is_async else find), tool("issue_refund")(refund), ask_clerk]


def plain_agent(tools, middleware=(), **options):
    approval = HumanInTheLoopMiddleware({"issue_refund": True})
    return create_agent(ShopModel(), tools, middleware=[approval, *middleware], context_schema=Customer, **options)


def deep_agent(tools):
    from deepagents import create_deep_agent

    return create_deep_agent(ShopModel(), tools, interrupt_on={"issue_refund": True}, context_schema=Customer)


def hand_built(tools, **options):
    def chat(state):
        return {"messages": ShopModel().invoke(state["messages"])}

    def approve(state):
        if any(call["name"] == "issue_refund" for call in state["messages"][-1].tool_calls):
            interrupt("May I refund it?")

    builder = StateGraph(MessagesState, context_schema=Customer).add_node(chat).add_edge(START, "chat")
    builder.add_sequence([approve, ("tools", ToolNode(tools))]).add_edge("tools", "chat")
    builder.add_conditional_edges("chat", tools_condition, {"tools": "approve", "__end__": "__end__"})
    return builder.compile(**options)


agent = plain_agent(shop_tools())
graph = hand_built(shop_tools())
