"""Small real graphs with judges in them."""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Send

from agentme_tools import JudgeFinding, JudgeVerdict, judge


def verdict_of(*levels):
    return JudgeVerdict.from_findings(
        JudgeFinding(level=level, title="A title", reason="A reason", details="It MUST hold") for level in levels
    )


OK = verdict_of("OK")
ERROR = verdict_of("ERROR")


def latest(old, new):
    return new


class State(TypedDict, total=False):
    count: Annotated[int, latest]
    attempts: int
    verdicts: Annotated[list, operator.add]
    history: list
    other: object
    evaluate_a_result: Annotated[object, latest]
    evaluate_b_result: Annotated[object, latest]


@judge
def evaluate_sync(state):
    return OK


@judge
async def evaluate_async(state):
    return OK


def single(node=evaluate_sync, name="evaluate_a"):
    return StateGraph(State).add_node(name, node).add_edge(START, name).compile()


def parallel(first=evaluate_sync, second=evaluate_sync):
    builder = StateGraph(State).add_node("evaluate_a", first).add_node("evaluate_b", second)
    return builder.add_edge(START, "evaluate_a").add_edge(START, "evaluate_b").compile()


def fan_out(node=evaluate_sync):
    builder = StateGraph(State).add_node("evaluate_a", node)
    builder.add_conditional_edges(
        START, lambda state: [Send("evaluate_a", {"count": n}) for n in range(state["count"])]
    )
    return builder.compile()


def parallel_subgraphs():
    builder = StateGraph(State).add_node("left", single()).add_node("right", single(name="evaluate_b"))
    return builder.add_edge(START, "left").add_edge(START, "right").compile()


def totals(metrics):
    """The number of verdicts by node."""
    found = {}
    for key, value in metrics.items():
        node, separator, _ = key.rpartition(".verdicts.")
        if separator:
            found[node] = found.get(node, 0) + value
    return found
