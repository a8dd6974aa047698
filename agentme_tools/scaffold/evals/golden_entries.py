"""Rows as the entries of a golden dataset."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agentme_tools.evals.inputs.dataset import SCHEMA_FILE
from agentme_tools.evals.inputs.dataset.rows import row_id
from agentme_tools.evals.inputs.golden.entries import entry_problems
from agentme_tools.evals.model.faults import show
from agentme_tools.evals.model.golden import BIAS, REPEATABILITY
from agentme_tools.scaffold.plan import ScaffoldError
from agentme_tools.scaffold.rendering import json_text
from agentme_tools.standard import Standard

DEFAULT_TYPE = "functional"
_LONGEST_NAME = 100
_MOST_PROBLEMS_NAMED = 20

Row = Mapping[str, Any]


def types_in(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in _types_of(row)))


def golden_files(rows: Sequence[Row], row_schema: Mapping[str, Any], standard: Standard) -> dict[str, str]:
    """The text of each file, by its path in `golden_dataset/`. Rows that can't be entries are all refused at once."""
    labels = row_schema.get("properties", {}).get("expected", {}).get("enum")
    files = {SCHEMA_FILE: _schema(labels, standard)}
    taken: set[str] = set()
    problems = []
    for position, row in enumerate(rows, 1):
        name = row_id(row, position)
        stem = _free_stem(name, taken)
        path, entry = f"data/{stem}.json", _entry(row, None if stem == name else name)
        found = entry_problems(entry, Path(path), Path(SCHEMA_FILE), standard)
        problems += [f"\n  the row {show(name)}: {message}" for _, message in found]
        files[path] = entry
    if problems:
        more = f"\n  and {extra} more" if (extra := len(problems[_MOST_PROBLEMS_NAMED:])) else ""
        listing = "".join(problems[:_MOST_PROBLEMS_NAMED]) + more
        raise ScaffoldError(f"Nothing was written, because these can't be entries of a golden dataset:{listing}")
    return {path: f"{json_text(content, indent=2)}\n" for path, content in files.items()}


def _types_of(row: Row) -> list[str]:
    """A table's cell lists them with spaces or commas."""
    types = row.get("test_types") or [DEFAULT_TYPE]
    return [str(name) for name in types] if isinstance(types, list) else re.findall(r"[^\s,;]+", str(types))


def _entry(row: Row, former_id: str | None) -> dict[str, Any]:
    rest = {key: value for key, value in row.items() if key not in ("id", "test_types")}
    if "turns" in rest:
        *earlier, last = rest.pop("turns")
        given: Any = {"turns": [*earlier, {key: value for key, value in last.items() if key != "expected"}]}
        expected = last.get("expected")
    else:
        given, expected = rest.pop("input"), rest.pop("expected")
    entry = {"$schema": f"../{SCHEMA_FILE}", "test_types": _types_of(row), "input": given, "expected_output": expected}
    return entry | ({"id": former_id} if former_id else {}) | rest


def _free_stem(name: str, taken: set[str]) -> str:
    """A file's name that every system accepts, and that differs from the others in more than case."""
    stem = first = re.sub(r"[^\w.-]+", "-", name)[:_LONGEST_NAME].strip(".-") or "entry"
    number = 1
    while stem.casefold() in taken:
        number += 1
        stem = f"{first}-{number}"
    taken.add(stem.casefold())
    return stem


def _schema(labels: list[Any] | None, standard: Standard) -> dict[str, Any]:
    compared = {"enum": [BIAS, REPEATABILITY]}
    properties: dict[str, Any] = {
        "$schema": {"type": "string"},
        "test_types": {"type": "array", "minItems": 1, "items": {"enum": list(standard.test_types)}},
        "input": {"type": ["object", "string"], "description": "What the target is given"},
        "expected_output": {"description": "The right output", **({"enum": [*labels, None]} if labels else {})},
        "mock_fixtures": {"type": "object", "description": "For each connector, what its mock answers"},
        "group": {"type": "string", "pattern": "^[^,]*$"},
    }
    rules = []
    if standard.bias_key:
        properties[standard.bias_key] = {"type": ["string", "integer"]}
        rules.append(_if_types({"contains": {"const": BIAS}}, {"required": [standard.bias_key]}))
    if standard.human_review:
        properties |= {"human_review": {"type": "boolean"}, "human_instructions": {"type": "string"}}
        is_reviewed = {"required": ["human_review"], "properties": {"human_review": {"const": True}}}
        rules += [
            _if_types({"contains": {"not": compared}}, {"properties": {"expected_output": {"not": {"type": "null"}}}}),
            _if_types({"items": compared}, {"properties": {"expected_output": {"type": "null"}}}),
            {"if": is_reviewed, "then": {"required": ["human_instructions"]}},
        ]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "required": ["test_types", "input", "expected_output"],
        "properties": properties,
        **({"allOf": rules} if rules else {}),
    }


def _if_types(condition: dict[str, Any], then: dict[str, Any]) -> dict[str, Any]:
    return {"if": {"properties": {"test_types": condition}}, "then": then}
