"""Writing to one MLflow run from a background thread, so that no store can fail a workflow or hold it for long."""

import atexit
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from typing import TYPE_CHECKING

from agentme_tools.conventions import FindingLevel
from agentme_tools.runtime.runs.probe import NOT_ANSWERING, symptom_of
from agentme_tools.runtime.runs.routing import logger
from agentme_tools.runtime.runs.store import sqlite_path, without_password
from agentme_tools.runtime.runs.tracing import drop_traces_at_exit_if
from agentme_tools.runtime.verdicts.metrics import VerdictCounter
from agentme_tools.runtime.verdicts.model import JudgeVerdict

if TYPE_CHECKING:
    from mlflow import MlflowClient

Call = Callable[["MlflowClient"], object]

PATIENCE = 2.8
"""Seconds that one run waits, in all, for a store that doesn't keep up."""
GRACE = 0.3
"""Seconds granted beyond that: at exit, and to a store that has already stalled another run."""
LINGER = 1.0
"""Seconds that a verdict waits for others to share its batch."""

_PROMPT_ANSWER = 1.0  # a server that takes this long is busy, not broken
_BRIEF_WAIT = 0.4
_VERDICTS_PER_BATCH = 111  # nine rows each, and a store takes 1000 rows in one call
_RETRY_PAUSES = (0.05, 0.2)
_POLL = 0.05


class _Store:
    """What the writers of one store share."""

    def __init__(self, uri: str) -> None:
        self.is_local = sqlite_path(uri) is not None
        # SQLite has one writer at a time, and a lock is fairer and quicker than its polling.
        self.turn: AbstractContextManager[object] = threading.Lock() if self.is_local else nullcontext()
        self.useful_seconds = 0.0
        self.stalled = False
        self.has_answered = False


@cache
def _store_at(uri: str) -> _Store:
    return _Store(uri)


