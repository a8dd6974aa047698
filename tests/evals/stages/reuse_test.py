"""`--reuse`, variants and params."""

import json
from functools import partial

import pytest

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.results import Reused
from agentme_tools.testing import ScriptedChatModel
from tests.support.eval_project import numbered_rows
from tests.support.files import write_tree
from tests.support.golden import entry, golden  # noqa: F401


class Counted:
    """A target and a judge that note what they are asked."""

    def __init__(self, project):
        self.project, self.inputs, self.judged = project, [], []
        self.set_judge("It says the same.")

    def set_judge(self, criteria, **entry):
        judge = {"name": "same", "type": "llm-judge", "config": {"promptExtension": criteria}, **entry}
        write_tree(self.project.folder, {"evaluators.yaml": json.dumps({"evaluators": [judge]})})

    def shout(self, text):
        self.inputs.append(text)
        return text.upper()

    def judge(self, messages):
        self.judged.append(messages[-1].text)
        return {"reason": "Fine.", "score": 1}

    def run(self, **settings):
        """The run, the inputs that the target got, and the number of the judge's calls."""
        self.inputs, self.judged = [], []
        run = self.project.run(self.shout, judge_model=ScriptedChatModel(respond=self.judge), **settings)
        return run, sorted(self.inputs), len(self.judged)


def history(project):
    path = project.root / "evals/_metrics/eval-basic__accuracy/history.jsonl"
    return [json.loads(line)["value"] for line in path.read_text().splitlines()]


def test_only_what_is_new_or_changed_is_called(project):
    counted = Counted(project)
    counted.run()
    first, second, third, fourth = numbered_rows(4)
    new = {"input": "new", "expected": "NEW"}  # in front, so that every other row gets another id
    project.write_rows([new, first, second | {"input": "edited"}, third | {"expected": "?"}, fourth | {"tags": ["t"]}])
    run, inputs, judged = counted.run(reuse=True)
    assert (inputs, judged, run.reused) == (["edited", "new"], 3, Reused(calls=3, scores=2))
    assert [case.observation.output for case in run.cases] == ["NEW", "Q1", "EDITED", "Q3", "Q4"]
    assert "Reused 3 of 5 results and 2 scores" in project.report
    assert counted.run(reuse=True)[1:] == ([], 0)
    assert history(project) == [1]


def test_a_judge_is_asked_again_only_when_its_settings_change(project):
    counted = Counted(project)
    counted.run()
    counted.set_judge("It says the same.", weight=3)
    assert counted.run(reuse=True)[1:] == ([], 0)
    counted.set_judge("It is very polite.")
    assert counted.run(reuse=True)[1:] == ([], 4)
    counted.set_judge("It says the same.")
    assert counted.run(reuse=True, repeats=2)[1:] == (["q1", "q2", "q3", "q4"], 4)


def test_a_judge_is_asked_again_when_its_models_settings_change(project):
    class Tuned(ScriptedChatModel):
        temperature: float = 0

    counted, asked = Counted(project), []
    cold, warm = Tuned(respond=counted.judge), Tuned(respond=counted.judge, temperature=1)
    for model in (cold, warm, warm.bind(seed=1), warm.bind(seed=1)):
        project.run(str.upper, judge_model=model, reuse=True, limit=1)
        asked.append(len(counted.judged))
    assert asked == [1, 2, 3, 3]


@pytest.mark.parametrize("way", ["closure", "partial"])
def test_a_function_scores_again_when_a_constant_that_it_reads_changes(project, way):
    calls = 0

    def at_least(length):
        def is_long(actual, least=None):
            nonlocal calls
            calls += 1
            return len(actual) >= (length if least is None else least)

        return is_long

    def result(length):
        check = at_least(length) if way == "closure" else partial(at_least(0), least=length)
        return project.run(str.upper, scorers=[check], reuse=True, concurrency=1).result

    assert ([result(length) for length in (2, 9, 9)], calls) == (["PASS", "FAIL", "FAIL"], 8)


def test_a_score_is_not_kept_for_another_output_or_for_a_field_that_it_may_read(project):
    def within_limit(row, actual):
        return len(actual) <= row.fields["limit"]

    project.write_rows([{"input": "a", "expected": None, "limit": 1}])
    answers = iter(["x", "xx"])
    settings = {"target": lambda _: next(answers), "scorers": [within_limit]}
    assert [project.run(**settings).result, project.run(**settings).result] == ["PASS", "FAIL"]
    assert project.run(**settings, reuse=True).result == "FAIL"
    project.write_rows([{"input": "a", "expected": None, "limit": 2}])
    assert project.run(**settings, reuse=True).result == "PASS"


