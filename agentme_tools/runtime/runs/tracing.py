"""MLflow's traces: on the right run, with their verdicts, and stored when the run ends."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from agentme_tools.runtime.compat.mlflow_state import loaded_mlflow
from agentme_tools.runtime.compat.mlflow_traces import (
    add_assessments,
    export_ended_traces,
    exporters,
    traces_in_experiment,
)
from agentme_tools.runtime.verdicts.model import JudgeVerdict

if TYPE_CHECKING:
    from mlflow.entities import Feedback

SOURCE_RUN = "mlflow.sourceRun"


@contextmanager
def traces_on_run(run_id: str | None, experiment_id: str | None) -> Iterator[None]:
    """Traces that start in this context belong to the run. Without a run there is no store for them, so none start."""
    import mlflow

    scope = mlflow.tracing.context(metadata={SOURCE_RUN: run_id}) if run_id else mlflow.tracing.context(enabled=False)
    scope.__enter__()
    try:
        with traces_in_experiment(experiment_id) if run_id and experiment_id else nullcontext():
            yield
    finally:
        with suppress(ValueError):  # a generator that holds the block was finished in another context
            scope.__exit__(None, None, None)


def verdict_feedback(node: str, level: str, findings: Iterable[Mapping[str, Any]]) -> "Feedback":
    """The assessment that a verdict stands for. Each finding is the JSON form of a `JudgeFinding`."""
    from mlflow.entities import AssessmentSource, Feedback

    lines = (": ".join(str(found[key]) for key in ("level", "title", "reason") if found.get(key)) for found in findings)
    return Feedback(name=node, value=level, rationale="\n".join(lines), source=AssessmentSource("CODE", node))


def assess_active_trace(node: str, verdict: JudgeVerdict, run_id: str | None = None) -> None:
    """Put the verdict on the trace that is being recorded, if there is one, and link that to `run_id`."""
    with suppress(Exception):  # a trace is never worth a failed workflow
        if (mlflow := loaded_mlflow()) and (span := mlflow.get_current_active_span()):
            feedback = verdict_feedback(node, verdict.verdict, map(vars, verdict.findings))
            feedback.span_id = span.span_id
            add_assessments(span.trace_id, [feedback])
            if run_id:
                mlflow.update_current_trace(metadata={SOURCE_RUN: run_id})


class _Exporting:
    """One thread exports for all who wait, so that a store that hangs holds no more than that one."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._next: threading.Event | None = None
        self._is_running = False

    def request(self) -> threading.Event:
        """Is set once the traces that have ended so far are stored."""
        with self._lock:
            if not self._is_running:
                threading.Thread(target=self._serve, name="agentme-traces", daemon=True).start()
            self._is_running, self._next = True, self._next or threading.Event()
            return self._next

    def _serve(self) -> None:
        while True:
            with self._lock:
                done, self._next = self._next, None
                if done is None:
                    self._is_running = False
                    return
            with suppress(Exception):
                export_ended_traces()
            done.set()


_exporting = _Exporting()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_exporting.reset)


def wait_for_traces(seconds: float) -> bool:
    """Wait for the traces that have ended so far, and say whether they were stored in time."""
    try:
        return exporters() == [] or _exporting.request().wait(seconds)
    except RuntimeError:  # no new thread at shutdown, when MLflow flushes anyway
        return True
