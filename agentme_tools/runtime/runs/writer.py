"""Writing to one MLflow run in the background, so that no store can fail a workflow or hold it for long."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from agentme_tools.runtime.compat import logger
from agentme_tools.runtime.runs.backlog import GRACE, MAX_VERDICTS, backlog_of
from agentme_tools.runtime.runs.probe import NOT_ANSWERING, symptom_of
from agentme_tools.runtime.verdicts.metrics import CountedVerdict, MetricRow, VerdictCounter
from agentme_tools.runtime.verdicts.model import JudgeVerdict

if TYPE_CHECKING:
    from mlflow import MlflowClient

Call = Callable[["MlflowClient"], object]

PATIENCE = 2.8
"""Seconds that one run waits, in all, for a store that doesn't keep up."""

OPEN, LOG_VERDICTS = "open the run", "log verdicts"

_PROMPT_ANSWER = 1.0  # a server that takes this long is busy, not broken
_BRIEF_WAIT = 0.4
_FREE_QUEUEING = 2.0  # of the wait for a thread, this much costs a run no patience once it has got one
_VERDICTS_PER_BATCH = 111  # nine rows each, and a store takes 1000 rows in one call
_RETRY_PAUSES = (0.05, 0.2)
_POLL = 0.05


class Entry(NamedTuple):
    verdict: CountedVerdict
    timestamp: int