def test_a_change_in_anything_that_the_target_sees_calls_it_again(project):
    def answer(text, row):
        return row.fields["mood"]

    rows = [{"id": name, "input": "a", "expected": "x", "mood": "x"} for name in "abc"]
    project.write_rows(rows)
    project.run(answer)
    project.write_rows(
        [rows[0] | {"expected": "y"}, rows[1] | {"mood": "y"}, rows[2] | {"given": {"config": {"tags": []}}}]
    )
    run = project.run(answer, reuse=True)
    assert (run.reused, [case.actual for case in run.cases]) == (Reused(calls=1, scores=0), ["x", "y", "x"])


def test_a_golden_entry_is_called_again_when_its_fixtures_change(golden):  # noqa: F811
    def target(given, fixtures):
        return fixtures["orders"]

    golden.write(a=entry("functional", mock_fixtures={"orders": "A"}), b=entry("smoke", mock_fixtures={"orders": "A"}))
    golden.run(target)
    golden.write(a=entry("functional", mock_fixtures={"orders": "B"}), b=entry("smoke", mock_fixtures={"orders": "A"}))
    run = golden.run(target, reuse=True)
    assert (run.reused.calls, [case.outcome for case in run.cases]) == (1, ["failed", "passed"])


def test_in_a_conversation_only_the_turn_whose_answer_changed_is_judged_again(project):
    counted = Counted(project)
    turns = [{"input": "a", "expected": "A"}, {"input": "b", "expected": "B"}]
    project.write_rows([{"turns": turns}])
    counted.run()
    project.write_rows([{"turns": [turns[0], turns[1] | {"expected": "Bee"}]}])
    assert counted.run(reuse=True)[1:] == ([], 1)
    assert "Bee" in counted.judged[0]


def test_what_was_not_measured_is_not_reused(project):
    def flaky(text):
        if text in down:
            raise ConnectionError
        return text.upper()

    down = ["q2"]
    assert project.run(flaky, retries=0).result == "INCONCLUSIVE"
    down.clear()
    run = project.run(flaky, reuse=True)
    assert (run.result, run.reused.calls) == ("PASS", 3)
    assert project.run(flaky, resume=True).reused == run.reused
    assert not (project.root / "evals/_metrics").exists()


def test_reuse_is_no_way_round_a_gate(project):
    def target(text):
        return text.upper()

    metrics = [{"name": "accuracy", "value": "$accuracy", "gate": True}]
    project.run(target, metrics=metrics, min_accuracy=0.5)
    project.write_rows([*numbered_rows(4), {"input": "a", "expected": "b"}])
    assert project.run(target, metrics=metrics, min_accuracy=0.5, reuse=True).result == "FAIL"


def test_params_are_logged_and_tell_saved_runs_apart(project, capsys):
    run = project.run(str.upper, params={"prompt": "v1", "temperature": 0.5, "repeats": [1]})
    logged = project.store.client.get_run(run.run_id).data.params
    assert [logged[name] for name in ("prompt", "temperature", "params.repeats", "repeats")] == [
        "v1",
        "0.5",
        "[1]",
        "1",
    ]
    assert "prompt=v1, temperature=0.5" in project.report and history(project) == [1]
    assert project.run(str.upper, params={"prompt": "v2"}, reuse=True).reused == Reused(0, 0)
    assert "No saved run is of this target: `params` was" in capsys.readouterr().err


def test_a_trial_is_compared_with_the_baseline_and_never_moves_it(project):
    settings = {
        "variants": {"loud": lambda text: text.upper(), "quiet": lambda text: text},
        "metrics": [{"name": "accuracy", "value": "$accuracy", "gate": True}],
        "min_accuracy": 0,
    }
    usual = project.run(None, **settings)
    assert (usual.variant, usual.trial, usual.result) == ("loud", False, "PASS")
    trial = project.run(None, variant="quiet", reuse=True, **settings)
    assert (trial.result, trial.reused.calls) == ("FAIL", 0)
    project.run(None, variant="quiet", **settings)
    assert "**Variant:** quiet" in project.report
    assert project.run(None, rescore=True, **settings).summary.passed == 4
    assert project.run(None, variant="quiet", resume=True, **settings).summary.passed == 0
    project.run(None, variant="loud", **settings)
    assert history(project) == [1]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"variants": {"small": str}, "variant": "smal"}, "Did you mean `small`"),
        ({"variant": "small"}, "Pass variants="),
        ({"variants": [str]}, "`variants` must be"),
        ({"params": {1: 2}}, "`params` must be"),
        ({"reuse": True, "resume": True}, "excludes"),
    ],
)
def test_settings_that_make_no_sense_are_refused(settings, cause, project):
    with pytest.raises(AgentmeError, match=cause):
        project.run(str.upper, **settings)
