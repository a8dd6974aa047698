import os
import subprocess
import sys
import time

import mlflow
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from mlflow.utils.validation import _validate_metric_name
from sqlalchemy.engine import make_url

from agentme_tools import workflow_run
from agentme_tools.runtime.runs import store
from agentme_tools.runtime.verdicts.metrics import VerdictCounter, clean_name
from tests.support.mlflow_store import BE_PATIENT, MlflowStore, isolated_mlflow

OPEN_A_RUN = BE_PATIENT + "from agentme_tools import workflow_run\nwith workflow_run('w') as run: assert run.run_id"


def test_creation_survives_a_kill_and_a_race(tmp_path):
    def start():
        return subprocess.Popen([sys.executable, "-c", OPEN_A_RUN], cwd=tmp_path)

    (tmp_path / ".git").mkdir()
    folder = tmp_path / ".mlflow"
    with start() as victim:
        while not any(draft.stat().st_size for draft in folder.glob(".mlflow.db.draft-" + "?" * 12)):
            assert victim.poll() is None
            time.sleep(0.01)
        victim.kill()
    assert not (folder / "mlflow.db").exists()
    for draft in folder.glob(".mlflow.db.draft-*"):
        os.utime(draft, (0, 0))

    assert [rival.wait() for rival in [start(), start()]] == [0, 0]
    runs = MlflowStore(store.sqlite_uri(folder / "mlflow.db")).runs()
    assert [run.info.status for run in runs] == ["FINISHED"] * 2
    assert {path.name for path in folder.iterdir()} == {".gitignore", "mlflow.db"}
    assert (folder / ".gitignore").read_text() == "*\n"


def test_the_users_choice_wins_over_the_projects_store(tmp_path):
    (tmp_path / ".git").mkdir()
    with isolated_mlflow():
        assert store.tracking_uri(tmp_path / "lib") == f"sqlite:///{tmp_path}/.mlflow/mlflow.db"
        os.environ["MLFLOW_TRACKING_URI"] = "sqlite:///from-environment.db"
        assert store.tracking_uri(tmp_path) == "sqlite:///from-environment.db"
        mlflow.set_tracking_uri("sqlite:///from-code.db")
        assert store.tracking_uri(tmp_path) == "sqlite:///from-code.db"
    assert [path.name for path in tmp_path.iterdir()] == [".git"]


@pytest.mark.parametrize("name", ["a b", "a?b=c", "100%25", "a#b@c", "größe"])
def test_any_folder_name_survives_the_uri(tmp_path, name):
    database = tmp_path / name / "mlflow.db"
    uri = store.sqlite_uri(database)
    assert (store.sqlite_path(uri), make_url(uri).database) == (database, str(database))


def test_a_deleted_experiment_stays_deleted_and_gives_up_its_name(mlflow_store):
    client = mlflow_store.client
    first = store.ensure_experiment(client, "eval_basic")
    assert store.ensure_experiment(client, "eval_basic") == first
    client.create_run(first)
    client.delete_experiment(first)
    second = store.ensure_experiment(client, "eval_basic")
    assert client.get_experiment_by_name("eval_basic").experiment_id == second != first
    assert client.get_experiment(first).lifecycle_stage == "deleted"
    assert mlflow_store.runs() == []


def test_telemetry_and_the_price_download_are_off_unless_chosen():
    with isolated_mlflow():
        os.environ.pop("MLFLOW_DISABLE_TELEMETRY")
        os.environ["MLFLOW_MODEL_CATALOG_URI"] = "file:///prices"
        store.keep_offline()
        assert os.environ["MLFLOW_DISABLE_TELEMETRY"] == "true"
        assert os.environ.pop("MLFLOW_MODEL_CATALOG_URI") == "file:///prices"
        store.keep_offline()
        assert os.environ["MLFLOW_MODEL_CATALOG_URI"] == ""


@given(st.text() | st.text("./a "))
@example("pass@1")
@example("a" * 248 + "/" + "b" * 50)
def test_mlflow_takes_every_cleaned_name(name):
    _validate_metric_name(clean_name(name))
    assert clean_name(clean_name(name)) == clean_name(name)
    for row in VerdictCounter().count(name, "OK", ["OK"]).rows():
        _validate_metric_name(row.key)


def test_long_names_stay_apart():
    assert clean_name("a" * 300 + "1") != clean_name("a" * 300 + "2")


def test_tags_and_params_keep_their_colons_where_mlflow_takes_them(mlflow_store):
    with workflow_run("review_workflow", params={"llm:model": "small"}, tags={"team:name": "a"}) as run:
        pass
    data = mlflow_store.client.get_run(run.run_id).data
    assert (data.params, data.tags["team:name"]) == ({"llm:model": "small"}, "a")


def test_a_name_is_one_that_mlflow_takes_on_windows_too(monkeypatch):
    monkeypatch.setattr("mlflow.utils.validation.is_windows", lambda: True)
    _validate_metric_name(clean_name("review:tone"))


@pytest.mark.parametrize(
    "logged", [{"a:b.verdicts.ok": 5}, {"a:b.verdicts.ok": 2, "a_b.verdicts.ok": 5}, {"a_b.verdicts.ok": 5}]
)
def test_a_run_that_has_totals_under_a_name_with_a_colon_goes_on_counting(logged):
    assert ("a_b.verdicts.ok", 6, 6) in VerdictCounter(logged).count("a:b", "OK", ["OK"]).rows()
