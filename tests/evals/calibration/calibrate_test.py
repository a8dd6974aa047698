import csv
import json
import math
import re
from collections import Counter

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.runnables import RunnableLambda
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, cohen_kappa_score, confusion_matrix

from agentme_tools.evals.grading.statistics import cohens_kappa
from tests.support.commands import agentme
from tests.support.eval_project import numbered_rows
from tests.support.files import write_tree

CONFIG = """
evaluators:
  - {name: polite-tone, type: llm-judge, config: {promptExtension: The reply is polite.}}
  - {name: facts, type: llm-judge, threshold: 0.9, config: {promptExtension: The reply is right.}}
"""
SCORES = [1, 0.8, 0.7, 0.69, 0, 0.2, 1, 1, 0.1, 0.9]
LABELS = [True, True, False, True, False, False, False, True, False, True]


def judge_by_number(messages):
    number = int(re.search(r"\nq(\d+)\n", messages[1][1])[1])
    return json.dumps({"reason": f"Case {number}.", "score": SCORES[number - 1]}) if number <= len(SCORES) else ""


@pytest.fixture
def run_eval(project, monkeypatch):
    """Eleven cases, the last of which no judge can score."""
    monkeypatch.chdir(project.root)
    project.write_rows(numbered_rows(11))
    write_tree(project.folder, {"evaluators.yaml": CONFIG})
    return lambda target=str.upper, **flags: project.run(target, judge_model=RunnableLambda(judge_by_number), **flags)


def calibrate(*arguments):
    return agentme("calibrate", "basic", *arguments)


def figures(sheet, *arguments):
    done = calibrate("--labels", str(sheet), "--format", "json", *arguments)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def filled_template(path):
    assert calibrate("--write-template", str(path)).exit_code == 0
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [
            {**row, "label": "pass" if label else "fail"}
            for row, label in zip(csv.DictReader(file), LABELS, strict=True)
        ]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    return rows


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=40))
def test_kappa_is_scikit_learns(pairs):
    wanted = cohen_kappa_score(*zip(*pairs, strict=True))
    assert cohens_kappa(Counter(pairs)) == (None if math.isnan(wanted) else pytest.approx(wanted))


def test_the_figures_are_those_of_scikit_learn_and_scipy(run_eval, tmp_path):
    run_eval()
    rows = filled_template(tmp_path / "labels.csv")
    assert list(rows[0]) == ["id", "label", "input", "expected", "actual", "output_hash"]
    for scorer, threshold in zip(figures(tmp_path / "labels.csv")["scorers"], (0.7, 0.9), strict=True):
        judged = [score >= threshold for score in SCORES]
        (true_fails, false_passes), (false_fails, true_passes) = confusion_matrix(LABELS, judged)
        assert scorer["kappa"] == pytest.approx(cohen_kappa_score(LABELS, judged))
        assert scorer["agreement"]["value"] == pytest.approx(accuracy_score(LABELS, judged))
        for name, count, others in (
            ("false_passes", false_passes, true_fails),
            ("false_fails", false_fails, true_passes),
        ):
            oracle = binomtest(int(count), int(count + others))
            assert scorer[name]["value"] == pytest.approx(oracle.statistic)
            assert scorer[name]["interval"] == pytest.approx(tuple(oracle.proportion_ci(method="wilson")), abs=1e-4)
    text = calibrate("--labels", str(tmp_path / "labels.csv")).stdout
    assert re.search(r"False passes +0.40 +\[0.12, 0.77\] +2 of the 5 that the person failed", text)
    assert "003  person: fail, judge: pass (0.7)\n      input   q3\n      actual  Q3\n      judge   Case 3." in text


def test_a_sheet_reads_the_same_however_it_was_saved(run_eval, tmp_path):
    run_eval()
    filled_template(tmp_path / "clean.csv")
    numbered = list(enumerate(LABELS, 1))
    german = "".join(f"{number};{'YES' if label else ' No '};größer\r\n" for number, label in numbered)
    (tmp_path / "excel.csv").write_text(f"My labels\r\n ID;Label;Note\r\n{german}", encoding="cp1252")
    (tmp_path / "rows.json").write_text(json.dumps([{"id": number, "passed": label} for number, label in numbered]))
    workbook = openpyxl.Workbook()
    for row in [("id", "label"), *numbered]:
        workbook.active.append(row)
    workbook.save(tmp_path / "book.xlsx")
    clean = figures(tmp_path / "clean.csv")
    assert [figures(tmp_path / name) for name in ("excel.csv", "rows.json", "book.xlsx")] == [clean] * 3


def test_what_is_not_compared_is_listed(run_eval, tmp_path):
    run_eval()
    (tmp_path / "few.csv").write_text("id,label,polite-tone\n001,pass,fail\n002,pass,\n003,,\n011,fail,\n")
    found = figures(tmp_path / "few.csv")
    tone, facts = found["scorers"]
    assert [[case["id"] for case in scorer["disagreements"]] for scorer in (tone, facts)] == [["001"], ["002"]]
    assert (facts["false_passes"]["value"], facts["unscored"], len(found["unlabelled"])) == (None, ["011"], 8)
    assert "The labels are all alike" in calibrate("--labels", str(tmp_path / "few.csv")).stdout


def test_a_label_holds_for_as_long_as_its_output_does(run_eval, tmp_path):
    labelled = run_eval()
    filled_template(sheet := tmp_path / "labels.csv")
    run_eval(lambda question: "other" if question == "q3" else question.upper())
    run_eval(limit=1)
    found = figures(sheet)
    assert (found["stale"], found["scorers"][0]["agreement"]["out_of"]) == (["003"], 9)
    run_eval(str.lower)
    assert "about other outputs" in calibrate("--labels", str(sheet)).stderr
    assert figures(sheet, "--run", labelled.run_id[:8])["stale"] == []


def test_the_template_keeps_text_as_text_and_is_never_overwritten(run_eval, tmp_path):
    run_eval(lambda question: '=HYPERLINK("x")\nnext, line')
    sheet = tmp_path / "labels.csv"
    assert filled_template(sheet)[0]["actual"] == '\'=HYPERLINK("x")\nnext, line'
    again = calibrate("--write-template", str(sheet))
    assert (again.exit_code, figures(sheet)["stale"]) == (2, [])
    calibrate("--write-template", str(blank := tmp_path / "blank.jsonl"))
    assert "has no labels yet" in calibrate("--labels", str(blank)).stderr
    assert "must end in `.csv`" in calibrate("--write-template", str(tmp_path / "labels.pdf")).stderr


def test_bad_input_is_named(project, run_eval, tmp_path):
    run_eval()
    write_tree(tmp_path, {"bad.csv": "id,label\n001,maybe\n099,pass\n1,fail\n", "other.csv": "case,grade\n001,pass\n"})
    done = calibrate("--labels", str(tmp_path / "bad.csv"))
    assert done.exit_code == 2
    for fault in (':2: "maybe" is no label', 'has no case "099"', ':4: The case "001" is on line 2'):
        assert fault in done.stderr
    assert "needs the columns `id` and `label`" in calibrate("--labels", str(tmp_path / "other.csv")).stderr
    assert "either --write-template" in calibrate().stderr
    (project.folder / "evaluators.yaml").unlink()
    project.run(str.upper)
    assert "no score of an `llm-judge`" in calibrate("--write-template", str(tmp_path / "new.csv")).stderr
