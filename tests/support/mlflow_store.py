"""A fresh MLflow store for a test, copied from a template because creating one takes seconds.

Import the fixture into a test module or conftest: `from tests.support.mlflow_store import mlflow_store  # noqa: F401`.
"""

import os
import shutil
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pytest
from filelock import FileLock

from agentme_tools.runtime.runs import backlog, store, writer

CACHE = Path(__file__).parents[2] / ".cache" / "mlflow-template"


def template_store() -> Path:
    template = CACHE / version("mlflow") / "mlflow.db"
    if not template.exists():
        template.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(template.with_suffix(".lock")):
            store.ensure_store(store.sqlite_uri(template))
    return template


def copy_store(project: Path) -> str:
    """Put an empty store where the project at this root has its own, and return its URI."""
    database = project / store.STORE_FOLDER / "mlflow.db"
    database.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(template_store(), database)
    return store.sqlite_uri(database)


@dataclass(frozen=True)
class MlflowStore:
    uri: str

    @property
    def client(self):
        return store.open_client(self.uri)

    def runs(self):
        """Every run of every experiment, oldest first."""
        experiments = [experiment.experiment_id for experiment in self.client.search_experiments()]
        return list(self.client.search_runs(experiments, order_by=["attributes.start_time ASC"]))

    def metrics(self, run_id):
        return self.client.get_run(run_id).data.metrics

    def history(self, run_id, key):
        """(step, value) in order of step."""
        return sorted((metric.step, metric.value) for metric in self.client.get_metric_history(run_id, key))


@contextmanager
def isolated_mlflow():
    """MLflow keeps its URI, experiment and open runs in globals and the environment. None leaks in or out."""
    before = {name: value for name, value in os.environ.items() if name.startswith("MLFLOW_")}
    _forget_globals()
    try:
        yield
    finally:
        _forget_globals()
        for waiting in backlog._backlogs.values():
            waiting.dropped.clear()  # or it is reported when pytest exits
        for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
            del os.environ[name]
        os.environ.update(before)


def _forget_globals():
    if fluent := sys.modules.get("mlflow.tracking.fluent"):
        import mlflow

        fluent._active_run_stack.reset()
        fluent._active_experiment_id = None
        mlflow.set_tracking_uri(None)
        mlflow.tracing.reset()
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_ID"):
        os.environ.pop(name, None)


BE_PATIENT = "from agentme_tools.runtime.runs import writer\nwriter.PATIENCE = 120\n"
"""The start of a script that does what `patient` does."""


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a loaded machine a sound store can take longer than a run waits for it."""
    monkeypatch.setattr(writer, "PATIENCE", 120)


@pytest.fixture
def mlflow_store(tmp_path_factory):
    """An empty store that `MLFLOW_TRACKING_URI` points at, outside the test's `tmp_path`."""
    with isolated_mlflow():
        uri = os.environ["MLFLOW_TRACKING_URI"] = copy_store(tmp_path_factory.mktemp("store"))
        yield MlflowStore(uri)
