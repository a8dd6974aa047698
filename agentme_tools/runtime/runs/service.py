"""`service_run`: one MLflow run for a server's process, with running totals of its verdicts."""

import atexit
import os
import socket
from collections.abc import Mapping
from contextlib import suppress

from agentme_tools.runtime.compat.mlflow_state import open_plain_runs
from agentme_tools.runtime.compat.mlflow_traces import traces_in_experiment
from agentme_tools.runtime.runs import routing
from agentme_tools.runtime.runs.destination import Destination
from agentme_tools.runtime.runs.run import WorkflowRun, checked_arguments
from agentme_tools.runtime.runs.tracing import assess_active_trace
from agentme_tools.runtime.runs.writer import LOG_VERDICTS, OPEN, Entry, RunWriter
from agentme_tools.runtime.verdicts.metrics import CountedVerdict, MetricRow
from agentme_tools.runtime.verdicts.model import JudgeVerdict


def service_run(
    name: str,
    *,
    params: Mapping[str, object] | None = None,
    tags: Mapping[str, object] | None = None,
    experiment: str | None = None,
) -> "ServiceRun":
    """Open one MLflow run for the whole process, with `with` or `async with`, such as around a server's lifespan.

    It takes every verdict that has no closer run, from any thread or task, and writes each node's totals every few
    seconds and at its end. The arguments are those of `workflow_run`.
    """
    tags = {"agentme.host": socket.gethostname(), "agentme.pid": os.getpid(), **(tags or {})}
    return ServiceRun(*checked_arguments("service_run", name, params, tags), experiment)


class _TotalsWriter(RunWriter):
    """Holds one entry for each node. Until the run is flushed, what fails is tried again at the next write."""

    linger = 3.0

    def __init__(self, uri: str) -> None:
        super().__init__(uri)
        self._latest: dict[str, Entry] = {}
        self._is_ending = False

    def flush(self) -> bool:
        self._is_ending = True
        return super().flush()

    def _keep(self, entry: Entry) -> None:
        self._totals[entry.verdict.name] = self._latest[entry.verdict.name] = entry

    def _rows_of(self, verdict: CountedVerdict) -> list[MetricRow]:
        return verdict.total_rows()

    def _plan_next_write(self) -> None:
        if self._is_ending or self._abandoned:
            super()._plan_next_write()
        else:  # even with nothing to write, which keeps a thread at hand: at exit Python may start no new one
            self._schedule(0 if self._calls and not (self._create or self._totals) else self.linger)

    def _failed(self, purpose: str, error: Exception) -> None:
        if self._is_ending or purpose not in (OPEN, LOG_VERDICTS):
            super()._failed(purpose, error)
        else:
            self._totals = dict(self._latest)
            self._warn(f"{purpose} again", f"failed to {purpose}, and will be tried again.", error)


class ServiceRun(WorkflowRun):
    """What `service_run` returns."""

    _writer_class = _TotalsWriter

    def _enter_scope(self, writer: RunWriter) -> None:
        def take(node: str, verdict: JudgeVerdict) -> None:
            writer.add(node, verdict)
            assess_active_trace(node, verdict, writer.run_id)

        service = routing.Service(Destination(take), {run.info.run_id for run in open_plain_runs()[1]})
        self._register(service.destination, in_context=None)
        routing.services.append(service)
        self._scope.callback(routing.services.remove, service)
        atexit.register(self._end_at_exit)
        self._scope.callback(atexit.unregister, self._end_at_exit)
        if self.run_id and self._experiment_id:
            self._scope.enter_context(traces_in_experiment(self._experiment_id, whole_process=True))

    def _end_at_exit(self) -> None:
        """For a server without a hook at its end, where the run is entered and never left."""
        with suppress(Exception):
            self.__exit__(None, None, None)
