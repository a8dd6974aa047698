import asyncio
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import mlflow
import pytest

from agentme_tools import judge, log_verdict, workflow_run
from agentme_tools.errors import AgentmeError
from agentme_tools.runtime.runs.routing import capture_verdicts
from tests.runtime import graphs
from tests.runtime.graphs import OK, evaluate_async, fan_out, parallel, single, totals, verdict_of
from tests.support.mlflow_store import MlflowStore, copy_store, isolated_mlflow, template_store

A = {"evaluate_a": 1}
BOTH = {"evaluate_a": 1, "evaluate_b": 1}


async def consume(stream):
    return [item async for item in stream]


WAYS_TO_RUN = {
    "invoke": (lambda: single().invoke({}), A),
    "subgraph": (lambda: single(single(), "inner").invoke({}), A),
    "parallel": (lambda: parallel().invoke({}), BOTH),
    "sends": (lambda: fan_out().invoke({"count": 5}), {"evaluate_a": 5}),
    "parallel subgraphs": (lambda: graphs.parallel_subgraphs().invoke({}), BOTH),
    "batch": (lambda: single().batch([{}] * 3), {"evaluate_a": 3}),
    "sync node under ainvoke": (lambda: asyncio.run(parallel().ainvoke({})), BOTH),
    "async nodes": (lambda: asyncio.run(parallel(evaluate_async, evaluate_async).ainvoke({})), BOTH),
    "abatch": (lambda: asyncio.run(single(evaluate_async).abatch([{}] * 3)), {"evaluate_a": 3}),
    "stream updates": (lambda: list(single().stream({}, stream_mode="updates")), A),
    "stream messages": (lambda: list(single().stream({}, stream_mode=["messages", "custom"])), A),
    "astream": (lambda: asyncio.run(consume(parallel().astream({}, stream_mode="messages"))), BOTH),
}


@contextmanager
def our_run():
    with workflow_run("review_workflow") as run:
        yield run.run_id


@contextmanager
def plain_run():
    with mlflow.start_run() as run:
        yield run.info.run_id


@pytest.mark.parametrize("open_run", [our_run, plain_run])
def test_counts_are_exact_however_the_graph_runs(mlflow_store, open_run):
    for way, (run_graph, expected) in WAYS_TO_RUN.items():
        with open_run() as run_id:
            run_graph()
        assert totals(mlflow_store.metrics(run_id)) == expected, way
    assert [run.info.status for run in mlflow_store.runs()] == ["FINISHED"] * len(WAYS_TO_RUN)


@pytest.mark.parametrize("open_run", [our_run, plain_run])
def test_200_judges_fanned_out_leave_200_verdicts_on_one_run(mlflow_store, open_run):
    node = judge(lambda state: verdict_of("ERROR" if state["count"] % 4 == 0 else "OK"))
    with open_run() as run_id:
        fan_out(node).invoke({"count": 200})
    [run] = mlflow_store.runs()
    assert (run.data.metrics["evaluate_a.verdicts.ok"], run.data.metrics["evaluate_a.verdicts.error"]) == (150, 50)
    assert [step for step, _ in mlflow_store.history(run_id, "evaluate_a.verdict")] == list(range(1, 201))


def test_each_verdict_logs_its_metrics_at_its_own_step(mlflow_store):
    with workflow_run("review_workflow", params={"model": "m", "pass@1": 3}, tags={"team": "a"}) as run:
        log_verdict("evaluate_a", verdict_of("OK", "ERROR", "ERROR", "INFO"))
        log_verdict("evaluate_a", verdict_of("WARNING"))
        log_verdict("<lambda>", OK)
    expected = {
        "verdict": [3, 2],
        "findings.ok": [1, 0],
        "findings.info": [1, 0],
        "findings.warning": [0, 1],
        "findings.error": [2, 0],
        "verdicts.ok": [0, 0],
        "verdicts.info": [0, 0],
        "verdicts.warning": [0, 1],
        "verdicts.error": [1, 1],
    }
    for key, values in expected.items():
        assert mlflow_store.history(run.run_id, f"evaluate_a.{key}") == list(enumerate(values, 1))
    [stored] = mlflow_store.runs()
    assert stored.data.metrics["_lambda_.verdicts.ok"] == 1
    assert (stored.data.params, stored.data.tags["team"]) == ({"model": "m", "pass_1": "3"}, "a")
    assert mlflow_store.client.get_experiment(stored.info.experiment_id).name == "review_workflow"


