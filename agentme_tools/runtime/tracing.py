"""Attaching MLflow's traces to the right run. Left alone, MLflow picks whichever run started last."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def traces_on_run(run_id: str | None, experiment_id: str | None) -> Iterator[None]:
    """Traces that start in this context belong to the run. Without a run there is no store for them, so none start."""
    import mlflow
    from mlflow.entities.trace_location import MlflowExperimentLocation
    from mlflow.tracing.provider import _MLFLOW_TRACE_USER_DESTINATION as destinations

    # mlflow.tracing.set_destination() would rebuild the tracer under the workflows that are running.
    outer = destinations._context_local_value.get()
    if run_id and experiment_id:
        scope = mlflow.tracing.context(metadata={"mlflow.sourceRun": run_id})
        destinations._context_local_value.set(MlflowExperimentLocation(experiment_id))
    else:
        scope = mlflow.tracing.context(enabled=False)
    scope.__enter__()
    try:
        yield
    finally:
        destinations._context_local_value.set(outer)
        with suppress(ValueError):  # a generator that holds the block was finished in another context
            scope.__exit__(None, None, None)


def flush_traces() -> None:
    import mlflow

    mlflow.flush_trace_async_logging()
