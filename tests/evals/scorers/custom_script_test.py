import asyncio
import sys

import psutil
import pytest

from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.scorers import Score, Unavailable
from agentme_tools.evals.scorers.scorer_set import apply_checks
from tests.support.eval_project import wait_until
from tests.support.scoring import result_of, setup_of

PATIENT = {"timeoutMs": 30_000}


def run(folder, body, expected=None, actual=None, seconds=None, **config):
    function = f"import os, signal, sys, time\ndef score(expected, actual):\n    {body}"
    setup = setup_of(folder, {"type": "custom-script", "config": {"function": function, **PATIENT, **config}})
    return result_of(setup, expected, actual, seconds=seconds)


def test_the_script_gets_expected_and_actual_and_may_print(tmp_path):
    result = run(tmp_path, "print('x' * 200_000); return expected['n'] / len(actual)", {"n": 1}, "é\ud83d\n\u2028")
    assert result == Score(0.25, "The script returned 0.25.")


def test_a_function_in_a_file_may_import_its_neighbours_and_give_a_reason(tmp_path):
    files = {
        "checks/words.py": "REASON = 'Close.'",
        "checks/near.py": "import dataclasses, decimal, difflib, words\nasync def near(e, a): return 0.5, words.REASON",
    }
    setup = setup_of(
        tmp_path,
        {"type": "custom-script", "config": {"path": "checks/near.py:near", "memoryLimitMb": 30, **PATIENT}},
        files,
    )
    assert result_of(setup) == Score(0.5, "Close.")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return actual['n']", "TypeError: 'NoneType' object is not subscriptable (its line 3)"),
        ("return float('nan')", "nan, which is no score"),
        ("return 1.5", "1.5, which is no score"),
        ("return '1'", "'1', which is no score"),
        ("pass", "None, which is no score"),
        ("sys.exit(0)", "SystemExit"),
        ("os._exit(3)", "exit status 3"),
        ("return len(b'x' * 20_000_000) > 0", "`memoryLimitMb` (10)"),
        ("x = []\n    while True: x.append([0] * 100)", "`memoryLimitMb` (10)"),
        ("x = None\n    while True: x = (x,)", "`memoryLimitMb` (10)"),
        (
            "import mmap; m = mmap.mmap(-1, 40_000_000); [m.write(b'x' * 1000) for _ in range(40_000)]; time.sleep(60)",
            "`memoryLimitMb` (10)",
        ),
    ],
)
def test_a_script_that_fails_is_unavailable(body, cause, tmp_path):
    result = run(tmp_path, body)
    assert isinstance(result, Unavailable) and cause in result.reason


@pytest.mark.parametrize(
    "library",
    [
        "import os; os._exit(1)",
        "table = b'x' * 20_000_000",
        "raise ImportError('libblas.so: failed to map segment from shared object')",
        "import mmap, time; m = mmap.mmap(-1, 20_000_000); [m.write(b'x' * 999) for _ in range(20000)]; time.sleep(60)",
    ],
)
def test_a_library_that_does_not_fit_is_named_with_the_limit(library, tmp_path):
    files = {"check.py": "import decimal, heavy\ndef check(e, a): return 1", "heavy.py": library}
    reason = result_of(
        setup_of(tmp_path, {"type": "custom-script", "config": {"path": "check.py:check", **PATIENT}}, files)
    ).reason
    assert "while importing `heavy`. Imports count towards `memoryLimitMb` (10)" in reason


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("import numpy; return 1", "while importing `numpy`"),
        ("import no_such_library", "ModuleNotFoundError: No module named 'no_such_library' (its line 3)"),
        ("import colorsys; os._exit(3)", "without a score (exit status 3)"),
    ],
)
def test_an_import_is_blamed_only_when_it_is_the_cause(body, cause, tmp_path):
    assert cause in run(tmp_path, body).reason


def test_memory_is_counted_above_the_start_up_use_and_the_data(tmp_path):
    assert run(tmp_path, "return len(b'x' * 20_000_000) > 0", memoryLimitMb=30).value == 1
    assert run(tmp_path, "return len(actual) > 0", actual="x" * 5_000_000, memoryLimitMb=1).value == 1


@pytest.mark.parametrize("body", ["while True: pass", "signal.alarm(0); time.sleep(60)"])
def test_a_script_is_killed_past_its_time(body, tmp_path):
    assert run(tmp_path, body, timeoutMs=100) == Unavailable("The script ran past `timeoutMs` (100) and was killed.")


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_no_process_outlives_a_case_that_was_given_up(tmp_path):
    function = "import os, time\ndef score(e, a): os.fork(); os.mkdir(f'pid-{os.getpid()}'); time.sleep(60)"
    setup = setup_of(tmp_path, {"type": "custom-script", "config": {"function": function, **PATIENT}})

    async def start_and_cancel():
        scoring = asyncio.create_task(
            apply_checks(setup.scorers.checks(setup.dataset.rows[0], Observation()), None, print)
        )
        while len(started := list(tmp_path.glob("pid-*"))) < 2 and not scoring.done():
            await asyncio.sleep(0.01)
        return [psutil.Process(int(path.name[4:])) for path in started]

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    processes = asyncio.run(start_and_cancel())
    assert len(processes) == 2
    wait_until(lambda: all(map(has_ended, processes)), 20)  # sooner than they would time out