def in_threads(count):
    all_open = threading.Barrier(count)

    def work(judges):
        with workflow_run("review_workflow") as run:
            all_open.wait(60)
            fan_out().invoke({"count": judges})
        return run.run_id

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(1, count + 1)))


def in_tasks(count):
    all_open = asyncio.Barrier(count)

    async def work(judges):
        async def invoke():
            await all_open.wait()
            await fan_out(evaluate_async if judges > 2 else graphs.evaluate_sync).ainvoke({"count": judges})

        if judges % 2:
            async with workflow_run("review_workflow") as run:
                await invoke()
        else:
            with workflow_run("review_workflow") as run:
                await invoke()
        return run.run_id

    async def together():
        return await asyncio.gather(*map(work, range(1, count + 1)))

    return asyncio.run(together())


@pytest.mark.parametrize("concurrently", [in_threads, in_tasks])
def test_8_concurrent_workflows_keep_their_own_counts(mlflow_store, concurrently):
    run_ids = concurrently(8)
    assert [totals(mlflow_store.metrics(run_id)) for run_id in run_ids] == [{"evaluate_a": n} for n in range(1, 9)]
    assert [run.info.status for run in mlflow_store.runs()] == ["FINISHED"] * 8


@pytest.mark.parametrize("concurrently", [in_threads, in_tasks])
def test_traces_land_on_their_own_run(mlflow_store, concurrently):
    mlflow.langchain.autolog(run_tracer_inline=True)
    try:
        run_ids = concurrently(4)
    finally:
        mlflow.langchain.autolog(disable=True)
    mlflow.flush_trace_async_logging()
    experiment = mlflow_store.runs()[0].info.experiment_id
    for judges, run_id in enumerate(run_ids, 1):
        [trace] = mlflow_store.client.search_traces(locations=[experiment], run_id=run_id)
        assert sum(span.name == "evaluate_a" for span in trace.data.spans) == judges


def test_a_trace_is_readable_once_the_block_has_ended(mlflow_store):
    with workflow_run("review_workflow") as run, mlflow.start_span("work"):
        pass
    experiment = mlflow_store.runs()[0].info.experiment_id
    assert len(mlflow_store.client.search_traces(locations=[experiment], run_id=run.run_id)) == 1


def test_a_thread_of_your_own_needs_the_runs_config_and_is_told(mlflow_store, caplog):
    with workflow_run("review_workflow") as run, ThreadPoolExecutor(1) as pool:
        pool.submit(single().invoke, {}).result()
        pool.submit(graphs.parallel_subgraphs().invoke, {}, run.config).result()
    assert totals(mlflow_store.metrics(run.run_id)) == BOTH
    assert caplog.text.count("pass `run.config`") == 1


def test_the_innermost_run_counts_and_the_outer_one_resumes(mlflow_store):
    with mlflow.start_run() as plain, workflow_run("outer_workflow") as outer:
        with workflow_run("inner_workflow") as inner:
            single().invoke({})
        parallel().invoke({})
    assert [totals(mlflow_store.metrics(each)) for each in (plain.info.run_id, outer.run_id, inner.run_id)] == [
        {},
        BOTH,
        A,
    ]
    assert mlflow.get_parent_run(outer.run_id).info.run_id == plain.info.run_id


