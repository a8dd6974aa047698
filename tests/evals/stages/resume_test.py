import asyncio
import json
import os

import pytest

from agentme_tools.errors import AgentmeError
from agentme_tools.evals import Score
from agentme_tools.evals.storage.journal.folder import KEPT
from agentme_tools.evals.storage.mlflow.run_log import RunLog
from tests.support.eval_project import numbered_rows
from tests.support.files import write_tree


class Target:
    """Counts its calls, and raises what `trouble` holds for an input."""

    def __init__(self, **trouble):
        self.calls, self.trouble = [], trouble

    def __call__(self, text):
        self.calls.append(text)
        if text in self.trouble:
            raise self.trouble[text]
        return text.upper()


def interrupt(project, at="q3", **settings):
    with pytest.raises(KeyboardInterrupt):
        project.run(Target(**{at: KeyboardInterrupt()}), concurrency=1, **settings)


def resume(project, **settings):
    target = Target()
    return project.run(target, resume=True, concurrency=1, **settings), target.calls


def strict(output):
    return Score(output != "Q1", "strict")


def test_an_interrupted_run_is_marked_and_leaves_no_old_pass(project):
    junit = project.root / "junit.xml"
    project.run(Target(), junit=junit)
    interrupt(project, junit=junit)
    assert "PASS" not in project.report
    assert "**Overall: INCOMPLETE**" in project.report
    assert 'errors="1"' in junit.read_text()
    marked = project.store.runs()[1]
    assert (marked.info.status, marked.data.tags["agentme.result"]) == ("KILLED", "INTERRUPTED")


def test_resume_repeats_no_finished_call_and_goes_on_with_the_same_run(project):
    interrupt(project)
    run, calls = resume(project)
    assert (run.result, calls) == ("PASS", ["q3", "q4"])
    (logged,) = project.store.runs()
    assert (logged.info.run_id, logged.info.status) == (run.run_id, "FINISHED")
    assert project.store.history(run.run_id, "case.passed") == [(1, 1), (2, 1), (3, 1), (4, 1)]
    report = project.report
    assert resume(project) == (run, [])
    assert project.report == report
    assert len(project.store.history(run.run_id, "case.passed")) == 4


def test_a_call_is_saved_before_it_is_scored(project):
    scored, trouble = [], ["Q2"]

    async def judge(output):
        scored.append(output)
        if output in trouble:
            raise KeyboardInterrupt
        return Score(1, "fine")

    with pytest.raises(KeyboardInterrupt):
        project.run(Target(), scorers=[judge], concurrency=1)
    trouble.clear()
    assert resume(project, scorers=[judge])[1] == ["q3", "q4"]
    assert scored == ["Q1", "Q2", "Q2", "Q3", "Q4"]


@pytest.mark.parametrize("cut", [1, 20])
def test_a_line_that_a_kill_cut_short_is_dropped(project, cut):
    interrupt(project)
    (journal,) = project.journals
    os.truncate(journal, journal.stat().st_size - cut)
    run, calls = resume(project)
    assert (run.result, calls) == ("PASS", ["q3", "q4"])
    assert all(json.loads(line) for line in journal.read_text().splitlines())


def test_a_damaged_line_costs_only_its_call(project, capsys):
    interrupt(project)
    (journal,) = project.journals
    journal.write_text(journal.read_text().replace('{"kind": "call", "id": "001"', "\x00\x00"))
    assert resume(project)[1] == ["q1", "q3", "q4"]
    assert "this line is damaged" in capsys.readouterr().err


@pytest.mark.parametrize(("first_line", "message"), [("nonsense", "is no journal"), ('{"version": 3}', "has format 3")])
def test_a_journal_that_cannot_be_read_is_refused_and_blocks_no_fresh_run(project, first_line, message):
    interrupt(project)
    project.journals[0].write_text(first_line)
    with pytest.raises(AgentmeError, match=message):
        resume(project)
    assert project.run(Target()).result == "PASS"


def test_resume_refuses_another_dataset_or_target(project):
    interrupt(project, stand_in=True)
    with pytest.raises(AgentmeError, match="another target: `stand_in` was true and is now false"):
        resume(project)
    project.write_rows([{"input": "q1", "expected": "changed"}, *numbered_rows(4)[1:]])
    with pytest.raises(AgentmeError, match="journal of another dataset"):
        resume(project, stand_in=True)


def test_resume_without_a_journal_starts_afresh(project):
    assert len(resume(project)[1]) == 4


def test_resume_keeps_the_selection_and_repeats_of_the_interrupted_run(project):
    interrupt(project, at="q2", limit=2, repeats=2)
    run, calls = resume(project)
    assert (run.result, calls) == ("PARTIAL", ["q2", "q2"])


def test_resume_extends_a_finished_spot_check_to_the_whole_dataset(project):
    project.run(Target(), limit=3)
    run, calls = resume(project)
    assert (run.result, run.rescored, calls) == ("PASS", False, ["q4"])


def test_a_spot_check_or_a_fresh_start_loses_no_unfinished_run(project, capsys):
    interrupt(project, at="q4")
    project.run(Target(), only=["002"])
    assert f"--resume --journal {project.journals[0]}" in capsys.readouterr().err
    assert resume(project)[1] == ["q4"]
    interrupt(project, at="q4")
    interrupt(project, at="q1")
    assert resume(project, journal=project.journals[-2])[1] == ["q4"]


def test_resume_with_changed_scorers_scores_every_output_again(project):
    interrupt(project)
    run, calls = resume(project, scorers=[strict])
    assert (run.result, run.cases[0].outcome, calls) == ("FAIL", "failed", ["q3", "q4"])
    assert [logged.info.status for logged in project.store.runs()] == ["KILLED", "FINISHED"]


