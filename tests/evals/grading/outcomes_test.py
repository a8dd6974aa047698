from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentme_tools.evals.grading.outcomes import decide, weighted_mean
from agentme_tools.evals.grading.summary import overall_result, summarise
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.results import CaseScore, ScorerInfo
from agentme_tools.evals.model.row import UNFILLED
from tests.support.eval_results import case


def soft(value, weight=1):
    return CaseScore(ScorerInfo(name="soft", type="function", weight=weight, threshold=0.7), value, "why")


def gate(value, weight=0, threshold=1, name="gate"):
    return CaseScore(
        ScorerInfo(name=name, type="function", gate=True, weight=weight, threshold=threshold), value, "why"
    )


@pytest.mark.parametrize(
    ("scores", "outcome"),
    [
        ([soft(0.7)], "passed"),
        ([soft(0.7), soft(0.7), soft(0.7)], "passed"),
        ([soft(0.69)], "failed"),
        ([soft(1, weight=3), soft(0)], "passed"),
        ([soft(1), soft(0, weight=0)], "passed"),
        ([soft(1), gate(0.99)], "failed"),
        ([soft(None), gate(0)], "failed"),
        ([soft(0), gate(1)], "failed"),
        ([soft(0), soft(None)], "failed"),
        ([soft(0), gate(None)], "failed"),
        ([soft(1, weight=3), soft(None)], "passed"),
        ([soft(1), soft(None)], "inconclusive"),
        ([soft(1), gate(None)], "inconclusive"),
        ([soft(None), gate(1)], "inconclusive"),
        ([gate(1), gate(0.5, weight=9, threshold=0.5)], "passed"),
        ([gate(1), soft(None, weight=0)], "passed"),
        ([soft(1, weight=0)], "inconclusive"),
        ([soft(None)], "inconclusive"),
        ([], "inconclusive"),
    ],
)
def test_outcome_of_scores(scores, outcome):
    decision = decide(Observation(), scores, 0.7)
    assert decision.outcome == outcome
    assert bool(decision.reason) == (outcome != "passed")


def test_no_score_is_inconclusive_even_at_a_threshold_of_zero():
    assert decide(Observation(), [soft(None)], 0).outcome == "inconclusive"


def test_broken_gates_are_named():
    decision = decide(Observation(), [gate(0, name="a"), gate(1, name="b"), gate(0, name="c")], 0.7)
    assert decision.failed_gates == ("a", "c")
    assert decision.reason == "gate a: why; gate c: why"


@pytest.mark.parametrize(
    ("stop", "outcome"), [("error", "failed"), ("timeout", "failed"), ("unavailable", "inconclusive")]
)
def test_a_call_without_an_answer(stop, outcome):
    assert decide(Observation(stop=stop, error="boom"), [soft(1)], 0.7)[:2] == (outcome, "boom")


def test_mean_is_over_the_available_scores():
    assert weighted_mean([soft(1, weight=3), soft(0), soft(None), soft(0, weight=0)]) == 0.75
    assert weighted_mean([soft(None), gate(1)]) is None


values = st.sampled_from([0, 0.5, 0.7, 1])
any_score = st.builds(soft, values, st.integers(0, 3)) | st.builds(gate, values, st.integers(0, 2), values)


@settings(max_examples=300)
@given(st.lists(st.tuples(any_score, st.booleans()), min_size=1, max_size=4))
def test_losing_scores_never_gives_the_opposite_outcome(drawn):
    truth = decide(Observation(), [score for score, _ in drawn], 0.7)
    seen = decide(Observation(), [replace(score, value=None) if lost else score for score, lost in drawn], 0.7)
    assert seen.outcome in (truth.outcome, "inconclusive")


label = st.sampled_from("abc")
rows = st.lists(st.tuples(label, st.sampled_from("abcz"), st.sampled_from(["", "", "scorer", "provider"])), min_size=1)
share = st.integers(0, 10).map(lambda tenths: tenths / 10)


