"""Threads for calls that may never return."""

import asyncio
import queue
import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from agentme_tools.runtime.compat.cpython import excuse_from_exit

T = TypeVar("T")


class DaemonExecutor(ThreadPoolExecutor):
    """Has a thread for every call at once, and waits for none at exit: a hung call holds up only itself.

    It is a `ThreadPoolExecutor` because asyncio accepts nothing else as a loop's default.
    """

    def __init__(self) -> None:
        super().__init__(1)
        self._calls: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._running: set[Future[Any]] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        self._running.add(future)
        future.add_done_callback(self._running.discard)
        self._calls.put((future, partial(fn, *args, **kwargs)))
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._serve, name="agentme-call", daemon=True).start()
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._calls.put(None)

    def _serve(self) -> None:
        while item := self._calls.get():
            future, call = item
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except StopIteration as error:
                    # asyncio can't put this one in a future, and would leave the caller waiting.
                    future.set_exception(RuntimeError(f"the call raised {error!r}"))
                except BaseException as error:
                    future.set_exception(error)
            self._idle.release()
        self._calls.put(None)


def leave_pool_threads_behind(older: Collection[threading.Thread]) -> None:
    """LangGraph runs parallel nodes in a pool. The threads that a call has started are daemons, like its own."""
    excuse_from_exit(lambda worker: worker.daemon and worker not in older)


def in_background(call: Callable[[], T]) -> Future[T]:
    with DaemonExecutor() as executor:
        return executor.submit(call)


async def in_thread(call: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, a call that hangs blocks no later one, and lets the process exit."""
    return await asyncio.wrap_future(in_background(partial(copy_context().run, call)))
