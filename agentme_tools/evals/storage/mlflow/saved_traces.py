"""Reading what was sent to a workflow from its MLflow traces."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.files.plain_text import printable

if TYPE_CHECKING:
    from mlflow import MlflowClient

_SESSION = "mlflow.trace.session"
_PAGE = 100


class Request(NamedTuple):
    trace_id: str
    sent: Any
    """The inputs of the trace's root span. None if it has none."""
    thread: str | None
    started: int


class TracedRequests:
    """The traces of one experiment, named by its name or its id."""

    def __init__(self, client: "MlflowClient", experiment: str) -> None:
        self._client = client
        found = client.get_experiment_by_name(experiment)
        if found is None or found.lifecycle_stage != "active":
            known = client.search_experiments()
            found = next((other for other in known if other.experiment_id == experiment), None)
            if found is None:
                hint = did_you_mean(experiment, [other.name for other in known])
                raise AgentmeError(printable(f"MLflow has no experiment `{experiment}`.{hint}"))
        self._experiment_id = found.experiment_id

    def search(self, condition: str | None) -> Iterator[Request]:
        """Those that meet an MLflow filter, the newest first."""
        from mlflow.exceptions import MlflowException

        token = None
        while True:
            try:
                page = self._client.search_traces(
                    locations=[self._experiment_id], filter_string=condition, max_results=_PAGE, page_token=token
                )
            except MlflowException as error:
                if error.error_code != "INVALID_PARAMETER_VALUE":
                    raise
                example = """as in --filter "trace.status = 'ERROR'\"."""
                raise AgentmeError(f"MLflow refuses the filter: {error.message}\nWrite one {example}") from error
            for trace in page:
                root = next((span for span in trace.data.spans if span.parent_id is None), None)
                thread = trace.info.trace_metadata.get(_SESSION)
                yield Request(trace.info.trace_id, root and root.inputs, thread, root.start_time_ns if root else 0)
            if not (token := page.token):
                return

    def thread_up_to(self, last: Request) -> list[Request]:
        """The requests of its thread until this one, the oldest first."""
        quote = next((mark for mark in "'\"" if last.thread and mark not in last.thread), None)
        others = self.search(f"metadata.`{_SESSION}` = {quote}{last.thread}{quote}") if quote else ()
        earlier = [other for other in others if other.started < last.started]
        return [*sorted(earlier, key=lambda request: request.started), last]
