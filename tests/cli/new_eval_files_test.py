"""The kinds of file that `new-eval --from` takes, and what the linter says about a dataset's files."""

import json
import tracemalloc

import pytest

from agentme_tools.evals.inputs.dataset.limits import MAX_FILE_BYTES
from tests.support.commands import agentme
from tests.support.files import write_tree, write_workbook


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {"pyproject.toml": ""}))


def imported(folder):
    lines = (folder / "evals/eval-a/dataset/cases.jsonl").read_text(encoding="utf-8").splitlines()
    return [(row["input"], row["expected"]) for row in map(json.loads, lines)]


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1251", "Где заказ?"), ("cp1250", "Zażółć"), ("cp1253", "Πού είναι"), ("gbk", "我的订单")]
)
def test_a_legacy_encoding_is_named_with_an_option(encoding, text, tmp_path):
    write_tree(tmp_path, {"a.csv": f"question;answer\n{text};x\n".encode(encoding)})
    unnamed = agentme("new-eval", "b", "--from", "a.csv").output
    assert "Windows-1252" in unnamed and "--encoding" in unnamed
    assert "Windows-1252" not in agentme("new-eval", "a", "--from", "a.csv", "--encoding", encoding).output
    assert imported(tmp_path) == [(text, "x")]


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_an_unknown_encoding_is_refused(encoding, tmp_path):
    write_tree(tmp_path, {"a.csv": "input,expected\na,b"})
    done = agentme("new-eval", "a", "--from", "a.csv", "--encoding", encoding)
    assert done.exit_code == 2 and "no encoding" in done.output


def test_a_workbook_is_imported(tmp_path):
    write_workbook(tmp_path / "a.xlsx", Sheet=[["Tickets", "December"], ["Question", "Answer"], [1001, "refund"]])
    assert agentme("new-eval", "a", "--from", "a.xlsx").exit_code == 0
    assert imported(tmp_path) == [("1001", "refund")]


def test_answers_that_differ_only_in_spelling_and_empty_inputs_are_pointed_out(tmp_path):
    write_tree(tmp_path, {"a.csv": "input,expected\na,refund\n,Refund.\nc,refund\n"})
    said = agentme("new-eval", "a", "--from", "a.csv").output
    assert '"refund" (line 2) and "Refund." (line 3) count as different' in said
    assert "The input is empty in 1 row, the first on line 3." in said


def test_lint_warns_of_an_unread_file_and_refuses_an_oversized_one_unread(tmp_path):
    dataset = write_tree(tmp_path / "evals/eval-a/dataset", {"dataset.schema.json": "{}", "b.csv": "x,y\n1,2"})
    write_tree(dataset, {"a.jsonl": '{"input": 1, "expected": 1}'})
    for _ in ("fresh", "cached"):
        assert "warning[eval-dataset]: The file isn't read" in agentme("lint", "--select", "eval-dataset").output
    with (dataset / "a.jsonl").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    tracemalloc.start()
    linted = agentme("lint", "--select", "eval-dataset")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "over the limit" in linted.output and peak < MAX_FILE_BYTES / 10
