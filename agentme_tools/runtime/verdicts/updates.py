"""Reading and completing what a judge node returns: a dict, a `Command`, a state object, or a list of those."""

import dataclasses
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from agentme_tools.conventions import verdict_keys
from agentme_tools.runtime.compat.langgraph import Channels
from agentme_tools.runtime.verdicts.model import JudgeVerdict, as_verdict


def fields_of(update: Any) -> list[tuple[str, object]]:
    """The keys and values of an update or a state. Anything else has none."""
    if _is_command(update):
        return fields_of(update.update)
    if isinstance(update, Mapping):
        return [(str(key), value) for key, value in update.items()]
    if isinstance(update, tuple) and len(update) == 2 and isinstance(update[0], str):
        return [update]
    if isinstance(update, list | tuple):
        return [field for part in update for field in fields_of(part)]
    if isinstance(update, BaseModel):
        return list(update)
    if dataclasses.is_dataclass(update):
        return [(field.name, getattr(update, field.name, None)) for field in dataclasses.fields(update)]
    return []


def own_verdicts(node: str, update: object) -> list[JudgeVerdict]:
    """The verdict that an update holds under one of the node's own keys."""
    keys = verdict_keys(node)
    return [verdict for key, value in fields_of(update) if key in keys and (verdict := as_verdict(value))][:1]


def keys_to_write(node: str, channels: Channels | None) -> Sequence[str]:
    """`<node>_result`, unless the state has only `<node>_verdict`. Both if that is unknown: LangGraph drops one."""
    result, verdict = verdict_keys(node)
    if channels is None:
        return result, verdict
    if result not in channels and verdict in channels and not _is_plain(channels[verdict].ValueType):
        return (verdict,)
    return (result,)


def with_own_key(result: Any, keys: Sequence[str], original: object) -> Any:
    """An update that holds the new verdict under another key gets it under the judge's own, in place of an old one."""
    update = result.update if _is_command(result) else result
    if not isinstance(update, dict) or not any(value is original for value in update.values()):
        return result
    keys = [key for key in keys if key not in update or (update[key] is not original and as_verdict(update[key]))]
    if not keys:
        return result
    update = {**update, **dict.fromkeys(keys, original)}
    return dataclasses.replace(result, update=update) if _is_command(result) else update


def _is_command(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("langgraph.types"), "Command", ()))


def _is_plain(annotation: object) -> bool:
    """Whether a state key is declared to hold a level or a flag, and not a whole verdict."""
    if annotation in (str, bool, int, float, type(None)) or get_origin(annotation) is Literal:
        return True
    return bool(get_args(annotation)) and all(map(_is_plain, get_args(annotation)))
