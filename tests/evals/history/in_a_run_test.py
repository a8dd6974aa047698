import pytest

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.storage.journal.file import Journal
from agentme_tools.evals.storage.mlflow.saved_runs import read_run
from tests.support.commands import agentme
from tests.support.files import write_tree
from tests.support.histories import History
from tests.support.mlflow_store import copy_store

GATE = {"name": "accuracy", "value": "$accuracy", "gate": True}


def worse(question):
    return "wrong" if question == "q1" else question.upper()


def never(question):
    pytest.fail("the target was called")


def test_a_worse_eval_fails_its_gate_until_that_is_accepted(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    write_tree(project.folder, {"evaluators.yaml": "metrics:\n  - {name: right, value: $accuracy, gate: true}\n"})

    def statuses(target):
        run = project.run(target, min_accuracy=0.5, html="report.html", junit="junit.xml")
        assert project.store.client.get_run(run.run_id).data.tags["agentme.result"] == run.result
        assert read_run(project.store.client, run.run_id).result == run.result
        assert f"**Overall: {run.result}**" in project.report
        assert f"<title>{run.result}: eval-basic</title>" in (project.folder / "report.html").read_text()
        return run.exit_status, agentme("metrics", "--check").exit_code

    assert agentme("metrics", "--check").exit_code == 2
    assert statuses(str.upper) == (0, 0)
    assert statuses(worse) == (1, 1)
    for name in ("eval-report.md", "report.html", "junit.xml"):
        assert "right regressed: 0.75 against a baseline of 1." in (project.folder / name).read_text()
    assert statuses(worse) == (1, 1)
    assert agentme("metrics", "--accept").exit_code == 0
    assert agentme("metrics", "--check").exit_code == 0
    assert statuses(worse) == (0, 0)


def test_a_resumed_run_appends_once_even_on_another_store(project, monkeypatch, tmp_path):
    settings = {"min_accuracy": 0.5, "metrics": [GATE]}
    project.run(str.upper, **settings)

    def interrupt(journal, elapsed):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "finish", interrupt)
        with pytest.raises(KeyboardInterrupt):
            project.run(worse, **settings)
    runs = [project.run(worse, resume=True, **settings)]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", copy_store(tmp_path / "elsewhere"))
    runs += [project.run(worse, resume=True, **settings) for _ in range(2)]
    assert [run.result for run in runs] == ["FAIL"] * 3
    assert runs[0].run_id != runs[1].run_id
    assert [line["value"] for line in History(project.root).lines("accuracy")] == [1, 0.75]


def test_a_history_that_cannot_be_written_loses_no_call(project):
    calls, obstacle = [], project.root / "evals" / "_metrics"
    obstacle.write_text("")

    def target(question):
        calls.append(question)
        return question.upper()

    with pytest.raises(AgentmeError, match=r"can't be written.*--resume"):
        project.run(target)
    obstacle.unlink()
    assert project.run(target, resume=True).result == "PASS"
    assert (len(calls), len(History(project.root).lines("f1"))) == (4, 1)


def test_a_gate_that_cannot_be_judged_is_refused_before_any_call(project):
    with pytest.raises(AgentmeError, match="must pass `prices`"):
        project.run(never, metrics=[{"name": "cost", "value": "$cost", "gate": True}])
    with pytest.raises(AgentmeError, match="no known reference"):
        project.run(never, metrics=[{"name": "cost", "value": "$costs"}])
    write_tree(project.root, {"evals/_metrics/eval-basic__accuracy/history.jsonl": "<<<<<<< HEAD\n"})
    with pytest.raises(AgentmeError, match=r"history\.jsonl:1: This is a merge marker"):
        project.run(never, metrics=[GATE])
