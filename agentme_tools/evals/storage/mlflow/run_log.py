"""The writes to one MLflow run. Each can be repeated after a failure or a kill without counting anything twice."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from agentme_tools.evals.model.results import EvalRun
from agentme_tools.evals.storage.mlflow.metric_rows import series_rows, total_rows
from agentme_tools.evals.storage.mlflow.saved_runs import ARTIFACT, RESULT_TAG, read_run, write_document
from agentme_tools.runtime.runs.store import ensure_experiment, open_client
from agentme_tools.runtime.verdicts.metrics import MetricRow

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

_MAX_PARAM_LENGTH = 6000


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    uri: str
    experiment: str
    params: Mapping[str, str]
    tags: Mapping[str, str]
    run_id: str | None = None
    """The run to go on with, if this store has it."""
    left_behind: str | None = None
    """A run whose process is known to be gone."""


class RunLog:
    def __init__(self) -> None:
        self._client: MlflowClient
        self._run_id: str | None = None
        self._was_finished = False
        self._earlier_keys: set[str] = set()
        self._steps: dict[str, set[int]] = {}

    def open(self, request: RunRequest) -> tuple[str, str]:
        """Returns the ids of the run and of its experiment. Opening again recovers from a failed write."""
        from mlflow.entities import Param

        self._client = client = open_client(request.uri)
        if (stale := self._find(request.left_behind)) and stale.info.status == "RUNNING":
            self._terminate(stale.info.run_id, "KILLED", "INTERRUPTED")
        run = self._find(self._run_id or request.run_id)
        if run is None:
            run = client.create_run(ensure_experiment(client, request.experiment), tags=dict(request.tags))
        run_id = self._run_id = str(run.info.run_id)
        self._earlier_keys, self._steps = set(run.data.metrics), {}
        self._was_finished = run.info.status == "FINISHED"
        if not self._was_finished:
            if run.info.status != "RUNNING":
                client.update_run(run_id, status="RUNNING")
            client.set_tag(run_id, RESULT_TAG, "INCOMPLETE", synchronous=True)
        params = [
            Param(name, value[:_MAX_PARAM_LENGTH].encode(errors="backslashreplace").decode())
            for name, value in request.params.items()
            if name not in run.data.params
        ]
        client.log_batch(run_id, params=params, synchronous=True)
        return run_id, str(run.info.experiment_id)

    def log_series(self, rows: Iterable[MetricRow]) -> None:
        fresh = [row for row in rows if row.step not in self._logged_steps(row.key)]
        self._log(fresh)
        for row in fresh:
            self._steps[row.key].add(row.step)

    def publish(self, run: EvalRun) -> EvalRun:
        """Log all of the run that is not yet there, and return what MLflow then holds."""
        assert self._run_id is not None
        self.log_series(series_rows(run))
        self._log(total_rows(run))
        self._client.log_text(self._run_id, write_document(replace(run, tracking_uri="")), ARTIFACT)
        return read_run(self._client, self._run_id)

    def close(self, status: str, result: str) -> None:
        if self._run_id and (status == "FINISHED" or not self._was_finished):
            self._terminate(self._run_id, status, result)
        self._run_id = None

    def _terminate(self, run_id: str, status: str, result: str) -> None:
        self._client.set_tag(run_id, RESULT_TAG, result, synchronous=True)
        self._client.set_terminated(run_id, status)

    def _find(self, run_id: str | None) -> "Run | None":
        from mlflow.exceptions import MlflowException

        try:
            run = self._client.get_run(run_id) if run_id else None
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return None
        return run if run and run.info.lifecycle_stage == "active" else None

    def _logged_steps(self, key: str) -> set[int]:
        if key not in self._steps:
            history = self._client.get_metric_history(self._run_id or "", key) if key in self._earlier_keys else ()
            self._steps[key] = {metric.step for metric in history}
        return self._steps[key]

    def _log(self, rows: Sequence[MetricRow]) -> None:
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        if rows and self._run_id:
            metrics = [Metric(row.key, float(row.value), now, row.step) for row in rows]
            self._client.log_batch(self._run_id, metrics, synchronous=True)
