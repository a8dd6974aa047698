"""Traced requests as the rows of a dataset. What the workflow answered is never taken as the right answer."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from agentme_tools.evals.model.row import UNFILLED
from agentme_tools.evals.storage.mlflow.saved_traces import Request, TracedRequests
from agentme_tools.evals.wording.messages import text_of
from agentme_tools.files.plain_text import counted

_ROLES = {"human": "user", "ai": "assistant"}
_MESSAGE_KEYS = ("content", "tool_calls", "tool_call_id")


class InputForm(NamedTuple):
    """How the eval's rows give their input."""

    key: str | None
    """The script's `input_key`."""
    is_text: bool
    """Whether every row so far has a text."""


def rows_of(
    traces: TracedRequests, found: Iterable[Request], form: InputForm, notes: list[str]
) -> list[dict[str, Any]]:
    """A row for each request, the oldest first. A chat's request brings the earlier turns of its thread along."""
    requests = sorted(found, key=lambda request: request.started, reverse=True)
    chosen = {request.trace_id for request in requests}
    rows: list[dict[str, Any]] = []
    unusable, taken = [], set[str]()
    for request in requests:
        if request.trace_id in taken:
            continue
        thread = traces.thread_up_to(request) if _continues_a_thread(request.sent) else [request]
        if any(part.sent is None for part in thread) or _resumes(thread[0].sent):
            unusable.append(request.trace_id)
            continue
        turns: list[dict[str, Any]] = []
        for part in thread:
            turns += _turns(part.sent, form)
            if part.trace_id in chosen:
                turns[-1]["expected"] = UNFILLED
            taken.add(part.trace_id)
        rows.append({"id": request.trace_id, **(turns[0] if len(turns) == 1 else {"turns": turns})})
    if unusable:
        notes.append(f"Left out {counted(len(unusable), 'trace')} whose input wasn't recorded, such as {unusable[0]}.")
    states = (request.sent for request in requests if isinstance(request.sent, dict) and form.key in request.sent)
    if dropped := sorted({key for state in states for key in state if key != form.key}):
        notes.append(f"The eval sends only `{form.key}`, so the rows lack the traces' {', '.join(dropped)}.")
    return rows[::-1]


def _resumes(sent: Any) -> bool:
    """Whether it is LangGraph's `Command(resume=...)`, as MLflow stores that."""
    return isinstance(sent, dict) and sent.keys() >= {"resume", "goto", "update"} and sent["resume"] is not None


def _is_turn(sent: Any) -> bool:
    return isinstance(sent, str) or (isinstance(sent, dict) and list(sent) == ["resume"])


def _continues_a_thread(sent: Any) -> bool:
    """A client that sends the whole history each time has said it all."""
    if not (isinstance(sent, dict) and "messages" in sent):
        return _resumes(sent)
    return sum(message["role"] == "user" for message in _messages(sent["messages"])) == 1


def _turns(sent: Any, form: InputForm) -> Iterator[dict[str, Any]]:
    if _resumes(sent):
        yield {"resume": sent["resume"]}
        return
    if isinstance(sent, list) and sent and form.is_text and all(map(_is_turn, sent)):  # as an eval traces its turns
        yield from ({"input": turn} if isinstance(turn, str) else dict(turn) for turn in sent)
        return
    if not isinstance(sent, dict):
        yield {"input": sent}
        return
    if "messages" in sent:
        sent = sent | {"messages": _messages(sent["messages"])}
    key = form.key if form.key in sent else next(iter(sent)) if form.is_text and len(sent) == 1 else None
    said = (
        [message["content"] for message in sent["messages"] if message["role"] == "user"] if key == "messages" else []
    )
    if said and form.is_text:
        yield from ({"input": text_of(content)} for content in said)
    else:
        yield {"input": sent if key is None else sent[key]}


def _messages(sent: Any) -> list[dict[str, Any]]:
    """Every form that LangGraph takes as a role and content, without the ids that differ in each trace."""
    messages = []
    for message in sent if isinstance(sent, list) else [sent]:
        if isinstance(message, list) and len(message) == 2:
            message = {"role": message[0], "content": message[1]}
        elif not isinstance(message, dict):
            message = {"content": message}
        role = message.get("role") or message.get("type") or "user"
        kept = {key: message[key] for key in _MESSAGE_KEYS if message.get(key)}
        messages.append({"role": _ROLES.get(role, role), "content": "", **kept})
    return messages
