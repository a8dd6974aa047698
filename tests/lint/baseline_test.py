import json
import subprocess
from pathlib import Path

import pytest

from tests.support.commands import agentme, graph_with
from tests.support.files import write_tree
from tests.support.lint import write_project

BASELINE = Path("accepted.json")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    settings = '[tool.agentme]\nselect = ["node-role"]\nbaseline = "accepted.json"'
    files = {"app/a.py": graph_with("first", "second"), "app/b.py": graph_with("third"), "pyproject.toml": settings}
    monkeypatch.chdir(write_project(tmp_path, files))
    assert new_findings("--write-baseline", BASELINE) == []


def new_findings(*arguments):
    findings = json.loads(agentme("lint", "--format", "json", *arguments).stdout)["findings"]
    return [finding["message"].split("`")[1] for finding in findings]


def accepted():
    return [entry["code"].strip("'") for entry in json.loads(BASELINE.read_text())["findings"]]


def test_only_new_findings_fail():
    result = agentme("lint")
    assert result.exit_code == 0
    assert "The baseline hides 3 findings." in result.stdout
    Path("app/a.py").write_text(graph_with("first", "fourth"))
    result = agentme("lint")
    assert result.exit_code == 1
    assert "lists 1 finding now gone" in result.stdout
    assert new_findings() == ["fourth"]
    assert new_findings("--no-baseline") == ["first", "fourth", "third"]


def test_it_survives_moved_lines_a_formatter_a_moved_file_and_another_folder(monkeypatch):
    before = BASELINE.read_bytes()
    Path("app/a.py").write_text("\n\n" + graph_with("second", "first").replace("'", '"').replace("node(", "node(\n  "))
    agentme("lint", "--write-baseline", BASELINE)
    assert BASELINE.read_bytes() == before
    Path("app/b.py").rename("app/c.py")
    monkeypatch.chdir("app")
    assert new_findings() == []


def test_it_survives_a_reworded_message():
    BASELINE.write_text(BASELINE.read_text().replace('"message": "', '"message": "Once: '))
    assert new_findings() == []


def test_a_copy_of_an_accepted_finding_is_new():
    Path("app/b.py").write_text(graph_with("third") + graph_with("third", variable="other_workflow"))
    Path("app/c.py").write_text(graph_with("first"))
    assert new_findings() == ["third", "first"]


def test_a_partial_run_keeps_the_other_entries():
    Path("app/a.py").write_text(graph_with("first"))
    assert "now gone" not in agentme("lint", "app/b.py").stdout
    agentme("lint", "--select", "judge", "--write-baseline", BASELINE)
    assert accepted() == ["first", "second", "third"]
    agentme("lint", "app/a.py", "--write-baseline", BASELINE)
    assert accepted() == ["first", "third"]


def test_branches_that_fix_different_findings_merge():
    versions = {"base": "abcdef", "ours": "bcdef", "theirs": "abcef"}
    for branch, names in versions.items():
        Path("app/a.py").write_text(graph_with(*names))
        agentme("lint", "--write-baseline", branch)
    subprocess.run(["git", "merge-file", "ours", "base", "theirs"], check=True)
    Path("app/a.py").write_text(graph_with(*"abcdef"))
    assert new_findings("--baseline", "ours") == ["a", "d"]


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda text: text[:-20], "the baseline is damaged"),
        (lambda text: text.replace('"rule": "node-role"', '"rule": 1'), "the baseline is damaged"),
        (lambda text: text.replace("[\n", "[\n<<<<<<< HEAD\n"), "accepted.json:5: the baseline has a merge conflict"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer agentme-tools"),
        (lambda text: "[]", "is no baseline"),
    ],
)
def test_a_bad_baseline_stops_the_run(damage, expected):
    BASELINE.write_text(damage(BASELINE.read_text()))
    result = agentme("lint")
    assert result.exit_code == 2
    assert expected in result.stderr


def test_a_missing_baseline_says_how_to_make_it():
    result = agentme("lint", "--baseline", "none.json")
    assert (result.exit_code, "--write-baseline none.json" in result.stderr) == (2, True)


def test_writing_mends_a_conflict_and_never_replaces_another_file():
    write_tree(Path(), {"accepted.json": BASELINE.read_text().replace("[\n", "[\n<<<<<<< HEAD\n")})
    assert agentme("lint", "--write-baseline", BASELINE).exit_code == 0
    assert accepted() == ["first", "second", "third"]
    assert agentme("lint", "--write-baseline", "app/b.py").exit_code == 2
    assert Path("app/b.py").read_text() == graph_with("third")
