from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

from agentme_tools.evals.grading.statistics import (
    lowest_f1,
    precision_recall_f1,
    t_critical,
    t_interval,
    wilson_interval,
)

LABELS = ("a", "b", "c", "d")
label = st.sampled_from(LABELS)
pairs = st.lists(st.tuples(label, st.none() | label), min_size=1, max_size=30)


@pytest.mark.parametrize(
    ("passed", "count", "expected"), [(22, 25, (0.70, 0.96)), (0, 10, (0.00, 0.28)), (81, 263, (0.26, 0.37))]
)
def test_wilson_interval_of_known_cases(passed, count, expected):
    assert tuple(round(end, 2) for end in wilson_interval(passed / count, count)) == expected


@given(st.integers(1, 5000).flatmap(lambda count: st.tuples(st.integers(0, count), st.just(count))))
def test_wilson_interval_agrees_with_scipy(counts):
    passed, count = counts
    oracle = stats.binomtest(passed, count).proportion_ci(2 * stats.norm.cdf(1.96) - 1, method="wilson")
    assert wilson_interval(passed / count, count) == pytest.approx((oracle.low, oracle.high), abs=1e-10)


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 5, 10, 29, 199, 200, 201, 1000, 10**6])
def test_critical_t_agrees_with_scipy(degrees):
    assert t_critical(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=1e-8)


@given(st.lists(st.integers(0, 100).map(lambda n: n / 100), min_size=2, max_size=300).filter(lambda v: len(set(v)) > 1))
def test_t_interval_agrees_with_scipy(values):
    oracle = stats.t.interval(0.95, len(values) - 1, loc=sum(values) / len(values), scale=stats.sem(values))
    assert t_interval(values) == pytest.approx(oracle, abs=1e-8)


def test_one_value_has_no_interval_and_equal_values_have_no_width():
    assert t_interval([0.5]) is None
    assert t_interval([0.5, 0.5]) == (0.5, 0.5)


@given(pairs, st.none() | label)
def test_precision_recall_and_f1_agree_with_scikit_learn(found, positive):
    expected, predicted = [pair[0] for pair in found], [pair[1] or "nothing" for pair in found]
    occurring = sorted({*expected, *predicted} - {"nothing"})
    oracle = precision_recall_fscore_support(
        expected, predicted, labels=[positive] if positive else occurring, average="macro", zero_division=0
    )
    assert precision_recall_f1(Counter(found), positive) == pytest.approx(oracle[:3])


@given(pairs, st.lists(label, max_size=4), st.none() | label)
def test_lowest_f1_is_at_most_that_of_every_way_to_be_wrong(found, unanswered, positive):
    ways = product(*([(expected, wrong) for wrong in (None, *LABELS) if wrong != expected] for expected in unanswered))
    brute_force = min(precision_recall_f1(Counter([*found, *way]), positive)[2] for way in ways)
    assert lowest_f1(Counter(found), Counter(unanswered), LABELS, positive) == pytest.approx(brute_force)