class RunWriter:
    """Queues verdicts and calls for one run, and carries them out in order. No method raises."""

    def __init__(self, uri: str, *, run_id: str | None = None, counter: VerdictCounter | None = None) -> None:
        self.run_id = run_id
        self._uri = uri
        self._store = _store_at(uri)
        self._counter = counter or VerdictCounter()
        self._process = os.getpid()
        self._changed = threading.Condition()
        self._verdicts: deque[tuple[str, FindingLevel, list[FindingLevel], int]] = deque()
        self._calls: deque[tuple[str, Call]] = deque()
        self._working = False
        self._hurried = False
        self._abandoned = False
        self._patience = PATIENCE
        self._symptom = NOT_ANSWERING
        self._useful_seconds = 0.0
        self._warned: set[str] = set()

    @property
    def patience(self) -> float:
        """The seconds that this run may still wait."""
        return min(self._patience, GRACE) if self._store.stalled else self._patience

    def probe_store(self) -> None:
        """Start on the wait for a dead store now, so that it passes while MLflow is imported."""

        def probe() -> None:
            symptom = symptom_of(self._uri, PATIENCE)
            with self._changed:
                if symptom and not self._store.has_answered:
                    self._symptom, self._patience = symptom, 0

        if not self._store.has_answered:
            with suppress(RuntimeError):  # out of threads, which the first write will report
                threading.Thread(target=probe, name="agentme-probe", daemon=True).start()

    def add(self, node: str, verdict: JudgeVerdict) -> None:
        if os.getpid() != self._process:
            self._warn("can't take verdicts from a forked process. Open a run in that process.")
            return
        entry = (node, verdict.verdict, [finding.level for finding in verdict.findings], int(time.time() * 1000))
        with self._changed:
            if not self._abandoned:
                self._verdicts.append(entry)
                self._start()

    def call(self, purpose: str, call: Call) -> None:
        """Queue a call. Until one of them has set `run_id`, a failure abandons the run."""
        with self._changed:
            if not self._abandoned:
                self._calls.append((purpose, call))
                self._start()

    def abandon(self, error: BaseException) -> None:
        self._warn("failed to open a run, so the workflow goes on without one.", error)
        with self._changed:
            self._abandoned = True
            self._verdicts.clear()
            self._calls.clear()

    def flush(self) -> bool:
        """Wait until all is written or patience runs out, and say which. Prompt answers cost no patience."""
        if os.getpid() != self._process:
            return False
        with self._changed:
            self._hurry()
            started = self._stall_clock()
            while self._working:
                if self._stall_clock() - started >= self.patience:
                    self._patience = 0
                    self._store.stalled = True
                    _stalled_stores.add(self._store)
                    drop_traces_at_exit_if(_any_store_stalled)
                    self._warn(
                        f"{self._symptom}. The workflow goes on and so does logging, in the background; "
                        "what is unwritten when the process ends is lost."
                    )
                    return False
                self._changed.wait(_POLL)
            if (waited := self._stall_clock() - started) > _BRIEF_WAIT:
                self._patience = max(0, self._patience - waited)
            return True

    def _stall_clock(self) -> float:
        """Time, less what went into useful work. On a local store that includes the work of the runs ahead."""
        return time.monotonic() - (self._store.useful_seconds if self._store.is_local else self._useful_seconds)

    def _hurry(self) -> None:
        self._hurried = self._working
        self._changed.notify_all()

    def _start(self) -> None:
        if self._working:
            return
        self._working = True
        _busy.add(self)
        try:
            threading.Thread(target=self._work, name="agentme-mlflow", daemon=True).start()
        except RuntimeError as error:  # out of threads, or the interpreter is shutting down
            self._working = False
            _busy.discard(self)
            self._warn("can't be written to now.", error)

    def _work(self) -> None:
        while True:
            with self._changed:
                if self._verdicts:
                    self._changed.wait_for(lambda: self._hurried, LINGER)
                if self._verdicts and self.run_id is not None:
                    purpose, call, is_bulk = "log verdicts", *self._next_batch(self.run_id)
                elif self._calls:
                    purpose, call, is_bulk = *self._calls.popleft(), False
                else:
                    self._working = self._hurried = False
                    _busy.discard(self)
                    self._changed.notify_all()
                    return
            self._attempt(purpose, call, is_bulk)

    def _next_batch(self, run_id: str) -> tuple[Call, bool]:
        batch = [self._verdicts.popleft() for _ in range(min(len(self._verdicts), _VERDICTS_PER_BATCH))]
        rows = [(row, at) for node, level, findings, at in batch for row in self._counter.rows(node, level, findings)]

        def log(client: "MlflowClient") -> None:
            from mlflow.entities import Metric

            metrics = [Metric(row.key, row.value, at, row.step) for row, at in rows]
            client.log_batch(run_id, metrics=metrics, synchronous=True)

        return log, len(batch) == _VERDICTS_PER_BATCH

    def _attempt(self, purpose: str, call: Call, is_bulk: bool) -> None:
        """Repeating a write is safe, because MLflow merges equal rows."""
        for pause in (*(() if self._warned else _RETRY_PAUSES), None):
            try:
                from mlflow import MlflowClient

                with self._store.turn:
                    started = time.monotonic()
                    call(MlflowClient(self._uri))
                    self._note_answer(time.monotonic() - started, is_bulk)
            except Exception as error:
                if pause is not None:
                    time.sleep(pause)
                elif self.run_id is None:
                    self.abandon(error)
                else:
                    self._warn(f"failed to {purpose}, so run {self.run_id} is incomplete.", error)
            else:
                return

    def _note_answer(self, seconds: float, is_bulk: bool) -> None:
        self._store.stalled, self._store.has_answered = False, True
        if self._store.is_local or is_bulk or seconds < _PROMPT_ANSWER:
            self._store.useful_seconds += seconds
            self._useful_seconds += seconds
            self._patience = max(self._patience, GRACE)

    def _warn(self, problem: str, error: BaseException | None = None) -> None:
        if problem not in self._warned:
            self._warned.add(problem)
            cause = f" {type(error).__name__}: {str(error)[:500]}" if error else ""
            logger.warning("%s", without_password(f"The MLflow store at {self._uri} {problem}{cause}"))


_busy: set[RunWriter] = set()
_stalled_stores: set[_Store] = set()


def _any_store_stalled() -> bool:
    return any(store.stalled for store in _stalled_stores.copy())


@atexit.register
def _finish_at_exit() -> None:
    writers = [writer for writer in _busy.copy() if writer._process == os.getpid()]
    for writer in writers:
        with writer._changed:
            writer._hurry()
    deadline = time.monotonic() + GRACE
    for writer in writers:
        if not writer._store.stalled:
            writer.flush()
        with writer._changed:
            if writer._working:
                writer._changed.wait(max(0, deadline - time.monotonic()))
            if writer._working:
                writer._warn("had not answered when the process ended, so a run is missing or incomplete.")
