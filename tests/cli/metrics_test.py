import json
import subprocess
import sys

import pytest

from tests.support.commands import agentme
from tests.support.histories import History


@pytest.fixture
def history(tmp_path, monkeypatch):
    (tmp_path / ".xdrs").mkdir()
    monkeypatch.chdir(tmp_path)
    return History(tmp_path)


def rows(*arguments):
    return [" ".join(line.split()) for line in agentme("metrics", *arguments).stdout.splitlines()]


def test_every_series_is_listed_from_any_folder_of_the_project(history, monkeypatch):
    history.record(0.5, 0.9, 0.7, unit="pt")
    monkeypatch.chdir(history.root / "evals" / "eval-basic")
    assert rows() == [
        "Series Runs Latest Baseline Change Range Trend Status",
        "eval-basic__accuracy 3 1 1 0 1 to 1 ▄▄▄ neutral",
        "eval-basic__f1 3 1 1 0 1 to 1 ▄▄▄ neutral",
        "eval-basic__score 3 0.7 pt 0.9 pt -0.2 (-22.2%) 0.5 to 0.9 ▁█▄ REGRESSED",
    ]


def test_a_filter_narrows_and_verbose_shows_rows(history):
    history.record(*range(12))
    last = history.record(20, dataset="d2")[0]
    assert len(rows("SCORE")) == 2
    assert sum(" run0" in row for row in rows("score", "-v")) == 10
    tail = rows("score", "-v", "--tail", 2)
    assert sum(" run0" in row for row in tail) == 2
    assert tail[-1].endswith(f"{last.run_id} — 20 11 +9 (+81.8%) ok, dataset changed")


def test_json(history):
    history.record(0.5, 0.75, 0.25, baseline="rolling_mean")
    document = json.loads(agentme("metrics", "score", "--format", "json", "--tail", 2).stdout)
    (series,) = document["series"]
    assert series["rows"] == history.lines()[1:]
    summary = {"runs": 3, "latest": 0.25, "baseline": 0.625, "next_baseline": 0.625, "min": 0.25, "regressed": True}
    assert {key: series[key] for key in summary} == summary


def test_check_and_accept_keep_to_the_filter(history):
    history.record(0.9, 0.5, gate=False)
    History(history.root, "eval-other").record(0.9, 0.4)
    assert "Accepted 0.5 as the new start of eval-basic__score." in agentme("metrics", "basic", "--accept").stderr
    assert agentme("metrics", "basic", "--check").exit_code == 0
    assert rows("basic__score")[1] == "eval-basic__score 2 0.5 0.5 0 0.5 to 0.9 █▁ accepted"
    result = agentme("metrics", "--check")
    assert result.exit_code == 1
    assert "Regressed: eval-other__score." in result.stderr
    assert "Nothing to accept" in agentme("metrics", "basic", "--accept").stderr
    assert agentme("metrics", "--accept", "--check").exit_code == 2


def test_accepting_says_that_a_pinned_baseline_stays(history):
    history.record(0.5, baseline=0.8)
    assert "pinned, so runs are held to 0.8" in agentme("metrics", "--accept").stderr
    assert history.results(0.5, baseline=0.8) == ["FAIL"]


def test_nothing_to_check_is_never_a_pass(history):
    assert [agentme("metrics", *flags).exit_code for flags in ([], ["--check"], ["--accept"])] == [0, 2, 2]
    assert json.loads(agentme("metrics", "--format", "json").stdout)["series"] == []
    assert "No history" in agentme("metrics", "--format", "html").stdout
    history.record(1)
    result = agentme("metrics", "acuracy", "--check")
    assert result.exit_code == 2
    assert "Did you mean `accuracy`?" in result.stderr


def test_damage_is_reported_with_its_line_and_fails_the_check(history):
    history.record(0.9, 0.9)
    history.path().write_text(history.path().read_text().replace("\n", "\n=======\n", 1))
    for flags, status in (([], 0), (["--check"], 2), (["--accept"], 2)):
        result = agentme("metrics", *flags)
        assert result.exit_code == status
        assert "evals/_metrics/eval-basic__score/history.jsonl:2: This is a merge marker" in result.stderr
    assert json.loads(agentme("metrics", "--format", "json").stdout)["faults"][0]["line"] == 2
    assert "history.jsonl:2" in agentme("metrics", "--format", "html").stdout


def test_a_unit_cannot_drive_the_terminal(history):
    history.record(0.9, 0.5, unit="\x1b]0;x\x07")
    output = agentme("metrics", "-v", "--accept").output
    assert "\x1b" not in output
    assert "\\x1b]0;x\\x07" in output


def test_no_format_loads_a_heavy_library(history):
    history.record(0.9)
    script = """
import sys
from agentme_tools.cli import main
for name in ("text", "json", "html"):
    assert main(["metrics", "--check", "--format", name], standalone_mode=False) == 0
assert not {"mlflow", "langgraph", "langchain_core", "libcst", "pydantic", "filelock"} & set(sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr


def test_accepting_a_series_by_its_name_leaves_one_with_a_longer_name_regressed(history):
    history.record(0.9, 0.5)
    history.record(0.9, 0.5, name="score_strict")
    agentme("metrics", "--accept", "eval-basic__score")
    assert [history.series(name).runs[-1].failing for name in ("score", "score_strict")] == [False, True]


@pytest.mark.parametrize(
    "written",
    [
        {"run_id": "the same for all"},
        {"run_id": None, "ts": 1796119200},
        {"baseline_strategy": "fixed"},
        {"baseline_strategy": 0.9},
    ],
)
def test_lines_that_another_tool_wrote_are_checked_and_accepted(history, written):
    lines = [
        {"ts": "2026-12-01T10:00:00Z", "run_id": "a", "value": 0.9, "baseline": None, "regressed": None},
        {"ts": "2026-12-02T10:00:00Z", "run_id": "b", "value": 0.5, "baseline": 0.9, "regressed": True},
    ]
    history.path().parent.mkdir(parents=True)
    history.path().write_text("".join(json.dumps(line | written) + "\n" for line in lines))
    assert rows()[1].startswith("eval-basic__score 2 0.5 0.9 ")
    assert agentme("metrics", "--check").exit_code == 1
    agentme("metrics", "--accept")
    assert agentme("metrics", "--check").exit_code == 0
    assert [run.accepted for run in history.series().runs] == [False, True]