def test_resume_repeats_what_was_inconclusive_but_not_what_failed(project):
    scored, down = [], ["Q3"]

    def judge(output):
        assert output not in down
        return Score(1, "fine")

    def counted(output):
        scored.append(output)
        return Score(1, "fine")

    settings = {"scorers": [judge, counted], "min_accuracy": 0.75, "retries": 0}
    first = project.run(Target(q1=ValueError(), q2=ConnectionResetError()), **settings)
    assert [case.outcome for case in first.cases] == ["failed", "inconclusive", "inconclusive", "passed"]
    down.clear()
    run, calls = resume(project, **settings)
    assert (first.result, run.result, calls, sorted(scored)) == ("INCONCLUSIVE", "PASS", ["q2"], ["Q2", "Q3", "Q4"])
    assert run.run_id != first.run_id


@pytest.mark.parametrize("step", ["publish", "close"])
def test_results_survive_a_failure_of_mlflow_at_the_end(project, monkeypatch, step):
    def fail(*_):
        raise OSError("disk full")

    with monkeypatch.context() as patch, pytest.raises(AgentmeError, match=r"disk full.*--resume"):
        patch.setattr(RunLog, step, fail)
        project.run(Target())
    assert "INCOMPLETE" in project.report
    run, calls = resume(project)
    assert (run.result, calls, len(project.store.runs())) == ("PASS", [], 1)
    assert len(project.store.history(run.run_id, "case.passed")) == 4


@pytest.mark.parametrize("tracing", [False, True])
def test_results_survive_a_store_that_never_worked(project, monkeypatch, capsys, tracing):
    (project.root / "broken.db").write_text("This is no database. " * 100)
    with monkeypatch.context() as patch, pytest.raises(AgentmeError, match=r"broken.db.*Every result is saved"):
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project.root}/broken.db")
        project.run(Target(), tracing=tracing)
    assert not tracing or "The run goes on" in capsys.readouterr().err
    run, calls = resume(project)
    assert (run.result, calls) == ("PASS", [])


def test_rescore_applies_new_scorers_without_the_target(project):
    first = project.run(Target(), stand_in=True)
    run = project.run("cannot.be:imported", rescore=True, scorers=[strict])
    assert (run.result, run.summary.failed, run.rescored, run.stand_in) == ("FAIL", 1, True, True)
    assert [case.observation for case in run.cases] == [case.observation for case in first.cases]
    assert run.run_id != first.run_id
    assert "The target was not called" in project.report


def test_rescore_takes_a_corrected_expected_value_but_no_changed_input(project):
    project.write_rows([{"input": "q1", "expected": "typo"}])
    project.run(Target())
    project.write_rows(numbered_rows(1))
    assert project.run(Target(), rescore=True).result == "PASS"
    project.write_rows([{"input": "other", "expected": "Q1"}])
    with pytest.raises(AgentmeError, match=r"no output for the present input of 1 case \(001\)"):
        project.run(Target(), rescore=True)


def test_rescore_takes_the_last_whole_run_and_refuses_an_unfinished_one(project):
    project.run(Target())
    project.run(Target(), limit=1)
    assert project.run(Target(), rescore=True, only=["002"]).summary.samples == 1
    assert project.run(Target(), rescore=True).summary.samples == 4
    interrupt(project)
    with pytest.raises(AgentmeError, match="Finish that run with --resume"):
        project.run(Target(), rescore=True)


def test_old_journals_go_but_unfinished_ones_stay(project):
    interrupt(project)
    for _ in range(KEPT + 1):
        project.run(Target())
    assert [int(path.stem) for path in project.journals] == [1, *range(3, KEPT + 3)]
    assert (project.folder / ".journal/.gitignore").read_text() == "*\n"


def test_a_score_is_saved_while_another_scorer_is_still_at_work(project):
    paid, trouble = [], [KeyboardInterrupt]

    async def quick(output):
        paid.append(output)
        return 1

    async def slow(output):
        while '"scorer": "quick"' not in project.journals[-1].read_text():
            await asyncio.sleep(0.01)
        if trouble:
            raise trouble.pop()
        return 1

    with pytest.raises(KeyboardInterrupt):
        project.run(Target(), scorers=[quick, slow], concurrency=1)
    assert resume(project, scorers=[quick, slow])[0].result == "PASS"
    assert paid == ["Q1", "Q2", "Q3", "Q4"]


def test_mending_one_scorer_repeats_no_call_of_another(project):
    paid = []

    def costly(output):
        paid.append(output)
        return 1

    assert project.run(Target(), scorers=[costly, lambda output: 1 / 0]).result == "INCONCLUSIVE"
    run, calls = resume(project, scorers=[costly, lambda output: 1])
    assert (run.result, calls, len(paid)) == ("PASS", [], 4)


def test_a_changed_file_in_data_makes_another_dataset(project):
    data = project.folder / "dataset" / "data"
    project.write_rows([{"input": "data/a.txt", "expected": "DATA/A.TXT"}, {"input": "b", "expected": "B"}])
    write_tree(data, {"a.txt": "first", "b.txt": "second", "notes.md": "third"})
    before = project.run(Target())
    write_tree(data, {".DS_Store": "litter"})
    assert resume(project) == (before, [])
    write_tree(data, {"notes.md": "changed"})
    with pytest.raises(AgentmeError, match="another dataset"):
        resume(project)
    assert project.run(Target(), rescore=True).dataset_hash != before.dataset_hash
    write_tree(data, {"a.txt": "changed", "b.txt": "changed"})
    with pytest.raises(AgentmeError, match="no output for the present input of 2 cases"):
        project.run(Target(), rescore=True)
