"""A rename that is stopped between two of its files."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from agentme_tools.files.undo_log import UNDO_LOG
from tests.support.commands import agentme
from tests.support.lint import write_project

FILES = {
    "names.py": 'LOAD = "load"\n',
    "routes.py": 'def route(state):\n    return "load"\n',
    "graph.py": """
        from langgraph.graph import START, StateGraph
        from names import LOAD
        from routes import route

        builder = StateGraph(dict).add_node(LOAD, print).add_conditional_edges(START, route)
        builder.set_finish_point("load")
    """,
}
STOPPED_RENAME = """
import os, pathlib, sys
from agentme_tools.cli import main

replace = pathlib.Path.replace
pathlib.Path.replace = lambda *paths: (replace(*paths), os.kill(os.getpid(), int(sys.argv[1])))
main(["rename", "load", "load_step"])
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write_project(tmp_path, FILES))


def stop_rename(how):
    assert subprocess.run([sys.executable, "-c", STOPPED_RENAME, str(int(how))]).returncode == -how


def renamed():
    return [name for name in FILES if "load_step" in Path(name).read_text()]


def leftovers():
    return [path.name for path in Path().glob(".*") if path.is_file()]


def test_a_request_to_stop_waits_for_the_last_file():
    stop_rename(signal.SIGTERM)
    assert (renamed(), leftovers()) == (list(FILES), [])


def test_the_same_command_after_a_kill_does_the_whole_rename():
    stop_rename(signal.SIGKILL)
    assert len(renamed()) == 1
    result = agentme("rename", "load", "load_step")
    assert result.exit_code == 0 and "changes to 1 file are undone" in result.stderr
    assert (renamed(), leftovers()) == (list(FILES), [])


def test_a_file_that_was_edited_after_the_kill_is_kept_and_named():
    stop_rename(signal.SIGKILL)
    [name] = renamed()
    Path(name).write_text(edited := Path(name).read_text() + "# mine\n")
    assert f"{name} was edited since" in agentme("lint").stderr
    assert (Path(name).read_text(), leftovers()) == (edited, [])


@pytest.mark.parametrize("path", ["../outside.py", ".git/config"])
def test_a_log_has_no_say_over_files_that_are_not_the_projects(path):
    Path(UNDO_LOG).write_text(json.dumps([{"path": path, "before": "", "after": ""}]))
    result = agentme("lint")
    assert result.exit_code == 2 and "Delete that log" in result.stderr


def test_a_log_that_was_cut_short_is_just_removed():
    Path(UNDO_LOG).write_text('[{"path": "na')
    assert (agentme("graph").exit_code, leftovers()) == (0, [])
