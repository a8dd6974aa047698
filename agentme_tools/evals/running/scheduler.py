"""Running cases concurrently on an event loop of their own, watched from the caller's thread.

The caller's thread runs none of the user's code. So it always hears Ctrl-C, and it can leave behind a loop that an
async function has blocked, which no asyncio timeout can end.
"""

import asyncio
import atexit
import contextvars
import os
import threading
import time
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from agentme_tools.evals.model.results import CaseResult
from agentme_tools.evals.model.row import Case
from agentme_tools.evals.resilience.accounts import AccountError
from agentme_tools.evals.resilience.threads import DaemonExecutor, leave_pool_threads_behind

TICK = 0.1
_SHORTEST_STALL = 2.0
_CLEAN_UP_SECONDS = 0.5

_running_case: contextvars.ContextVar[Case | None] = contextvars.ContextVar("agentme_case", default=None)

_idle_loops: list[asyncio.AbstractEventLoop] = []
"""A client's connections belong to the loop that opened them, so the next run goes on with the last run's loop."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_loops.clear)

Finished = tuple[Case, CaseResult]


@dataclass
class Slot:
    """A case's time on the loop."""

    case: Case
    abandoned: threading.Event
    """Once it is set, the case belongs to someone else, and nothing may be saved."""
    lost: float = 0.0
    """The seconds for which other cases blocked the loop. They don't count against this one's deadline."""


class Work(Protocol):
    async def run(self, slot: Slot) -> CaseResult:
        """Finish a case."""

    def give_up(self, case: Case) -> CaseResult:
        """Finish a case whose code has blocked the loop past its deadline."""


def run_cases(
    cases: Sequence[Case], work: Work, concurrency: int, timeout: float
) -> Generator[list[Finished], None, None]:
    """Yields, at every tick, the cases that have finished since the last."""
    waiting = {case.position: case for case in cases}
    while waiting:
        loop = _LoopThread(list(waiting.values()), work, concurrency)
        try:
            while waiting and not loop.abandoned.is_set():
                ended = loop.ended.wait(TICK)
                blockers = loop.watch(patience=max(timeout, _SHORTEST_STALL))
                if blockers:
                    loop.abandon()
                finished = [loop.finished.popleft() for _ in range(len(loop.finished))]
                finished += [(case, work.give_up(case)) for case in blockers]
                yield [(case, result) for case, result in finished if waiting.pop(case.position, None)]
                if ended and loop.error:
                    raise loop.error
            if not loop.abandoned.is_set():
                loop.ended.wait(_SHORTEST_STALL)  # for the loop to be free for the next run
        finally:
            loop.abandon()


