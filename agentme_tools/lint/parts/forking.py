"""Running jobs side by side, each in a forked process that ends with it, so that its memory needs no collecting."""

import multiprocessing
import signal
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

T = TypeVar("T")


def run_forked(jobs: Sequence[Callable[[], T]], at_once: int) -> list[T | None]:
    """Each job's result, or None where its process died. They start in the order given."""
    fork = multiprocessing.get_context("fork")
    results: list[T | None] = [None] * len(jobs)
    waiting = list(enumerate(jobs))[::-1]
    running: dict[Any, tuple[int, BaseProcess]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                index, job = waiting.pop()
                receiver, sender = fork.Pipe(duplex=False)
                process = fork.Process(target=_work, args=(job, sender), daemon=True)
                process.start()
                sender.close()
                running[receiver] = index, process
            for ready in wait(list(running)):
                results[running.pop(ready)[0]] = _receive(ready)
    finally:
        for _, unfinished in running.values():
            unfinished.kill()
    return results


def _work(job: Callable[[], object], sender: "Connection[Any, Any]") -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The parent says that the run was interrupted.
    try:
        sender.send(job())
    except Exception:
        sender.close()  # The parent runs it again, and reports the fault.


def _receive(receiver: Any) -> Any:
    with receiver:
        try:
            return receiver.recv()
        except (EOFError, OSError):
            return None
