"""Watching a call through LangChain's callbacks: nodes, messages, verdicts and tokens, with no code from the user."""

import logging
import threading
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple
from uuid import UUID

from langchain_core.messages import BaseMessage
from langchain_core.outputs import LLMResult
from langchain_core.tracers.context import register_configure_hook
from langgraph.callbacks import GraphCallbackHandler, GraphInterruptEvent
from langgraph.errors import GraphInterrupt

from agentme_tools.evals.model.observation import NodeVerdict
from agentme_tools.evals.model.plain_data import plain_data
from agentme_tools.evals.model.row import Turn
from agentme_tools.evals.running.caches import wrap_cache_classes
from agentme_tools.evals.running.transcriber import Purpose, Transcriber
from agentme_tools.evals.running.usage import Usage, model_names, read_response, usage_of
from agentme_tools.runtime.judges.replies import refusal_in, why_cut_short
from agentme_tools.runtime.verdicts.model import JudgeVerdict
from agentme_tools.runtime.verdicts.updates import own_verdicts

# LangChain adds this variable's handler to every runnable, so a graph called inside a plain function is seen too.
_current: ContextVar["Capture | None"] = ContextVar("agentme_capture", default=None)
register_configure_hook(_current, inheritable=True)


class CallAbandonedError(Exception):
    """Raised in a call that has run out of time, at its next step, so that it stops spending."""


logging.getLogger("langchain_core.callbacks.manager").addFilter(
    lambda record: CallAbandonedError.__name__ not in str(record.args)
)


class _Event(NamedTuple):
    value: Any
    batch: Hashable
    """Events of one batch start at the same time, in no fixed order."""
    rank: tuple[Any, ...]


class _RunningNode(NamedTuple):
    metadata: Mapping[str, Any]
    inputs: Any
    started: float


class _ModelCall(NamedTuple):
    metadata: Mapping[str, Any]
    purpose: Purpose
    started: float


