"""What a dataset is, and what every row needs whatever its schema says."""

import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from agentme_tools.errors import closest
from agentme_tools.evals.inputs.dataset import conversations
from agentme_tools.evals.model.faults import Fault, show
from agentme_tools.evals.model.row import Given, Row

EXPECTED_KEYS = conversations.EXPECTED_KEYS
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
        content = [_content(row) for row in self.rows]
        return _hash([content, self._data_files] if self._data_files else content)

    def input_digest(self, row: Row) -> str:
        """A hash of all that a row sends the target, and of the files in `data/` that it names."""
        sent = row.input
        if row.turns or row.given:
            resumes, given = [turn.resumes for turn in row.turns], row.given
            sent = {"$input": row.input, "$resumes": resumes, "$given": [given.context, given.config, given.tools]}
        if fixtures := row.fields.get("mock_fixtures"):
            sent = {"$sent": sent, "$fixtures": fixtures}
        return self._hash_with_files(sent)

    def row_digest(self, row: Row) -> str:
        """As `input_digest`, with what else a target that takes `row` can read, apart from the expectations."""
        own = {key: value for key, value in row.fields.items() if not (key == "turns" and row.turns)}
        return self._hash_with_files({"$row": [row.input, own]})

    def scoring_digests(self, row: Row) -> list[str]:
        """A hash of all that a scorer can read of a row but its id, and then one of each turn's `expected`."""
        answers = [turn.expected for turn in row.turns] or [row.expected]
        return [self._hash_with_files(_content(row)[1:]), *map(_hash, answers)]

    def _hash_with_files(self, sent: Any) -> str:
        if not self._data_files:
            return _hash(sent)
        names = {text.replace("\\", "/").rstrip("/").rpartition("/")[2] for text in texts_in(sent)}
        named = {name: self._digests_by_name[name] for name in names if name in self._digests_by_name}
        return _hash([sent, named] if named else sent)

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


def _content(row: Row) -> list[Any]:
    paths = [row.expected_tools, row.expected_nodes]
    return [row.id, row.input, row.expected, *paths, row.evaluators, row.fields, *row.expected_arguments]


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def row_problems(fields: Mapping[str, Any], schema_keys: Collection[str] = ()) -> Iterator[tuple[str, str]]:
    """What keeps a record from being a row, as the key at fault and a message."""
    if conversations.is_conversation(fields):
        yield from (("turns", message) for message in conversations.turn_problems(fields))
    else:
        yield from _input_and_expected_problems(fields)
    if conversations.has_given(fields, schema_keys):
        yield from (("given", message) for message in conversations.given_problems(fields["given"]))
    name = fields.get("id")
    if name is not None and (type(name) not in (str, int) or not str(name).strip()):
        yield "id", f"`id` is {show(name)}. Write a text or a whole number, or leave it out."
    if (tools := fields.get("expected_tools")) is not None:
        yield from (("expected_tools", message) for message in conversations.expected_tool_problems(tools))
    for key in ("expected_nodes", "evaluators"):
        names = fields.get(key)
        if names is not None and not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            yield key, f'`{key}` is {show(names)}. Write a list of names, such as ["first", "second"].'


def _input_and_expected_problems(fields: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    if "input" not in fields:
        advice = _misspelt("input", fields) or _misspelt("turns", fields) or " Add what the target is given."
        yield "input", f"The row has no `input`.{advice}"
    spellings = [key for key in EXPECTED_KEYS if key in fields]
    if not spellings:
        advice = _misspelt("expected", fields) or " Add the right answer, or null if no scorer needs one."
        yield "expected", f"The row has no `expected`.{advice}"
    elif len(spellings) > 1:
        yield "expected", f"The row has both `{spellings[0]}` and `{spellings[1]}`, which mean the same. Keep one."


def row_id(fields: Mapping[str, Any], position: int) -> str:
    return f"{position:03}" if fields.get("id") is None else str(fields["id"]).strip()


def make_row(record: Record, path: Path, position: int, schema_keys: Collection[str] = ()) -> Row:
    """The row of a record that has no `row_problems`."""
    fields = record.fields
    tools, nodes, evaluators = (None if fields.get(key) is None else tuple(fields[key]) for key in NAME_LISTS)
    calls: list[Any] = [{"name": entry} if isinstance(entry, str) else entry for entry in tools or ()]
    arguments = tuple(call.get("args") for call in calls)
    turns = conversations.read_turns(fields["turns"]) if conversations.is_conversation(fields) else ()
    if turns:
        sent = [turn.sent for turn in turns]
        expected = next((turn.expected for turn in reversed(turns) if turn.has_expected), None)
    else:
        sent, expected = fields["input"], next(fields[key] for key in EXPECTED_KEYS if key in fields)
    return Row(
        id=row_id(fields, position),
        input=sent,
        expected=expected,
        turns=turns,
        given=conversations.read_given(fields["given"]) if conversations.has_given(fields, schema_keys) else Given(),
        tags=_read_tags(fields.get("tags")),
        expected_tools=None if tools is None else tuple(call["name"] for call in calls),
        expected_arguments=arguments if any(given is not None for given in arguments) else (),
        expected_nodes=nodes,
        evaluators=evaluators,
        fields={key: value for key, value in fields.items() if key not in ROW_KEYS},
        path=path,
        line=record.line,
    )


def _read_tags(tags: Any) -> tuple[str, ...]:
    """From a list, or from text as a spreadsheet holds one. Anything else is a field of the user's own."""
    if isinstance(tags, str):
        tags = re.findall(r'"([^"]*)"', tags) if re.match(r'\s*\[\s*["\]]', tags) else re.split(r"[,;\n]", tags)
    names = (str(tag).strip() for tag in tags if isinstance(tag, str | int)) if isinstance(tags, list) else ()
    return tuple(dict.fromkeys(name for name in names if name))


def _misspelt(key: str, fields: Mapping[str, Any]) -> str:
    match = closest(key, fields.keys() - {*ROW_KEYS, key})
    return f" If `{match}` is meant, rename it." if match else ""
