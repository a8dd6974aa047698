"""MLflow's tracer and its exporter.

It has no public way to choose an experiment for one context without rebuilding the tracer, to wait for traces within a
limit, or to let the process exit while a store hangs.
"""

import atexit
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from agentme_tools.runtime.compat import MOVED, warn_moved
from agentme_tools.runtime.compat.cpython import before_pools_are_joined, excuse_from_exit

if TYPE_CHECKING:
    from mlflow.entities import Assessment

_SLOW_EXPORT = "storing traces takes longer, and a store that hangs can keep the process from exiting"


@contextmanager
def traces_in_experiment(experiment_id: str, *, whole_process: bool = False) -> Iterator[None]:
    """For this context, or for every thread of a process that has no destination yet."""
    import mlflow
    from mlflow.entities.trace_location import MlflowExperimentLocation

    location = MlflowExperimentLocation(experiment_id)
    with ExitStack() as undo:
        try:
            destinations = import_module("mlflow.tracing.provider")._MLFLOW_TRACE_USER_DESTINATION
            if not whole_process:
                variable = destinations._context_local_value
                # Not a token's reset: a generator that holds the block may be finished in another context.
                undo.callback(variable.set, variable.get())
                variable.set(location)
            elif destinations.get() is None:
                destinations.set(location)
                undo.callback(destinations.set, None)
        except MOVED:
            warn_moved("MLflow", "traces go on landing in a run's experiment after the run has ended")
            with suppress(Exception):
                mlflow.tracing.set_destination(location, context_local=not whole_process)
        yield


def add_assessments(trace_id: str, assessments: Sequence["Assessment"]) -> None:
    """To a trace that has not ended. They are stored with it, so this never waits for the store."""
    try:
        manager = import_module("mlflow.tracing.trace_manager").InMemoryTraceManager.get_instance()
        with manager.get_trace(trace_id) as trace:
            for assessment in assessments if trace else ():
                assessment.trace_id = trace_id
                trace.info.assessments.append(assessment)
    except MOVED:
        import mlflow

        warn_moved("MLflow", "a trace may lack its assessments")
        with suppress(Exception):
            for assessment in assessments if trace_id == mlflow.get_active_trace_id() else ():
                mlflow.log_assessment(trace_id, assessment)


@contextmanager
def as_active_span(span: Any) -> Iterator[None]:
    """Make a span the parent of those that start in this context, without ending it afterwards."""
    with ExitStack() as scope:
        try:
            scope.enter_context(import_module("mlflow.tracing.provider").with_active_span(span))
        except MOVED:
            warn_moved("MLflow", "the steps of an eval's case get a trace apart from its scores")
        yield


def open_spans_of(langchain_tracer: Any) -> list[Any]:
    try:
        return [entry.span for entry in list(langchain_tracer._run_span_mapping.values())]
    except MOVED:
        warn_moved("MLflow", "a call that timed out leaves no trace")
        return []


def exporters() -> list[tuple[Any, Any]] | None:
    """Each span processor in use, with its exporter's queue. None if they are out of reach."""
    if "mlflow" not in sys.modules:
        return []
    try:
        processors = list(import_module("mlflow.tracing.processor.base_mlflow")._batch_processor_registry)
        return [(found, found.span_exporter._async_queue) for found in processors]
    except MOVED:
        warn_moved("MLflow", _SLOW_EXPORT)
        return None


def export_ended_traces() -> None:
    """Returns once they are stored. MLflow's own flush idles for a second, and meanwhile exports in users' threads."""
    import mlflow

    try:
        if (found := exporters()) is not None:
            for processor, queue in found:
                processor.force_flush()
                if queue.is_active():
                    reached = threading.Event()
                    queue.put(import_module("mlflow.tracing.export.async_export_queue").Task(reached.set, ()))
                    reached.wait(60)  # a full queue discards the marker
                    futures.wait(queue._active_tasks.copy())
            return
    except MOVED:
        warn_moved("MLflow", _SLOW_EXPORT)
    mlflow.flush_trace_async_logging()


@cache
def drop_traces_at_exit_if(store_is_stalled: Callable[[], bool]) -> None:
    """At exit MLflow would wait minutes for each trace that a dead store doesn't take."""

    def drop() -> None:
        if not store_is_stalled() or not (found := exporters()):
            return
        excuse_from_exit(lambda worker: worker.name.startswith("MlflowTraceLogging"))
        try:
            for _, queue in found:
                atexit.unregister(queue._at_exit_callback)
            if tracer_provider := import_module("mlflow.tracing.provider").provider._isolated_tracer_provider:
                atexit.unregister(tracer_provider.shutdown)
        except MOVED:
            warn_moved("MLflow", _SLOW_EXPORT)

    before_pools_are_joined(drop)
