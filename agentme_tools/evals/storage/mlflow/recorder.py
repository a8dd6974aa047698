"""Logging an eval in the background. Until the end a failure of MLflow is only a warning: the journal has it all."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.faults import shorten
from agentme_tools.evals.model.results import CaseResult, EvalRun
from agentme_tools.evals.resilience.threads import in_background
from agentme_tools.evals.storage.mlflow.log_process import LogProcess
from agentme_tools.evals.storage.mlflow.metric_rows import case_rows
from agentme_tools.evals.storage.mlflow.run_log import RunLog, RunRequest
from agentme_tools.runtime.runs.store import keep_offline, without_password
from agentme_tools.runtime.verdicts.metrics import MetricRow

_BATCH_SECONDS = 0.5
_ABORT_SECONDS = 5
_SILENT_SECONDS = 20

_MLFLOW_DEFAULTS = {
    # Left alone, MLflow retries a closed port for four minutes, and a server that hangs for twenty.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
    "MLFLOW_ASYNC_TRACE_LOGGING_RETRY_TIMEOUT": "10",
    # It drops the traces that don't fit in its queue, and its ten writers only wait for each other on SQLite.
    "MLFLOW_ASYNC_TRACE_LOGGING_MAX_QUEUE_SIZE": "1000000",
    "MLFLOW_ASYNC_TRACE_LOGGING_MAX_WORKERS": "1",
    "MLFLOW_ASYNC_TRACE_LOGGING_MAX_SPAN_BATCH_SIZE": "128",
    "MLFLOW_ASYNC_TRACE_LOGGING_MAX_INTERVAL_MILLIS": "1000",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


class Recorder:
    """Has at most one request under way, so that they reach the run in order."""

    def __init__(self, process: LogProcess | None, warn: Callable[[str], None]) -> None:
        self._process, self._local_log, self._warn = process, RunLog(), warn
        self._request: RunRequest | None = None
        self._on_open: Callable[[str], None]
        self._pending: Future[Any] | None = None
        self._rows: list[MetricRow] = []
        self._last_batch = 0.0
        self._failed = False
        self.ids: tuple[str, str] | None = None
        """Those of the run and its experiment, once the run is open."""

    def open(self, request: RunRequest, on_open: Callable[[str], None]) -> None:
        self._request, self._on_open = request, on_open
        self._pending = in_background(self._open)
        # Traces need the run's id, and MLflow's imports must not run beside those of the user's code.
        self.poll(block=self._process is None)

    def add_case(self, position: int, case: CaseResult) -> None:
        if case.outcome != "inconclusive":  # --resume may yet change those
            self._rows += case_rows(position, case)

    def poll(self, *, block: bool = False) -> None:
        """Take note of the last request's end, and send the rows that have gathered since."""
        if self._pending and (block or self._pending.done()):
            if (error := self._error_of(self._pending)) is not None:
                self._failed = True
                self._warn(f"{self._explain(error)} The run goes on, and is logged at its end.")
            self._pending = None
        if self._rows and not (self._pending or self._failed) and time.monotonic() > self._last_batch + _BATCH_SECONDS:
            rows, self._rows, self._last_batch = self._rows, [], time.monotonic()
            self._pending = in_background(lambda: self._call("log_series", rows))

    def publish(self, run: EvalRun) -> EvalRun:
        """The run as it is read back from MLflow."""
        self._failed |= self._pending is not None and self._error_of(self._pending) is not None
        if self._failed:
            if self._process and not self._process.is_alive:
                self._process = None
            self._wait_for(self._open)
            self._failed = False
        published: EvalRun = self._wait_for(lambda: self._call("publish", run))
        return published

    def finish(self, result: str) -> None:
        self._wait_for(lambda: self._call("close", "FINISHED", result))
        self._request = None

    def abort(self, *, interrupted: bool) -> None:
        """Mark a run that is still open, without waiting long for a store that may be the cause."""
        if self._request is None:
            return
        earlier = self._pending

        def close() -> None:
            wait([earlier] if earlier else [])
            self._call("close", *(("KILLED", "INTERRUPTED") if interrupted else ("FAILED", "INCOMPLETE")))

        with suppress(Exception):
            in_background(close).result(_ABORT_SECONDS)
            self._request = None

    def stop(self) -> None:
        if self._process:
            self._process.stop(may_hold_a_run=self._request is not None)

    def _open(self) -> None:
        assert self._request is not None
        self.ids = ids = self._call("open", self._request)
        self._request = replace(self._request, run_id=ids[0])
        self._on_open(ids[0])

    def _call(self, method: str, *arguments: object) -> Any:
        if self._process:
            return self._process.call(method, *arguments)
        return getattr(self._local_log, method)(*arguments)

    def _wait_for(self, request: Callable[[], Any]) -> Any:
        self._pending = in_background(request)
        if (error := self._error_of(self._pending)) is not None:
            raise AgentmeError(
                f"{self._explain(error)} Every result is saved. Once MLflow works, run with --resume to finish."
            ) from error
        return self._pending.result()

    def _error_of(self, request: Future[Any]) -> BaseException | None:
        """Waits for the request's end, though not in silence."""
        if wait([request], _SILENT_SECONDS).not_done and self._request:
            self._warn(f"Still waiting for MLflow at {without_password(self._request.uri)}.")
        return request.exception()

    def _explain(self, error: BaseException) -> str:
        cause = shorten(without_password(" ".join(str(error).split())), 400).rstrip(".") or type(error).__name__
        return f"Logging to MLflow at {without_password(self._request.uri if self._request else '')} failed: {cause}."


@contextmanager
def recording(*, tracing: bool, warn: Callable[[str], None]) -> Iterator[Recorder]:
    """Starts MLflow's import at once, in another process, unless this one has or needs it anyway."""
    added = {name: value for name, value in _MLFLOW_DEFAULTS.items() if name not in os.environ}
    os.environ.update(added)
    keep_offline()
    recorder = Recorder(None if tracing or "mlflow" in sys.modules else LogProcess(), warn)
    try:
        yield recorder
    finally:
        recorder.stop()
        for name in added:
            os.environ.pop(name, None)
