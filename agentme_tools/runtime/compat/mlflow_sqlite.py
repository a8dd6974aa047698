"""The classes and tables behind MLflow's SQLite store."""

import copy
import re
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

from agentme_tools.runtime.compat import MOVED, warn_moved

_MOVED_EXPERIMENTS = "SELECT 1 FROM experiments WHERE moved(artifact_location) != artifact_location"
_INSERT_METADATA = "INSERT INTO trace_request_metadata (request_id, key, value) VALUES (?, ?, ?)"
_LOCATIONS = {
    "experiments": ("artifact_location", "true"),
    "runs": ("artifact_uri", "true"),
    "logged_models": ("artifact_location", "true"),
    "trace_tags": ("value", "key = 'mlflow.artifactLocation'"),
}

_in_batch = ContextVar("agentme_in_batch", default=False)
_listening = threading.Lock()


@cache
def load_store_classes() -> None:
    """A second of CPU, which would otherwise be taken for a stalled store at the first call."""
    from sqlalchemy.orm import configure_mappers

    try:
        import_module("mlflow.store.tracking.sqlalchemy_workspace_store")
    except MOVED:
        warn_moved("MLflow", "its store takes longer to answer the first call")
    configure_mappers()


def create_tables(uri: str, artifacts_uri: str) -> None:
    """Make a store in an empty database, and let go of its file."""
    try:
        store = import_module("mlflow.store.tracking.sqlalchemy_store").SqlAlchemyStore(uri, artifacts_uri)
        store.engine.dispose()
    except MOVED:
        from mlflow import MlflowClient

        warn_moved("MLflow", "the artifacts of a new store's default experiment go to the working folder")
        MlflowClient(uri).search_experiments()


def move_artifact_locations(connection: sqlite3.Connection, earlier: re.Pattern[str], present: str) -> None:
    """In the stored locations of artifacts, replace `earlier` by `present`. MLflow has no way to change one."""
    connection.create_function("moved", 1, lambda location: location and earlier.sub(lambda _: present, location))
    try:
        if connection.execute(_MOVED_EXPERIMENTS).fetchall():
            connection.execute("PRAGMA busy_timeout = 2000")
            with connection:
                for table, (column, rows) in _LOCATIONS.items():
                    connection.execute(f"UPDATE {table} SET {column} = moved({column}) WHERE {rows}")
    except sqlite3.OperationalError as error:
        if not str(error).startswith("no such"):
            raise
        warn_moved("MLflow", "a store's artifacts stay at their old path when the project's folder moves")


def store_traces_together(store: Any, experiment_id: str, traces: Sequence[Any]) -> None:
    """Store whole traces by MLflow's own code, but in one transaction and with each table's rows in one insert.

    Left alone it stores the spans first, merges the trace's record into their placeholder a row at a time, and commits
    twice for each trace, which costs several times as much. If this raises, store the traces in MLflow's own way.
    """
    from mlflow.store.tracking.utils.trace_analytics import PROMOTED_TRACE_METADATA_KEYS
    from mlflow.tracing.utils import add_size_stats_to_trace_metadata

    experiment = store.get_experiment(experiment_id)
    with store.ManagedSessionMaker(read_only=False) as session, _only_transaction_of_thread(session):
        batch = _copy_in_session(store, session)
        batch.get_experiment = lambda _: experiment
        session.flush = lambda: None
        plain_metadata = []  # most of a trace's rows, which need none of MLflow's objects
        for trace in traces:
            add_size_stats_to_trace_metadata(trace)
            info = trace.info
            read = {
                key: value
                for key, value in info.trace_metadata.items()
                if key in PROMOTED_TRACE_METADATA_KEYS or not isinstance(value, str)
            }
            plain_metadata += [(info.trace_id, *entry) for entry in info.trace_metadata.items() if entry[0] not in read]
            # Storing the spans would look this tag up, and add it, for one trace at a time.
            tags = {**info.tags, "mlflow.trace.spansLocation": "TRACKING_STORE"}
            batch.start_trace(replace(info, tags=tags, trace_metadata=read))
        del session.flush
        rows = list(session.new)  # the session would forget them, and read them back one by one

        def session_with_records(**_: object) -> Any:
            """Take the lock only once the spans are known to come through this session."""
            if plain_metadata:
                session.flush()
                session.connection().exec_driver_sql(_INSERT_METADATA, plain_metadata)
                plain_metadata.clear()
            return nullcontext(session)

        session.autoflush = False
        batch.ManagedSessionMaker = session_with_records
        batch.log_spans(experiment_id, [span for trace in traces for span in trace.data.spans])
        if plain_metadata or not rows:
            raise LookupError("The store writes traces outside its session.")
        session.flush()
        session.expunge_all()
        _require_whole(batch, traces[0])


def _copy_in_session(store: Any, session: Any) -> Any:
    """A copy of the store that works in this session, and commits nothing."""
    if getattr(store, "_has_external_trace_store", False):
        raise LookupError("A plugin stores the traces.")
    batch = copy.copy(store)
    batch.ManagedSessionMaker = lambda **_: nullcontext(session)
    if hasattr(store, "_trace_store"):  # since 3.19 it does the writing, in the sessions of the store that it points at
        batch._trace_store = copy.copy(store._trace_store)
        batch._trace_store._tracking_store = batch
    return batch


@contextmanager
def _only_transaction_of_thread(session: Any) -> Iterator[None]:
    """Refuse any other at once: SQLite has one writer, so it would wait for the lock that its own thread holds."""
    session.connection()
    with _listening:
        _watch_transactions()
    token = _in_batch.set(True)
    try:
        yield
    finally:
        _in_batch.reset(token)


@cache
def _watch_transactions() -> None:
    from sqlalchemy import Engine, event

    def refuse(connection: object) -> None:
        if _in_batch.get():
            raise LookupError("The store begins a transaction outside the batch.")

    event.listen(Engine, "begin", refuse)


def _require_whole(batch: Any, trace: Any) -> None:
    """Before the commit, since a release may go on taking rows that it no longer reads."""
    stored = batch.get_trace(trace.info.trace_id, allow_partial=True)
    lost_metadata = trace.info.trace_metadata.keys() - stored.info.trace_metadata.keys()
    if lost_metadata or len(stored.data.spans) != len(trace.data.spans):
        raise LookupError("A trace of the batch reads back incomplete.")
