"""`workflow_run`: one MLflow run around a workflow, right in any thread or task."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import ExitStack
from types import TracebackType
from typing import TYPE_CHECKING, Self

from agentme_tools.errors import AgentmeError
from agentme_tools.runtime.runs import routing, store
from agentme_tools.runtime.runs.plain_runs import open_plain_runs
from agentme_tools.runtime.runs.tracing import traces_on_run, wait_for_traces
from agentme_tools.runtime.runs.writer import RunWriter
from agentme_tools.runtime.verdicts.metrics import clean_name

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig
    from mlflow import MlflowClient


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
    if not isinstance(name, str) or not name.strip():
        raise AgentmeError(f'workflow_run needs a name, as in workflow_run("review_workflow"), and got {name!r}.')
    return WorkflowRun(name, _as_texts(params), _as_texts(tags), experiment)


class WorkflowRun:
    """What `workflow_run` returns."""

    def __init__(self, name: str, params: dict[str, str], tags: dict[str, str], experiment: str | None) -> None:
        self._name, self._params, self._tags, self._experiment = name, params, tags, experiment
        self._token = os.urandom(8).hex()
        self._experiment_id: str | None = None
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
            raise AgentmeError("A run can be entered once. Call workflow_run() again for another.")
        own, everywhere = open_plain_runs()
        if everywhere:  # moving MLflow to the project's store would strand them
            import mlflow

            self._uri = mlflow.get_tracking_uri()
        if len(own) == 1:
            self._tags.setdefault("mlflow.parentRunId", own[0].info.run_id)
        self._writer = RunWriter(self._uri)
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
        writer.call("find the experiment", self._note_experiment)
        writer.call("open the run", lambda client: self._create(client, writer))
        if self._params:
            writer.call("log the params", self._log_params)
        writer.flush()

    def _note_experiment(self, client: "MlflowClient") -> None:
        self._experiment_id = self._find_experiment(client)

    def _create(self, client: "MlflowClient", writer: RunWriter) -> None:
        run_name = self._tags.get("mlflow.runName", self._name)
        writer.run_id = client.create_run(str(self._experiment_id), tags=self._tags, run_name=run_name).info.run_id

    def _find_experiment(self, client: "MlflowClient") -> str:
        from mlflow.exceptions import MlflowException

        chosen_id = os.environ.get("MLFLOW_EXPERIMENT_ID")  # mlflow.set_experiment() exports it
        if chosen_id and not self._experiment and store.chosen_uri():
            try:
                if client.get_experiment(chosen_id).lifecycle_stage == "active":
                    return chosen_id
            except MlflowException as error:
                if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                    raise
        name = self._experiment or os.environ.get("MLFLOW_EXPERIMENT_NAME") or self._name
        return store.ensure_experiment(client, name)

    def _log_params(self, client: "MlflowClient") -> None:
        from mlflow.entities import Param

        params = [Param(key, value) for key, value in self._params.items()]
        client.log_batch(str(self.run_id), params=params, synchronous=True)

    def _enter_scope(self, writer: RunWriter) -> None:
        outer = routing.in_context.get()
        destination = routing.Destination(writer.add, captures=outer.captures if outer else ())
        routing.open_runs[self._token] = destination
        routing.in_context.set(destination)
        # Not a token's reset: a generator that holds the block may be finished in another context.
        self._scope.callback(routing.in_context.set, outer)
        self._scope.callback(routing.open_runs.pop, self._token)
        self._scope.enter_context(traces_on_run(self.run_id, self._experiment_id))

    def _end(self, error: BaseException | None) -> RunWriter:
        assert self._writer is not None
        self._scope.close()
        status = _status_after(error)
        self._writer.call("end the run", lambda client: client.set_terminated(str(self.run_id), status))
        return self._writer

    def _drain(self, writer: RunWriter) -> None:
        if writer.flush() and self.run_id:
            wait_for_traces(writer.patience)


def _status_after(error: BaseException | None) -> str:
    if error is None or (isinstance(error, SystemExit) and not error.code):
        return "FINISHED"
    return "FAILED" if isinstance(error, Exception | SystemExit) else "KILLED"


def _as_texts(values: Mapping[str, object] | None) -> dict[str, str]:
    return {clean_name(str(key)): str(value) for key, value in (values or {}).items()}
