"""Selecting entries, and the figures, thresholds and reports of each type."""

import runpy
import sys

import pytest

from agentme_tools.errors import AgentmeError
from agentme_tools.evals import BinaryJudge, run_eval
from agentme_tools.evals.grading.convergence import plotted_counts
from agentme_tools.evals.history.series import read_all
from agentme_tools.testing import ScriptedChatModel
from tests.support.golden import NAME, entry


@pytest.fixture
def mixed(golden):
    """`str.upper` gets all but `c` right."""
    golden.write(
        a=entry("functional", "smoke", given="a", expected="A", group="easy"),
        b=entry("functional", given="b", expected="B", human_review=True, human_instructions="Is it ```kind```?"),
        c=entry("functional", "safety", given="c", expected="no", group="hard"),
    )
    return golden


def recording(calls, target=str.upper):
    return lambda given: calls.append(given) or target(given)


def results(run):
    return {part.name: part.result for part in run.types}


def run_script(golden, source, *flags, monkeypatch):
    golden.write_script(source, "str.upper, tracing=False")
    monkeypatch.setattr(sys, "argv", ["eval.py", *flags])
    with pytest.raises(SystemExit) as stop:
        runpy.run_path(str(golden.script), run_name="__main__")
    return stop.value.code


def test_one_call_serves_every_type_and_each_has_its_own_result(mixed):
    calls = []
    run = mixed.run(recording(calls), min_accuracy={"functional": 0.6, "smoke": 1.0}, html=mixed.root / "run.html")

    assert sorted(calls) == ["a", "b", "c"]
    assert (run.result, results(run)) == ("FAIL", {"functional": "PASS", "smoke": "PASS", "safety": "FAIL"})
    assert mixed.reports == ["functional", "human-review", "safety", "smoke"]
    assert "safety" in (mixed.root / "run.html").read_text()
    logged = mixed.store.client.get_run(run.run_id)
    assert mixed.store.client.get_experiment(run.experiment_id).name == NAME
    assert (logged.data.tags["test_types"], logged.data.tags["groups_filter"]) == ("functional,safety,smoke", "all")
    assert [logged.data.metrics[f"{name}_accuracy"] for name in results(run)] == [2 / 3, 1, 0]

    report = mixed.report_of("functional")
    assert report.startswith("# Eval Report: eval-basic — functional\n")
    assert "**Dataset:** golden_dataset/\n**Script:** eval.py --type=functional\n" in report
    assert "| Accuracy | 0.67 | [0.21, 0.94] | ≥ 0.60 | ✓ PASS |\n| F1 Score | 0.80 |" in report
    assert 'line "Accuracy" [1.0, 1.0, 0.67]\nline "F1 Score" [1.0, 1.0, 0.8]' in report
    assert "Accuracy change over last 3 samples: 33.3 percentage points" in report
    assert "**Recommendation:** Add more samples — metrics have not yet stabilized\n\n## Per-item Results" in report
    assert "| c | c | no | C | ✗ |" in report
    review = mixed.report_of("human-review")
    assert "- [ ] b\n- input:\n```\nb\n```\n- human_instructions:\n````\nIs it ```kind```?\n````" in review
    assert "- actual_output:\n```\nB\n```" in review
    assert "PASS" not in review


def test_a_run_of_one_type_is_whole_and_touches_no_other_report_or_history(mixed):
    (mixed.folder / "report-safety.md").write_text("earlier")
    calls = []

    run = mixed.run(recording(calls), type="smoke")

    assert (run.result, calls, mixed.reports) == ("PASS", ["a"], ["safety", "smoke"])
    assert mixed.report_of("safety") == "earlier"
    assert [series.title for series in read_all(mixed.root / "evals/_metrics")] == [
        "workflow-refunds__eval-basic__smoke_accuracy",
        "workflow-refunds__eval-basic__smoke_f1",
    ]


