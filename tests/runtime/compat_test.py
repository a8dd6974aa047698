"""When a library moves a private part, the work is still done or the user is told, once."""

import importlib
import sqlite3
import sys
import threading
from contextlib import closing
from types import ModuleType
from typing import TypedDict

import mlflow
import pytest
from langgraph.graph import START, StateGraph

from agentme_tools import workflow_run
from agentme_tools.runtime import compat
from agentme_tools.runtime.compat import cpython, mlflow_state, mlflow_traces
from agentme_tools.runtime.runs import store
from agentme_tools.testing.edge_recorder import EdgeRecorder
from tests.runtime.graphs import OK, evaluate_sync, single, totals
from tests.support.eval_project import project  # noqa: F401


@pytest.fixture
def warnings(caplog):
    """Gives the warnings so far. Each test starts as a process that has had none."""
    compat._warned.clear()
    return lambda: [message for message in caplog.messages if "has moved a part" in message]


@pytest.fixture
def remove(monkeypatch):
    """Take a name from a module as an upgrade would: the library's own code goes on working."""

    def remove(module_name, name):
        module, without = importlib.import_module(module_name), ModuleType(module_name)

        def look_up(wanted):
            if wanted == name and sys._getframe(1).f_globals["__name__"].startswith("agentme_tools"):
                raise AttributeError(wanted)
            return getattr(module, wanted)

        without.__getattr__ = look_up
        parent, _, child = module_name.rpartition(".")
        monkeypatch.setitem(sys.modules, module_name, without)
        monkeypatch.setattr(sys.modules[parent], child, without)

    return remove


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("mlflow.tracking.fluent", "_active_run_stack"),
        ("mlflow.tracing.provider", "_MLFLOW_TRACE_USER_DESTINATION"),
        ("mlflow.tracing.processor.base_mlflow", "_batch_processor_registry"),
        ("mlflow.tracing.export.async_export_queue", "Task"),
        ("mlflow.tracing.trace_manager", "InMemoryTraceManager"),
    ],
)
def test_a_workflow_run_keeps_its_verdicts_and_traces(mlflow_store, remove, warnings, module, name):
    with workflow_run("review_workflow"), mlflow.start_span("loads the tracer"):
        pass
    remove(module, name)
    for _ in range(2):
        with workflow_run("review_workflow") as run, mlflow.start_span("work"):
            single().invoke({})
    stored = mlflow_store.client.get_run(run.run_id)
    assert totals(stored.data.metrics) == {"evaluate_a": 1}
    [trace] = mlflow_store.client.search_traces(locations=[stored.info.experiment_id], run_id=run.run_id)
    assert [assessment.value for assessment in trace.info.assessments] == ["OK"]
    assert len(warnings()) == 1


def test_threads_that_meet_the_same_move_warn_once(warnings, monkeypatch):
    def meet_it_meanwhile(record):
        compat.logger.filters.clear()
        other = threading.Thread(target=compat.warn_moved, args=("MLflow", "it is slower"))
        other.start()
        other.join()
        return True

    monkeypatch.setattr(compat.logger, "filters", [meet_it_meanwhile])
    compat.warn_moved("MLflow", "it is slower")
    assert len(warnings()) == 1


def test_a_plain_run_keeps_its_threads_verdicts(mlflow_store, remove, warnings):
    with mlflow.start_run() as run:
        remove("mlflow.tracking.fluent", "_active_run_stack")
        single().invoke({})
        single().invoke({})
    assert (totals(mlflow_store.metrics(run.info.run_id)), len(warnings())) == ({"evaluate_a": 2}, 1)


def test_the_chosen_experiment_is_read_from_the_environment(mlflow_store, remove, warnings):
    chosen = mlflow.set_experiment("chosen").experiment_id
    remove("mlflow.tracking.fluent", "_active_experiment_id")
    assert (mlflow_state.experiment_set_in_code(), len(warnings())) == (chosen, 1)


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("mlflow.tracing.provider", "with_active_span"),
        ("mlflow.tracing.utils", "add_size_stats_to_trace_metadata"),
        ("mlflow.tracing.processor.base_mlflow", "_batch_processor_registry"),
    ],
)
def test_an_eval_keeps_its_traces(project, remove, warnings, module, name):  # noqa: F811
    remove(module, name)
    run = project.run(str.upper, tracing=True)
    traces = project.store.client.search_traces(locations=[run.experiment_id], run_id=run.run_id)
    assert (run.result, [len(trace.info.assessments) for trace in traces], len(warnings())) == ("PASS", [2] * 4, 1)


def test_a_store_is_created_through_the_client(tmp_path, remove, warnings):
    remove("mlflow.store.tracking.sqlalchemy_store", "SqlAlchemyStore")
    client = store.open_client(store.sqlite_uri(tmp_path / "new.db"))
    assert (store.ensure_experiment(client, "first"), len(warnings())) == ("1", 1)


def test_a_store_with_other_tables_still_opens(mlflow_store, warnings):
    with closing(sqlite3.connect(store.sqlite_path(mlflow_store.uri))) as connection:
        connection.execute("ALTER TABLE experiments RENAME COLUMN artifact_location TO location")
    store.ensure_store(mlflow_store.uri)
    assert len(warnings()) == 1


@pytest.mark.parametrize("key", ["evaluate_a_result", "evaluate_a_verdict"])
def test_a_judge_that_cannot_see_the_states_keys_fills_either(monkeypatch, warnings, key):
    monkeypatch.setattr("langgraph.pregel._algo.CONFIG_KEY_READ", "__renamed")
    builder = StateGraph(TypedDict("state", {key: object})).add_node("evaluate_a", evaluate_sync)
    assert (builder.add_edge(START, "evaluate_a").compile().invoke({}), len(warnings())) == ({key: OK}, 1)


def test_a_graph_whose_edges_cannot_be_watched_still_runs(remove, warnings):
    remove("langgraph.pregel._write", "ChannelWriteTupleEntry")
    with EdgeRecorder(lambda filename: filename.endswith("graphs.py")).recording():
        assert [single().invoke({})["evaluate_a_result"] for _ in range(2)] == [OK, OK]
    assert len(warnings()) == 1


def test_a_tracer_and_telemetry_of_another_shape(remove, warnings):
    remove("mlflow.telemetry", "set_telemetry_client")
    mlflow_state.read_telemetry_switch_again()
    assert (mlflow_traces.open_spans_of(object()), len(warnings())) == ([], 2)


def test_python_without_its_exit_hooks(monkeypatch, warnings):
    registered = []
    monkeypatch.setattr(cpython, "thread", ModuleType("thread"))
    monkeypatch.delattr(threading, "_register_atexit")
    monkeypatch.setattr("atexit.register", registered.append)
    cpython.excuse_from_exit(lambda worker: False)
    cpython.before_pools_are_joined(print)
    assert (registered, len(warnings())) == ([print], 1)
