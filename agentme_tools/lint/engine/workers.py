"""Sharing jobs out between processes, where that is quicker."""

import gc
import os
import signal
import sys
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeVar

from agentme_tools.lint.engine.jobs import Job

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_Done = TypeVar("_Done")
_SECONDS_WORTH_A_PROCESS = 0.25
_OBJECTS_PER_PROCESS = 1_200_000
"""A worker then makes way for a new one. To collect its garbage would take a third as long as making it did."""


def processes_for(seconds: Mapping[Job, float]) -> int:
    """How many are worth starting, for jobs that may take so long. Only Linux forks safely."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    beside_the_longest = sum(seconds.values()) - max(seconds.values(), default=0)
    return min(cores, 1 + int(beside_the_longest / _SECONDS_WORTH_A_PROCESS))


def shared_out(seconds: Mapping[Job, float], processes: int, work: Callable[[Iterable[Job]], _Done]) -> list[_Done]:
    """Call `work` in other processes, each with jobs that it takes as it goes. One that fails gives nothing."""
    from multiprocessing import get_context
    from multiprocessing.connection import wait

    jobs, forking, parent, done = list(seconds), get_context("fork"), os.getpid(), []
    running: dict[Any, tuple[Any, list[int]]] = {}

    def take(order: list[int]) -> Iterator[Job]:
        limit = gc.get_count()[0] + _OBJECTS_PER_PROCESS
        # Two may take the same job, which costs less than a lock that a killed process could keep.
        for index in (index for index in order if not is_taken[index]):
            is_taken[index] = True
            yield jobs[index]
            if gc.get_count()[0] > limit or os.getppid() != parent:
                return

    def serve(order: list[int], answer: "Connection") -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # The parent says that the run was interrupted.
        for inherited in running:
            inherited.close()  # Or else, with the parent killed, sending would wait for ever.
        with suppress(Exception):
            answer.send(work(take(order)))

    def start(order: list[int]) -> None:
        results, answer = forking.Pipe(duplex=False)
        with answer:
            running[results] = forking.Process(target=serve, args=(order, answer), daemon=True), order
            running[results][0].start()

    try:
        with suppress(OSError):
            is_taken = forking.RawArray("b", len(jobs))
            for order in _orders(list(seconds.values()), processes):
                start(order)
            while running:
                results: Any = wait(list(running))[0]
                with suppress(EOFError), results:
                    done.append(results.recv())
                    if not all(is_taken):
                        start(running[results][1])
                running.pop(results)[0].join()
    finally:
        for process, _ in running.values():
            if process.is_alive():
                process.kill()
    return done


def _orders(seconds: list[float], processes: int) -> Iterator[list[int]]:
    """Each takes the longest jobs first, and then its own stretch: files side by side import the same modules."""
    indices, ends = list(range(len(seconds))), list(accumulate(seconds))
    longest = sorted((at for at in indices if seconds[at] > ends[-1] / (8 * processes)), key=lambda at: -seconds[at])
    for number in range(processes):
        first = bisect(ends, ends[-1] * number / processes)
        yield [*longest, *indices[first:], *reversed(indices[:first])]
