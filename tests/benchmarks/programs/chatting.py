"""The target of the conversation benchmark: an agent with a tool and an approval, whose model takes 100 ms."""

import asyncio
from uuid import uuid4

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

CONCURRENCY = 32


class SlowModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "slow"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, *_, **__):
        raise NotImplementedError

    async def _agenerate(self, messages, *_, **__):
        await asyncio.sleep(0.1)
        name = "find_order" if messages[-1].text.startswith("Where") else "issue_refund"
        call = {"name": name, "args": {"order_id": messages[0].text.split()[-1]}, "id": uuid4().hex}
        reply = AIMessage(messages[-1].text) if messages[-1].type == "tool" else AIMessage("", tool_calls=[call])
        return ChatResult(generations=[ChatGeneration(message=reply)])


async def find_order(order_id: str) -> str:
    """Find an order."""
    return f"{order_id} has shipped"


async def issue_refund(order_id: str) -> str:
    """Refund an order."""
    return f"{order_id} is refunded"


approval = HumanInTheLoopMiddleware({"issue_refund": True})
agent = create_agent(SlowModel(), [find_order, issue_refund], middleware=[approval])
