"""Storing an experiment's traces in batches, which a SQLite store is several times quicker at.

This sorts the tasks of MLflow's export queue, and passes on unchanged any task that it doesn't know.
"""

from collections import deque
from contextlib import suppress
from typing import Any

from agentme_tools.runtime.compat import MOVED, warn_moved
from agentme_tools.runtime.compat.mlflow_sqlite import store_traces_together
from agentme_tools.runtime.compat.mlflow_traces import exporters

_TRACES_PER_WRITE = 64
_CONSEQUENCE = "an eval's traces are stored one by one, which is slower"


def store_in_batches(experiment_id: str) -> None:
    """From now on, the spans of this experiment are stored when their trace has ended. Can be called again."""
    try:
        for processor, queue in exporters() or ():
            if not isinstance(queue.put, _Sorter):
                queue.put = _Sorter(processor.span_exporter, queue)
            queue.put.experiment_id = experiment_id
    except MOVED:
        warn_moved("MLflow", _CONSEQUENCE)


class _Sorter:
    def __init__(self, exporter: Any, queue: Any) -> None:
        self.experiment_id = ""
        self._client, self._put = exporter._client, queue.put
        self._log_spans, self._log_trace = exporter._log_spans, exporter._log_trace
        self._ended: deque[Any] = deque()

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        try:
            is_taken = self._take(*args, **kwargs)
        except MOVED:
            warn_moved("MLflow", _CONSEQUENCE)
            is_taken = False
        if not is_taken:
            self._put(*args, **kwargs)

    def _take(self, task: Any) -> bool:
        match task.args:
            case (self.experiment_id, _, None, remote_ids) if task.handler == self._log_spans and not remote_ids:
                return True  # they come again, with their trace
            case (trace, _, None) if task.handler == self._log_trace and trace.info.experiment_id == self.experiment_id:
                store_ended = type(task)(self._store_ended, (), task.error_msg)
                self._ended.append(task)
                self._put(store_ended)
                return True
        return False

    def _store_ended(self) -> None:
        tasks: list[Any] = []
        with suppress(IndexError):
            while len(tasks) < _TRACES_PER_WRITE:
                tasks.append(self._ended.popleft())
        try:
            if plain := [task.args[0] for task in tasks if _is_plain(task)]:
                store_traces_together(self._client.store, plain[0].info.experiment_id, plain)
            tasks = [task for task in tasks if not _is_plain(task)]
        except Exception as error:  # MLflow's own way can follow a failure, copes with more, and tells what still fails
            if isinstance(error.__cause__ or error, MOVED):
                warn_moved("MLflow", _CONSEQUENCE)
        for task in tasks:
            with suppress(*MOVED):  # MLflow then keeps the spans as an artifact
                self._log_spans(task.args[0].info.experiment_id, task.args[0].data.spans)
            task.handle()


def _is_plain(task: Any) -> bool:
    """Whether a record and spans are all that there is to store."""
    trace, prompts, _ = task.args
    return not prompts and not any(span._attachments for span in trace.data.spans)
