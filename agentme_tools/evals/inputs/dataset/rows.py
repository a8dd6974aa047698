"""What a dataset is, and what every row needs whatever its schema says."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from agentme_tools.errors import closest
from agentme_tools.evals.model.faults import Fault, show
from agentme_tools.evals.model.row import Row

EXPECTED_KEYS = ("expected", "expected_output", "expected_label")
NAME_LISTS = ("expected_tools", "expected_nodes", "evaluators")
ROW_KEYS = ("id", "input", *EXPECTED_KEYS, *NAME_LISTS)


class Record(NamedTuple):
    """One object of a file, before it is read as a row."""

    line: int
    fields: dict[str, Any]


@dataclass(frozen=True)
class Dataset:
    folder: Path
    rows: tuple[Row, ...]
    labels: tuple[Any, ...] | None = None
    """The values that the schema lists for `expected`."""
    notices: tuple[Fault, ...] = ()
    """What the user should know about how the files were read. None of it stops a run."""

    @cached_property
    def digest(self) -> str:
        """A hash of what the rows say, however their files were saved, and of the other files in `data/`."""
        content = [
            [row.id, row.input, row.expected, row.expected_tools, row.expected_nodes, row.evaluators, row.fields]
            for row in self.rows
        ]
        return _hash([content, self._data_files] if self._data_files else content)

    def input_digest(self, row: Row) -> str:
        """A hash of a row's input, and of the files in `data/` that it names."""
        if not self._data_files:
            return _hash(row.input)
        names = {text.replace("\\", "/").rstrip("/").rpartition("/")[2] for text in texts_in(row.input)}
        named = {name: self._digests_by_name[name] for name in names if name in self._digests_by_name}
        return _hash([row.input, named] if named else row.input)

    @cached_property
    def _data_files(self) -> dict[str, str]:
        """The hash of each file, by its path in `data/`."""
        data, row_files = self.folder / "data", {row.path for row in self.rows}
        digests = {}
        for path in sorted(data.rglob("*")):
            inside = path.relative_to(data)
            is_hidden = any(part.startswith((".", "~$", "__pycache__")) for part in inside.parts)
            if path.is_file() and not is_hidden and path not in row_files:
                with path.open("rb") as file:
                    digests[inside.as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
        return digests

    @cached_property
    def _digests_by_name(self) -> dict[str, list[str]]:
        """A row may name a file with or without its suffix, or a folder that holds it."""
        by_name: dict[str, list[str]] = {}
        for path, digest in self._data_files.items():
            for name in {*path.split("/"), Path(path).stem}:
                by_name.setdefault(name, []).append(digest)
        return by_name


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from texts_in(each)


def row_problems(fields: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """What keeps a record from being a row, as the key at fault and a message."""
    if "input" not in fields:
        yield "input", f"The row has no `input`.{_misspelt('input', fields) or ' Add what the target is given.'}"
    spellings = [key for key in EXPECTED_KEYS if key in fields]
    if not spellings:
        advice = _misspelt("expected", fields) or " Add the right answer, or null if no scorer needs one."
        yield "expected", f"The row has no `expected`.{advice}"
    elif len(spellings) > 1:
        yield "expected", f"The row has both `{spellings[0]}` and `{spellings[1]}`, which mean the same. Keep one."
    name = fields.get("id")
    if name is not None and (type(name) not in (str, int) or not str(name).strip()):
        yield "id", f"`id` is {show(name)}. Write a text or a whole number, or leave it out."
    for key in NAME_LISTS:
        names = fields.get(key)
        if names is not None and not (isinstance(names, list) and all(isinstance(each, str) for each in names)):
            yield key, f'`{key}` is {show(names)}. Write a list of names, such as ["first", "second"].'


def row_id(fields: Mapping[str, Any], position: int) -> str:
    return f"{position:03}" if fields.get("id") is None else str(fields["id"]).strip()


def make_row(record: Record, path: Path, position: int) -> Row:
    """The row of a record that has no `row_problems`."""
    fields = record.fields
    tools, nodes, evaluators = (None if fields.get(key) is None else tuple(fields[key]) for key in NAME_LISTS)
    return Row(
        id=row_id(fields, position),
        input=fields["input"],
        expected=next(fields[key] for key in EXPECTED_KEYS if key in fields),
        expected_tools=tools,
        expected_nodes=nodes,
        evaluators=evaluators,
        fields={key: value for key, value in fields.items() if key not in ROW_KEYS},
        path=path,
        line=record.line,
    )


def _misspelt(key: str, fields: Mapping[str, Any]) -> str:
    match = closest(key, fields.keys() - ROW_KEYS)
    return f" If `{match}` is meant, rename it." if match else ""