class Capture(GraphCallbackHandler):
    run_inline = True
    raise_error = True

    def __init__(self) -> None:
        self.usage: list[Usage] = []
        self.models: dict[str, None] = {}
        self.transcriber = Transcriber()
        self.offered_tools: set[str] = set()
        self.interrupted = False
        self.pauses: dict[str, Any] = {}
        """What each interrupt that is waiting asks, by its id. A breakpoint asks nothing."""
        self._hit_limit = False
        self.refusal: str | None = None
        self.client_is_retrying = False
        self.abandoned = False
        self._lock = threading.Lock()
        self._nodes: dict[str, _Event] = {}
        self._running_nodes: dict[Hashable, _RunningNode] = {}
        self._sent: list[Mapping[str, Any]] = []
        self._logged_verdicts: list[NodeVerdict] = []
        self._stored_verdicts: list[tuple[str, JudgeVerdict]] = []
        self._model_calls: dict[UUID, _ModelCall] = {}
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

    def begin_turn(self, turn: Turn, argument: Any) -> None:
        self._stop_if_abandoned()
        self.interrupted, self.pauses, self._hit_limit, self._cut_short = False, {}, False, False
        self._note_sent(argument)
        self.transcriber.begin_turn("answer" if turn.resumes else "user", turn.input)

    def end_turn(self) -> None:
        for question in list(self.pauses.values()) or ([None] if self.interrupted else []):
            self.transcriber.note_pause(question)

    def paused(self, pauses: Mapping[str, Any]) -> None:
        self.interrupted = True
        self.pauses.update(pauses)

    def echoed_keys(self, output: Any) -> tuple[str, ...]:
        """The keys of a state that hold just what the target, or a graph that it called, was sent."""
        if not isinstance(output, dict):
            return ()
        return tuple(key for key, value in output.items() if any(_holds(sent, key, value) for sent in self._sent))

    def on_chain_start(self, serialized: Any, inputs: Any, **event: Any) -> None:
        self._stop_if_abandoned()
        metadata, run, parent = event.get("metadata") or {}, event["run_id"], event.get("parent_run_id")
        self.transcriber.run_started(run, parent)
        if parent is None:
            self._note_sent(inputs)
            if metadata.get("ls_integration"):
                self.interrupted, self.pauses = False, {}  # the target has resumed its graph
        node = metadata.get("langgraph_node")
        if node is None or node == "__start__" or node != event.get("name"):
            return
        if any(tag.startswith("graph:step:") for tag in event.get("tags") or ()):
            path = tuple(part if isinstance(part, int) else str(part) for part in metadata.get("langgraph_path", ()))
            rank = tuple((part, "") if isinstance(part, int) else (-1, part) for part in path)
            visit = _Event(node, (parent, metadata.get("langgraph_step")), rank)
            # The namespace holds the task's id, so a node that LangGraph retries or resumes is still one visit.
            self._node_started(run, metadata.get("langgraph_checkpoint_ns") or str(run), visit, metadata, inputs)

    def on_chain_end(self, outputs: Any, **event: Any) -> None:
        self._node_ended(event["run_id"], outputs, are_models_seen=True)

    def remote_node_started(self, task: str, parent: str | None, metadata: Mapping[str, Any], inputs: Any) -> None:
        self._stop_if_abandoned()
        self.transcriber.run_started(task, parent)
        if (node := metadata["langgraph_node"]) == "__start__":
            return
        self._node_started(task, task, _Event(node, task, ()), metadata, inputs)
        # A subagent's tasks run inside that of its call. An agent has one for each call, a `ToolNode` one for all.
        match node, inputs:
            case (_, [{"type": "tool_call"} as call] | {"tool_call": {"type": "tool_call"} as call}) | (
                "tools",
                {"messages": [*_, {"tool_calls": [call, *_]}]},
            ):
                self.transcriber.tool_started(task, parent, call["name"], call["args"], call["id"], metadata)

    def remote_node_ended(self, task: str, update: Any) -> None:
        self._node_ended(task, update, are_models_seen=False)

    def on_chain_error(self, error: BaseException, **event: Any) -> None:
        if isinstance(error, GraphInterrupt):
            self.paused({pause.id: pause.value for pause in (error.args[0] if error.args else ())})

    def on_interrupt(self, event: GraphInterruptEvent) -> None:
        self.paused({pause.id: pause.value for pause in event.interrupts})

    def on_tool_start(self, serialized: Any, input_str: str, **event: Any) -> None:
        self._stop_if_abandoned()
        self.transcriber.tool_started(
            event["run_id"],
            event.get("parent_run_id"),
            (serialized or {}).get("name") or event.get("name") or "tool",
            input_str if event.get("inputs") is None else event["inputs"],
            event.get("tool_call_id"),
            event.get("metadata") or {},
        )

    def on_tool_end(self, output: Any, **event: Any) -> None:
        self.transcriber.tool_ended(event["run_id"], output)

    def on_tool_error(self, error: BaseException, **event: Any) -> None:
        self.transcriber.tool_failed(event["run_id"], error)

    def on_chat_model_start(self, serialized: Any, messages: Any, **event: Any) -> None:
        self.on_llm_start(serialized, [], **event)

    def on_llm_start(self, serialized: Any, prompts: list[str], **event: Any) -> None:
        self._stop_if_abandoned()
        wrap_cache_classes()
        metadata, request = event.get("metadata") or {}, event.get("invocation_params") or {}
        purpose: Purpose = "tool"
        if (event.get("options") or {}).get("ls_structured_output_format"):
            purpose = "structured output"
        elif _is_forced(request.get("tool_choice")) and event.get("parent_run_id") is not None:
            purpose = "unsure"
        self.offered_tools.update(_tool_names(request.get("tools")))
        self.transcriber.run_started(event["run_id"], event.get("parent_run_id"))
        self._model_calls[event["run_id"]] = _ModelCall(metadata, purpose, self.transcriber.now())

    def on_llm_end(self, response: LLMResult, **event: Any) -> None:
        self.client_is_retrying = False
        message, about = read_response(response)
        call = self._model_calls.pop(event["run_id"], None) or _ModelCall({}, "tool", self.transcriber.now())
        self._note_reply(event["run_id"], message, call, about)

    def _note_reply(self, run: Hashable, message: BaseMessage, call: _ModelCall, about: Mapping[str, Any]) -> None:
        about = {**about, **message.response_metadata}
        known = model_names(about, call.metadata)
        self.models.update(dict.fromkeys(known[:1]))
        if usage := usage_of(message, about, known):
            self.usage.append(usage)
        self._cut_short, self.refusal = why_cut_short(about) is not None, refusal_in(message)
        self.transcriber.note_reply(
            run,
            message,
            call.metadata,
            call.purpose,
            name=next(iter(known), None),
            input_tokens=usage.input_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            started=call.started,
            duration=round(self.transcriber.now() - call.started, 3),
        )

    def _node_started(self, run: Hashable, task: str, visit: _Event, metadata: Mapping[str, Any], inputs: Any) -> None:
        self._running_nodes[run] = _RunningNode(metadata, inputs, self.transcriber.now())
        with self._lock:
            self._nodes.setdefault(task, visit)

    def _node_ended(self, run: Hashable, update: Any, *, are_models_seen: bool) -> None:
        if (running := self._running_nodes.pop(run, None)) is None:
            return
        node = running.metadata["langgraph_node"]
        self._stored_verdicts.extend((node, verdict) for verdict in own_verdicts(node, update))
        # LangChain's call-limit middleware ends an agent by jumping, not by raising.
        self._hit_limit |= "CallLimitMiddleware" in node and isinstance(update, dict) and update.get("jump_to") == "end"
        for message in self.transcriber.node_ended(run, running.inputs, update, running.metadata):
            if are_models_seen:
                self.transcriber.note_reply(run, message, running.metadata, "tool")
            else:
                self._note_reply(run, message, _ModelCall(running.metadata, "tool", running.started), {})

    def _note_sent(self, argument: Any) -> None:
        if isinstance(argument, Mapping):
            self._sent.append(dict(argument))

    def on_llm_error(self, error: BaseException, **event: Any) -> None:
        self.client_is_retrying = False

    def _stop_if_abandoned(self) -> None:
        if self.abandoned:
            raise CallAbandonedError


