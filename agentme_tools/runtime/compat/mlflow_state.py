"""What MLflow's fluent functions have set in this process. Nothing here imports MLflow unless the program has."""

import os
import sys
from typing import TYPE_CHECKING, Any

from agentme_tools.runtime.compat import MOVED, warn_moved

if TYPE_CHECKING:
    from mlflow import ActiveRun


def loaded_mlflow() -> Any:
    """The `mlflow` module, or None until the program's import of it has come far enough."""
    module = sys.modules.get("mlflow")
    return module if hasattr(module, "active_run") and hasattr(module, "is_tracking_uri_set") else None


def open_plain_runs() -> "tuple[list[ActiveRun], list[ActiveRun]]":
    """The runs that this thread has started and not ended, and those of the whole process."""
    if (mlflow := loaded_mlflow()) is None:
        return [], []
    try:
        stacks = mlflow.tracking.fluent._active_run_stack
        return list(stacks.get()), [run for stack in stacks.get_all_thread_values().values() for run in stack]
    except MOVED:
        warn_moved("MLflow", "under mlflow.start_run() the verdicts of other threads, as of parallel nodes, are lost")
    try:
        own = [run] if (run := mlflow.active_run()) else []
    except Exception:
        own = []
    return own, own


def experiment_set_in_code() -> str | None:
    """The id that `mlflow.set_experiment` chose."""
    if (mlflow := loaded_mlflow()) is None:
        return None
    try:
        chosen: str | None = mlflow.tracking.fluent._active_experiment_id
    except MOVED:
        warn_moved("MLflow", "MLFLOW_EXPERIMENT_ID is taken for a call of mlflow.set_experiment()")
        return os.environ.get("MLFLOW_EXPERIMENT_ID")
    return chosen


def read_telemetry_switch_again() -> None:
    """MLflow reads `MLFLOW_DISABLE_TELEMETRY` when it is imported."""
    if mlflow := loaded_mlflow():
        try:
            mlflow.telemetry.set_telemetry_client()
        except MOVED:
            warn_moved("MLflow", "its telemetry stays on unless MLFLOW_DISABLE_TELEMETRY is set before its import")
