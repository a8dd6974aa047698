from datetime import UTC, datetime, timedelta

import pytest

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.history.series import accept_latest
from tests.support.histories import History, run_with

GATE = {"name": "accuracy", "value": "$accuracy", "gate": True}


@pytest.fixture
def history(tmp_path):
    return History(tmp_path)


def test_a_line_has_the_documented_keys(history):
    first, second = history.record(0.82, 0.86, unit="pt", tolerance=0.01, tolerance_pct=0.02)
    before, line = history.lines()
    assert datetime.now(UTC) - datetime.fromisoformat(line.pop("ts")) < timedelta(hours=1)
    assert line == {
        "version": 1,
        "run_id": second.run_id,
        "git_sha": None,
        "eval_id": "eval-basic",
        "name": "score",
        "value": 0.86,
        "unit": "pt",
        "direction": "higher_is_better",
        "baseline": 0.82,
        "baseline_strategy": "last",
        "delta": 0.04,
        "pct_delta": 0.0488,
        "regressed": False,
        "tolerance": 0.01,
        "tolerance_pct": 0.02,
        "window": 5,
        "gate": True,
        "dataset_hash": "d1",
    }
    assert (before["baseline"], before["delta"], before["pct_delta"]) == (None, None, None)
    assert first.notes == second.notes == ()


def test_accuracy_and_f1_are_always_recorded_and_neutral(history):
    results = [history.apply(run).result for run in (run_with(4), run_with(1, 3))]
    assert results == ["PASS", "PASS"]
    for name, value in (("accuracy", 0.25), ("f1", 0.4)):
        line = history.lines(name)[-1]
        assert (line["value"], line["direction"], line["regressed"]) == (value, "neutral", False)


@pytest.mark.parametrize("baseline", ["last", "rolling_mean", "best"])
def test_running_again_never_turns_red_into_green_but_accepting_does(history, baseline):
    assert history.results(0.9, 0.9, *[0.5] * 6, baseline=baseline) == ["PASS"] * 2 + ["FAIL"] * 6
    assert accept_latest(history.series())
    assert history.results(0.5, 0.4, baseline=baseline) == ["PASS", "FAIL"]
    assert history.lines()[-1]["baseline"] == 0.5


@pytest.mark.parametrize("pin", [{"baseline": 0.8}, {"baseline_value": 0.8}])
def test_a_pinned_baseline_holds_from_the_first_run_and_does_not_move(history, pin):
    runs = history.record(0.7, 0.95, 0.8, **pin)
    assert [run.result for run in runs] == ["FAIL", "PASS", "PASS"]
    assert "change the pinned baseline" in runs[0].notes[0]
    assert {(line["baseline"], line["baseline_strategy"]) for line in history.lines()} == {(0.8, "pinned")}


def test_a_regression_without_a_gate_is_only_noted(history):
    run = history.record(10, 12, gate=False, direction="lower_is_better", unit="s", tolerance_pct=0.1)[-1]
    assert run.result == "PASS"
    assert run.notes[0].startswith("The metric score regressed: 12 s against a baseline of 10 s, beyond the tolerance")
    assert history.lines()[-1]["regressed"] is True


def test_a_tiny_regression_shows_enough_digits(history):
    assert "0.8999999 against a baseline of 0.9." in history.record(0.9, 0.8999999)[-1].notes[0]


def test_a_run_that_misses_its_threshold_is_recorded(history):
    assert history.apply(run_with(1, 1, min_accuracy=1.0), GATE).result == "FAIL"
    assert len(history.lines("accuracy")) == 1


@pytest.mark.parametrize(
    "run",
    [
        run_with(1, partial=True),
        run_with(0, 1, partial=True, min_accuracy=1.0),
        run_with(1, rescored=True),
        run_with(1, stand_in=True),
        run_with(1, 0, 1, min_accuracy=1.0),
    ],
)
def test_runs_that_append_nothing(history, run):
    applied = history.apply(run, GATE)
    assert applied.result == run.result
    assert "history" in applied.notes[0]
    assert not (history.root / "evals" / "_metrics").exists()


def test_rescoring_does_not_get_round_a_gate(history):
    clock = {"name": "time", "value": "$duration", "direction": "lower_is_better", "gate": True}
    history.apply(run_with(2, duration=5.0), GATE, clock)
    assert history.apply(run_with(1, 1, rescored=True), GATE).result == "FAIL"
    assert history.apply(run_with(2, duration=9.0), clock).result == "FAIL"
    assert history.apply(run_with(2, duration=0.1, rescored=True), clock).result == "FAIL"
    assert len(history.lines("time")) == 2


def test_a_run_is_appended_once_and_keeps_its_result(history):
    history.apply(run_with(2), GATE)
    worse = run_with(1, 1)
    first = history.apply(worse, GATE)
    history.path("f1").unlink()  # as if it was killed between two series
    assert history.apply(worse, GATE) == first
    assert (first.result, len(history.lines("accuracy")), len(history.lines("f1"))) == ("FAIL", 2, 1)
    accept_latest(history.series("accuracy"))
    assert history.apply(worse, GATE).result == "PASS"


@pytest.mark.parametrize(
    ("counts", "result", "lines"), [((8, 0, 2), "PASS", 2), ((7, 0, 3), "INCONCLUSIVE", 1), ((5, 3, 2), "FAIL", 2)]
)
def test_a_gate_is_decided_only_where_unmeasured_cases_cannot_change_it(history, counts, result, lines):
    history.apply(run_with(8, 2), GATE)
    assert history.apply(run_with(*counts), GATE).result == result
    assert len(history.lines("accuracy")) == len(history.lines("f1")) == lines


def test_unmeasured_cases_invent_no_regression(history):
    watched = GATE | {"gate": False}
    history.apply(run_with(8, 0, 2), watched)
    assert history.apply(run_with(8, 2), watched).notes == ()
    run = history.apply(run_with(4, 2, 4), watched)
    assert run.result == "PASS"
    assert "between 0.4 and 0.8" in run.notes[0]
    assert [line["regressed"] for line in history.lines("accuracy")] == [False, False]


@pytest.mark.parametrize(("gate", "result"), [(True, "INCONCLUSIVE"), (False, "PASS")])
def test_a_metric_without_a_value(history, gate, result):
    run = history.apply(run_with(1), {"name": "tokens", "value": "$tokens", "gate": gate})
    assert run.result == result
    assert "tokens was not measured" in run.notes[0]
    assert not history.path("tokens").exists()


def test_a_changed_dataset_is_pointed_out_for_as_long_as_it_may_be_the_cause(history):
    def noted(runs):
        return [any("dataset has changed" in note for note in run.notes) for run in runs]

    assert noted(history.record(0.9, 0.9)) == [False, False]
    assert noted(history.record(0.5, 0.5, 0.9, 0.5, dataset="d2")) == [True, True, False, False]


def test_damage_is_noted_and_refused_only_under_a_gate(history):
    history.record(0.9)
    history.path().write_text("=======\n" + history.path().read_text())
    metric = {"name": "score", "value": 0.9}
    history.of(metric).require_sound_gates(has_prices=False)
    assert history.apply(run_with(1), metric).notes[0].startswith("evals/_metrics/eval-basic__score/history.jsonl:1:")
    with pytest.raises(AgentmeError, match=r"history\.jsonl:1: This is a merge marker"):
        history.of(metric | {"gate": True}).require_sound_gates(has_prices=False)
