import html
import json
import shutil

import pytest

from tests.support.commands import agentme
from tests.support.eval_project import numbered_rows, project  # noqa: F401
from tests.support.golden import entry, golden, write_golden  # noqa: F401


@pytest.fixture
def evals(project, monkeypatch):  # noqa: F811
    monkeypatch.chdir(project.root)
    return project


def wrong_on(*questions):
    return lambda question: "wrong" if question in questions else question.upper()


def test_runs_are_read_from_mlflow_and_compared(evals, monkeypatch):
    size = [{"name": "size", "value": "$stdout.chars"}]
    first = evals.run(str.upper)
    assert "only one finished run" in agentme("compare", "basic").stderr
    second = evals.run(wrong_on("q1"), metrics=size)
    evals.write_rows(numbered_rows(5))
    third = evals.run(wrong_on("q2", "q3"), metrics=size)

    result = agentme("compare", "basic")
    assert result.exit_code == 0
    text = " ".join(result.stdout.split())
    assert 'Broke (2) ✗ 002 q2 before: Q2 after: wrong gate equals: Expected "Q2", got "wrong".' in text
    assert "Fixed (1) ✓ 001" in text
    assert "accuracy 0.75 0.6 -0.15 (-20.0%)" in text
    assert "metric.size 2.75 3.2 +0.45" in text
    assert "4 paired cases: 2 broke, 1 fixed, 1 passed in both runs, 0 failed in both." in text
    assert "Left out: 1 only in the run after (005)." in text
    assert "This could be noise" in text

    def report(*arguments):
        return json.loads(agentme("compare", *arguments, "--format", "json").stdout)

    assert report("evals/eval-basic/")["before"]["run_id"] == second.run_id
    chosen = report("eval-basic", third.run_id[:12], first.run_id)
    assert ([case["id"] for case in chosen["fixed"]], chosen["broke"], chosen["p_value"]) == (["002", "003"], [], 0.5)

    (evals.root / ".xdrs").rmdir()
    monkeypatch.chdir(evals.folder)
    assert report("basic")["after"]["run_id"] == third.run_id

    refusals = {
        ("basik",): "Did you mean `basic`?",
        ("basic", first.run_id): "Give two run ids",
        ("basic", first.run_id, "zzz"): f"starts with `zzz`. The latest are:\n  {third.run_id}",
        ("basic", first.run_id, ""): "Several runs",
        ("basic", first.run_id, first.run_id[:12]): "two different runs",
    }
    for arguments, message in refusals.items():
        result = agentme("compare", *arguments)
        assert result.exit_code == 2
        assert message in result.stderr


def test_variants_are_compared_by_name_with_their_tags_and_params(evals):
    evals.write_rows([row | {"tags": ["odd"] * (number % 2)} for number, row in enumerate(numbered_rows(4), 1)])
    variants = {"a": wrong_on("q1"), "large": wrong_on()}
    usual = evals.run(wrong_on("q2"), variants=variants)
    evals.run(None, variants=variants, variant="large", params={"size": 70})
    small = evals.run(None, variants=variants, variant="a", params={"size": 8})
    evals.run(None, variants=variants, variant="a", limit=1)

    text = " ".join(agentme("compare", "basic", "a", "large").stdout.split())
    assert f"Before (a) {small.run_id[:8]}" in text
    assert "Fixed (1) ✓ 001 q1 before: wrong gate equals" in text
    assert "odd 0.50 [0.09, 0.91] 1.00 [0.34, 1.00] 0 1" in text
    assert "The parameter size was 8, and is now 70." in text and "precision" not in text
    exported = json.loads(agentme("compare", "basic", "baseline", "large", "--format", "json").stdout)
    assert (exported["before"]["run_id"], exported["after"]["variant"]) == (usual.run_id, "large")
    assert "<title>eval-basic: a → large" in html.unescape(
        agentme("compare", "basic", "a", "large", "--format", "html").stdout
    )
    assert "Did you mean `large`?" in agentme("compare", "basic", "a", "larg").stderr


def test_a_golden_eval_is_found_by_either_name_and_compared_type_by_type(golden, monkeypatch):  # noqa: F811
    monkeypatch.chdir(golden.root)
    shutil.rmtree(golden.root / "evals/eval-basic", ignore_errors=True)
    golden.write(a=entry("functional", "smoke"))
    first = golden.run(str.upper, type="smoke")
    golden.run(str.upper, type="functional")
    assert "only one finished run of the types functional" in agentme("compare", "basic").stderr
    golden.run(str.lower, type="smoke")
    for name in ("basic", "workflow-refunds/basic", "workflow-refunds/eval-basic", golden.folder):
        compared = json.loads(agentme("compare", name, "--format", "json").stdout)
        assert (compared["before"]["run_id"], compared["tags"][0]["broke"]) == (first.run_id, 1)
    write_golden(golden.root / "evals/other/eval-basic", {})
    assert "Several evals" in agentme("compare", "basic").stderr


def test_a_missing_store_is_named_and_not_created(evals, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    result = agentme("compare", "basic")
    assert result.exit_code == 2
    assert "There is no MLflow store" in result.stderr
    assert not list((tmp_path / "empty").iterdir())
