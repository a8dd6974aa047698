"""A trace for each call of the target, with its scores, on the eval's run. The base classes are tracing turned off."""

import asyncio
import logging
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any

from agentme_tools.evals.model.results import CaseResult
from agentme_tools.evals.model.row import Case
from agentme_tools.evals.resilience.threads import in_background
from agentme_tools.evals.storage.mlflow.assessments import assessments_of
from agentme_tools.runtime.compat.mlflow_batching import store_in_batches
from agentme_tools.runtime.compat.mlflow_traces import (
    add_assessments,
    as_active_span,
    drop_traces_at_exit_if,
    open_spans_of,
)
from agentme_tools.runtime.runs.store import adopt_uri, sqlite_path
from agentme_tools.runtime.runs.tracing import traces_on_run, wait_for_traces

if TYPE_CHECKING:
    from mlflow.entities import Feedback

_CASES_PER_FLUSH = 200
_FLUSH_SECONDS = 120


class CaseTrace:
    trace_id: str | None = None

    def recording(self) -> AbstractContextManager[None]:
        return nullcontext()

    def set_output(self, output: Any) -> None:
        pass

    def end_open_spans(self) -> None:
        pass


class Tracing:
    def new_trace(self, case: Case) -> CaseTrace:
        return CaseTrace()

    def finish(self, case: Case, result: CaseResult, *, is_decided: bool) -> None:
        """End the trace of the case's last attempt, with its scores and verdicts."""

    async def keep_pace(self) -> None:
        pass

    def close(self, seconds: float = _FLUSH_SECONDS) -> bool:
        """End the traces that are left, and say whether all were handed to the store in time."""
        return True


class MlflowTracing(Tracing):
    def __init__(self, uri: str, run_id: str, experiment_id: str) -> None:
        adopt_uri(uri)
        _tracer_variable()
        if "IPython" not in sys.modules:  # or it tries to import that for each trace
            import mlflow

            mlflow.tracing.disable_notebook_display()  # type: ignore[no-untyped-call]
        # At exit it announces a long flush, of a queue that is empty by then.
        logging.getLogger("mlflow.tracing.export.async_export_queue").setLevel(logging.WARNING)
        self._ids = (run_id, experiment_id)
        self._is_sqlite = sqlite_path(uri) is not None
        self._open: dict[int, _MlflowCaseTrace] = {}
        self._cases = 0
        self._flushing: Future[bool] | None = None
        self._stalled = False
        drop_traces_at_exit_if(lambda: self._stalled)

    def new_trace(self, case: Case) -> CaseTrace:
        if earlier := self._open.get(case.position):
            earlier.end()
        trace = self._open[case.position] = _MlflowCaseTrace(case, *self._ids, is_sqlite=self._is_sqlite)
        return trace

    def finish(self, case: Case, result: CaseResult, *, is_decided: bool) -> None:
        if trace := self._open.pop(case.position, None):
            trace.end(assessments_of(result, self._ids[0], with_outcome=is_decided))

    async def keep_pace(self) -> None:
        """Hold new cases back while the exporter catches up: it drops what doesn't fit in its queue."""
        self._cases += 1
        if self._cases % _CASES_PER_FLUSH == 0 and not self._stalled:
            self._flushing = in_background(lambda: self._flush(_FLUSH_SECONDS))
        if self._flushing and not self._flushing.done():
            await asyncio.wait([asyncio.wrap_future(self._flushing)])

    def close(self, seconds: float = _FLUSH_SECONDS) -> bool:
        while self._open:
            self._open.popitem()[1].end()
        return self._flush(seconds)

    def _flush(self, seconds: float) -> bool:
        self._stalled = not wait_for_traces(seconds)
        return not self._stalled


class _MlflowCaseTrace(CaseTrace):
    """Stays open while the case is scored: an assessment that is stored with its trace costs next to nothing."""

    def __init__(self, case: Case, run_id: str, experiment_id: str, *, is_sqlite: bool) -> None:
        self._case, self._run_id, self._experiment_id = case, run_id, experiment_id
        self._is_sqlite = is_sqlite
        self._tracer = _tracer_class()(run_inline=True)
        self._span: Any = None
        self._ended: int | None = None
        self._status = "ERROR"

    @contextmanager
    def recording(self) -> Iterator[None]:
        import mlflow
        from mlflow.entities.span import NoOpSpan

        row = self._case.row
        tags = {"agentme.case": row.id, "agentme.repeat": str(self._case.repeat)}
        with traces_on_run(self._run_id, self._experiment_id):
            self._span = mlflow.start_span_no_context(
                f"case {row.id}", inputs=row.input, tags=tags, experiment_id=self._experiment_id
            )
            if not isinstance(self._span, NoOpSpan):
                self.trace_id = self._span.trace_id
                if self._is_sqlite:
                    store_in_batches(self._experiment_id)  # only now is there sure to be an exporter
            _tracer_variable().set(self._tracer)  # for the attempt's own task only
            try:
                with as_active_span(self._span):
                    yield
                self._status = "OK"
            finally:
                self._ended = time.time_ns()

    def set_output(self, output: Any) -> None:
        self._span.set_outputs(output)

    def end_open_spans(self) -> None:
        """MLflow holds a trace back for as long as a span is open, and a hung call never ends its own."""
        if self._tracer.is_deaf:
            return
        self._tracer.is_deaf = True
        for span in open_spans_of(self._tracer):
            with suppress(Exception):
                span.end(status="ERROR")

    def end(self, assessments: Sequence["Feedback"] = ()) -> None:
        if self.trace_id:
            self.end_open_spans()
            with as_active_span(self._span):
                add_assessments(self.trace_id, assessments)
            self._span.end(status=self._status, end_time_ns=self._ended)


@cache
def _tracer_class() -> Any:
    from mlflow.langchain.langchain_tracer import MlflowLangchainTracer

    class CaseTracer(MlflowLangchainTracer):
        """Can be told to ignore what an abandoned call does after its trace has ended."""

        is_deaf = False
        ignore_chain = ignore_llm = ignore_chat_model = ignore_agent = ignore_retriever = property(
            lambda self: self.is_deaf
        )

    return CaseTracer


@cache
def _tracer_variable() -> ContextVar[Any]:
    """Unlike `autolog()`, this patches nothing, and leaves the scorers' own model calls untraced."""
    from langchain_core.tracers.context import register_configure_hook
    from mlflow.langchain.langchain_tracer import MlflowLangchainTracer

    variable: ContextVar[Any] = ContextVar("agentme_tracer", default=None)
    register_configure_hook(variable, inheritable=True, handle_class=MlflowLangchainTracer)
    return variable
