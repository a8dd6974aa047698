"""Reading JSON Lines and JSON."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentme_tools.evals.inputs.dataset.limits import MAX_FILE_BYTES, MAX_ROW_CHARACTERS, row_too_long
from agentme_tools.evals.inputs.dataset.rows import Record
from agentme_tools.evals.inputs.dataset.strict_json import JsonError, members, parse_json
from agentme_tools.evals.inputs.decoding import read_text
from agentme_tools.evals.model.faults import Fault, show


def read_jsonl(path: Path, encoding: str | None = None, *, allow_array: bool = False) -> Iterator[Record | Fault]:
    """Each line's record, or its fault. With `allow_array`, the file may be one JSON array or object instead."""
    text = read_text(path, MAX_FILE_BYTES, encoding)
    if allow_array and re.match(r"\s*(```.*\s*|//.*\s*)*(\[|\{ *\n)", text):
        yield from _read_document(path, text)
        return
    first = True
    # splitlines() would also split at a U+2028 inside a string.
    for number, line in enumerate(text.split("\n"), 1):
        if not (stripped := line.strip()):
            continue
        if first and (stripped == "{" or (stripped.startswith("[") and _is_array(text))):
            what = "spreads an object over several lines" if stripped == "{" else "is one JSON array"
            advice = "Write one object on each line, as `jq -c` does (`jq -c '.[]'` for an array)."
            yield Fault(path, number, f"The file {what}, which isn't JSON Lines. {advice}")
            return
        first = False
        if len(line) > MAX_ROW_CHARACTERS:
            yield Fault(path, number, row_too_long(len(line)))
            continue
        try:
            yield _record(path, number, parse_json(line))
        except JsonError as error:
            yield Fault(path, number, error.message)


def _is_array(text: str) -> bool:
    try:
        return isinstance(parse_json(text), list)
    except JsonError:
        return False


def _read_document(path: Path, text: str) -> Iterator[Record | Fault]:
    try:
        values = parse_json(text)
    except JsonError as error:
        yield Fault(path, error.line, error.message)
        return
    if isinstance(values, dict):
        yield Record(1, values)
        return
    line, counted = 1, 0
    for value, (_, offset) in zip(values, members(text, text.index("[")), strict=True):
        line, counted = line + text.count("\n", counted, offset), offset
        yield _record(path, line, value)


def _record(path: Path, line: int, value: Any) -> Record | Fault:
    if isinstance(value, dict):
        return Record(line, value)
    return Fault(path, line, f'The row is {show(value)}. Write an object: {{"input": ..., "expected": ...}}.')
