"""The script's command line, and what only a process of its own can show."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest

from agentme_tools.evals import main
from tests.support.eval_project import numbered_rows, wait_until

COUNTING_TARGET = """
import os, time

def target(text):
    with open("calls.txt", "a") as calls:
        calls.write(text + "\\n")
    while int(text[1:]) > 10 and os.path.exists("hold"):
        time.sleep(0.02)
    return "no" if text.endswith("7") else text.upper()
"""


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


@pytest.fixture
def run_main(project, monkeypatch, capsys):
    def run(*flags, **settings):
        monkeypatch.setattr(sys, "argv", [str(project.script), "--no-tracing", *flags])
        with pytest.raises(SystemExit) as stopped:
            main(project.script, **{"target": str.upper} | settings)
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("flags", "settings", "status", "result"),
    [
        ([], {}, 0, "PASS (4 passed"),
        ([], {"target": str.lower}, 1, "FAIL (0 passed"),
        (["--no-enforce"], {"target": str.lower}, 0, "FAIL"),
        ([], {"scorers": [lambda output: 1 / 0]}, 3, "INCONCLUSIVE"),
        (["--only", "001, 003", "--only", "004", "--repeats", "2"], {}, 3, "PARTIAL (6 passed"),
        (["--limit", "1", "--no-enforce"], {"limit": 3}, 0, "PARTIAL (1 passed"),
    ],
)
def test_exit_status(run_main, flags, settings, status, result):
    code, out, err = run_main(*flags, **settings)
    assert (code, err) == (status, "")
    assert out.splitlines()[-1].startswith(f"eval-basic: {result}")
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--concurrency", "0"], "1 or more"),
        (["--timeout", "soon"], "--timeout"),
        (["--only", ","], "name at least one case"),
        (["--resum"], "--resume"),
        (["--no-enforce", "--only", "absent"], "no case"),
    ],
)
def test_bad_flags_are_exit_2_without_a_traceback(run_main, flags, message):
    code, out, err = run_main(*flags)
    assert (code, out) == (2, "")
    assert message in err
    assert "Traceback" not in err


def test_verbose_shows_a_traceback_and_help_needs_no_target(run_main):
    assert "Traceback" in run_main("--verbose", target="absent:graph")[2]
    code, out, _ = run_main("--help", target="absent:graph", concurrency=3)
    assert code == 0
    assert "Example:" in out
    assert "[default: 3]" in out


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_a_run_stopped_at_a_third_resumes_to_the_same_report(project, run_main, monkeypatch, stop, status):
    project.write_rows(numbered_rows(30))
    (project.folder / "counting.py").write_text(COUNTING_TARGET)
    project.write_script("", 'target="counting:target", min_accuracy=0.8')
    monkeypatch.chdir(project.folder)
    calls, hold = project.folder / "calls.txt", project.folder / "hold"
    settings = {"target": "counting:target", "min_accuracy": 0.8}
    assert run_main(**settings)[0] == 0
    unbroken = project.report
    calls.unlink()

    hold.touch()
    process = project.start_script("--concurrency", "3", "--no-tracing", preexec_fn=listen_for_ctrl_c)
    try:
        wait_until(lambda: len(lines_of(calls)) == 13 and '"mlflow"' in project.journals[-1].read_text())
        process.send_signal(stop)
        _, errors = process.communicate(timeout=60)
    finally:
        process.kill()
    assert process.returncode == status
    assert stop == signal.SIGKILL or errors == "Saved 10 finished calls. Run with --resume to go on.\nInterrupted.\n"
    assert "PASS" not in project.report
    wait_until(lambda: project.store.runs()[1].info.status == "KILLED")

    hold.unlink()
    assert run_main("--resume", **settings)[0] == 0
    assert {text for text, count in Counter(lines_of(calls)).items() if count > 1} == {"q11", "q12", "q13"}
    assert len(lines_of(calls)) == 33
    varying = re.compile(r"run `\w+`|Date:.*")
    assert varying.sub("", project.report) == varying.sub("", unbroken)
    _, resumed = project.store.runs()
    assert len(project.store.history(resumed.info.run_id, "case.passed")) == 30


def listen_for_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit it ignored


def test_two_evals_share_a_new_store_and_a_hung_node_does_not_hold_the_process(project):
    shutil.rmtree(project.root / ".mlflow")
    hanging = replace(project, name="eval-hanging")
    hanging.write_rows(numbered_rows(1))
    hanging.write_script(
        """
        import time
        from langgraph.graph import START, StateGraph

        builder = StateGraph(dict)
        for name in ("left_step", "right_step"):
            builder.add_node(name, lambda state: time.sleep(1000)).add_edge(START, name)
        """,
        "target=builder.compile(), input_key='question', timeout=1, tracing=False",
    )
    project.write_script("import time\ndef target(text): return time.sleep(0.4) or text.upper()")

    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "NO_COLOR": "1"}
    processes = [hanging.start_script(), project.start_script("--concurrency", "1", stderr=terminal, env=environment)]
    os.close(terminal)
    shown = b""
    try:
        with suppress(OSError), open(screen, "rb", buffering=0) as reader:  # noqa: PTH123
            while chunk := reader.read(4096):
                shown += chunk
        (hung_out, hung_errors), _ = (process.communicate(timeout=60) for process in processes)
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [1, 0]
    assert ("timed out after 1 s" in hung_out, hung_errors) == (True, "")
    assert re.search(r"4/4 4 passed, 0 failed, 0 inconclusive \d+:\d\d:\d\d left", shown.decode())
    assert sorted(run.data.tags["agentme.result"] for run in project.store.runs()) == ["FAIL", "PASS"]
    assert not list(project.folder.glob("ml*"))


def test_importing_the_package_loads_nothing_heavy():
    heavy = "{'mlflow', 'langchain_core', 'rich'}"
    program = f"import sys, agentme_tools.evals.inputs.dataset; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
