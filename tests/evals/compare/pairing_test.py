import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import binomtest

from agentme_tools.evals.compare.pairing import compare_runs, mcnemar_exact
from agentme_tools.evals.compare.report import caveats, conclusion, render_comparison
from tests.support.eval_results import case, eval_run

OUTCOMES = {"+": "passed", "-": "failed", "?": "inconclusive"}


def run_of(marks, **fields):
    """A case for each mark; a space is a case that the run lacks."""
    cases = [case(number, outcome=OUTCOMES[mark]) for number, mark in enumerate(marks, 1) if mark != " "]
    return eval_run(cases, **fields)


@given(st.integers(0, 300), st.integers(1, 300))
@example(2400, 2600)
@example(5, 5)
@example(0, 1)
def test_the_p_value_agrees_with_scipy(broke, fixed):
    expected = pytest.approx(binomtest(broke, broke + fixed, 0.5).pvalue, rel=1e-9, abs=0)
    assert mcnemar_exact(broke, fixed) == mcnemar_exact(fixed, broke) == expected


def test_unpaired_and_inconclusive_cases_are_counted_apart():
    comparison = compare_runs(run_of("++--?+- ?"), run_of("+-+-+? - "))
    assert [pair.after.id for pair in comparison.pairs] == ["002", "003", "001", "004"]
    assert (len(comparison.broke), len(comparison.fixed)) == (1, 1)
    assert comparison.inconclusive == ["005", "006"]
    assert (comparison.only_before, comparison.only_after) == (["007", "009"], ["008"])
    assert comparison.metrics[0] == ("accuracy", 0.5, 0.5)


def test_cases_pair_by_id_and_not_by_position():
    after = eval_run([case(2, outcome="failed"), case(1)])
    assert len(compare_runs(run_of("+-"), after).still_failing) == 1


def test_a_row_that_moved_pairs_with_itself():
    moved = [case(1, input="new"), case(2, input="question 1"), case(3, input="question 2", outcome="failed")]
    comparison = compare_runs(run_of("+-"), eval_run(moved))
    assert [(pair.before.id, pair.after.id) for pair in comparison.pairs] == [("001", "002"), ("002", "003")]
    assert (comparison.broke, comparison.edited, comparison.only_after) == ([], [], ["001"])


def test_a_repeated_case_counts_once():
    after = eval_run([case(1), case(1, repeat=2, outcome="failed"), case(1, repeat=3, outcome="failed")], repeats=3)
    comparison = compare_runs(run_of("+"), after)
    assert [pair.after.repeat for pair in comparison.broke] == [2]
    assert "1 and 3 times" in next(caveats(comparison))


def test_a_row_that_changed_under_its_id_is_pointed_out():
    comparison = compare_runs(run_of("++"), eval_run([case(1), case(2, input="another")]))
    assert "1 paired case has changed (002)" in next(caveats(comparison))


@pytest.mark.parametrize(
    ("before", "after", "start", "words"),
    [
        ("++++++", "------", "Worse, and unlikely to be noise", "3.1% of the time (exact McNemar test, p = 0.0312)"),
        ("-" * 30, "+" * 30, "Better, and unlikely to be noise", "p < 0.0001"),
        ("+++++", "-----", "This could be noise", "Fewer than 6 changed cases"),
        ("+++++--", "-----++", "This could be noise", "5 broke and 2 were fixed"),
        ("+-", "+-", "No difference", "p = 1"),
        ("+?", " +", "No case was measured in both", "nothing to test"),
    ],
)
def test_the_test_is_put_in_plain_words(before, after, start, words):
    text = conclusion(compare_runs(run_of(before), run_of(after)))
    assert text.startswith(start)
    assert words in text


def test_long_lists_are_cut_and_users_text_cannot_drive_the_terminal():
    after = eval_run([case(number, outcome="failed", reason="\x1b[2Jno\nway") for number in range(1, 26)])
    comparison = compare_runs(run_of("+" * 25), after)
    assert "… and 5 more" in render_comparison(comparison)
    assert render_comparison(comparison, every_case=True).count("\\x1b[2Jno way") == 25
