"""Which run, or which callback, a verdict belongs to."""

import logging
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agentme_tools.runtime.verdicts.model import JudgeVerdict

VerdictCallback = Callable[[str, "JudgeVerdict"], object]

CONFIG_KEY = "__agentme_run"
"""In a config's `configurable`. LangGraph keeps keys with two underscores out of checkpoints."""

_REMEMBERED_VERDICTS = 4096

logger = logging.getLogger("agentme_tools")


class Destination:
    """Receives verdicts, and remembers those from `@judge` so that `log_verdict` doesn't count them again."""

    def __init__(self, *callbacks: VerdictCallback, captures: tuple[VerdictCallback, ...] = ()) -> None:
        self.captures = captures
        self._callbacks = (*callbacks, *captures)
        self._lock = threading.Lock()
        # Holding the object keeps its id from being reused.
        self._returned: OrderedDict[tuple[str, int], tuple[object, int]] = OrderedDict()

    def send(self, node: str, verdict: "JudgeVerdict") -> None:
        for callback in self._callbacks:
            callback(node, verdict)

    def note_returned(self, node: str, original: object) -> None:
        key = (node, id(original))
        with self._lock:
            _, times = self._returned.pop(key, (None, 0))
            self._returned[key] = (original, times + 1)
            if len(self._returned) > _REMEMBERED_VERDICTS:
                self._returned.popitem(last=False)

    def claim_returned(self, node: str, original: object) -> bool:
        """Whether `@judge` has logged this very object. Each time that it did answers one claim."""
        key = (node, id(original))
        with self._lock:
            _, times = self._returned.pop(key, (None, 0))
            if times > 1:
                self._returned[key] = (original, times - 1)
        return times > 0


in_context: ContextVar[Destination | None] = ContextVar("agentme_destination", default=None)
open_runs: dict[str, Destination] = {}
"""Every open `workflow_run` of the process, by the token that its `config` carries."""

_warned_about: set[str] = set()


@contextmanager
def capture_verdicts(callback: VerdictCallback) -> Iterator[None]:
    """Hand every verdict in this context to `callback(node, verdict)` in place of MLflow.

    Parallel nodes call it from their own threads. A `workflow_run` opened inside gets its verdicts as well.
    """
    token = in_context.set(Destination(captures=(callback,)))
    try:
        yield
    finally:
        in_context.reset(token)


def running_config() -> Mapping[str, Any]:
    """The config of the node that is running; empty outside a graph."""
    get_config = getattr(sys.modules.get("langgraph.config"), "get_config", None)
    try:
        return get_config() if get_config else {}
    except RuntimeError:
        return {}


def find_destination(node: str, config: Mapping[str, Any]) -> Destination | None:
    found = open_runs.get(config.get("configurable", {}).get(CONFIG_KEY)) or in_context.get()
    if found is None and "mlflow.tracking.fluent" in sys.modules:
        from agentme_tools.runtime.runs.plain_runs import plain_run_destination

        found = plain_run_destination(node)
    if found is None and (tokens := set(open_runs.copy())) - _warned_about:
        _warned_about.clear()
        _warned_about.update(tokens)
        logger.warning(
            "The verdict of %r is not logged: a workflow_run is open, but this thread or task started outside it. "
            "If it belongs to that run, pass `run.config` to the graph: graph.invoke(inputs, run.config).",
            node,
        )
    return found
