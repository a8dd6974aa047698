"""What waits to be written to one store, and the few threads that write it. Both stay bounded if the store is down."""

import atexit
import math
import os
import threading
import time
from collections import Counter
from typing import Protocol

from agentme_tools.files.plain_text import counted
from agentme_tools.runtime.compat import logger
from agentme_tools.runtime.compat.mlflow_traces import drop_traces_at_exit_if
from agentme_tools.runtime.runs.store import sqlite_path, without_password

SERVER_THREADS = 8
BUSY_SERVER_THREADS = 24
"""For a server that has answered while more runs than that were waiting for it."""
MAX_RUNS = 1000
"""That may wait for a store which has stalled."""
MAX_VERDICTS = 100_000
GRACE = 0.3
"""Seconds granted to a store that has already stalled a run: at exit, and while a thread is free to try it."""


class Writer(Protocol):
    def write_next(self) -> None:
        """Make one call to the store, on a thread of the backlog."""

    def finish(self, deadline: float) -> bool:
        """The process is ending: write what can be, and count the rest as dropped. Returns whether all is written."""


class Backlog:
    """`lock` guards all of this, and the state of the store's writers."""

    def __init__(self, uri: str) -> None:
        self.uri = uri
        self.is_local = sqlite_path(uri) is not None
        self.lock = threading.RLock()
        self.stalled = False
        self.has_answered = False
        self.is_being_probed = False
        self.useful_seconds = 0.0
        """For how long the runs in the queue have waited behind calls that were answered."""
        self.verdicts = 0
        self.dropped: Counter[str] = Counter()
        self._is_busy = False
        self._threads = 0
        self._changed = threading.Condition(self.lock)
        self._due: dict[Writer, float] = {}
        self._served: set[Writer] = set()
        self._warned: set[str] = set()

    @property
    def is_full(self) -> bool:
        return self.stalled and len(self._due) >= MAX_RUNS

    @property
    def has_free_thread(self) -> bool:
        return len(self._served) < self._max_threads

    @property
    def _max_threads(self) -> int:
        if self.is_local:  # SQLite has one writer at a time, and a queue is fairer and quicker than its polling
            return 1
        return BUSY_SERVER_THREADS if self._is_busy and not self.stalled else SERVER_THREADS

    def is_serving(self, writer: Writer) -> bool:
        return writer in self._served

    def schedule(self, writer: Writer, delay: float) -> None:
        """Have `write_next` called within `delay` seconds, or as soon after as a thread is free."""
        with self.lock:
            if (due := time.monotonic() + delay) < self._due.get(writer, math.inf):
                self._due[writer] = due
                if writer not in self._served:
                    self._wake_a_thread()

    def note_stall(self) -> None:
        self.stalled = True
        drop_traces_at_exit_if(_any_store_stalled)

    def note_answer(self, useful_seconds: float) -> None:
        self.stalled, self.has_answered = False, True
        self._is_busy = len(self._due) + len(self._served) > SERVER_THREADS
        self.useful_seconds += useful_seconds / max(len(self._served), 1)
        self._warned.clear()
        if self.verdicts < MAX_VERDICTS / 2:
            self._report_dropped("is keeping up again. Until now")

    def warn(self, kind: str, problem: str, error: BaseException | None = None) -> None:
        """One warning of each kind until the store answers again, however many runs meet the problem."""
        if kind not in self._warned:
            self._warned.add(kind)
            cause = f" {type(error).__name__}: {str(error)[:500]}" if error else ""
            logger.warning("%s", without_password(f"The MLflow store at {self.uri} {problem}{cause}"))

    def finish(self, deadline: float) -> None:
        with self.lock:
            writers = list({*self._due, *self._served})
        finished = [writer.finish(deadline) for writer in writers]
        with self.lock:
            self._report_dropped("had not answered when the process ended, so" if not all(finished) else "failed, so")

    def _report_dropped(self, when: str) -> None:
        if losses := [counted(number, kind) for kind, number in self.dropped.items() if number]:
            self.dropped.clear()
            self.warn(f"dropped {when}", f"{when} this was dropped: {', '.join(losses)}.")

    def _wake_a_thread(self) -> None:
        if self._threads > len(self._served):
            self._changed.notify()
        elif self._threads < self._max_threads:
            try:
                threading.Thread(target=self._work, name="agentme-mlflow", daemon=True).start()
                self._threads += 1
            except RuntimeError as error:  # out of threads, or the interpreter is shutting down
                self.warn("thread", "can't be written to now.", error)

    def _work(self) -> None:
        writer = None
        while writer := self._take_next(after=writer):
            writer.write_next()

    def _take_next(self, after: Writer | None) -> Writer | None:
        """Waits until a writer is due. None ends the thread."""
        with self.lock:
            self._served -= {after}
            while waiting := [writer for writer in self._due if writer not in self._served]:
                first = min(waiting, key=self._due.__getitem__)
                if (delay := self._due[first] - time.monotonic()) > 0:
                    self._changed.wait(delay)
                    continue
                del self._due[first]
                self._served.add(first)
                if len(waiting) > 1:
                    self._wake_a_thread()
                return first
            self._threads -= 1
            return None


_backlogs: dict[str, Backlog] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_backlogs.clear)  # a child has none of their threads


def backlog_of(uri: str) -> Backlog:
    return _backlogs.get(uri) or _backlogs.setdefault(uri, Backlog(uri))


def _any_store_stalled() -> bool:
    return any(backlog.stalled for backlog in _backlogs.copy().values())


@atexit.register
def _finish_at_exit() -> None:
    deadline = time.monotonic() + GRACE
    for backlog in _backlogs.copy().values():
        backlog.finish(deadline)
