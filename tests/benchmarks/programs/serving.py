"""serving.py MODE COUNT: prints the CPU seconds of COUNT invocations of a one-judge graph in 16 threads.

plain: no decorator and no run. service: one `service_run`, up to its end. per-request: a `workflow_run` for each.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import TypedDict

from langgraph.graph import START, StateGraph

from agentme_tools import JudgeFinding, JudgeVerdict, judge, service_run, workflow_run

mode, calls = sys.argv[1], int(sys.argv[2])


class review_workflow_state(TypedDict, total=False):
    evaluate_draft_result: JudgeVerdict


def evaluate_draft(state: review_workflow_state) -> dict:
    return {"evaluate_draft_result": JudgeVerdict.from_findings([JudgeFinding(level="OK", title="The draft is fine")])}


node = evaluate_draft if mode == "plain" else judge(evaluate_draft)
graph = StateGraph(review_workflow_state).add_node(node).add_edge(START, "evaluate_draft").compile()


def handle(request: int) -> None:
    with workflow_run("review_workflow") if mode == "per-request" else nullcontext():
        graph.invoke({})


with workflow_run("start-up"):  # imports MLflow and opens the store, which a server does once
    pass
started = time.process_time()
with service_run("review_workflow") if mode == "service" else nullcontext(), ThreadPoolExecutor(16) as pool:
    list(pool.map(handle, range(calls)))
print((time.process_time() - started) / calls)
