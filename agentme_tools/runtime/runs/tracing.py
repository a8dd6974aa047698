"""MLflow's traces: on the right run, stored when it ends, and never the reason why a process can't exit.

MLflow has no public way to do the last two, so this reads its exporter's internals, and does nothing if they move.
"""

import atexit
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any


@contextmanager
def traces_on_run(run_id: str | None, experiment_id: str | None) -> Iterator[None]:
    """Traces that start in this context belong to the run. Without a run there is no store for them, so none start."""
    import mlflow
    from mlflow.entities.trace_location import MlflowExperimentLocation
    from mlflow.tracing.provider import _MLFLOW_TRACE_USER_DESTINATION as destinations

    # mlflow.tracing.set_destination() would rebuild the tracer under the workflows that are running.
    destination: Any = destinations._context_local_value
    outer = destination.get()
    if run_id and experiment_id:
        scope = mlflow.tracing.context(metadata={"mlflow.sourceRun": run_id})
        destination.set(MlflowExperimentLocation(experiment_id))
    else:
        scope = mlflow.tracing.context(enabled=False)
    scope.__enter__()
    try:
        yield
    finally:
        destination.set(outer)
        with suppress(ValueError):  # a generator that holds the block was finished in another context
            scope.__exit__(None, None, None)


def wait_for_traces(seconds: float) -> None:
    """Wait for the traces that have ended so far. MLflow's own flush has no limit, and idles for a second."""
    if processors := span_processors():
        with suppress(RuntimeError):  # no new thread at shutdown, when MLflow flushes anyway
            exporting = threading.Thread(target=_export, args=(processors,), name="agentme-traces", daemon=True)
            exporting.start()
            exporting.join(seconds)


@cache
def drop_traces_at_exit_if(store_is_stalled: Callable[[], bool]) -> None:
    """At exit MLflow would wait minutes for each trace that a dead store doesn't take."""

    def drop() -> None:
        if not store_is_stalled():
            return
        with suppress(AttributeError, ImportError):
            from mlflow.tracing.provider import provider

            joined_at_exit: Any = futures.thread._threads_queues
            for thread in [thread for thread in joined_at_exit if thread.name.startswith("MlflowTraceLogging")]:
                del joined_at_exit[thread]
            for processor in span_processors():
                atexit.unregister(processor.span_exporter._async_queue._at_exit_callback)
            tracer_provider: Any = provider._isolated_tracer_provider
            atexit.unregister(tracer_provider.shutdown)

    # Thread pools are joined before atexit's handlers run, from this earlier hook, whose last entry goes first.
    with suppress(AttributeError, RuntimeError):
        threading._register_atexit(drop)  # type: ignore[attr-defined]


def span_processors() -> list[Any]:
    return list(getattr(sys.modules.get("mlflow.tracing.processor.base_mlflow"), "_batch_processor_registry", ()))


def _export(processors: list[Any]) -> None:
    with suppress(AttributeError, ImportError, RuntimeError):
        from mlflow.tracing.export.async_export_queue import Task

        for processor in processors:
            processor.force_flush()
            queue = processor.span_exporter._async_queue
            if queue.is_active():
                reached = threading.Event()
                queue.put(Task(reached.set, ()))
                reached.wait(60)  # a full queue discards the marker
                futures.wait(queue._active_tasks.copy())
