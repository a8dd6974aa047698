"""Finding the new verdicts in whatever a judge node returns."""

import dataclasses
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from agentme_tools.runtime.verdict import JudgeVerdict, as_verdict, field_of


class Held(NamedTuple):
    original: object
    """As the judge made it, perhaps of the project's own class."""
    verdict: JudgeVerdict


def verdicts_in(result: object, own_key: str, arguments: Sequence[object]) -> list[Held]:
    """Those under the judge's own key, else those under any key that were not just handed on from the state."""
    fields = _fields_of(result)
    fields = [field for field in fields if field[0] == own_key and _held_in(field[1], None)] or fields
    new: list[Held] = []
    handed_on: list[Held] = []
    for key, value in fields:
        before = next((old for each in arguments if (old := field_of(each, key)) is not None), None)
        found = handed_on if value is before else new
        under_other_keys = {id(held.original) for held in found}
        found += [held for held in _held_in(value, before) if id(held.original) not in under_other_keys]
    # A judge that returns one constant object finds it in the state on its second turn.
    return new or handed_on[-1:]


def verdicts_under(key: str, result: object) -> list[JudgeVerdict]:
    return [verdict for name, value in _fields_of(result) if name == key and (verdict := as_verdict(value))]


def with_own_key(result: Any, own_key: str, original: object) -> Any:
    """An update that holds the verdict under some other key gets it under the judge's own key as well."""
    update = result.update if _is_command(result) else result
    if not isinstance(update, dict) or own_key in update or not any(value is original for value in update.values()):
        return result
    update = {**update, own_key: original}
    return dataclasses.replace(result, update=update) if _is_command(result) else update


def _is_command(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("langgraph.types"), "Command", ()))


def _fields_of(update: Any) -> list[tuple[str, object]]:
    if _is_command(update):
        return _fields_of(update.update)
    if isinstance(update, Mapping):
        return [(str(key), value) for key, value in update.items()]
    if isinstance(update, tuple) and len(update) == 2 and isinstance(update[0], str):
        return [update]
    if isinstance(update, list | tuple):
        return [field for part in update for field in _fields_of(part)]
    if isinstance(update, BaseModel):
        return list(update)
    if dataclasses.is_dataclass(update):
        return [(field.name, getattr(update, field.name)) for field in dataclasses.fields(update)]
    return []


def _held_in(value: object, before: object) -> list[Held]:
    """The verdict that a value is, or those that a list or dict of them has gained since `before`."""
    if (verdict := as_verdict(value)) is not None:
        return [Held(value, verdict)]
    if isinstance(value, Mapping):
        earlier = before if isinstance(before, Mapping) else {}
        items = [item for key, item in value.items() if earlier.get(key) is not item] or list(value.values())[-1:]
    elif isinstance(value, list | tuple):
        items = list(value)
        is_longer = isinstance(before, list | tuple) and len(before) < len(items)
        if is_longer and isinstance(before, Sequence) and all(a is b for a, b in zip(before, items, strict=False)):
            items = items[len(before) :]
    else:
        return []
    return [Held(item, verdict) for item in items if (verdict := as_verdict(item)) is not None]