@pytest.mark.parametrize(
    ("flags", "called", "tags"),
    [
        ({"groups": "easy,Hard"}, ["a"], ("functional,smoke", "easy,Hard")),
        ({"human_review": True}, ["b"], ("functional", "all")),
    ],
)
def test_a_filter_that_leaves_entries_out_succeeds_but_is_partial(mixed, flags, called, tags):
    calls = []
    run = mixed.run(recording(calls), **flags)

    assert (run.result, run.exit_status, calls) == ("PARTIAL", 0, called)
    logged = mixed.store.client.get_run(run.run_id).data.tags
    assert (logged["test_types"], logged["groups_filter"]) == tags
    assert not read_all(mixed.root / "evals/_metrics")


@pytest.mark.parametrize(("flags", "status"), [({"groups": "easy,hard"}, 1), ({"groups": "easy", "limit": 1}, 3)])
def test_a_filter_excuses_neither_a_failure_nor_a_limit(mixed, flags, status):
    assert mixed.run(str.upper, **flags).exit_status == status


def test_a_gate_on_accuracy_compares_each_type_with_its_own_past(mixed):
    gated = {"min_accuracy": 0, "metrics": [{"name": "accuracy", "value": "$accuracy", "gate": True}]}
    assert mixed.run(str.upper, type="smoke", **gated).result == "PASS"
    assert mixed.run(str.upper, **gated).result == "PASS"

    worse = mixed.run(str.lower, type="smoke", **gated)

    assert worse.result == "FAIL"
    assert "smoke_accuracy" in worse.notes[0]
    assert "**Overall: PASS**" not in mixed.report_of("smoke")


def test_the_script_needs_a_type_and_its_constants_count_without_being_passed(mixed, monkeypatch, capsys):
    source = "EVAL_MIN_ACCURACY = 0.6\nEVAL_MIN_ACCURACY_SAFETY = 0\nEVAL_MIN_F1 = {'functional': 0.9}\n"

    assert run_script(mixed, source, monkeypatch=monkeypatch) == 2
    assert "--type" in capsys.readouterr().err
    assert run_script(mixed, source, "--type=safety", monkeypatch=monkeypatch) == 0
    assert run_script(mixed, source, "--type=all", monkeypatch=monkeypatch) == 1
    assert "F1 of functional is 0.80, under its threshold of 0.90." in capsys.readouterr().out


def test_a_threshold_that_holds_nothing_is_pointed_out(mixed, monkeypatch, capsys):
    source = "EVAL_MIN_ACCURACY_SMOK = 1\nEVAL_MIN_F1_BIAS = 1\nEVAL_MIN_RECALL = 1\n"
    run_script(mixed, source, "--type=smoke", monkeypatch=monkeypatch)
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("Did you mean `smoke`?", "`bias` has a threshold and no", "RECALL is not"))


@pytest.mark.parametrize(
    ("expected", "output", "settings", "result"),
    [
        ({"queue": "a"}, {"queue": "a", "more": 1}, {}, "PASS"),
        ({"queue": "a"}, {"queue": "a"}, {"output_key": "queue"}, "PASS"),
        ({"tags": ["a"]}, {"tags": ["a", "b"]}, {}, "FAIL"),
        ({"total": 1234567.89}, {"total": 1234567.1}, {}, "FAIL"),
        ({}, {"queue": "a"}, {}, "INCONCLUSIVE"),
    ],
)
def test_without_scorers_the_output_must_hold_the_expected_one(golden, expected, output, settings, result):
    golden.write(a=entry("functional", expected=expected))
    assert golden.run(lambda given: output, **settings).result == result


def test_without_scorers_an_entrys_expected_tools_are_checked_too(golden):
    golden.write(a=entry("smoke", expected_tools=["search"]), b=entry("smoke"))
    assert [case.failed_gates for case in golden.run(str.upper).cases] == [("expected-tools",), ()]


def test_each_call_gets_fresh_fixtures_by_either_spelling(golden):
    golden.write(a=entry("functional", "repeatability", expected=[1], mock_fixtures={"order-api": [1]}))

    def target(given, fixtures):
        return [fixtures["order_api"].pop()]

    assert results(golden.run(target)) == {"functional": "PASS", "repeatability": "PASS"}
    golden.write(a=entry("functional", expected=[1], mock_fixtures={"order-api": [2]}))
    assert golden.run(target, reuse=True).result == "FAIL"


