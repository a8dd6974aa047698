"""verdict.py MODE COUNT: prints the mean seconds that logging adds to one run of a judge in a real graph.

node: the time inside the node, with `@judge` less without. log_metric: the same for one `mlflow.log_metric`.
stored: all the time with `@judge` less without, until the run has ended and MLflow holds every verdict.
"""

import sys
import time
from itertools import count
from typing import TypedDict

import mlflow
from langgraph.graph import START, StateGraph

from agentme_tools import JudgeFinding, JudgeVerdict, judge, workflow_run

mode, calls = sys.argv[1], int(sys.argv[2])
steps = count()


class review_workflow_state(TypedDict, total=False):
    evaluate_draft_result: JudgeVerdict


def unlogged(state: review_workflow_state) -> dict:
    return {"evaluate_draft_result": JudgeVerdict.from_findings([JudgeFinding(level="OK", title="The draft is fine")])}


def logged_by_hand(state: review_workflow_state) -> dict:
    mlflow.log_metric("verdict", 0, step=next(steps))
    return unlogged(state)


def seconds_of(function, open_run) -> float:
    spent = []

    def evaluate_draft(state: review_workflow_state) -> dict:
        started = time.perf_counter()
        update = function(state)
        spent.append(time.perf_counter() - started)
        return update

    graph = StateGraph(review_workflow_state).add_node(evaluate_draft).add_edge(START, "evaluate_draft").compile()
    started = time.perf_counter()
    with open_run():
        for _ in range(calls):
            graph.invoke({})
    return time.perf_counter() - started if mode == "stored" else sum(spent)


if mode == "log_metric":
    mlflow.set_tracking_uri("sqlite:///.mlflow/mlflow.db")
    logged, open_run = logged_by_hand, mlflow.start_run
else:
    logged, open_run = judge(unlogged), lambda: workflow_run("review_workflow")
seconds_of(unlogged, open_run)  # opens the store
print((seconds_of(logged, open_run) - seconds_of(unlogged, open_run)) / calls)
