import asyncio
import threading
import time

import pytest

from agentme_tools.evals import Score
from tests.support.eval_project import numbered_rows


def outcomes(run):
    return [case.outcome for case in run.cases]


@pytest.mark.parametrize("is_async", [False, True])
def test_as_many_cases_run_at_once_as_asked_and_no_more(project, is_async):
    barrier, running, peaks = threading.Barrier(40, timeout=60), set(), []

    def target(text):
        running.add(text)
        barrier.wait()
        peaks.append(len(running))
        running.remove(text)
        return text.upper()

    async def async_target(text):
        return await asyncio.to_thread(target, text)

    project.write_rows(numbered_rows(80))
    assert project.run(async_target if is_async else target, concurrency=40).result == "PASS"
    assert max(peaks) == 40


@pytest.fixture
def never():
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize("kind", ["sync", "async", "deaf to cancellation", "blocks the loop"])
def test_a_hung_target_times_out_and_the_others_go_on(project, never, kind):
    def hang(text):
        if text == "q2":
            never.wait()
        return text.upper()

    async def hang_async(text):
        await asyncio.sleep(0.05 if text == "q1" else 0)
        while text == "q2" and not never.is_set():
            if kind == "blocks the loop":
                await asyncio.create_task(block())
            try:
                await asyncio.sleep(1000)
            except asyncio.CancelledError:
                if kind == "async":
                    raise
        return text.upper()

    async def block():
        never.wait()

    run = project.run(hang if kind == "sync" else hang_async, timeout=1, concurrency=2)
    assert outcomes(run) == ["passed", "failed", "passed", "passed"]
    assert (run.cases[1].observation.stop, run.cases[1].reason[:9]) == ("timeout", "timed out")


@pytest.mark.parametrize("is_async", [False, True])
def test_the_deadline_covers_the_scorers_too(project, never, is_async):
    def slow(output):
        return Score(never.wait() if output == "Q2" else 1, "done")

    async def blocking(output):
        return slow(output)

    run = project.run(str.upper, scorers=[blocking if is_async else slow], timeout=1)
    assert outcomes(run) == ["passed", "inconclusive", "passed", "passed"]


def test_time_that_other_cases_block_the_loop_for_counts_against_no_deadline(project):
    async def target(text):
        time.sleep(0.6)
        await asyncio.sleep(0)
        return text.upper()

    assert project.run(target, timeout=2).result == "PASS"


def test_a_late_answer_is_no_answer(project):
    async def target(text):
        time.sleep(0.3)
        return text.upper()

    assert project.run(target, timeout=0.1, limit=1).cases[0].observation.stop == "timeout"
