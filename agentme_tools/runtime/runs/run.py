"""`workflow_run`: one MLflow run around a workflow, right in any thread or task."""

import asyncio
import os
import sys
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from types import TracebackType
from typing import TYPE_CHECKING, Self

from agentme_tools.errors import AgentmeError
from agentme_tools.runtime.compat.mlflow_state import open_plain_runs
from agentme_tools.runtime.runs import routing, store
from agentme_tools.runtime.runs.destination import Destination
from agentme_tools.runtime.runs.tracing import assess_active_trace, traces_on_run, wait_for_traces
from agentme_tools.runtime.runs.writer import RunWriter
from agentme_tools.runtime.verdicts.metrics import clean_name

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig
    from mlflow import MlflowClient

_experiment_ids: dict[tuple[str | None, ...], str] = {}
"""By store and by all that chooses the experiment, to spare each run a call."""


def workflow_run(
    name: str,
    *,
    params: Mapping[str, object] | None = None,
    tags: Mapping[str, object] | None = None,
    experiment: str | None = None,
) -> "WorkflowRun":
    """Open an MLflow run, with `with` or `async with`, for the verdicts and traces of everything in the block.

    The experiment is `experiment`, else the one chosen through MLflow, else `name`. A store that fails or hangs
    costs a logged warning and at most five seconds, never an exception.
    """
    return WorkflowRun(*checked_arguments("workflow_run", name, params, tags), experiment)


def checked_arguments(
    function: str, name: str, params: Mapping[str, object] | None, tags: Mapping[str, object] | None
) -> tuple[str, dict[str, str], dict[str, str]]:
    if not isinstance(name, str) or not name.strip():
        raise AgentmeError(f'{function} needs a name, as in {function}("review_workflow"), and got {name!r}.')
    return name, _as_texts(params), _as_texts(tags)


class WorkflowRun:
    """What `workflow_run` returns."""

    _writer_class: type[RunWriter] = RunWriter

    def __init__(self, name: str, params: dict[str, str], tags: dict[str, str], experiment: str | None) -> None:
        self._name, self._params, self._tags, self._experiment = name, params, tags, experiment
        self._token = os.urandom(8).hex()
        self._experiment_id: str | None = None
        self._started: int | None = None
        self._writer: RunWriter | None = None
        self._uri = store.tracking_uri()
        self._scope = ExitStack()

    @property
    def run_id(self) -> str | None:
        """None if the store has not opened the run."""
        return self._writer.run_id if self._writer else None

    @property
    def tracking_uri(self) -> str:
        return self._uri

    @property
    def config(self) -> "RunnableConfig":
        """Pass this to a graph that runs in a thread of your own, which the `with` block doesn't reach."""
        return {"configurable": {routing.CONFIG_KEY: self._token}}

    def __enter__(self) -> Self:
        writer = self._prepare()
        try:
            self._open(writer)
        except BaseException as error:
            self._end(error)
            raise
        self._enter_scope(writer)
        return self

    async def __aenter__(self) -> Self:
        writer = self._prepare()
        opening = asyncio.ensure_future(asyncio.to_thread(self._open, writer))
        try:
            await asyncio.shield(opening)
        except asyncio.CancelledError:
            opening.add_done_callback(lambda _: self._end(asyncio.CancelledError()))
            raise
        self._enter_scope(writer)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._drain(self._end(error))

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        await asyncio.to_thread(self._drain, self._end(error))

    def _prepare(self) -> RunWriter:
        if self._writer is not None:
            raise AgentmeError("A run can be entered once. Open another in the same way.")
        self._started = _now()
        own, everywhere = open_plain_runs()
        if everywhere:  # moving MLflow to the project's store would strand them
            import mlflow

            self._uri = mlflow.get_tracking_uri()
        if len(own) == 1:
            self._tags.setdefault("mlflow.parentRunId", own[0].info.run_id)
        self._writer = self._writer_class(self._uri)
        return self._writer

    def _open(self, writer: RunWriter) -> None:
        writer.probe_store()
        store.import_mlflow()
        try:
            store.ensure_store(self._uri)
            store.adopt_uri(self._uri)
        except Exception as error:
            writer.abandon(error)
            return
        writer.open(self._create)
        if self._params:
            writer.call("log the params", self._log_params)

    def _create(self, client: "MlflowClient") -> str:
        from mlflow.exceptions import MlflowException

        chosen_id = None if self._experiment else os.environ.get("MLFLOW_EXPERIMENT_ID")  # set_experiment() exports it
        name = self._experiment or os.environ.get("MLFLOW_EXPERIMENT_NAME") or self._name
        choice = (self._uri, chosen_id, name)

        def create_in(experiment_id: str) -> str:
            run_name = self._tags.get("mlflow.runName", self._name)
            run = client.create_run(experiment_id, self._started, self._tags, run_name)
            self._experiment_id = _experiment_ids[choice] = experiment_id
            return str(run.info.run_id)

        if known := _experiment_ids.get(choice):
            with suppress(MlflowException):  # it may have been deleted
                return create_in(known)
        is_chosen = chosen_id and store.active_experiment_name(client, chosen_id)
        return create_in(chosen_id if chosen_id and is_chosen else store.ensure_experiment(client, name))

    def _log_params(self, client: "MlflowClient") -> None:
        from mlflow.entities import Param

        params = [Param(key, value) for key, value in self._params.items()]
        client.log_batch(str(self.run_id), params=params, synchronous=True)

    def _enter_scope(self, writer: RunWriter) -> None:
        outer = routing.in_context.get()
        # An eval puts the verdicts that it captures on its traces itself.
        captures = outer.captures if outer else ()
        destination = Destination(writer.add, *(() if captures else (assess_active_trace,)), captures=captures)
        self._register(destination, in_context=destination)
        self._scope.enter_context(traces_on_run(self.run_id, self._experiment_id))

    def _register(self, destination: Destination, *, in_context: Destination | None) -> None:
        # Not a token's reset: a generator that holds the block may be finished in another context.
        self._scope.callback(routing.in_context.set, routing.in_context.get())
        routing.in_context.set(in_context)
        routing.open_runs[self._token] = destination
        self._scope.callback(routing.open_runs.pop, self._token)

    def _end(self, error: BaseException | None) -> RunWriter:
        assert self._writer is not None
        self._scope.close()
        status, ended = _status_after(error), _now()
        self._writer.call("end the run", lambda client: client.set_terminated(str(self.run_id), status, ended))
        return self._writer

    def _drain(self, writer: RunWriter) -> None:
        if writer.flush() and self.run_id:
            wait_for_traces(writer.patience)


def _now() -> int:
    return int(time.time() * 1000)


def _status_after(error: BaseException | None) -> str:
    if error is None or (isinstance(error, SystemExit) and not error.code):
        return "FINISHED"
    return "FAILED" if isinstance(error, Exception | SystemExit) else "KILLED"


def _as_texts(values: Mapping[str, object] | None) -> dict[str, str]:
    """The user searches by these names, so they change only where MLflow would refuse them."""
    keep_colons = sys.platform != "win32"
    return {clean_name(str(key), keep_colons=keep_colons): str(value) for key, value in (values or {}).items()}
