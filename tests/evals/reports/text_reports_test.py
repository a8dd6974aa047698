import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest
from markdown_it import MarkdownIt

from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.reports import markdown
from agentme_tools.evals.reports.junit import render_junit
from agentme_tools.evals.reports.terminal import render_summary
from tests.support.eval_results import case, eval_run

QUESTION = {"type": "human", "content": "How long?"}

HOSTILE = [
    "a | b \\| c",
    "`code` **bold** _it_ ~~no~~ $x$",
    "<script>alert(1)</script> &amp;",
    "![x](y.png) [a][b] [c]",
    "snake_case __dunder__ ends in \\",
]


def render(run):
    return markdown.render_markdown(run, Path("/project"))


def test_the_report_has_the_standards_form():
    cases = [case(1, "refund", "refund", input="Late delivery"), case(2, "exchange", "refund", input="Wrong size")]
    assert render(eval_run(cases, labels=["refund", "exchange"], min_accuracy=0.5, min_f1=0.8, model="tiny")) == (
        """\
# Eval Report: eval-basic

**Date:** 2026-12-01
**Dataset:** dataset/
**Script:** eval-basic.py
**Thresholds:** accuracy ≥ 0.50, F1 ≥ 0.80

## Overall Results

| Metric    | Value | 95% CI       | Threshold | Status |
|-----------|-------|--------------|-----------|--------|
| Accuracy  | 0.50  | [0.09, 0.91] | ≥ 0.50    | ✓ PASS |
| F1 Score  | 0.33  | —            | ≥ 0.80    | ✗ FAIL |
| Precision | 0.25  | —            | —         | —      |
| Recall    | 0.50  | —            | —         | —      |
| Samples   | 2     | —            | —         | —      |

**Overall: FAIL**

> The 95% interval of accuracy, [0.09, 0.91], is wide and straddles the threshold of 0.50. More cases would narrow it.

## Per-item Results

| ID  | Input Summary | Expected | Actual | Correct |
|-----|---------------|----------|--------|---------|
| 001 | Late delivery | refund   | refund | ✓       |
| 002 | Wrong size    | exchange | refund | ✗       |

## Notes

- Case 002 failed: it differs
- Commonest confusions (expected → actual): exchange → refund (1).
- Precision, recall and F1 are macro averages over the labels that occur.
- Mean score: 0.50, 95% CI [0.00, 1.00].
- Model: tiny.
- MLflow experiment `eval_basic`, run `abc123`. To open it, run in the project's root: \
`mlflow ui --backend-store-uri sqlite:///mlflow.db`
"""
    )


@pytest.mark.parametrize(
    ("passed", "total", "least", "shown"),
    [
        (849, 1000, 0.85, "0.849 | "),
        (2, 3, 0.667, "0.6667 | "),
        (851, 1000, 0.8505, "0.851 | "),
        (17, 20, 0.85, "0.85 "),
    ],
)
def test_rounding_never_contradicts_a_status(passed, total, least, shown):
    cases = [case(number, outcome="passed" if number < passed else "failed") for number in range(total)]
    assert f"| Accuracy  | {shown}" in render(eval_run(cases, min_accuracy=least))


def test_a_narrow_interval_clear_of_the_threshold_needs_no_note():
    assert "interval" not in render(eval_run([case(number) for number in range(200)]))


def test_inconclusive_items_and_stand_ins_are_pointed_out():
    lost = case(2, outcome="inconclusive", observation=Observation(error="429"), reason="rate limit")
    run = eval_run([case(1), lost], stand_in=True)
    report = render(run)
    assert re.search(r"\| Inconclusive \| 1 ", report)
    assert re.search(r"\| 002 .*\| — +\| \? ", report)
    assert "- Case 002 is inconclusive: rate limit" in report
    assert all("measures no model" in text for text in (report, render_summary(run, Path())))


def test_past_the_limit_only_items_that_did_not_pass_are_listed():
    cases = [case(1, output="no"), *(case(number) for number in range(2, markdown.MAX_ITEMS + 2))]
    assert render(eval_run(cases[:-1])).count("| question") == markdown.MAX_ITEMS
    report = render(eval_run(cases))
    assert report.count("| question") == 1
    assert "more than 5,000 items, so only the 1 that didn't pass" in report


@pytest.mark.parametrize("text", HOSTILE)
def test_users_text_stays_text_in_markdown(text):
    run = eval_run([case(1, text, f"{text}\n\n# next", id=text, input=text, reason=text)], model=text)
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(render(run))
    plain = [t.children[0].content for t in tokens if [child.type for child in t.children or ()] == ["text"]]
    assert plain.count(text) == 3
    assert {f"{text} # next", f"Case {text} failed: {text}", f"Model: {text}."} <= set(plain)


def test_a_run_on_a_server_is_linked():
    assert "`http://mlflow.test/#/experiments/1/runs/abc123`" in render(
        eval_run([case(1)], tracking_uri="http://mlflow.test/")
    )


def test_junit_has_a_test_for_each_case_and_one_for_the_result():
    odd = "<b> ]]> \x00\x1b \ud800"
    cases = [case(1), case(2, output=odd, reason=odd, id=odd), case(3, outcome="inconclusive")]
    suite = ElementTree.fromstring(render_junit(eval_run(cases))).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["4", "2", "1", "0"]
    assert [[child.tag for child in test] for test in suite.iter("testcase")] == [
        [],
        ["failure"],
        ["error"],
        ["failure"],
    ]
    assert suite.find("testcase/failure").get("message") == r"<b> ]]> \x00\x1b \ud800"


@pytest.mark.parametrize(
    ("output", "expected", "shown"),
    [
        ([QUESTION, {"type": "ai", "content": "30 days."}], "30", "30 days."),
        ({"messages": [QUESTION, {"role": "assistant", "content": [{"type": "text", "text": "Yes"}]}]}, "Yes", "Yes"),
        ([QUESTION, {"type": "ai", "content": "", "tool_calls": [{"name": "refund"}]}], "Done", "(calls refund)"),
        ({"messages": [QUESTION], "total": 3}, {"total": 4}, '{"total": 3}'),
        ([QUESTION], "30", "(no reply)"),
        ([{"type": "book", "content": 1}], "30", '[{"type": "book", "content": 1}]'),
    ],
)
def test_actual_shows_an_agents_reply_and_not_its_messages(output, expected, shown):
    report = markdown.render_markdown(eval_run([case(1, expected, output, input={"messages": [QUESTION]})]), Path())
    row = next(line for line in report.splitlines() if line.startswith("| 001"))
    assert [cell.strip() for cell in row.split("|")[2:5:2]] == ["How long?", shown]


def test_the_terminal_shows_failures_first_and_takes_no_escapes_from_users():
    cases = [case(1, outcome="inconclusive"), *(case(n, output="no", reason="\x1b[2Jwiped") for n in range(2, 30))]
    text = render_summary(replace(eval_run(cases), notes=("tone regressed",)), Path())
    lines = click.unstyle(text).splitlines()
    assert lines[:3] == ["Failed (28)", "  ✗ 002  question 2", r"      \x1b[2Jwiped"]
    assert {"  … and 8 more, all in the report", "Inconclusive (1)", "tone regressed"} <= set(lines)
    assert lines[-1] == "eval-basic: FAIL (0 passed, 28 failed, 1 inconclusive, 1.5 s)"
