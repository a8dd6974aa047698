import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.history.series import accept_latest, append
from tests.support.histories import History


@pytest.fixture
def history(tmp_path):
    return History(tmp_path)


def values(history):
    return [run.value for run in history.series().runs]


def test_two_branches_merge_without_a_conflict_and_read_in_time_order(history):
    def git(*arguments):
        settings = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", *settings, *arguments]
        return subprocess.check_output(command, cwd=history.root, env=environment, text=True, timeout=60).strip()

    def run_on(branch, value):
        git("switch", "-q", branch)
        history.record(value)
        (history.root / "evals/eval-basic/eval-report.md").write_text(f"# Report\n\nAccuracy {value}\n")
        git("add", "-A")
        git("commit", "-qm", "Run the eval")

    git("init", "-qb", "main")
    git("commit", "-qm", "Start", "--allow-empty")
    start = git("rev-parse", "HEAD")
    git("branch", "other")
    for pair in ((0.5, 0.6), (0.7, 0.8)):  # first both branches create the files, then both add to them
        run_on("other", pair[0])
        run_on("main", pair[1])
        git("merge", "-q", "--no-edit", "other")
        git("branch", "-f", "other")
    assert [line["value"] for line in history.lines()] == [0.6, 0.5, 0.8, 0.7]
    assert values(history) == [0.5, 0.6, 0.7, 0.8]
    assert history.series().runs[0].git_sha == start
    assert history.results(0.75) == ["FAIL"]


def test_a_users_own_attributes_are_kept(history):
    attributes = history.path().parent.parent / ".gitattributes"
    attributes.parent.mkdir(parents=True)
    attributes.write_text("*.png binary")
    history.record(1, 1)
    assert attributes.read_text().splitlines()[::2] == ["*.png binary", "history.jsonl merge=union"]


def test_a_line_cut_short_anywhere_does_not_damage_the_next(history, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    history.record(0.1, 0.2, 0.3, description='{"a"} \\')
    first, second, _ = history.path().read_bytes().splitlines(keepends=True)
    last = history.series().runs[-1]
    for rest in [*(second[:length] for length in range(1, len(second) - 1)), b"\0" * 99]:
        history.path().write_bytes(first + rest)
        assert (history.series().cut_short.line, history.series().damage) == (2, ())
        append(history.path(), last)
        assert [line["value"] for line in history.lines()] == [0.1, 0.3]
    history.path().write_bytes(first + second[:-1])
    append(history.path(), last)
    assert values(history) == [0.1, 0.2, 0.3]


def test_a_last_line_that_was_broken_by_hand_is_kept(history):
    history.record(0.5)
    broken = history.path().read_text().rstrip() + ","
    history.path().write_text(broken)
    history.record(0.6)
    assert history.path().read_text().startswith(broken + "\n")
    assert [fault.line for fault in history.series().damage] == [1]


def test_concurrent_appends_lose_nothing(history):
    history.record(0.5)
    entry = replace(history.series().runs[0], description="long " * 4000)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: append(history.path(), replace(entry, run_id=str(number))), range(64)))
    assert len({line["run_id"] for line in history.lines()}) == 65


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n  \n"),
        lambda text: text.rstrip(),
        lambda text: text * 2,
        lambda text: text.replace('"window": 5', '"window": 5.0'),
        lambda text: text.replace("+00:00", "Z").replace('"version": 1, ', '"later": "a\u2028b", '),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(history, save):
    history.record(0.5, 0.6)
    history.path().write_bytes(save(history.path().read_text()).encode())
    history.record(0.7)
    assert (values(history), history.series().faults) == ([0.5, 0.6, 0.7], ())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("<<<<<<< HEAD", "merge marker"),
        (">>>>>>> other", "merge marker"),
        ('{"ts": "2026', "no JSON object"),
        ("[" * 100_000, "no JSON object"),
        ("{}", "`ts` is missing"),
        ({"value": "0.5"}, "`value` must be a number"),
        ({"value": True}, "`value` must be a number"),
        ({"value": float("nan")}, "`value` must be a number"),
        ({"value": 10**400}, "`value` must be a number"),
        ({"ts": "yesterday"}, "`ts` must be a time"),
        ({"regressed": "no"}, "`regressed` must be true or false"),
        ({"direction": "up"}, "`direction` must be one of"),
        ({"version": 2}, "Upgrade agentme-tools"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_line_is_named_and_the_others_are_read(history, change, message):
    history.record(0.5, 0.6)
    first, second = history.lines()
    damaged = change if isinstance(change, str) else json.dumps(first | change)
    history.path().write_text(f"{json.dumps(first)}\n\n{damaged}\n{json.dumps(second)}\n")
    (fault,) = history.series().damage
    assert fault.line == 3
    assert message in fault.message
    assert values(history) == [0.5, 0.6]


def test_a_file_in_another_encoding_is_named_and_left_alone(history):
    history.record(0.5)
    content = history.path().read_text().encode("utf-16")
    history.path().write_bytes(content)
    assert "UTF-8" in history.series().damage[0].message
    with pytest.raises(AgentmeError, match=r"UTF-8.*--resume"):
        history.record(0.6)
    assert history.path().read_bytes() == content


def test_a_clock_that_was_ahead_does_not_hide_later_runs(history):
    history.record(0.9)
    history.path().write_text(json.dumps(history.lines()[0] | {"ts": "2999-01-01T00:00:00+09:00"}) + "\n")
    history.record(0.5)
    assert history.series().runs[-1].failing


def test_accepting_only_appends_and_only_where_it_changes_something(history):
    history.record(0.9, 0.88, baseline="best", tolerance=0.05)
    before = history.path().read_bytes()
    assert [accept_latest(history.series()) for _ in range(2)] == [True, False]
    assert not accept_latest(history.series("f1"))
    assert history.path().read_bytes().startswith(before)
    assert values(history) == [0.9, 0.88]
    assert history.results(0.84, baseline="best", tolerance=0.05) == ["PASS"]
