import json
import os
import runpy
import socket
import subprocess
import sys
import urllib.request
from contextlib import suppress

import mlflow
import psutil
import pytest
from langchain_core.runnables import RunnableLambda

from agentme_tools import workflow_run
from agentme_tools.errors import AgentmeError
from agentme_tools.evals.storage.mlflow.saved_runs import ARTIFACT, list_runs, read_run
from agentme_tools.runtime.runs.store import open_client
from tests.runtime.graphs import fan_out
from tests.support.commands import agentme
from tests.support.eval_project import EvalProject, wait_until
from tests.support.mlflow_store import copy_store


def stop(_):
    raise KeyboardInterrupt


def test_finished_runs_are_listed_and_read_back_whole(project):
    client = project.store.client
    assert list_runs(client, "eval-basic") == []
    first = project.run(str.upper)
    with pytest.raises(KeyboardInterrupt):
        project.run(stop)
    last = project.run(str.lower, limit=2, stand_in=True)
    listed = list_runs(client, "eval-basic")
    assert [(run.run_id, run.result, run.partial, run.stand_in) for run in listed] == [
        (last.run_id, "FAIL", True, True),
        (first.run_id, "PASS", False, False),
    ]
    assert list_runs(client, "eval-basic", limit=1) == listed[:1]
    assert read_run(client, first.run_id) == first


def test_totals_are_those_of_mlflows_metrics(project):
    run = project.run(str.upper)
    project.store.client.log_metric(run.run_id, "accuracy", 0.25, step=1)
    assert read_run(project.store.client, run.run_id).summary.accuracy.value == 0.25


def test_a_run_that_cannot_be_read_is_explained(project):
    client = project.store.client
    run = project.run(str.upper)
    with pytest.raises(AgentmeError, match="Run absent can't be read"):
        read_run(client, "absent")
    with pytest.raises(AgentmeError, match=r"holds no readable eval-run\.json"):
        read_run(client, client.create_run(run.experiment_id).info.run_id)
    client.log_text(run.run_id, '{"version": 3}', ARTIFACT)
    with pytest.raises(AgentmeError, match="has format 3"):
        read_run(client, run.run_id)


def test_a_run_leaves_the_environment_as_it_was(project):
    before = dict(os.environ)
    project.run(str.upper, tracing=True)
    assert dict(os.environ) == before


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_a_server_that_is_down_and_then_up(project, free_port, tmp_path, monkeypatch, capsys):
    uri = f"http://127.0.0.1:{free_port}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri.replace("//", "//me:secret@"))
    with monkeypatch.context() as patch, pytest.raises(AgentmeError, match="Every result is saved") as refusal:
        patch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        project.run(RunnableLambda(str.upper), limit=1)
    assert "secret" not in str(refusal.value) + capsys.readouterr().err

    def is_up():
        assert server.poll() is None
        with suppress(OSError), urllib.request.urlopen(f"{uri}/health"):
            return True

    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    options = ["--backend-store-uri", copy_store(tmp_path), "--port", str(free_port), "--workers", "1"]
    server = psutil.Popen(
        [sys.executable, "-m", "mlflow", "server", *options],
        cwd=tmp_path,
        env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        wait_until(is_up)
        run = project.run(RunnableLambda(str.upper), resume=True, limit=3, tracing=True)
        client = open_client(uri)
        assert client.get_run(run.run_id).data.metrics["passed"] == 3
        assert len(client.search_traces(locations=[run.experiment_id], run_id=run.run_id)) == 2
        with workflow_run("review_workflow") as workflow:
            fan_out().invoke({"count": 20})
        wait_until(lambda: workflow.run_id and client.get_run(workflow.run_id).info.status == "FINISHED")
        assert client.get_run(workflow.run_id).data.metrics["evaluate_a.verdicts.ok"] == 20
    finally:
        for process in [*server.children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()
    assert f"{uri}/#/experiments/{run.experiment_id}/runs/{run.run_id}" in project.report
    assert (project.store.runs(), capsys.readouterr().out) == ([], "")


def test_a_slow_store_is_not_waited_for_in_silence(project, monkeypatch, capsys):
    monkeypatch.setattr("agentme_tools.evals.storage.mlflow.recorder._SILENT_SECONDS", 0)
    assert project.run(str.upper).result == "PASS"
    assert "Still waiting for MLflow at sqlite:///" in capsys.readouterr().err


def test_an_eval_may_choose_its_experiment_and_is_still_compared(project, monkeypatch):
    first = project.run(str.upper)
    project.write_script("target = str.lower", 'target=target, experiment="unused", tracing=False')
    monkeypatch.setattr(sys, "argv", [str(project.script), "--experiment", "/Users/team/evals"])
    with pytest.raises(SystemExit):
        runpy.run_path(str(project.script))
    client = project.store.client
    older, newer = project.store.runs()
    names = [client.get_experiment(run.info.experiment_id).name for run in (older, newer)]
    assert names == ["eval_basic", "/Users/team/evals"]
    assert "/Users/team/evals" in project.report
    assert [run.run_id for run in list_runs(client, "eval-basic")] == [newer.info.run_id, first.run_id]
    assert list_runs(client, "eval-basi_") == []
    with pytest.raises(AgentmeError, match="`experiment` must be the name"):
        project.run(str.upper, experiment=" ")


def test_a_moved_project_keeps_its_runs_and_leaves_the_old_path_alone(project, monkeypatch):
    project.run(str.upper, tracing=True)
    moved = EvalProject(project.root.rename(project.root.with_name("größer 100%")), project.store)
    monkeypatch.chdir(moved.root)
    mlflow.tracking._tracking_service.utils._artifact_repos_cache.clear()  # as in a new process
    moved.run(str.lower, tracing=True)
    assert not project.root.exists()
    assert len(json.loads(agentme("compare", "basic", "--format", "json").stdout)["broke"]) == 4
