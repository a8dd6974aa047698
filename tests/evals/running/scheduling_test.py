import asyncio
import threading

import pytest

from agentme_tools.evals import Score
from agentme_tools.evals.running.calling import CaseRunner
from tests.support.case_clock import TIMEOUT
from tests.support.eval_project import numbered_rows, wait_until
from tests.support.provider_server import ProviderServer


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
def test_a_hung_target_times_out_and_the_others_go_on(project, clock, never, kind):
    def hang(text):
        if text == "q2":
            clock.pass_time()
            never.wait()
        return text.upper()

    async def hang_async(text):
        while text == "q2" and not never.is_set():
            if kind == "blocks the loop":
                await asyncio.create_task(block())
            try:
                clock.pass_time()
                await asyncio.sleep(1000)
            except asyncio.CancelledError:
                if kind == "async":
                    raise
        return text.upper()

    async def block():
        clock.is_loop_blocked = True
        never.wait()

    run = project.run(hang if kind == "sync" else hang_async, timeout=TIMEOUT, concurrency=2)
    assert outcomes(run) == ["passed", "failed", "passed", "passed"]
    assert (run.cases[1].observation.stop, run.cases[1].reason[:9]) == ("timeout", "timed out")


@pytest.mark.parametrize("is_async", [False, True])
def test_the_deadline_covers_the_scorers_too(project, clock, never, is_async):
    def slow(output):
        if output == "Q2":
            clock.pass_time()
            clock.is_loop_blocked = is_async
            never.wait()
        return Score(1, "done")

    async def blocking(output):
        return slow(output)

    run = project.run(str.upper, scorers=[blocking if is_async else slow], timeout=TIMEOUT)
    assert outcomes(run) == ["passed", "inconclusive", "passed", "passed"]


def test_time_that_other_cases_block_the_loop_for_counts_against_no_deadline(project, clock, monkeypatch):
    slots, run_case, unblocked = {}, CaseRunner.run, asyncio.Event()
    monkeypatch.setattr(CaseRunner, "run", lambda self, slot: run_case(self, slots.setdefault(slot.case.row.id, slot)))

    async def target(text):
        if text == "q2":
            clock.is_loop_blocked = True
            wait_until(lambda: slots["001"].lost)
            clock.is_loop_blocked = False
            clock.pass_time(1000.25, slots["001"].case)
            unblocked.set()
        await unblocked.wait()
        return text.upper()

    assert outcomes(project.run(target, timeout=1000, limit=2)) == ["passed", "passed"]


def test_a_late_answer_is_no_answer(project, clock):
    async def target(text):
        clock.pass_time()
        return text.upper()

    assert project.run(target, limit=1).cases[0].observation.stop == "timeout"


def test_an_async_client_serves_one_run_after_another(project, monkeypatch):
    monkeypatch.setattr("tests.support.provider_server._Handler.protocol_version", "HTTP/1.1")  # keeps connections open
    with ProviderServer(reply=lambda _: "Q1") as server:
        model = server.chat_model()

        async def target(text):
            return await model.ainvoke(text)

        runs = [project.run(target, limit=1, retries=0) for _ in range(3)]
    assert [outcomes(run) for run in runs] == [["passed"]] * 3


def test_a_clients_background_task_outlives_the_run_that_started_it(project):
    requests, servers = asyncio.Queue(), []

    async def serve():
        while request := await requests.get():
            request[1].set_result(request[0].upper())

    async def target(text):
        servers[:] = servers or [asyncio.create_task(serve())]
        assert not servers[0].done()
        requests.put_nowait((text, answer := asyncio.get_running_loop().create_future()))
        return await answer

    async def stop_serving(text):
        requests.put_nowait(None)
        await servers[0]
        return text.upper()

    assert [project.run(step).result for step in (target, target, stop_serving)] == ["PASS"] * 3