class RunWriter:
    """Queues the verdicts and calls of one run. It opens the run, then logs verdicts, then calls. No method raises."""

    linger = 1.0
    """Seconds that a verdict waits for others to share its batch."""

    def __init__(self, uri: str, *, run_id: str | None = None, counter: VerdictCounter | None = None) -> None:
        self.run_id = run_id
        self._backlog = backlog = backlog_of(uri)
        self._counter = counter or VerdictCounter()
        self._process = os.getpid()
        self._changed = threading.Condition(backlog.lock)
        self._create: Callable[[MlflowClient], str] | None = None
        self._entries: deque[Entry] = deque()
        self._totals: dict[str, Entry] = {}
        """The latest of each node's verdicts that are not written one by one."""
        self._calls: deque[tuple[str, Call]] = deque()
        self._verdicts_under_way = 0
        self._is_idle = True
        self._hurried = False
        self._abandoned = False
        self._patience = PATIENCE
        self._grace = GRACE if backlog.has_free_thread else 0
        self._began_in_stall = backlog.stalled
        self._symptom = NOT_ANSWERING
        self._warned: set[str] = set()
        self._queued_at = 0.0
        self._useful_seconds = 0.0
        self._useful_seconds_of_others = backlog.useful_seconds

    @property
    def patience(self) -> float:
        """The seconds that this run may still wait."""
        # A slow store stalls the runs that are ending first. That takes nothing from those that it is opening.
        is_opening = self._create is not None and not self._began_in_stall
        return min(self._patience, self._grace) if self._backlog.stalled and not is_opening else self._patience

    def probe_store(self) -> None:
        """Start on the wait for a dead store now, so that it passes while MLflow is imported."""
        backlog = self._backlog

        def probe() -> None:
            symptom = symptom_of(backlog.uri, PATIENCE)
            with self._changed:
                backlog.is_being_probed = False
                if symptom and not backlog.has_answered:
                    self._symptom, self._patience = symptom, 0

        with self._changed, suppress(RuntimeError):  # out of threads, which the first write will report
            if not (backlog.has_answered or backlog.stalled or backlog.is_being_probed):
                threading.Thread(target=probe, name="agentme-probe", daemon=True).start()
                backlog.is_being_probed = True

    def open(self, create: Callable[["MlflowClient"], str]) -> None:
        """Wait, within patience, until `create` has given the run's id or has failed."""
        with self._changed:
            if self._backlog.is_full:
                self._drop_run()
                return
            self._create, self._queued_at = create, self._stall_clock()
            self._schedule(0)
            self._wait_until(lambda: self._create is None or bool(self._warned))

    def add(self, node: str, verdict: JudgeVerdict) -> None:
        if os.getpid() != self._process:
            if "fork" not in self._warned:
                self._warned.add("fork")
                logger.warning("An MLflow run can't take verdicts from a forked process. Open a run in that process.")
            return
        levels, now = [finding.level for finding in verdict.findings], int(time.time() * 1000)
        with self._changed:
            if self._abandoned:
                self._backlog.dropped["verdict"] += 1
            else:
                self._keep(Entry(self._counter.count(node, verdict.verdict, levels), now))
                self._schedule(self.linger)

    def call(self, purpose: str, call: Call) -> None:
        if os.getpid() == self._process:
            with self._changed:
                if not self._abandoned:
                    self._calls.append((purpose, call))
                    self._schedule(0)

    def abandon(self, error: BaseException) -> None:
        with self._changed:
            if not self._abandoned:
                self._warn(OPEN, "failed to open a run, so the workflow goes on without one.", error)
            self._drop_run()

    def flush(self) -> bool:
        """Wait until all is written or patience runs out, and say which. Prompt answers cost no patience."""
        if os.getpid() != self._process:
            return False
        with self._changed:
            if not self._is_idle:
                self._hurried = True
                self._schedule(0)
            return self._wait_until(lambda: self._is_idle)

    def finish(self, deadline: float) -> bool:
        with self._changed:
            if not self._backlog.stalled:
                self.flush()
            if self._changed.wait_for(lambda: self._is_idle, max(0, deadline - time.monotonic())):
                return True
            self._drop_run()
            return False

    def write_next(self) -> None:
        with self._changed:
            is_bulk = len(self._entries) >= _VERDICTS_PER_BATCH
            task = self._next_task()
        if task:
            self._attempt(*task, is_bulk)
        with self._changed:
            self._verdicts_under_way = 0
            self._plan_next_write()
            self._changed.notify_all()

    def _keep(self, entry: Entry) -> None:
        if self._backlog.verdicts < MAX_VERDICTS:
            self._backlog.verdicts += 1
            self._entries.append(entry)
            return
        if entry.verdict.name in self._totals:
            self._backlog.dropped["per-verdict record"] += 1
        self._totals[entry.verdict.name] = entry

    def _rows_of(self, verdict: CountedVerdict) -> list[MetricRow]:
        return verdict.rows()

    def _plan_next_write(self) -> None:
        has_verdicts = bool(self._entries or self._totals)
        if self._calls or (has_verdicts and (self._hurried or len(self._entries) >= _VERDICTS_PER_BATCH)):
            self._schedule(0)
        elif has_verdicts:
            self._schedule(self.linger)
        else:
            self._is_idle, self._hurried = True, False

    def _failed(self, purpose: str, error: Exception) -> None:
        if self.run_id is None:
            self.abandon(error)
        else:
            self._warn(purpose, f"failed to {purpose}, so run {self.run_id} is incomplete.", error)

    def _schedule(self, delay: float) -> None:
        self._is_idle = False
        self._backlog.schedule(self, delay)

    def _drop_run(self) -> None:
        if not self._abandoned:
            verdicts = len(self._entries) + self._verdicts_under_way
            self._backlog.dropped.update({"unfinished run" if self.run_id else "run": 1, "verdict": verdicts})
        self._backlog.verdicts -= len(self._entries)
        self._abandoned, self._create = True, None
        for waiting in (self._entries, self._totals, self._calls):
            waiting.clear()

    def _wait_until(self, is_done: Callable[[], bool]) -> bool:
        started = self._stall_clock()
        while not is_done():
            if self._stall_clock() - started >= self.patience:
                self._patience = 0
                self._backlog.note_stall()
                self._warn(
                    "stall",
                    f"{self._symptom}. The workflow goes on and so does logging, in the background; what doesn't fit "
                    "in the backlog, or is unwritten when the process ends, is lost.",
                )
                return False
            self._changed.wait(_POLL)
        if (waited := self._stall_clock() - started) > _BRIEF_WAIT:
            self._patience = max(0, self._patience - waited)
        return True

    def _stall_clock(self) -> float:
        """Time, less what went into useful work: this run's own, and that of the runs ahead of it in the queue."""
        if not self._backlog.is_serving(self) or self._backlog.is_local:
            self._useful_seconds += self._backlog.useful_seconds - self._useful_seconds_of_others
        self._useful_seconds_of_others = self._backlog.useful_seconds
        return time.monotonic() - self._useful_seconds

    def _next_task(self) -> tuple[str, Call] | None:
        if self._create:
            self._useful_seconds += min(max(self._stall_clock() - self._queued_at, 0), _FREE_QUEUEING)
            return OPEN, partial(self._open, self._create)
        batch = [self._entries.popleft() for _ in range(min(len(self._entries), _VERDICTS_PER_BATCH))]
        self._backlog.verdicts -= len(batch)
        self._verdicts_under_way = len(batch)
        if not self._entries:
            batch += self._totals.values()
            self._totals.clear()
        if batch:
            return LOG_VERDICTS, partial(self._log, batch)
        return self._calls.popleft() if self._calls else None

    def _open(self, create: Callable[["MlflowClient"], str], client: "MlflowClient") -> None:
        self.run_id = create(client)
        self._create = None

    def _log(self, batch: list[Entry], client: "MlflowClient") -> None:
        from mlflow.entities import Metric

        rows = [(row, timestamp) for verdict, timestamp in batch for row in self._rows_of(verdict)]
        metrics = [Metric(row.key, row.value, timestamp, row.step) for row, timestamp in rows]
        client.log_batch(str(self.run_id), metrics=metrics, synchronous=True)

    def _attempt(self, purpose: str, call: Call, is_bulk: bool) -> None:
        """Repeating a write is safe, because MLflow merges equal rows."""
        for pause in (*(() if self._warned else _RETRY_PAUSES), None):
            try:
                from mlflow import MlflowClient

                started = time.monotonic()
                call(MlflowClient(self._backlog.uri))
            except Exception as error:
                if pause is not None:
                    time.sleep(pause)
                    continue
                with self._changed:
                    self._failed(purpose, error)
            else:
                self._note_answer(time.monotonic() - started, is_bulk)
            return

    def _note_answer(self, seconds: float, is_bulk: bool) -> None:
        is_useful = self._backlog.is_local or is_bulk or seconds < _PROMPT_ANSWER
        with self._changed:
            self._backlog.note_answer(seconds if is_useful else 0)
            if is_useful:
                self._patience = max(self._patience, GRACE)
                self._useful_seconds += 0 if self._backlog.is_local else seconds

    def _warn(self, kind: str, problem: str, error: BaseException | None = None) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            self._backlog.warn(kind, problem, error)
