"""What users stored with version 0.1.0 still opens whole, resumes, rescores, compares and runs.

That version wrote all of `released/` but `shop.py` and the inputs of `eval-replies`: never regenerate or edit it.
`eval-triage` came from its `new-eval`, and ran three times: to a PASS, to a FAIL, and until a kill after two cases.
"""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from agentme_tools.evals import run_eval
from agentme_tools.evals.storage.mlflow.saved_runs import read_run
from agentme_tools.runtime.runs.store import ensure_experiment
from tests.support.commands import agentme
from tests.support.eval_project import project  # noqa: F401

RELEASED = Path(__file__).parent / "released"
RUNS = [json.loads(line) for line in (RELEASED / "runs/index.jsonl").read_text().splitlines()]


@pytest.fixture
def shop(project, monkeypatch):  # noqa: F811
    shutil.rmtree(project.folder)
    shutil.copytree(RELEASED / "project", project.root, dirs_exist_ok=True)
    monkeypatch.chdir(project.root)
    return project


@pytest.fixture
def run_script(shop, monkeypatch):
    """Run an eval's own script in this process, and return the run and the calls that it made."""

    def run_script(name, **flags):
        runs, log = [], shop.root / "calls.log"
        log.write_text("")
        monkeypatch.setattr(
            "agentme_tools.evals.main",
            lambda script, **settings: runs.append(run_eval(script, tracing=False, **settings | flags)),
            raising=False,
        )
        runpy.run_path(str(shop.root / "evals" / name / f"{name}.py"), run_name="__main__")
        return runs[0], sorted(log.read_text(encoding="utf-8").splitlines())

    return run_script


def restore_runs(store):
    """Put the saved runs into the store as they were, and return their new ids by their old ones."""
    from mlflow.entities import Metric, Param

    client, ids = store.client, {}
    for saved in RUNS:
        experiment = ensure_experiment(client, saved["experiment"])
        run_id = client.create_run(experiment, saved["start_time"], saved["tags"]).info.run_id
        metrics = [Metric(name, value, saved["start_time"], 0) for name, value in saved["metrics"].items()]
        client.log_batch(run_id, metrics, [Param(*pair) for pair in saved["params"].items()])
        client.log_text(run_id, (RELEASED / f"runs/{saved['run_id']}.json").read_text(), "eval-run.json")
        client.set_terminated(run_id)
        ids[saved["run_id"]] = run_id
    return ids


def assert_holds(now, stored, path="$"):
    """All that was stored is there, whatever has been added beside it."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(now[key], value, f"{path}.{key}")
    elif isinstance(stored, list):
        for index, (item, value) in enumerate(zip(now, stored, strict=True)):
            assert_holds(item, value, f"{path}[{index}]")
    else:
        assert now == stored, path


def outcomes(run):
    return {case.id: case.outcome for case in run.cases}


def history_of(shop, series):
    return list(map(json.loads, (shop.root / "evals/_metrics" / series / "history.jsonl").read_text().splitlines()))


def test_an_interrupted_run_resumes_with_only_its_missing_calls(shop, run_script):
    run, calls = run_script("eval-triage", resume=True)
    assert calls == ["It arrived broken, so return my money", "The café mug is the wrong colour"]
    assert (run.result, run.summary.passed, run.rescored) == ("PASS", 4, False)
    lines = history_of(shop, "eval-triage__accuracy")
    assert [(line["value"], line["baseline"]) for line in lines] == [(1, None), (0.75, 1), (1, 0.75)]
    assert len({line["dataset_hash"] for line in lines}) == 1


def test_a_finished_run_resumes_without_a_call_of_the_target_or_the_judge(shop, run_script):
    run, calls = run_script("eval-replies", resume=True)
    assert calls == []
    assert outcomes(run) == {"001": "passed", "002": "passed", "003": "failed", "7": "passed"}
    stored = json.loads((RELEASED / f"runs/{RUNS[-1]['run_id']}.json").read_text())
    for case, saved in zip(run.cases, stored["cases"], strict=True):
        assert_holds(asdict(case.observation), saved["observation"])
        assert [score.value for score in case.scores] == [score["value"] for score in saved["scores"]]
    assert len(history_of(shop, "eval-replies__reply_tone")) == 1


def test_a_finished_run_is_rescored(run_script):
    run, calls = run_script("eval-replies", rescore=True)
    assert calls == ["judge"] * 4
    assert (run.result, run.summary.accuracy.value, run.rescored) == ("PASS", 0.75, True)
    run, calls = run_script("eval-triage", rescore=True, journal="evals/eval-triage/.journal/0002.jsonl")
    assert (calls, run.result, outcomes(run)["money"]) == ([], "FAIL", "failed")


def test_a_finished_run_is_reused(run_script):
    run, calls = run_script("eval-replies", reuse=True)
    assert (calls, run.reused.calls, run.summary.passed) == ([], 4, 3)


def test_a_fresh_run_gives_the_same_scores_and_meets_its_stored_baseline(shop, run_script):
    run, calls = run_script("eval-replies")
    assert calls == ["A-1", "A-2", "A-3", *["judge"] * 4, "policy.txt"]
    assert {f"scorer.{entry.scorer.name}": entry.mean for entry in run.summary.scorers} == {
        name: value for name, value in RUNS[-1]["metrics"].items() if name.startswith("scorer.")
    }
    first, second = history_of(shop, "eval-replies__reply_tone")
    assert (second["baseline"], second["dataset_hash"]) == (first["value"], first["dataset_hash"])


def test_stored_runs_are_read_whole_and_compared(shop, run_script):
    for old_id, run_id in restore_runs(shop.store).items():
        stored = json.loads((RELEASED / f"runs/{old_id}.json").read_text())
        for key in ("version", "run_id", "experiment_id", "tracking_uri"):
            del stored[key]
        assert_holds(asdict(read_run(shop.store.client, run_id)), stored)
    compared = json.loads(agentme("compare", "triage", "--format", "json").stdout)
    assert ([case["id"] for case in compared["broke"]], compared["paired"]) == (["money"], 4)
    run_script("eval-triage")
    compared = json.loads(agentme("compare", "triage", "--format", "json").stdout)
    assert ([case["id"] for case in compared["fixed"]], compared["edited"], compared["caveats"]) == (["money"], [], [])


def test_the_history_is_listed_and_the_files_pass_lint(shop):
    listed = json.loads(agentme("metrics", "--format", "json").stdout)
    latest = {series["series"]: series["latest"] for series in listed["series"]}
    assert (latest["eval-triage__accuracy"], latest["eval-replies__reply_tone"], listed["faults"]) == (0.75, 1, [])
    linted = agentme("lint", "--no-cache", "--strict", "--select", "eval-dataset,eval-config", "evals/eval-triage")
    assert linted.exit_code == 0, linted.output


def test_the_generated_makefile_and_script_run(shop):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["make", "eval", "ARGS=--no-tracing"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"eval-triage: PASS \(4 passed", done.stdout)
