"""Watching a call through LangChain's callbacks: nodes, tools, verdicts and tokens, with no code from the user."""

import logging
import threading
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple
from uuid import UUID

from langchain_core.outputs import LLMResult
from langchain_core.tracers.context import register_configure_hook
from langgraph.callbacks import GraphCallbackHandler, GraphInterruptEvent
from langgraph.errors import GraphInterrupt

from agentme_tools.evals.model.observation import NodeVerdict, ToolCall
from agentme_tools.evals.model.plain_data import plain_data
from agentme_tools.runtime.judges.replies import was_cut_short
from agentme_tools.runtime.verdicts.model import JudgeVerdict
from agentme_tools.runtime.verdicts.updates import own_verdicts

_RETRYING_CLIENTS = ("openai._base_client", "anthropic._base_client")

# LangChain adds this variable's handler to every runnable, so a graph called inside a plain function is seen too.
_current: ContextVar["Capture | None"] = ContextVar("agentme_capture", default=None)
register_configure_hook(_current, inheritable=True)


class CallAbandonedError(Exception):
    """Raised in a call that has run out of time, at its next step, so that it stops spending."""


logging.getLogger("langchain_core.callbacks.manager").addFilter(
    lambda record: CallAbandonedError.__name__ not in str(record.args)
)


class Usage(NamedTuple):
    names: tuple[str, ...]
    """The model as the provider named it, and as it was asked for."""
    input_tokens: int
    output_tokens: int


class _Event(NamedTuple):
    value: Any
    batch: Hashable
    """Events of one batch start at the same time, in no fixed order."""
    rank: tuple[Any, ...]


class Capture(GraphCallbackHandler):
    run_inline = True
    raise_error = True

    def __init__(self) -> None:
        self.usage: list[Usage] = []
        self.models: dict[str, None] = {}
        self.interrupted = False
        self._hit_limit = False
        self.client_is_retrying = False
        self.abandoned = False
        self._lock = threading.Lock()
        self._nodes: dict[str, _Event] = {}
        self._running_nodes: dict[UUID, str] = {}
        self._logged_verdicts: list[NodeVerdict] = []
        self._stored_verdicts: list[tuple[str, JudgeVerdict]] = []
        self._tools: list[_Event] = []
        self._requested_tools: dict[str, tuple[UUID, int]] = {}
        self._requested_models: dict[UUID, str] = {}
        self._cut_short = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    @property
    def nodes(self) -> tuple[str, ...]:
        with self._lock:
            return _in_stable_order(list(self._nodes.values()))

    @property
    def tools(self) -> tuple[ToolCall, ...]:
        return _in_stable_order(list(self._tools))

    @property
    def verdicts(self) -> tuple[NodeVerdict, ...]:
        """Those that were logged and, of a judge that logs none, those that it put in the state."""
        logged = tuple(self._logged_verdicts)
        if not self._stored_verdicts:
            return logged
        logging_nodes, visited = {verdict.node for verdict in logged}, set(self.nodes)
        renamed = [verdict.findings for verdict in logged if verdict.node not in visited]
        stored = (_plain_verdict(node, verdict) for node, verdict in self._stored_verdicts if node not in logging_nodes)
        return (*logged, *(verdict for verdict in stored if verdict.findings not in renamed))

    def note_verdict(self, node: str, verdict: JudgeVerdict) -> None:
        self._logged_verdicts.append(_plain_verdict(node, verdict))

    @property
    def ended_at_limit(self) -> bool:
        return self._hit_limit or self._cut_short

    def on_chain_start(self, serialized: Any, inputs: Any, **event: Any) -> None:
        self._stop_if_abandoned()
        metadata = event.get("metadata") or {}
        if event.get("parent_run_id") is None and metadata.get("ls_integration"):
            self.interrupted = False  # the target has resumed its graph
        node = metadata.get("langgraph_node")
        if node is None or node == "__start__" or node != event.get("name"):
            return
        if any(tag.startswith("graph:step:") for tag in event.get("tags") or ()):
            path = tuple(part if isinstance(part, int) else str(part) for part in metadata.get("langgraph_path", ()))
            rank = tuple((part, "") if isinstance(part, int) else (-1, part) for part in path)
            visit = _Event(node, (event.get("parent_run_id"), metadata.get("langgraph_step")), rank)
            self._running_nodes[event["run_id"]] = node
            with self._lock:
                # The namespace holds the task's id, so a node that LangGraph retries is still one visit.
                self._nodes.setdefault(metadata.get("langgraph_checkpoint_ns") or str(event["run_id"]), visit)

    def on_chain_end(self, outputs: Any, **event: Any) -> None:
        if node := self._running_nodes.pop(event["run_id"], None):
            self._stored_verdicts.extend((node, verdict) for verdict in own_verdicts(node, outputs))
        # LangChain's call-limit middleware ends an agent by jumping, not by raising.
        if isinstance(outputs, dict) and outputs.get("jump_to") == "end":
            with self._lock:
                last = next(reversed(self._nodes.values()), None)
            self._hit_limit |= last is not None and "CallLimitMiddleware" in last.value

    def on_chain_error(self, error: BaseException, **event: Any) -> None:
        self.interrupted |= isinstance(error, GraphInterrupt)

    def on_interrupt(self, event: GraphInterruptEvent) -> None:
        """The only sign of a breakpoint. LangGraph gives it only to the handlers in a call's config."""
        self.interrupted = True

    def on_tool_start(self, serialized: Any, input_str: str, **event: Any) -> None:
        self._stop_if_abandoned()
        try:
            arguments = plain_data(input_str if event.get("inputs") is None else event["inputs"])
        except Exception:
            arguments = input_str
        reply, position = self._requested_tools.get(event.get("tool_call_id") or "", (event["run_id"], 0))
        name = (serialized or {}).get("name") or event.get("name") or "tool"
        self._tools.append(_Event(ToolCall(name, arguments), reply, (position,)))

    def on_chat_model_start(self, serialized: Any, messages: Any, **event: Any) -> None:
        self.on_llm_start(serialized, [], **event)

    def on_llm_start(self, serialized: Any, prompts: list[str], **event: Any) -> None:
        self._stop_if_abandoned()
        if name := (event.get("metadata") or {}).get("ls_model_name"):
            self._requested_models[event["run_id"]] = str(name)

    def on_llm_end(self, response: LLMResult, **event: Any) -> None:
        self.client_is_retrying = False
        first = next((choices[0] for choices in response.generations if choices), None)
        message = getattr(first, "message", None)
        about = {
            **(response.llm_output or {}),
            **(getattr(first, "generation_info", None) or {}),
            **getattr(message, "response_metadata", {}),
        }
        names = (about.get("model_name") or about.get("model"), self._requested_models.pop(event["run_id"], None))
        known = tuple(str(name) for name in names if name)
        self.models.update(dict.fromkeys(known[:1]))
        if tokens := _token_counts(getattr(message, "usage_metadata", None) or about.get("token_usage")):
            self.usage.append(Usage(known, *tokens))
        for position, call in enumerate(getattr(message, "tool_calls", ())):
            if call.get("id"):
                self._requested_tools[call["id"]] = (event["run_id"], position)
        self._cut_short = was_cut_short(about)

    def on_llm_error(self, error: BaseException, **event: Any) -> None:
        self.client_is_retrying = False

    def _stop_if_abandoned(self) -> None:
        if self.abandoned:
            raise CallAbandonedError


