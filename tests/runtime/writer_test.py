"""Stores that fail. The waits are shortened; what is checked is that the workflow ends and the user is told."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import mlflow
import psutil
import pytest

from agentme_tools import log_verdict, workflow_run
from agentme_tools.runtime.runs import backlog, writer
from agentme_tools.runtime.runs.probe import symptom_of
from agentme_tools.runtime.runs.store import sqlite_path, sqlite_uri
from agentme_tools.runtime.runs.writer import PATIENCE
from tests.runtime.graphs import OK, fan_out, single, totals
from tests.support.eval_project import wait_until
from tests.support.mlflow_store import BE_PATIENT


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(writer, "PATIENCE", 0.3)


@contextmanager
def locked(store):
    with closing(sqlite3.connect(sqlite_path(store.uri))) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield


def test_all_the_waits_add_up_to_under_five_seconds():
    assert PATIENCE + 3 * writer.GRACE < 5


@pytest.mark.parametrize("fault", ["garbage", "folder", "no parent", "unknown scheme"])
def test_a_broken_store_costs_one_warning(mlflow_store, tmp_path, caplog, fault):
    (tmp_path / "garbage").write_text("not a database, " * 100)
    (tmp_path / "folder").mkdir()
    paths = {"garbage": "garbage", "folder": "folder", "no parent": "garbage/mlflow.db"}
    uri = sqlite_uri(tmp_path / paths[fault]) if fault in paths else "nowhere://user:secret@127.0.0.1/db"
    os.environ["MLFLOW_TRACKING_URI"] = uri
    with workflow_run("review_workflow") as run:
        assert fan_out().invoke({"count": 3})["evaluate_a_result"] is OK
    assert run.run_id is None
    [message] = [record.getMessage() for record in caplog.records if record.name == "agentme_tools"]
    assert "goes on without one" in message
    assert "secret" not in message


def test_a_locked_store_gets_everything_once_it_is_free(mlflow_store, impatient, caplog):
    with locked(mlflow_store), workflow_run("review_workflow") as run:
        fan_out().invoke({"count": 3})
    assert run.run_id is None
    assert caplog.text.count("not answering in time") == 1
    wait_until(lambda: [each.info.status for each in mlflow_store.runs()] == ["FINISHED"])
    assert totals(mlflow_store.metrics(run.run_id)) == {"evaluate_a": 3}


def test_a_plain_run_survives_a_locked_store(mlflow_store, impatient, caplog):
    with mlflow.start_run() as run, locked(mlflow_store):
        fan_out().invoke({"count": 50})
    assert caplog.text.count("not answering in time") == 1
    wait_until(lambda: totals(mlflow_store.metrics(run.info.run_id)) == {"evaluate_a": 50})


def test_a_refused_write_is_reported(mlflow_store, caplog):
    with workflow_run("review_workflow") as run:
        mlflow_store.client.delete_run(run.run_id)
        single().invoke({})
    assert f"failed to log verdicts, so run {run.run_id} is incomplete" in caplog.text


def test_a_closed_port_does_not_fail_the_workflow(mlflow_store, impatient, caplog, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        os.environ["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        with workflow_run("review_workflow") as run:
            assert symptom_of(run.tracking_uri, 5) == "refuses connections"
            assert single().invoke({})["evaluate_a_result"] is OK
        wait_until(lambda: "goes on without one" in caplog.text)
    assert run.run_id is None


def test_a_dead_store_is_known_without_mlflow(mlflow_store, tmp_path):
    assert symptom_of(mlflow_store.uri, 0.05) is symptom_of(sqlite_uri(tmp_path / "new.db"), 0.05) is None
    assert not (tmp_path / "new.db").exists()
    with locked(mlflow_store), socket.create_server(("127.0.0.1", 0)) as silent:
        for uri in (mlflow_store.uri, f"http://127.0.0.1:{silent.getsockname()[1]}"):
            assert symptom_of(uri, 0.05) == "is not answering in time"


def test_a_store_that_is_known_to_be_dead_is_not_waited_for(mlflow_store, caplog, monkeypatch):
    monkeypatch.setattr(writer, "PATIENCE", 600)
    monkeypatch.setattr(writer, "symptom_of", lambda uri, seconds: "refuses connections")
    with locked(mlflow_store), workflow_run("review_workflow"):
        assert "refuses connections. The workflow goes on" in caplog.text
    wait_until(lambda: [each.info.status for each in mlflow_store.runs()] == ["FINISHED"])


def test_a_store_that_hangs_holds_a_few_threads_and_descriptors(mlflow_store, impatient, caplog, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    monkeypatch.setattr(writer, "GRACE", 0.01)
    monkeypatch.setattr(writer, "_RETRY_PAUSES", ())
    monkeypatch.setattr(backlog, "MAX_RUNS", 20)
    threads, descriptors = threading.active_count(), psutil.Process().num_fds()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = os.environ["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
        for _ in range(400):
            with workflow_run("review_workflow"):
                log_verdict("evaluate_a", OK)
        assert threading.active_count() - threads <= backlog.SERVER_THREADS + 2
        assert psutil.Process().num_fds() - descriptors <= backlog.SERVER_THREADS + 2
        backlog.backlog_of(uri).finish(time.monotonic())
    stalled, dropped = [record.getMessage() for record in caplog.records if record.name == "agentme_tools"][:2]
    assert "not answering in time" in stalled
    assert dropped.endswith("this was dropped: 400 runs, 400 verdicts.")


def test_a_full_backlog_keeps_the_totals_and_says_once_what_it_dropped(mlflow_store, impatient, caplog, monkeypatch):
    monkeypatch.setattr(writer, "MAX_VERDICTS", 5)
    monkeypatch.setattr(backlog, "MAX_RUNS", 1)
    with locked(mlflow_store):
        with workflow_run("review_workflow") as run:
            fan_out().invoke({"count": 30})
        for _ in range(2):
            with workflow_run("review_workflow"):
                single().invoke({})
    wait_until(lambda: [found.info.status for found in mlflow_store.runs()] == ["FINISHED"])
    assert mlflow_store.history(run.run_id, "evaluate_a.verdicts.ok") == [(n, n) for n in (1, 2, 3, 4, 5, 30)]
    [dropped] = [message for message in caplog.messages if "dropped" in message]
    assert dropped.endswith("this was dropped: 24 per-verdict records, 2 runs, 2 verdicts.")


def test_runs_that_queue_for_a_slow_server_are_opened_together_although_another_has_stalled(monkeypatch):
    monkeypatch.setattr(writer, "PATIENCE", 60)
    monkeypatch.setattr("mlflow.MlflowClient", lambda uri: None)
    first, rest = backlog.SERVER_THREADS, backlog.BUSY_SERVER_THREADS
    writers = [writer.RunWriter("http://slow.invalid") for _ in range(first + rest)]
    queue, turns = backlog.backlog_of("http://slow.invalid"), iter(range(len(writers)))
    may_answer, all_served = threading.Event(), threading.Barrier(rest)

    def create(client):
        assert may_answer.wait(60) if next(turns) < first else all_served.wait(60) >= 0
        return "an id"

    def open_run(run):
        run.open(create)
        return run.run_id

    with ThreadPoolExecutor(len(writers)) as pool:
        ids = pool.map(open_run, writers)
        wait_until(lambda: len(queue._due) == rest and len(queue._served) == first)
        queue.note_stall()
        assert all(run.patience == 60 for run in writers)
        may_answer.set()
        assert list(ids) == ["an id"] * len(writers)


class OpensOneRunAndHangs(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.has_run.is_set():
            self.server.released.wait()
            return
        if self.path.endswith("runs/create"):
            self.server.has_run.set()
            answer = {"run": {"info": {"run_id": "a" * 32, "experiment_id": "1", "status": "RUNNING"}}}
            answer["run"]["info"] |= {"user_id": "u", "start_time": 1, "lifecycle_stage": "active"}
        else:
            answer = {"experiment": {"experiment_id": "1", "name": "w", "lifecycle_stage": "active"}}
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *args):
        pass


def test_a_server_that_hangs_lets_the_process_exit_even_with_traces_queued(tmp_path):
    script = """
import mlflow
from agentme_tools import JudgeVerdict, log_verdict, workflow_run

for _ in range(2):
    with workflow_run("w") as run:
        writer.RunWriter.patience = 0.3  # the first run is open, and the server answers no more
        with mlflow.start_span("work"):
            log_verdict("evaluate_a", JudgeVerdict.from_findings([{"level": "OK", "title": "Fine"}]))
    print(run.run_id)
"""
    with ThreadingHTTPServer(("127.0.0.1", 0), OpensOneRunAndHangs) as server:
        server.has_run, server.released = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {
            **os.environ,
            "MLFLOW_TRACKING_URI": f"http://127.0.0.1:{server.server_port}",
            "MLFLOW_ASYNC_TRACE_LOGGING_MAX_INTERVAL_MILLIS": "100",
        }
        try:
            # MLflow alone would wait 120 s for each request.
            done = subprocess.run(
                [sys.executable, "-c", BE_PATIENT + script],
                cwd=tmp_path,
                env=environment,
                capture_output=True,
                timeout=90,
            )
        finally:
            server.released.set()
            server.shutdown()
    assert (done.returncode, done.stdout.decode().split()) == (0, ["a" * 32, "None"]), done.stderr
    assert b"when the process ended" in done.stderr
