import subprocess
from pathlib import Path

import pytest

from tests.support.commands import agentme
from tests.support.renaming import files, project, refusal


@pytest.fixture(autouse=True)
def two_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project(
        'from nodes import plan\ngraph = StateGraph(State).add_node(plan).add_edge(START, "plan").compile()',
        nodes=b"# coding: latin-1\r\ndef plan(state): return {'plan': '\xe9'}",
    )


def test_it_names_the_files_and_warns_and_a_second_run_changes_nothing():
    result = agentme("rename", "plan", "plan_step")
    assert (result.exit_code, result.stdout) == (0, "changed graph.py\nchanged nodes.py\n")
    assert "checkpointed" in result.stderr
    assert "There is a `plan_step` already" in refusal()


def test_diff_writes_nothing_and_git_applies_it():
    before = files()
    result = agentme("rename", "plan", "plan_step", "--diff")
    assert (result.exit_code, files()) == (0, before)
    agentme("rename", "plan", "plan_step")
    subprocess.run(["git", "apply", "--reverse", "--whitespace=nowarn"], input=result.stdout_bytes, check=True)
    assert files() == before


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["plna", "x"], "Did you mean `plan`?"),
        (["plan", "plan"], "are the same"),
        (["plan", "__end__"], "for itself"),
        (["plan", "a:b"], "can't hold `:`"),
        (["plan", 'a"b'], "can't hold"),
        (["plan", ""], "printable"),
        (["plan", "x", "missing"], "no such file"),
    ],
)
def test_bad_arguments(arguments, reason):
    assert reason in refusal(*arguments)


def test_a_read_only_file_stops_the_rename():
    Path("graph.py").chmod(0o444)
    assert "read-only" in refusal()


def test_a_failed_write_leaves_every_file_as_it_was(monkeypatch):
    replace = Path.replace
    written = []

    def fail_on_the_second(draft, target):
        written.extend([target] if target.suffix == ".py" else [])
        if len(written) == 2:
            raise OSError(28, "No space left on device", str(target))
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", fail_on_the_second)
    assert "No space left" in refusal()
