"""Sharing jobs out between this process and others, where that is quicker."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from agentme_tools.lint.engine.jobs import Job

if TYPE_CHECKING:
    from multiprocessing.sharedctypes import Synchronized

_Done = TypeVar("_Done")
_SECONDS_WORTH_A_PROCESS = 0.25
_CHUNKS_PER_PROCESS = 12

_inherited: Callable[[], object]
"""What a worker is to do. It has that from the process that forks it."""


def shared_out(seconds: Mapping[Job, float], work: Callable[[Iterable[Job]], _Done]) -> list[_Done]:
    """Call `work` once in each process, with jobs that it takes as it goes. One that dies gives nothing."""
    global _inherited
    # Only Linux forks safely, and starting Python anew costs more than most projects' jobs.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    beside_the_longest = sum(seconds.values()) - max(seconds.values(), default=0)
    if (helpers := min(cores - 1, int(beside_the_longest / _SECONDS_WORTH_A_PROCESS))) < 1:
        return [work(seconds)]
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    # What every process needs is loaded once, here.
    for module in ("source.lowering.statements", "source.modules", "workflow.recovery.project"):
        import_module(f"agentme_tools.{module}")
    chunks, forking, done = _chunks(seconds, helpers + 1), get_context("fork"), []
    with suppress(OSError, BrokenExecutor), ProcessPoolExecutor(helpers, forking, _start_worker) as pool:
        taken = forking.Value("i", 0)
        _inherited = own_share = partial(work, _take(chunks, taken))
        others = [pool.submit(_work) for _ in range(helpers)]
        try:
            done.append(own_share())
        finally:
            taken.value = len(chunks)  # After an interrupt, the others take no more.
        done += (other.result() for other in others)
    return done


def _chunks(seconds: Mapping[Job, float], processes: int) -> list[list[Job]]:
    """Files that lie side by side import the same modules, so a process that takes them together parses less."""
    size, filled = sum(seconds.values()) / (processes * _CHUNKS_PER_PROCESS), 0.0
    chunks: list[list[Job]] = [[]]
    for job, cost in seconds.items():
        if chunks[-1] and filled + cost > size:
            chunks.append([])
            filled = 0.0
        chunks[-1].append(job)
        filled += cost
    return sorted(chunks, key=lambda chunk: -max(map(seconds.__getitem__, chunk)))


def _take(chunks: list[list[Job]], taken: "Synchronized[int]") -> Iterator[Job]:
    while True:
        with taken.get_lock():
            index, taken.value = taken.value, taken.value + 1
        if index >= len(chunks):
            return
        yield from chunks[index]


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The parent says that the run was interrupted.


def _work() -> Any:
    return _inherited()