def _holds(sent: Mapping[str, Any], key: str, value: Any) -> bool:
    try:
        return key in sent and bool(plain_data(sent[key]) == value)
    except Exception:
        return False


def _is_forced(tool_choice: object) -> bool:
    kind = tool_choice.get("type") if isinstance(tool_choice, Mapping) else tool_choice
    return bool(tool_choice) and kind not in ("auto", "none")


def _tool_names(offered: Any) -> Iterator[str]:
    """From the tools of a request, in the form of OpenAI, Anthropic, Gemini or Bedrock."""
    for tool in offered if isinstance(offered, list) else ():
        if isinstance(tool, Mapping):
            yield from _tool_names(tool.get("function_declarations"))
            described = tool.get("function") or tool.get("toolSpec") or tool
            if isinstance(described, Mapping) and isinstance(described.get("name"), str):
                yield described["name"]


def _plain_verdict(node: str, verdict: JudgeVerdict) -> NodeVerdict:
    return NodeVerdict(node, verdict.verdict, tuple(plain_data(verdict.findings)))


def _in_stable_order(events: list[_Event]) -> tuple[Any, ...]:
    """The values in starting order, with those that started together in the order that they were asked for."""
    batches: dict[Hashable, list[_Event]] = {}
    for event in sorted(events, key=lambda event: event.rank, reverse=True):
        batches.setdefault(event.batch, []).append(event)
    return tuple(batches[event.batch].pop().value for event in events)


def note_client_retry() -> None:
    if capture := _current.get():
        capture.client_is_retrying = True
