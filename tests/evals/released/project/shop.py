"""The workflow under test. It notes each call in `calls.log`, and takes its keyword from the environment."""

import os
import signal
from pathlib import Path
from typing import TypedDict

from langgraph.graph import START, StateGraph


def note_call(text):
    with (Path(__file__).parent / "calls.log").open("a", encoding="utf-8") as log:
        print(text, file=log)


class TicketState(TypedDict):
    ticket: str
    category: str


def classify_step(state: TicketState):
    if os.environ.get("KILL_AT") == state["ticket"]:
        os.kill(os.getpid(), signal.SIGKILL)
    note_call(state["ticket"])
    return {"category": "refund" if os.environ.get("KEYWORD", "money") in state["ticket"] else "exchange"}


graph = StateGraph(TicketState).add_node(classify_step).add_edge(START, "classify_step").compile()