def cost_of(usage: Sequence[Usage], prices: Mapping[str, tuple[float, float]]) -> float | None:
    total = 0.0
    for names, input_tokens, output_tokens in usage:
        price = next((prices[name] for name in names if name in prices), None)
        if price is None:
            return None
        total += (input_tokens * price[0] + output_tokens * price[1]) / 1e6
    return total if usage else None


def _plain_verdict(node: str, verdict: JudgeVerdict) -> NodeVerdict:
    return NodeVerdict(node, verdict.verdict, tuple(plain_data(verdict.findings)))


def _token_counts(usage: object) -> tuple[int, int] | None:
    if not isinstance(usage, Mapping):
        return None
    sent = usage.get("input_tokens", usage.get("prompt_tokens"))
    received = usage.get("output_tokens", usage.get("completion_tokens"))
    return (sent, received) if isinstance(sent, int) and isinstance(received, int) else None


def _in_stable_order(events: list[_Event]) -> tuple[Any, ...]:
    """The values in starting order, with those that started together in the order that they were asked for."""
    batches: dict[Hashable, list[_Event]] = {}
    for event in sorted(events, key=lambda event: event.rank, reverse=True):
        batches.setdefault(event.batch, []).append(event)
    return tuple(batches[event.batch].pop().value for event in events)


@contextmanager
def noticing_client_retries() -> Iterator[None]:
    """Providers' clients wait out a rate limit by themselves, which looks like a hang. Only their log tells."""
    loggers = [logging.getLogger(name) for name in _RETRYING_CLIENTS]
    levels = {logger.name: (logger.level, logger.getEffectiveLevel()) for logger in loggers}

    def notice(record: logging.LogRecord) -> bool:
        if str(record.msg).startswith("Retrying request") and (capture := _current.get()):
            capture.client_is_retrying = True
        return record.levelno >= levels[record.name][1]

    for logger in loggers:
        logger.setLevel(min(logging.INFO, logger.getEffectiveLevel()))
        logger.addFilter(notice)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(notice)
            logger.setLevel(levels[logger.name][0])
