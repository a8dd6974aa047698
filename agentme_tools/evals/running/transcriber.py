"""Building a call's transcript, and its list of tool calls, from the events of its nodes, models and tools.

A tool call is there from the moment that a model asks for it. So it counts even if it never runs, because middleware
answers it or it awaits approval. Structured output travels as a tool call too, and is no call.
"""

import threading
import time
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.types import Command, Overwrite

from agentme_tools.evals.model.faults import describe_error
from agentme_tools.evals.model.observation import ToolCall
from agentme_tools.evals.model.plain_data import plain_data
from agentme_tools.evals.model.transcript import Step, StepKind

Purpose = Literal["tool", "unsure", "structured output"]
"""What a requested call is for. One that the model was forced to make is `unsure` until it runs or enters the state."""


@dataclass(eq=False)
class _Draft:
    """A step that is still being filled in."""

    fields: dict[str, Any]
    owner: "_Draft | None" = None
    """The tool call that it happened inside."""
    steps: list["_Draft"] = field(default_factory=list)
    reply: "_Draft | None" = None
    """Of a tool call, the reply that asked for it."""
    purpose: Purpose = "tool"
    has_run: bool = False


class Transcriber:
    def __init__(self) -> None:
        self._zero, self._turn, self._lock = time.monotonic(), 0, threading.Lock()
        self._steps: list[_Draft] = []
        self._calls: list[_Draft] = []
        self._calls_by_id: dict[str, _Draft] = {}
        self._inside: dict[Hashable, _Draft] = {}
        """For each run that is a tool call or lies within one, that call."""
        self._seen_replies: set[Hashable] = set()

    @property
    def has_events(self) -> bool:
        return len(self._steps) > 1

    @property
    def steps(self) -> tuple[Step, ...]:
        with self._lock:
            for call in self._calls:
                if call.purpose != "tool" and call.reply and not call.reply.fields["content"]:
                    call.reply.fields["content"] = call.fields["arguments"]
            return _finish(self._steps)

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        return tuple(
            ToolCall(call.fields["name"], call.fields["arguments"], call.owner is not None)
            for call in list(self._calls)
            if call.purpose == "tool"
        )

    def now(self) -> float:
        return round(time.monotonic() - self._zero, 3)

    def begin_turn(self, kind: StepKind, content: Any) -> None:
        self._turn += 1
        self._add(kind, None, {}, content=content)

    def note_pause(self, question: Any) -> None:
        self._add("pause", None, {}, content=_plain(question))

    def note_output(self, output: Any) -> None:
        """What a turn gave is its reply, unless a message has said so already."""
        said = [
            step.fields["content"]
            for step in self._steps
            if (step.fields["kind"], step.fields["turn"]) == ("reply", self._turn)
        ]
        is_paused = self._steps[-1].fields["kind"] == "pause"
        if output is not None and not is_paused and output not in said and (isinstance(output, str) or not any(said)):
            self._add("reply", None, {}, content=output)

    def run_started(self, run: Hashable, parent: Hashable) -> None:
        if parent in self._inside:
            self._inside[run] = self._inside[parent]

    def note_reply(
        self, run: Hashable, message: BaseMessage, metadata: Mapping[str, Any], purpose: Purpose, **about: Any
    ) -> None:
        owner = self._inside.get(run)
        with self._lock:
            self._seen_replies.update(self._identities(message, owner))
            reply = self._add("reply", owner, metadata, content=str(message.text), **about)
            for request in getattr(message, "tool_calls", ()):
                call = self._add_call(request["name"], request["args"], owner, metadata)
                call.reply, call.purpose = reply, purpose
                if request.get("id"):
                    self._calls_by_id[request["id"]] = call

    def tool_started(
        self,
        run: Hashable,
        parent: Hashable,
        name: str,
        arguments: Any,
        call_id: str | None,
        metadata: Mapping[str, Any],
    ) -> None:
        owner = self._inside.get(parent)
        with self._lock:
            call = self._calls_by_id.get(call_id or "")
            if call is None or call is owner:
                call = self._requested(name, _plain(arguments), owner) or self._add_call(name, None, owner, metadata)
                if call_id:
                    self._calls_by_id.setdefault(call_id, call)
            # A reviewer or middleware may have edited it. It runs again after a pause, and is still one call.
            call.fields.update(name=name, arguments=_plain(arguments), started=self.now())
            call.purpose, call.has_run = "tool", True
            self._inside[run] = call

    def mark_given(self, run: Hashable) -> tuple[object, list[object]]:
        """Returns the call that this run is, and the calls of the same tool that its reply asked for before it."""
        if (call := self._inside.get(run)) is None:
            return run, []
        call.fields["status"] = "given"
        before = self._calls[: self._calls.index(call)] if call.reply else []
        return call, [
            other
            for other in before
            if other.reply is call.reply
            and other.fields["name"] == call.fields["name"]
            and "content" not in other.fields
        ]

    def tool_ended(self, run: Hashable, output: Any) -> None:
        if call := self._inside.get(run):
            messages = [output] if isinstance(output, ToolMessage) else list(_messages_in(output))
            answer = next((message for message in messages if isinstance(message, ToolMessage)), None)
            self._answer(call, answer.content if answer else output, failed=bool(answer and answer.status == "error"))

    def tool_failed(self, run: Hashable, error: BaseException) -> None:
        if (call := self._inside.get(run)) and not isinstance(error, GraphInterrupt):
            is_handoff = isinstance(error, GraphBubbleUp)
            self._answer(call, None if is_handoff else describe_error(error), failed=not is_handoff)

    def node_ended(self, run: Hashable, inputs: Any, update: Any, metadata: Mapping[str, Any]) -> Iterator[AIMessage]:
        """Takes note of the messages in a node's update, and yields the replies that no model was seen to give."""
        messages, owner = list(_messages_in(update)), self._inside.get(run)
        # An agent answers its `response_format` in the node that calls the model.
        answers_itself = metadata.get("langgraph_node") == "model" and metadata.get("ls_integration") != "langgraph"
        for message in messages:
            if isinstance(message, AIMessage):
                if self._is_new(message, owner, inputs):
                    yield message
                for request in message.tool_calls:
                    if (call := self._calls_by_id.get(request["id"] or "")) and call.purpose == "unsure":
                        call.purpose = "tool"
            elif isinstance(message, ToolMessage) and (call := self._calls_by_id.get(message.tool_call_id)):
                if answers_itself and not call.has_run:
                    call.purpose = "structured output"
                self._answer(call, message.content, failed=message.status == "error")

    def _is_new(self, message: AIMessage, owner: _Draft | None, inputs: Any) -> bool:
        by_content, *by_id = self._identities(message, owner)
        if self._seen_replies.intersection(by_id) or (by_content in self._seen_replies and not message.usage_metadata):
            return False
        return not any(old is message or (old.id and old.id == message.id) for old in _messages_in(inputs))

    def _identities(self, message: BaseMessage, owner: _Draft | None) -> list[Hashable]:
        """A node may hand on a model's message, or wrap its text in a new one."""
        requests = tuple(request["id"] for request in getattr(message, "tool_calls", ()))
        return [(owner, requests or self._turn, str(message.text)), *([message.id] if message.id else [])]

    def _requested(self, name: str, arguments: Any, owner: _Draft | None) -> _Draft | None:
        """The request behind a tool that hand-written code runs without the call's id."""
        waiting = [
            call
            for call in self._calls
            if not call.has_run and "content" not in call.fields and (call.fields["name"], call.owner) == (name, owner)
        ]
        return next(
            (call for call in waiting if call.fields["arguments"] == arguments), waiting[-1] if waiting else None
        )

    def _answer(self, call: _Draft, content: Any, *, failed: bool) -> None:
        fields = call.fields
        if call.has_run and "content" not in fields:
            fields["duration"] = round(self.now() - fields["started"], 3)
        fields["content"] = _plain(content)
        fields["status"] = "error" if failed else "given" if fields["status"] == "given" else "ok"

    def _add_call(self, name: str, arguments: Any, owner: _Draft | None, metadata: Mapping[str, Any]) -> _Draft:
        call = self._add("tool", owner, metadata, name=name, arguments=_plain(arguments), status="unanswered")
        self._calls.append(call)
        return call

    def _add(self, kind: StepKind, owner: _Draft | None, metadata: Mapping[str, Any], **fields: Any) -> _Draft:
        place = {"agent": metadata.get("lc_agent_name"), "node": metadata.get("langgraph_node")}
        draft = _Draft({"kind": kind, "turn": self._turn, "started": self.now(), **place, **fields}, owner)
        (owner.steps if owner else self._steps).append(draft)
        return draft


def _finish(drafts: list[_Draft]) -> tuple[Step, ...]:
    return tuple(Step(**draft.fields, steps=_finish(draft.steps)) for draft in list(drafts) if draft.purpose == "tool")


def _messages_in(update: Any) -> Iterator[BaseMessage]:
    """Those of a state or an update that follow the user's last message. What comes before it is history."""
    if isinstance(update, Command):
        update = update.update
    if isinstance(update, list) and update and not isinstance(update[0], BaseMessage):
        for part in update:
            if isinstance(part, Command | dict):
                yield from _messages_in(part)
        return
    for key, value in update.items() if isinstance(update, Mapping) else [("", getattr(update, "messages", update))]:
        value = value.value if isinstance(value, Overwrite) else value
        items = value if isinstance(value, list) else [value]
        if key == "messages":
            with suppress(Exception):
                items = convert_to_messages(items)
        since_user = []
        for item in reversed(items):
            if not isinstance(item, BaseMessage) or isinstance(item, HumanMessage):
                break
            since_user.append(item)
        yield from reversed(since_user)


def _plain(value: Any) -> Any:
    try:
        return plain_data(value)
    except Exception:
        return f"(a {type(value).__name__} that can't be saved as JSON)"