class _LoopThread:
    def __init__(self, cases: Sequence[Case], work: Work, concurrency: int) -> None:
        self.finished: deque[Finished] = deque()
        self.ended, self.abandoned = threading.Event(), threading.Event()
        self.error: BaseException | None = None
        self._queue, self._work, self._workers = iter(cases), work, min(concurrency, len(cases))
        self._may_have_hung = False
        self._in_flight: dict[int, Slot] = {}
        self._owners: WeakKeyDictionary[asyncio.Task[Any], Case | None] = WeakKeyDictionary()
        self._has_beaten, self._watched = True, time.monotonic()
        self._held_for = 0.0
        self._last_holder: Case | None = None
        self._loop = _take_loop()
        self._executor, self._older_threads = DaemonExecutor(), set(threading.enumerate())
        self._loop.set_default_executor(self._executor)
        if not hasattr(asyncio.Task, "get_context"):
            self._loop.set_task_factory(self._create_owned_task)
        self._main = self._loop.create_task(self._run_workers())
        threading.Thread(target=self._serve, name="agentme-cases", daemon=True).start()

    def watch(self, patience: float) -> list[Case]:
        """Call at every tick. Returns the cases that have held the loop for longer than `patience`."""
        stalled, self._has_beaten = not self._has_beaten, False
        # Capped, so that a suspended process or a sleeping laptop is no stall.
        passed, self._watched = min(time.monotonic() - self._watched, 5 * TICK), time.monotonic()
        holder = self._holder() if stalled else None
        self._held_for = self._held_for + passed if stalled and holder is self._last_holder else 0.0
        self._last_holder = holder
        slots = list(self._in_flight.copy().values()) if stalled else []
        for slot in slots:
            slot.lost += passed if holder is not None and slot.case is not holder else 0
        if self._held_for <= patience:
            return []
        return [slot.case for slot in slots if slot.case is holder] or [slot.case for slot in slots]

    def _holder(self) -> Case | None:
        """The case whose task is running, if that is known."""
        if (task := asyncio.current_task(self._loop)) is None:
            return None
        context = getattr(task, "get_context", None)
        return context().get(_running_case) if context else self._owners.get(task)

    def abandon(self) -> None:
        self.abandoned.set()
        if self._executor.is_busy or self._in_flight or self._may_have_hung:
            leave_pool_threads_behind(self._older_threads)
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._main.cancel)

    def _serve(self) -> None:
        asyncio.set_event_loop(self._loop)
        self._beat()
        try:
            _complete(self._main)
        except BaseException as error:
            self.error = error
        self._next_beat.cancel()
        # After a sound run, tasks that are left belong to the user's clients, which the next run may need.
        is_sound = self.error is None and not self._may_have_hung
        if is_sound or _cancel_tasks(self._loop):
            _idle_loops.append(self._loop)
        else:
            _close(self._loop)
        self._executor.shutdown()
        self.ended.set()

    def _beat(self) -> None:
        self._has_beaten = True
        self._next_beat = self._loop.call_later(TICK / 4, self._beat)

    async def _run_workers(self) -> None:
        await asyncio.gather(*(self._work_through_queue() for _ in range(self._workers)))

    async def _work_through_queue(self) -> None:
        for case in self._queue:
            if self.abandoned.is_set() or self.error:
                return
            _running_case.set(case)
            self._owners[asyncio.current_task() or self._main] = case
            slot = self._in_flight[case.position] = Slot(case, self.abandoned)
            try:
                result = await self._work.run(slot)
            except AccountError as error:  # no new case starts, and those under way are paid for, so they finish
                self.error = self.error or error
                del self._in_flight[case.position]
                return
            self.finished.append((case, result))
            self._may_have_hung |= result.observation.stop == "timeout" or any(s.value is None for s in result.scores)
            del self._in_flight[case.position]
            await asyncio.sleep(0)  # a case that never waited must not keep the others, or the heartbeat, waiting

    def _create_owned_task(self, loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> asyncio.Task[Any]:
        """Python 3.11 can't read a task's context from outside."""
        task = asyncio.Task(coroutine, loop=loop, **options)
        self._owners[task] = _running_case.get()
        return task


def _take_loop() -> asyncio.AbstractEventLoop:
    try:
        return _idle_loops.pop()
    except IndexError:
        return asyncio.new_event_loop()


def _complete(task: asyncio.Task[Any]) -> None:
    while not task.done():
        # A node's sys.exit() leaves through the loop as well as through its own task, where it is counted.
        with suppress(SystemExit):
            task.get_loop().run_until_complete(task)
    task.result()


def _cancel_tasks(loop: asyncio.AbstractEventLoop) -> bool:
    """Whether they all ended."""
    with suppress(BaseException):
        if leftovers := asyncio.all_tasks(loop):
            for task in leftovers:
                task.cancel()
            _complete(loop.create_task(asyncio.wait(leftovers, timeout=_CLEAN_UP_SECONDS)))
    return not asyncio.all_tasks(loop)


def _close(loop: asyncio.AbstractEventLoop) -> None:
    loop.set_exception_handler(lambda *_: None)
    loop.close()


@atexit.register
def _close_idle_loops() -> None:
    while _idle_loops:
        _cancel_tasks(loop := _idle_loops.pop())
        _close(loop)
