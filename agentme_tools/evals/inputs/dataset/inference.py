"""A first schema for rows that have none."""

from collections.abc import Mapping, Sequence
from typing import Any

from agentme_tools.evals.inputs.dataset.rows import EXPECTED_KEYS, NAME_LISTS

MAX_LABELS = 20
MAX_LABEL_CHARACTERS = 60
_CLASS_NUMBERS = range(-1, 6)
_MAX_PROPERTIES = 100
_MAX_LEVELS = 8

_JSON_TYPES = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}


def json_type(value: Any) -> str:
    return _JSON_TYPES.get(type(value), "object")


def infer_schema(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """A JSON Schema that all the rows meet. Where a few expected values repeat, it lists them as labels."""
    schema = _describe([dict(row) for row in rows] or [{}], _MAX_LEVELS)
    properties = schema.get("properties", {})
    # The runner checks these itself, and later rows may use forms that these rows don't.
    for key in properties.keys() & {*NAME_LISTS, "turns", "given", "tags"}:
        properties[key] = {"type": properties[key]["type"]}
    for key in properties.keys() & EXPECTED_KEYS:
        if labels := _labels([row[key] for row in rows if key in row]):
            properties[key]["enum"] = labels
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _describe(values: list[Any], levels: int) -> dict[str, Any]:
    types = sorted({json_type(value) for value in values})
    if "number" in types and "integer" in types:
        types.remove("integer")
    schema: dict[str, Any] = {"type": types[0] if len(types) == 1 else types}
    if not levels:
        return schema
    objects = [value for value in values if isinstance(value, dict)]
    by_key: dict[str, list[Any]] = {}
    for item in objects:
        for key, value in item.items():
            by_key.setdefault(key, []).append(value)
    # Below the row itself, very many keys are data rather than fields.
    if by_key and (len(by_key) <= _MAX_PROPERTIES or levels == _MAX_LEVELS):
        if required := [key for key, found in by_key.items() if len(found) == len(objects)]:
            schema["required"] = required
        schema["properties"] = {key: _describe(found, levels - 1) for key, found in by_key.items()}
    if items := [item for value in values if isinstance(value, list) for item in value]:
        schema["items"] = _describe(items, levels - 1)
    return schema


def _labels(values: list[Any]) -> list[Any]:
    # Numbers that repeat are more often amounts than classes, unless they are as small as 0 and 1, or a rating.
    are_classes = all(type(value) is int and value in _CLASS_NUMBERS for value in values)
    if not are_classes and {type(value) for value in values} not in ({str}, {bool}):
        return []
    distinct = sorted(set(values))
    few = 2 <= len(distinct) <= MAX_LABELS and len(values) >= 1.5 * len(distinct)
    return distinct if few and all(len(str(value)) <= MAX_LABEL_CHARACTERS for value in distinct) else []
