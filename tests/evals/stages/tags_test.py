"""Figures for each tag, and pass^k and pass@k."""

from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, f1_score

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.grading.summary import overall_result, summarise
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.reports.terminal import render_summary
from tests.support.eval_results import case

ROWS = [
    {"id": "a", "input": "a", "expected": "A", "tags": ["easy"]},
    {"id": "b", "input": "b", "expected": "B", "tags": ["easy", "re|funds"]},
    {"id": "c", "input": "c", "expected": "wrong", "tags": "re|funds"},
    {"id": "d", "input": "d", "expected": "D"},
]


def wilson(passed, count):
    return pytest.approx(tuple(binomtest(passed, count).proportion_ci(method="wilson")), abs=1e-4)


def test_a_tag_under_its_threshold_fails_the_run_in_every_report(project):
    project.write_rows(ROWS)
    junit = project.root / "junit.xml"
    run = project.run(str.upper, min_accuracy=0.7, min_accuracy_by_tag={"re|funds": 0.9, "easy": 1}, junit=junit)
    assert (run.result, run.summary.accuracy.status) == ("FAIL", "PASS")
    report = " ".join(project.report.split())
    assert "| easy | 2 | 1.00 | [0.34, 1.00] | ≥ 1.00 | ✓ PASS |" in report
    assert r"| re\|funds | 2 | 0.50 | [0.09, 0.91] | ≥ 0.90 | ✗ FAIL |" in report
    assert "re|funds 2 0.50 [0.09, 0.91] ≥ 0.90 ✗ FAIL" in " ".join(render_summary(run, junit).split())
    suite = ElementTree.parse(junit)
    assert suite.find(".//testcase[@name='tag re|funds']/failure") is not None
    assert suite.find(".//property[@name='tag.easy.accuracy']").get("value") == "1.00 [0.34, 1.00]"
    metrics = project.store.metrics(run.run_id)
    assert (metrics["tag.easy.accuracy.ci_low"], metrics["tag.easy.accuracy.ci_high"]) == wilson(2, 2)


def test_a_run_of_some_tags_is_partial_and_keeps_them_when_rescored(project):
    project.write_rows(ROWS)
    run = project.run(str.upper, tag="easy", min_accuracy_by_tag={"re|funds": 1})
    assert (run.result, [case.id for case in run.cases]) == ("PARTIAL", ["a", "b"])
    assert len(project.run(str.upper, rescore=True).cases) == 2
    assert not (project.root / "evals/_metrics").exists()
    assert [case.id for case in project.run(str.upper, tag=["easy,re|funds"], only=["c", "d"]).cases] == ["c"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"tag": ["esay"]}, "--tag: no row has the tag .* Did you mean `easy`"),
        ({"tag": [""]}, "no row has the tag"),
        ({"tag": "easy", "only": ["d"]}, "No case of --only has the tag"),
        ({"min_accuracy_by_tag": {"gone": 1}}, "`min_accuracy_by_tag`: no row has the tag"),
        ({"min_accuracy_by_tag": {"easy,re|funds": 1}}, "one tag in each key"),
        ({"min_accuracy_by_tag": {"easy": 90}}, "a number from 0 to 1"),
    ],
)
def test_a_tag_that_selects_nothing_is_refused_before_the_first_call(settings, cause, project):
    project.write_rows(ROWS)
    with pytest.raises(AgentmeError, match=cause):
        project.run(pytest.fail, **settings)


def test_a_tag_that_was_not_measured_cannot_pass():
    cases = [case(1, outcome="inconclusive", tags=("rare",)), *(case(number) for number in range(2, 20))]
    assert overall_result(summarise(cases, Labels(), 0.8, None, {"rare": 0.5}), partial=False) == "INCONCLUSIVE"


@given(st.lists(st.tuples(*[st.sampled_from("xyz")] * 2, st.sets(st.sampled_from("ab"))), min_size=1, max_size=12))
def test_the_figures_of_a_tag_agree_with_scipy_and_scikit_learn(rows):
    cases = [case(number, expected, output, tags=tuple(tags)) for number, (expected, output, tags) in enumerate(rows)]
    by_tag = summarise(cases, Labels("xyz"), None, None).by_tag
    assert set(by_tag) == set().union(*(tags for *_, tags in rows))
    for tag, part in by_tag.items():
        expected, given = zip(*(row[:2] for row in rows if tag in row[2]), strict=True)
        assert part.accuracy.value == pytest.approx(accuracy_score(expected, given))
        assert part.f1.value == pytest.approx(f1_score(expected, given, average="macro", zero_division=0))
        assert part.accuracy.interval == wilson(part.passed, len(expected))


def test_pass_rates_count_cases_whose_every_repeat_was_measured():
    names = {"p": "passed", "f": "failed", "?": "inconclusive"}
    cases = [
        case(number, outcome=names[letter], repeat=repeat)
        for number, letters in enumerate(["ppp", "pfp", "ffp", "fff", "pp?"])
        for repeat, letter in enumerate(letters, 1)
    ]
    summary = summarise(cases, Labels(), None, None)
    assert (summary.pass_every.value, summary.pass_every.interval) == (0.25, wilson(1, 4))
    assert (summary.pass_any.value, summary.pass_any.interval) == (0.75, wilson(3, 4))
    assert summarise([case(1)], Labels(), None, None).pass_every is None


def test_pass_rates_stand_beside_accuracy_and_precision_needs_labels(project):
    answers = iter(["Q1", "Q1", "Q2", "no", "no", "no", "Q4", "Q4"])
    run = project.run(lambda _: next(answers), repeats=2, concurrency=1)
    rows = [" ".join(line.split()[1:4]) for line in project.report.splitlines() if line.startswith("| ")]
    assert (rows[1:4], rows[5]) == (["Accuracy | 0.62", "pass^2 | 0.50", "pass@2 | 0.75"], "Precision | —")
    assert project.store.metrics(run.run_id)["pass_hat_k"] == 0.5