def test_a_capture_takes_verdicts_from_an_outer_run_and_shares_them_with_an_inner_one(mlflow_store):
    seen = []
    with workflow_run("outer_workflow") as outer, capture_verdicts(lambda node, verdict: seen.append(node)):
        single(name="evaluate_b").invoke({})
        with workflow_run("inner_workflow") as inner:
            single().invoke({})
    assert seen == ["evaluate_b", "evaluate_a"]
    assert (totals(mlflow_store.metrics(outer.run_id)), totals(mlflow_store.metrics(inner.run_id))) == ({}, A)


@pytest.mark.parametrize(
    ("error", "status"), [(ValueError(), "FAILED"), (KeyboardInterrupt(), "KILLED"), (SystemExit(0), "FINISHED")]
)
def test_an_exception_passes_through_and_the_verdicts_are_kept(mlflow_store, error, status):
    with pytest.raises(type(error)), workflow_run("review_workflow"):
        single().invoke({})
        raise error
    [run] = mlflow_store.runs()
    assert (run.info.status, totals(run.data.metrics)) == (status, A)


def test_the_experiment_that_the_user_chose_wins(mlflow_store):
    mlflow.set_experiment("chosen")
    with workflow_run("review_workflow"), workflow_run("review_workflow", experiment="named"):
        pass
    names = [mlflow_store.client.get_experiment(run.info.experiment_id).name for run in mlflow_store.runs()]
    assert names == ["chosen", "named"]


def test_each_project_has_its_own_store_from_any_of_its_folders(tmp_path, monkeypatch):
    with isolated_mlflow():
        for project in (tmp_path / "first", tmp_path / "second one?"):
            (project / ".git").mkdir(parents=True)
            (project / "lib").mkdir()
            own_store = MlflowStore(copy_store(project))
            monkeypatch.chdir(project / "lib")
            single().invoke({})
            with workflow_run("review_workflow") as run:
                single().invoke({})
            assert [totals(each.data.metrics) for each in own_store.runs()] == [A]
            assert mlflow.get_run(run.run_id).info.artifact_uri.startswith((project / ".mlflow").as_uri())
            assert not list((project / "lib").iterdir())
            assert "MLFLOW_TRACKING_URI" not in os.environ


def test_misuse_is_named(mlflow_store):
    with pytest.raises(AgentmeError, match="needs a name"):
        workflow_run(" ")
    with workflow_run("review_workflow") as run, pytest.raises(AgentmeError, match="entered once"), run:
        pass


def test_an_experiment_chosen_without_a_store_is_kept_for_the_users_runs_too(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    shutil.copyfile(template_store(), "mlflow.db")  # where MLflow's own default is
    with isolated_mlflow():
        own_store = MlflowStore(copy_store(tmp_path))
        own_store.client.create_experiment("has the same id")
        mlflow.set_experiment("chosen")
        with workflow_run("review_workflow"), workflow_run("review_workflow", experiment="named"):
            pass
        with mlflow.start_run():
            pass
        names = [own_store.client.get_experiment(run.info.experiment_id).name for run in own_store.runs()]
    assert names == ["chosen", "named", "chosen"]


def test_an_experiment_that_is_deleted_between_runs_is_made_again(mlflow_store):
    with workflow_run("review_workflow"):
        pass
    mlflow_store.client.delete_experiment(mlflow_store.runs()[0].info.experiment_id)
    with workflow_run("review_workflow") as run:
        pass
    assert [found.info.run_id for found in mlflow_store.runs()] == [run.run_id]


def test_a_verdict_is_an_assessment_of_its_trace(mlflow_store):
    with workflow_run("review_workflow") as run, mlflow.start_span("work") as span:
        single(judge(lambda state: verdict_of("OK", "ERROR"))).invoke({})
    [assessment] = mlflow.get_trace(span.trace_id).info.assessments
    assert (assessment.name, assessment.value, assessment.span_id) == ("evaluate_a", "ERROR", span.span_id)
    assert assessment.rationale.splitlines()[1] == "ERROR: A title: A reason"
    assert totals(mlflow_store.metrics(run.run_id)) == A
