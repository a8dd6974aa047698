"""Taking the output to score from what a target returned."""

from collections.abc import Mapping
from typing import Any

from agentme_tools.errors import did_you_mean
from agentme_tools.evals.model.faults import show_path
from agentme_tools.evals.model.messages import read_message
from agentme_tools.evals.model.output_path import parse_output_path
from agentme_tools.evals.model.plain_data import is_message, plain_data
from agentme_tools.evals.running.importing import describe_failure

INTERRUPTS = "__interrupt__"
_ABSENT = object()


class NoOutputError(Exception):
    """The result holds nothing to score. Its text is the reason for the failed case."""


def take_output(result: Any, key: str | None, *, sent: Any, interrupted: bool) -> Any:
    """The part of the result that `key` names, as plain data. A message becomes its text."""
    if key is not None:
        result = _follow(result, key, sent, interrupted)
    elif isinstance(result, Mapping) and INTERRUPTS in result:
        result = {name: value for name, value in result.items() if name != INTERRUPTS}
    if isinstance(result, BaseException):
        raise NoOutputError(f"the target returned an error: {describe_failure(result)}")
    try:
        output = plain_data(result.text if is_message(result) else result)
    except Exception as error:
        raise NoOutputError(f"the target's result can't be saved as JSON: {error}") from error
    return said.text if key and key.endswith("]") and (said := read_message(output)) else output


def _follow(result: Any, key: str, sent: Any, interrupted: bool) -> Any:
    path = (key,) if isinstance(result, Mapping) and key in result else parse_output_path(key)
    for depth, step in enumerate(path, 1):
        found = _step_into(result, step)
        if found is _ABSENT or (step == -1 and _is_no_reply(found, sent, interrupted)):
            if interrupted:
                raise NoOutputError(f"the target stopped at an interrupt before it gave `{key}`")
            if found is not _ABSENT:
                raise NoOutputError(f"the target gave no reply: `{show_path(path[:depth])}` is not its own message")
            raise NoOutputError(_explain_missing(result, path[:depth]))
        result = found
    return result


def _step_into(value: Any, step: str | int) -> Any:
    if isinstance(step, int):
        return value[step] if isinstance(value, list | tuple) and -len(value) <= step < len(value) else _ABSENT
    if isinstance(value, Mapping):
        return value.get(step, _ABSENT)
    return _ABSENT if isinstance(value, str | list | tuple) else getattr(value, step, _ABSENT)


def _is_no_reply(last: Any, sent: Any, interrupted: bool) -> bool:
    """A tool's result that ends a run is its reply, as with `return_direct`. Teams of agents name their messages."""
    said = read_message({"role": getattr(last, "role", last.type), "content": ""} if is_message(last) else last)
    if said is None or said.role == "ai":
        return False
    is_a_teammates = getattr(last, "name", None) and not _was_sent(last.content, sent)
    return interrupted or (said.role != "tool" and not is_a_teammates)


def _was_sent(content: Any, sent: Any) -> bool:
    if isinstance(sent, Mapping):
        return sent.get("content") == content or _was_sent(content, list(sent.values()))
    if isinstance(sent, list | tuple):
        return any(_was_sent(content, item) for item in sent)
    return is_message(sent) and bool(sent.content == content)


def _explain_missing(holder: Any, path: tuple[str | int, ...]) -> str:
    wanted = show_path(path)
    if isinstance(holder, Mapping):
        keys = [str(name) for name in holder]
        hint = did_you_mean(str(path[-1]), keys)
        return f"the target's result has no `{wanted}`, only: {', '.join(keys) or 'nothing'}.{hint}"
    if isinstance(holder, list | tuple) and isinstance(path[-1], int):
        return f"the target's result has no `{wanted}`: the list's length is {len(holder)}"
    return f"the target returned a value of type {type(holder).__name__}, which has no `{wanted}`"
