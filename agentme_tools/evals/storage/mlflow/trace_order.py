"""Storing an eval's traces in the order that a SQLite store is quickest at.

MLflow stores a trace's spans and then its record. The record collides with the placeholder that the spans made, and
is merged into it a row at a time, which takes three times as long as an insert. Here records go first. This sorts the
tasks of MLflow's export queue, and passes on unchanged any task that it doesn't know.
"""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from agentme_tools.runtime.runs.tracing import span_processors

_TRACES_PER_WRITE = 32


def store_records_first(experiment_id: str) -> None:
    """From now on, the spans of this experiment are stored when their trace has ended. Can be called again."""
    for processor in span_processors():
        with suppress(AttributeError):
            exporter = processor.span_exporter
            if not isinstance(exporter._async_queue.put, _Sorter):
                exporter._async_queue.put = _Sorter(exporter)
            exporter._async_queue.put.experiment_id = experiment_id


class _Sorter:
    def __init__(self, exporter: Any) -> None:
        self.experiment_id: str | None = None
        self._client, self._put = exporter._client, exporter._async_queue.put
        self._log_spans, self._log_trace = exporter._log_spans, exporter._log_trace
        self._ended: deque[Any] = deque()

    def __call__(self, task: Any) -> None:
        match task.args:
            case (self.experiment_id, _, None, remote_ids) if task.handler == self._log_spans and not remote_ids:
                pass  # they come again, with their trace
            case (trace, _, None) if task.handler == self._log_trace and trace.info.experiment_id == self.experiment_id:
                self._ended.append(task)
                self._put(type(task)(self._store_ended, (), task.error_msg))
            case _:
                self._put(task)

    def _store_ended(self) -> None:
        tasks: list[Any] = []
        with suppress(IndexError):
            while len(tasks) < _TRACES_PER_WRITE:
                tasks.append(self._ended.popleft())
        with suppress(Exception):  # MLflow's own way can follow a failure, copes with more, and tells what still fails
            self._store([task.args[0] for task in tasks if _is_plain(task)])
            tasks = [task for task in tasks if not _is_plain(task)]
        for task in tasks:
            self._log_spans(task.args[0].info.experiment_id, task.args[0].data.spans)
            task.handle()

    def _store(self, traces: Sequence[Any]) -> None:
        from mlflow.tracing.utils import add_size_stats_to_trace_metadata

        for trace in traces:
            add_size_stats_to_trace_metadata(trace)
            self._client.start_trace(trace.info)
        if traces:
            self._client.log_spans(self.experiment_id, [span for trace in traces for span in trace.data.spans])


def _is_plain(task: Any) -> bool:
    """Whether a record and spans are all that there is to store."""
    trace, prompts, _ = task.args
    return not prompts and not any(span._attachments for span in trace.data.spans)
