from typing import Any, TypedDict

from langchain_core.tools import tool
from langgraph.graph import START, StateGraph

from agentme_tools import JudgeVerdict, judge
from agentme_tools.evals import main
from agentme_tools.testing import ScriptedChatModel


def note_call(text):
    import shop

    shop.note_call(text)


class ReplyState(TypedDict):
    order: str
    answer: dict
    evaluate_reply_result: Any


@tool
def find_order(order_id: str) -> str:
    """Look an order up."""
    note_call(order_id)
    return "shipped"


def reply_step(state: ReplyState):
    status = find_order.invoke({"order_id": state["order"]})
    return {"answer": {"reply": f"Order {state['order']} has {status}.", "total": 10.5}}


@judge
def evaluate_reply(state: ReplyState):
    return JudgeVerdict(verdict="OK", findings=[{"level": "OK", "title": "Fine"}])


def approve(messages):
    note_call("judge")
    return {"reason": "It is polite.", "label": "yes"}


def has_total(actual):
    """The answer gives a total."""
    return "total" in actual


graph = StateGraph(ReplyState).add_sequence([reply_step, evaluate_reply]).add_edge(START, "reply_step").compile()

if __name__ == "__main__":
    main(
        __file__,
        target=graph,
        input_key="order",
        output_key="answer",
        scorers=[has_total],
        judge_model=ScriptedChatModel(respond=approve),
        min_accuracy=0.75,
    )
