"""Verdicts under a plain `with mlflow.start_run():`."""

import asyncio
import threading
import weakref
from collections.abc import Collection
from typing import TYPE_CHECKING

from agentme_tools.runtime.compat import logger
from agentme_tools.runtime.compat.mlflow_state import open_plain_runs
from agentme_tools.runtime.runs.destination import Destination
from agentme_tools.runtime.runs.tracing import assess_active_trace
from agentme_tools.runtime.runs.writer import RunWriter
from agentme_tools.runtime.verdicts.metrics import VerdictCounter
from agentme_tools.runtime.verdicts.model import JudgeVerdict

if TYPE_CHECKING:
    from mlflow import ActiveRun

_lock = threading.RLock()
# By the id of MLflow's object for the run, which lasts as long as one `with` block.
_destinations: dict[int, Destination] = {}
_interleaved: set[int] = set()
_last_warned_about: set[str] = set()


def own_run_destination(unless: Collection[str]) -> Destination | None:
    """The run that this thread opened last, if it is surely the caller's and its id is not among those."""
    own = [run for run in open_plain_runs()[0] if run.info.run_id not in unless]
    if not own or (len(own) > 1 and _in_event_loop()):
        return None
    with _lock:
        return _destination_of(own[-1])


def plain_run_destination(node: str) -> Destination | None:
    """The thread's run, else the process's only one. A guess could count on the wrong run, so there is none."""
    own, everywhere = open_plain_runs()
    if not everywhere:
        return None
    with _lock:
        if own and not _in_event_loop():
            return _destination_of(own[-1])
        candidates = own or everywhere
        if len(candidates) == 1 and id(candidates[0]) not in _interleaved:
            return _destination_of(candidates[0])
        # Tasks share their thread's stack of runs, and each ends whichever is on top: the last one left is anyone's.
        for run in own:
            if id(run) not in _interleaved:
                _interleaved.add(id(run))
                weakref.finalize(run, _interleaved.discard, id(run))
        run_ids = {run.info.run_id for run in candidates}
        if not run_ids <= _last_warned_about:
            _last_warned_about.clear()
            _last_warned_about.update(run_ids)
            logger.warning(
                "The verdict of %r is not logged: it is ambiguous which of the open MLflow runs it belongs to. "
                "Open each run with agentme_tools.workflow_run() in place of mlflow.start_run().",
                node,
            )
    return None


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _destination_of(run: "ActiveRun") -> Destination:
    if id(run) not in _destinations:
        import mlflow

        writer = RunWriter(mlflow.get_tracking_uri(), run_id=run.info.run_id, counter=VerdictCounter(run.data.metrics))

        def write_through(node: str, verdict: JudgeVerdict) -> None:
            # MLflow has no hook for the end of its block, so nothing may be left queued.
            writer.add(node, verdict)
            writer.flush()

        _destinations[id(run)] = Destination(write_through, assess_active_trace)
        weakref.finalize(run, _destinations.pop, id(run), None)
    return _destinations[id(run)]
