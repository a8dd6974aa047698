"""The target of every eval benchmark: a graph with one async node, which takes 100 ms."""

import asyncio
import json
from pathlib import Path
from typing import TypedDict

from langgraph.graph import END, START, StateGraph

CONCURRENCY = 32


class answer_workflow_state(TypedDict, total=False):
    question: str
    answer: str


async def answer_question_llm(state: answer_workflow_state) -> dict:
    await asyncio.sleep(0.1)
    return {"answer": state["question"].upper()}


answer_workflow = StateGraph(answer_workflow_state)
answer_workflow.add_node(answer_question_llm)
answer_workflow.add_edge(START, "answer_question_llm")
answer_workflow.add_edge("answer_question_llm", END)
graph = answer_workflow.compile()


async def answer(question: str) -> str:
    return (await graph.ainvoke({"question": question}))["answer"]


def read_rows() -> list[dict]:
    return [json.loads(line) for line in (Path(__file__).parent / "dataset" / "cases.jsonl").read_text().splitlines()]
