"""Which run, or which callback, a verdict belongs to."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from agentme_tools.runtime.compat import logger
from agentme_tools.runtime.runs.destination import Destination, VerdictCallback
from agentme_tools.runtime.runs.plain_runs import own_run_destination, plain_run_destination

CONFIG_KEY = "__agentme_run"
"""In a config's `configurable`. LangGraph keeps keys with two underscores out of checkpoints."""


class Service(NamedTuple):
    destination: Destination
    outer_runs: set[str]
    """The ids of the plain runs that were open before it, and so are no closer."""


in_context: ContextVar[Destination | None] = ContextVar("agentme_destination", default=None)
open_runs: dict[str, Destination] = {}
"""Every open run of the process, by the token that its `config` carries."""
services: list[Service] = []
"""Every open `service_run`, the latest last."""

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
    if found is None and (service := next(reversed(services), None)):
        return own_run_destination(unless=service.outer_runs) or service.destination
    found = found or plain_run_destination(node)
    if found is None and (tokens := set(open_runs.copy())) - _warned_about:
        _warned_about.clear()
        _warned_about.update(tokens)
        logger.warning(
            "The verdict of %r is not logged: a workflow_run is open, but this thread or task started outside it. "
            "If it belongs to that run, pass `run.config` to the graph: graph.invoke(inputs, run.config). "
            "For a whole server, use service_run.",
            node,
        )
    return found
