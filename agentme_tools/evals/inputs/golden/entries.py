"""What the standard asks of each entry, whatever the dataset's own schema says."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from agentme_tools.errors import did_you_mean
from agentme_tools.evals.model.faults import show
from agentme_tools.evals.model.golden import BIAS, FAIRNESS, HUMAN, REPEATABILITY
from agentme_tools.standard import Standard

Entry = Mapping[str, Any]
Problem = tuple[str, str]
"""The key at fault, and a message."""

_REQUIRED = {
    "test_types": 'List what it tests, such as ["functional"].',
    "input": "Add what the target is given.",
    "expected_output": "Add the right answer, or null if every type is `bias` or `repeatability`.",
}
_Kind = tuple[Callable[[Any], bool], str]
_KINDS: dict[str, _Kind] = {
    "input": (lambda value: isinstance(value, dict | str), "an object, or the text of a prompt"),
    "mock_fixtures": (lambda value: isinstance(value, dict), "an object with a key for each connector"),
    "group": (lambda value: isinstance(value, str) and "," not in value, "a text without commas"),
    "human_review": (lambda value: isinstance(value, bool), "true or false"),
    "human_instructions": (lambda value: isinstance(value, str), "a text"),
}
_GROUP_NAME: _Kind = (lambda value: type(value) in (str, int), "a text or a whole number")


def entry_problems(entry: Entry, path: Path, schema_path: Path, standard: Standard) -> Iterator[Problem]:
    yield from _schema_link_problems(entry.get("$schema"), path, schema_path)
    for key, advice in _REQUIRED.items():
        if key not in entry:
            yield key, f"The entry has no `{key}`. {advice}"
    for key, (fits, wanted) in (_KINDS | {standard.bias_key or "bias_group": _GROUP_NAME}).items():
        if key in entry and not fits(entry[key]):
            yield key, f"`{key}` is {show(entry[key])}. Write {wanted}."
    if entry.get("human_review") is True and not str(entry.get("human_instructions", "")).strip():
        yield "human_instructions", "`human_review` is true, so the entry needs `human_instructions` for the reviewer."
    if "test_types" not in entry:
        return
    if problems := list(_type_problems(entry["test_types"], standard)):
        yield from (("test_types", problem) for problem in problems)
        return
    types = set(entry["test_types"])
    yield from _group_problems(entry, types, standard)
    if "expected_output" in entry:
        yield from (("expected_output", text) for text in _output_problems(entry["expected_output"], types, standard))


def in_newest_form(entry: Entry, standard: Standard) -> dict[str, Any]:
    """A sound entry of any version, with the field names of 0.33."""
    fields = dict(entry)
    if standard.bias_key in fields:
        fields["bias_group"] = fields.pop(standard.bias_key)
    if HUMAN in fields["test_types"]:
        expected = dict(fields["expected_output"])
        fields |= {"human_review": True, "human_instructions": expected.pop("human_test"), "expected_output": expected}
    return fields


def _schema_link_problems(link: Any, path: Path, schema_path: Path) -> Iterator[Problem]:
    is_relative = isinstance(link, str) and not Path(link).is_absolute()
    if not is_relative or os.path.normpath(path.parent / link) != os.path.normpath(schema_path):
        right = show(Path(os.path.relpath(schema_path, path.parent)).as_posix())
        problem = "The entry has no `$schema`" if link is None else f"`$schema` is {show(link)}"
        yield "$schema", f"{problem}. Write {right}, the way from this file to the dataset's schema."


def _type_problems(types: Any, standard: Standard) -> Iterator[str]:
    if not (isinstance(types, list) and types and all(isinstance(name, str) for name in types)):
        yield f'`test_types` is {show(types)}. Write a list of at least one type, such as ["functional"].'
        return
    for name in types:
        if name == HUMAN and standard.human_review:
            yield f'`human` is no type in {standard.version}. Write `"human_review": true` and `human_instructions`.'
        elif name not in standard.test_types:
            advice = did_you_mean(name, standard.test_types) or f" The types are {', '.join(standard.test_types)}."
            yield f"{show(name)} is no test type in {standard.version}.{advice}"


def _group_problems(entry: Entry, types: set[str], standard: Standard) -> Iterator[Problem]:
    key = standard.bias_key
    if key is None:
        return
    compared = sorted(types.intersection(standard.grouped_types))
    other_name = next((name for name in ("comparison_group", "bias_group") if name != key and name in entry), None)
    if other_name and key not in entry:
        yield key, f"`{other_name}` is not the field of {standard.version}, where `{key}` ties `bias` entries together."
    elif compared and key not in entry:
        yield key, f"A `{compared[0]}` entry needs `{key}`, which it shares with the entries that it is compared with."
    elif key in entry and FAIRNESS in types and not compared:
        yield key, f"A `fairness` entry is judged on its own, and has no `{key}`. Remove it, or add the type `bias`."


def _output_problems(expected: Any, types: set[str], standard: Standard) -> Iterator[str]:
    compared = {REPEATABILITY, *standard.grouped_types}
    if HUMAN in types and not (isinstance(expected, dict) and isinstance(expected.get("human_test"), str)):
        yield "A `human` entry needs its instructions for the reviewer in `expected_output.human_test`."
    elif expected is None and (scored := sorted(types - compared)):
        yield f"`expected_output` is null, but `{scored[0]}` is scored against it. Write the right answer."
    elif expected is not None and types <= compared & {BIAS, REPEATABILITY}:
        yield "`expected_output` must be null: this entry's outputs are only compared with other outputs."
