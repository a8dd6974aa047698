"""Turning whatever a target returns into JSON data, which can be compared, journalled and logged."""

import dataclasses
import json
import sys
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

MAX_DEPTH = 100


class TooDeepError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"it contains itself or is nested more than {MAX_DEPTH} deep")


def is_message(value: object) -> bool:
    messages = sys.modules.get("langchain_core.messages.base")
    return messages is not None and isinstance(value, messages.BaseMessage)


def plain_data(value: Any, depth: int = 0) -> Any:
    if type(value) is int and value.bit_length() > 64:
        str(value)  # raises here, and not in the journal, if Python refuses to write so many digits
    if value is None or type(value) in (str, int, float, bool):
        return value
    if depth > MAX_DEPTH:
        raise TooDeepError
    if isinstance(value, Mapping):
        return {_key(key): plain_data(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item, depth + 1) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((plain_data(item, depth + 1) for item in value), key=_set_order)
    return plain_data(_unwrap(value), depth + 1)


def _unwrap(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Decimal):
        return float(value)
    if is_message(value):
        # Ids and usage differ from run to run, and are no part of the answer.
        calls = [{"name": call["name"], "args": call["args"]} for call in getattr(value, "tool_calls", ())]
        extras = {"role": getattr(value, "role", None), "tool_calls": calls}  # a `ChatMessage` has a role
        return {"type": value.type, "content": value.content, **{key: item for key, item in extras.items() if item}}
    if isinstance(value, BaseModel):
        return value.model_dump(fallback=repr)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, str):
        return "".join(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    return to_jsonable_python(value, fallback=repr)


def _key(key: object) -> str:
    plain = plain_data(key)
    return plain if isinstance(plain, str) else json.dumps(plain)


def _set_order(item: Any) -> tuple[float, str]:
    return (item, "") if isinstance(item, int | float) else (0, json.dumps(item, sort_keys=True))
