import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import mlflow

from tests.runtime.graphs import evaluate_async, parallel, single, totals


def test_threads_count_on_their_own_run_and_ambiguous_branches_on_none(mlflow_store, caplog):
    together = threading.Barrier(4)

    def work(times):
        with mlflow.start_run(experiment_id="0") as run:
            together.wait(60)
            for _ in range(times):
                single().invoke({})
            parallel().invoke({})
            together.wait(60)
        return run.info.run_id

    assert mlflow_store.runs() == []
    with ThreadPoolExecutor(4) as pool:
        run_ids = list(pool.map(work, range(1, 5)))
    assert [totals(mlflow_store.metrics(run_id)) for run_id in run_ids] == [{"evaluate_a": n} for n in range(1, 5)]
    assert len(mlflow_store.runs()) == 4
    assert caplog.text.count("ambiguous") == 1


def test_tasks_that_share_a_thread_count_on_no_run_rather_than_the_wrong_one(mlflow_store, caplog):
    async def work(together, turns):
        with mlflow.start_run(nested=True):
            await together.wait()
            for _ in range(turns):
                await single(evaluate_async).ainvoke({})

    async def both():
        together = asyncio.Barrier(2)
        await asyncio.gather(work(together, 1), work(together, 5))

    asyncio.run(both())
    assert [run.data.metrics for run in mlflow_store.runs()] == [{}, {}]
    assert "workflow_run()" in caplog.text


def test_a_nested_run_is_the_threads_run(mlflow_store):
    with mlflow.start_run(), mlflow.start_run(nested=True):
        single().invoke({})
    assert [totals(run.data.metrics) for run in mlflow_store.runs()] == [{}, {"evaluate_a": 1}]


def test_a_resumed_run_goes_on_counting(mlflow_store):
    with mlflow.start_run() as run:
        single().invoke({})
    single().invoke({})
    with mlflow.start_run(run_id=run.info.run_id):
        single().invoke({})
    assert mlflow_store.history(run.info.run_id, "evaluate_a.verdicts.ok") == [(1, 1), (2, 2)]
