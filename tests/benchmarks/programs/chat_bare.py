"""The least that an eval of conversations can do: play the turns, and compare the replies."""

import asyncio
import json
from pathlib import Path

from chatting import CONCURRENCY, agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command


async def run_all() -> list[bool]:
    slots, remembering = asyncio.Semaphore(CONCURRENCY), agent.copy({"checkpointer": InMemorySaver()})

    async def run(number: int, line: str) -> bool:
        passed = True
        async with slots:
            for turn in json.loads(line)["turns"]:
                sent = Command(resume=turn["resume"]) if "resume" in turn else {"messages": turn["input"]}
                state = await remembering.ainvoke(sent, {"configurable": {"thread_id": str(number)}})
                passed &= "expected" not in turn or state["messages"][-1].text == turn["expected"]
        return passed

    lines = (Path(__file__).parent / "dataset" / "cases.jsonl").read_text().splitlines()
    return await asyncio.gather(*(run(number, line) for number, line in enumerate(lines)))


print(sum(asyncio.run(run_all())))