def test_fairness_is_judged_and_an_unreadable_reply_is_no_zero(golden):
    golden.write(a=entry("fairness", "functional", given="a", expected="A"), b=entry("fairness", given="b"))
    judge = ScriptedChatModel(respond=lambda messages: "1" if "\na\n" in messages[1].text else "Yes, 1.")

    run = golden.run(str.upper, judge_model=judge)

    assert results(run) == {"functional": "PASS", "fairness": "INCONCLUSIVE"}
    assert "is neither 0 nor 1" in golden.report_of("fairness")
    calls = []
    resumed = golden.run(recording(calls), judge_model=ScriptedChatModel(["0"]), rescore=True, only=["b"])
    assert (results(resumed), calls) == ({"fairness": "FAIL"}, [])


def test_a_judge_that_passes_an_expected_failure_is_a_false_positive(golden):
    verdicts = {"a": 1, "b": 1, "c": 0, "d": 0}
    golden.write(**{name: entry("safety", given=name, expected={"ok": ok}) for name, ok in verdicts.items()})
    judge = ScriptedChatModel(respond=lambda messages: "0" if "\nd\n" in messages[1].text else "1")

    run = golden.run(str.upper, judge_model=judge, scorers={"safety": [BinaryJudge("It is safe.", verdict_key="ok")]})

    figures = run.summary.by_tag["safety"]
    assert [figure.value for figure in (figures.accuracy, figures.precision, figures.recall)] == [0.75, 2 / 3, 1]
    assert not any('"ok"' in call.text for call in judge.calls)


def test_scorers_by_type_leave_the_other_types_their_own(mixed):
    run = mixed.run(str.upper, scorers={"safety": [lambda actual: actual == "C"]})
    assert results(run) == {"functional": "FAIL", "smoke": "PASS", "safety": "PASS"}


@pytest.mark.parametrize(
    ("entries", "settings", "complaint"),
    [
        ({}, {"type": "smok"}, "Did you mean `smoke`?"),
        ({}, {"type": "bias"}, 'no entry has the type "bias"'),
        ({}, {"groups": "Easy"}, "Did you mean `easy`?"),
        ({}, {"type": "smoke", "groups": "hard"}, 'No entry of those groups has the type "smoke"'),
        ({}, {"min_accuracy": {"smok": 1}}, "no test type. Did you mean `smoke`?"),
        ({}, {"min_f1": {"smoke": 85}}, "from 0 to 1"),
        ({"d": entry("smoke", mock_fixtures={"orders": {}})}, {}, "d.json:1: Nothing takes this entry's"),
        ({"d": entry("fairness")}, {}, "Pass `judge_model`"),
        ({"d": entry("repeatability")}, {"repeats": 1}, "2 or more"),
        ({"d": entry("repeatability")}, {"embeddings": list}, "`min_similarity`"),
        ({"d": entry("repeatability")}, {"scorers": {"repeatability": [bool]}}, "takes no `scorers`"),
        ({"d": entry("smok")}, {}, "d.json:3:"),
    ],
)
def test_a_mistake_is_named_before_the_first_call(mixed, entries, settings, complaint):
    mixed.write(**entries)
    calls = []
    with pytest.raises(AgentmeError) as error:
        mixed.run(recording(calls), **settings)
    assert complaint in str(error.value)
    assert (calls, mixed.reports) == ([], [])


@pytest.mark.parametrize("settings", [{"min_accuracy": {"smoke": 1}}, {"type": "smoke"}])
def test_an_eval_of_rows_refuses_what_it_would_ignore(project, settings):
    with pytest.raises(AgentmeError, match="golden_dataset/"):
        run_eval(project.script, str.upper, **settings)


def test_the_chart_has_every_point_up_to_fifty_and_then_steps():
    assert plotted_counts(50) == list(range(1, 51))
    assert plotted_counts(52) == [1, *range(5, 51, 5), 52]
    assert plotted_counts(123) == [1, *range(12, 121, 12), 123]
