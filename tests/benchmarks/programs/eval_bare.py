"""The least that an eval can do. With --mlflow it also logs each case's score, in one batch at the end."""

import asyncio
import sys

from answering import CONCURRENCY, answer, read_rows


async def run_all() -> list[bool]:
    slots = asyncio.Semaphore(CONCURRENCY)

    async def run(row: dict) -> bool:
        async with slots:
            return await answer(row["input"]) == row["expected"]

    return await asyncio.gather(*map(run, read_rows()))


scores = asyncio.run(run_all())
if "--mlflow" in sys.argv:
    from mlflow import MlflowClient
    from mlflow.entities import Metric

    client = MlflowClient("sqlite:///.mlflow/mlflow.db")
    run_id = client.create_run("0").info.run_id
    client.log_batch(run_id, [Metric("passed", float(score), 0, step) for step, score in enumerate(scores)])
    client.set_terminated(run_id)
print(sum(scores))