@settings(max_examples=300)
@given(rows, share, share, st.sampled_from([Labels(), Labels("abc"), Labels("abc", "a")]))
def test_inconclusive_cases_never_give_the_opposite_result(drawn, min_accuracy, min_f1, labels):
    def result(cases):
        return overall_result(summarise(cases, labels, min_accuracy, min_f1), partial=False)

    truth = [case(number, expected, output) for number, (expected, output, _) in enumerate(drawn)]
    seen = [
        replace(
            true,
            outcome="inconclusive",
            observation=Observation(error="429") if lost == "provider" else true.observation,
        )
        if lost
        else true
        for true, (*_, lost) in zip(truth, drawn, strict=True)
    ]
    assert result(seen) in (result(truth), "INCONCLUSIVE")


@pytest.mark.parametrize(
    ("positive", "unfilled", "result"), [("yes", 6, "INCONCLUSIVE"), ("yes", 1, "PASS"), (None, 1, "PASS")]
)
def test_an_unfilled_row_counts_with_the_label_that_harms_f1_most(positive, unfilled, result):
    cases = [case(number, label, label) for number, label in enumerate(["yes", "no"] * 9)]
    cases += [case(20 + number, UNFILLED, "no", "inconclusive") for number in range(unfilled)]
    assert overall_result(summarise(cases, Labels(["yes", "no"], positive), None, 0.9), partial=False) == result


def cases_of(passed, failed, inconclusive=0):
    outcomes = ["passed"] * passed + ["failed"] * failed + ["inconclusive"] * inconclusive
    return [case(number, outcome=outcome) for number, outcome in enumerate(outcomes)]


@pytest.mark.parametrize(
    ("counts", "least", "partial", "result"),
    [
        ((17, 3, 0), 0.85, False, "PASS"),
        ((17, 0, 3), 0.85, False, "PASS"),
        ((16, 0, 4), 0.85, False, "INCONCLUSIVE"),
        ((16, 3, 1), 0.85, False, "INCONCLUSIVE"),
        ((15, 4, 1), 0.85, False, "FAIL"),
        ((849, 151, 0), 0.85, False, "FAIL"),
        ((0, 0, 5), 0, False, "INCONCLUSIVE"),
        ((5, 0, 0), 0.85, True, "PARTIAL"),
        ((0, 5, 0), 0.85, True, "FAIL"),
    ],
)
def test_overall_result(counts, least, partial, result):
    assert overall_result(summarise(cases_of(*counts), Labels(), least, None), partial=partial) == result


def test_without_labels_precision_is_one_and_recall_is_accuracy():
    summary = summarise(cases_of(2, 1, 5), Labels(), None, 0.8)
    assert (summary.precision.value, summary.recall.value, summary.f1.value) == (1, 2 / 3, 0.8)
    assert summarise(cases_of(0, 1), Labels(), 1, None).precision.value == 0


def test_labels_keep_json_types_apart():
    labels = Labels([1, True, "yes"])
    assert [labels.name_of(value) for value in (1.0, True, "1", ["yes"])] == ["1", "true", None, None]
    assert Labels([1, "1"]).names == ("1", '"1"')


def test_with_repeats_intervals_count_cases():
    once = cases_of(8, 2)
    thrice = [replace(result, repeat=repeat) for result in once for repeat in (1, 2, 3)]
    single, repeated = (summarise(cases, Labels(), 0.5, None) for cases in (once, thrice))
    assert (repeated.samples, repeated.accuracy, repeated.mean_score) == (10, single.accuracy, single.mean_score)


def test_a_scorers_mean_is_over_the_cases_that_it_judged():
    cases = [replace(case(n), scores=scores) for n, scores in enumerate([(soft(1),), (soft(0.5),), (soft(None),), ()])]
    (scorer,) = summarise(cases, Labels(), 1, None).scorers
    assert (scorer.mean, scorer.judged, scorer.reached, scorer.unavailable) == (0.75, 2, 1, 1)
