import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import mlflow
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from mlflow import MlflowClient

from agentme_tools import judge, log_verdict, service_run, workflow_run
from agentme_tools.errors import AgentmeError
from agentme_tools.runtime.runs import service
from agentme_tools.runtime.runs.backlog import backlog_of
from tests.runtime.graphs import ERROR, OK, evaluate_async, parallel, single, totals, verdict_of
from tests.support.eval_project import wait_until
from tests.support.mlflow_store import BE_PATIENT


@pytest.fixture
def prompt(monkeypatch):
    monkeypatch.setattr(service._TotalsWriter, "linger", 0.05)


def in_a_thread(call, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call, *arguments).result()


def test_a_run_around_a_servers_lifespan_counts_every_request(mlflow_store, caplog):
    sync_graph, async_graph = single(judge(lambda state: verdict_of("ERROR", "INFO", "INFO"))), single(evaluate_async)

    @asynccontextmanager
    async def lifespan(app):
        async with service_run("support", params={"model": "m"}, tags={"team": "a"}, experiment="production"):
            yield

    app = FastAPI(lifespan=lifespan)
    app.get("/sync")(lambda: bool(sync_graph.invoke({})))

    @app.get("/async")
    async def answer():
        return bool(await async_graph.ainvoke({}))

    with TestClient(app) as client, ThreadPoolExecutor(8) as pool:
        assert all(reply.json() for reply in pool.map(client.get, ["/sync", "/async", "/async"] * 20))
    [run] = mlflow_store.runs()
    assert {key.removeprefix("evaluate_a."): value for key, value in run.data.metrics.items() if value} == {
        "verdicts.ok": 40,
        "verdicts.error": 20,
        "findings.ok": 40,
        "findings.info": 40,
        "findings.error": 20,
    }
    assert (run.info.status, run.data.params, run.data.tags["team"]) == ("FINISHED", {"model": "m"}, "a")
    assert mlflow_store.client.get_experiment(run.info.experiment_id).name == "production"
    assert "agentme_tools" not in {record.name for record in caplog.records}


def test_totals_are_written_while_it_runs(mlflow_store, prompt):
    with service_run("support") as run:
        for count in (1, 2):
            log_verdict("evaluate_a", OK)
            wait_until(lambda count=count: totals(mlflow_store.metrics(run.run_id)) == {"evaluate_a": count})
        log_verdict("evaluate_a", ERROR)
    log_verdict("evaluate_a", OK)
    assert mlflow_store.history(run.run_id, "evaluate_a.verdicts.ok") == [(1, 1), (2, 2), (3, 2)]


def test_a_closer_run_wins(mlflow_store):
    def in_workflow_run():
        with workflow_run("review_workflow") as run:
            parallel().invoke({})
        return run.run_id

    with mlflow.start_run() as outer, service_run("support") as run:
        inner = in_a_thread(in_workflow_run)
        with mlflow.start_run(nested=True) as plain:
            single().invoke({})
            in_a_thread(single(name="evaluate_b").invoke, {})
        asyncio.run(single(evaluate_async, "evaluate_b").ainvoke({}))
        single(name="evaluate_b").invoke({}, run.config)
    counted = [totals(mlflow_store.metrics(found)) for found in (outer.info.run_id, inner, plain.info.run_id)]
    assert counted == [{}, {"evaluate_a": 1, "evaluate_b": 1}, {"evaluate_a": 1}]
    assert totals(mlflow_store.metrics(run.run_id)) == {"evaluate_b": 3}


@pytest.mark.parametrize("method", ["create_run", "log_batch"])
def test_an_outage_loses_no_count(mlflow_store, prompt, monkeypatch, caplog, method):
    def refuse(*arguments, **options):
        raise ConnectionError("down")

    monkeypatch.setattr(MlflowClient, method, refuse)
    with service_run("support") as run:
        parallel().invoke({})
        wait_until(lambda: "will be tried again" in caplog.text)
        single().invoke({})
        monkeypatch.undo()
    assert totals(mlflow_store.metrics(run.run_id)) == {"evaluate_a": 2, "evaluate_b": 1}
    assert caplog.text.count("will be tried again") == 1
    wait_until(lambda: not backlog_of(mlflow_store.uri)._threads)


def test_the_trace_of_any_thread_lands_on_the_run(mlflow_store):
    def handle():
        with mlflow.start_span("request"):
            single().invoke({})

    with service_run("support") as run:
        in_a_thread(handle)
    experiment = mlflow_store.runs()[0].info.experiment_id
    [trace] = mlflow_store.client.search_traces(locations=[experiment], run_id=run.run_id)
    assert [assessment.value for assessment in trace.info.assessments] == ["OK"]


def test_a_run_that_is_never_left_ends_with_its_process(mlflow_store):
    script = """
from agentme_tools import log_verdict, service_run

service_run("support").__enter__()
log_verdict("evaluate_a", {"verdict": "OK", "findings": []})
"""
    subprocess.run([sys.executable, "-c", BE_PATIENT + script], check=True)
    [run] = mlflow_store.runs()
    assert (run.info.status, totals(run.data.metrics)) == ("FINISHED", {"evaluate_a": 1})


def test_misuse_is_named():
    with pytest.raises(AgentmeError, match="service_run needs a name"):
        service_run("")
