"""The classes and tables behind MLflow's SQLite store."""

import copy
import re
import sqlite3
from collections.abc import Sequence
from contextlib import nullcontext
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
    twice for each trace, which costs several times as much. If this raises, nothing was stored.
    """
    from mlflow.store.tracking.utils.trace_analytics import PROMOTED_TRACE_METADATA_KEYS
    from mlflow.tracing.utils import add_size_stats_to_trace_metadata

    experiment = store.get_experiment(experiment_id)
    with store.ManagedSessionMaker(read_only=False) as session:
        batch = copy.copy(store)
        batch.ManagedSessionMaker = lambda **_: nullcontext(session)
        batch.get_experiment = lambda _: experiment
        session.flush = lambda: None
        plain_metadata = []  # most of a trace's rows, which need none of MLflow's objects
        for trace in traces:
            add_size_stats_to_trace_metadata(trace)
            info = trace.info
            read = {key: value for key, value in info.trace_metadata.items() if key in PROMOTED_TRACE_METADATA_KEYS}
            plain_metadata += [(info.trace_id, *entry) for entry in info.trace_metadata.items() if entry[0] not in read]
            # Storing the spans would look this tag up, and add it, for one trace at a time.
            tags = {**info.tags, "mlflow.trace.spansLocation": "TRACKING_STORE"}
            batch.start_trace(replace(info, tags=tags, trace_metadata=read))
        del session.flush
        rows = list(session.new)  # the session would forget them, and read them back one by one
        session.flush()
        session.autoflush = False
        session.connection().exec_driver_sql(_INSERT_METADATA, plain_metadata)
        batch.log_spans(experiment_id, [span for trace in traces for span in trace.data.spans])
        del rows
