"""A trace for each call of the target, on the eval's run. The base classes here are tracing turned off."""

import asyncio
import logging
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

from agentme_tools.evals.model.row import Case
from agentme_tools.evals.resilience.threads import in_background
from agentme_tools.evals.storage.mlflow.trace_order import store_records_first
from agentme_tools.runtime.runs.store import adopt_uri, sqlite_path
from agentme_tools.runtime.runs.tracing import drop_traces_at_exit_if, traces_on_run, wait_for_traces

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

    async def keep_pace(self) -> None:
        pass

    def flush(self, seconds: float = _FLUSH_SECONDS) -> bool:
        """Whether every trace was handed to the store in time."""
        return True


class MlflowTracing(Tracing):
    def __init__(self, uri: str, run_id: str, experiment_id: str) -> None:
        adopt_uri(uri)
        _tracer_variable()
        # At exit it announces a long flush, of a queue that is empty by then.
        logging.getLogger("mlflow.tracing.export.async_export_queue").setLevel(logging.WARNING)
        self._ids = (run_id, experiment_id)
        self._is_sqlite = sqlite_path(uri) is not None
        self._cases = 0
        self._flushing: Future[bool] | None = None
        self._stalled = False
        drop_traces_at_exit_if(lambda: self._stalled)

    def new_trace(self, case: Case) -> CaseTrace:
        return _MlflowCaseTrace(case, *self._ids, is_sqlite=self._is_sqlite)

    async def keep_pace(self) -> None:
        """Hold new cases back while the exporter catches up: it drops what doesn't fit in its queue."""
        self._cases += 1
        if self._cases % _CASES_PER_FLUSH == 0 and not self._stalled:
            self._flushing = in_background(self.flush)
        if self._flushing and not self._flushing.done():
            await asyncio.wait([asyncio.wrap_future(self._flushing)])

    def flush(self, seconds: float = _FLUSH_SECONDS) -> bool:
        deadline = time.monotonic() + seconds
        wait_for_traces(seconds)
        self._stalled = time.monotonic() >= deadline
        return not self._stalled


class _MlflowCaseTrace(CaseTrace):
    def __init__(self, case: Case, run_id: str, experiment_id: str, *, is_sqlite: bool) -> None:
        self._case, self._run_id, self._experiment_id = case, run_id, experiment_id
        self._is_sqlite = is_sqlite
        self._tracer = _tracer_class()(run_inline=True)
        self._span: Any = None

    @contextmanager
    def recording(self) -> Iterator[None]:
        import mlflow
        from mlflow.entities.span import NoOpSpan

        row = self._case.row
        with traces_on_run(self._run_id, self._experiment_id), mlflow.start_span(f"case {row.id}") as self._span:
            if not isinstance(self._span, NoOpSpan):
                if self._is_sqlite:
                    store_records_first(self._experiment_id)  # only now is there sure to be an exporter
                self.trace_id = self._span.trace_id
                self._span.set_inputs(row.input)
                mlflow.update_current_trace(tags={"agentme.case": row.id, "agentme.repeat": str(self._case.repeat)})
            _tracer_variable().set(self._tracer)  # for the attempt's own task only
            try:
                yield
            except BaseException:  # MLflow would take a cancellation for a success
                self._span.set_status("ERROR")
                raise

    def set_output(self, output: Any) -> None:
        self._span.set_outputs(output)

    def end_open_spans(self) -> None:
        """MLflow holds a trace back for as long as a span is open, and a hung call never ends its own."""
        self._tracer.is_deaf = True
        for entry in list(getattr(self._tracer, "_run_span_mapping", {}).values()):
            with suppress(Exception):
                entry.span.end(status="ERROR")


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
