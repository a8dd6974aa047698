"""From a `golden_dataset/` folder to its rows, or to all of its faults."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from agentme_tools.evals.inputs.dataset import SCHEMA_FILE, Dataset, Record
from agentme_tools.evals.inputs.dataset.conversations import is_conversation
from agentme_tools.evals.inputs.dataset.limits import MAX_ENTRY_BYTES
from agentme_tools.evals.inputs.dataset.rows import make_row, row_problems, texts_in
from agentme_tools.evals.inputs.dataset.schema import RowSchema
from agentme_tools.evals.inputs.dataset.strict_json import JsonError, line_of, parse_json
from agentme_tools.evals.inputs.decoding import read_text
from agentme_tools.evals.inputs.golden.entries import Problem, entry_problems, in_newest_form
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, show
from agentme_tools.evals.model.golden import bias_groups
from agentme_tools.evals.model.row import Row
from agentme_tools.standard import Standard

ROW_FIELDS = ("expected_tools", "expected_nodes", "evaluators", "given", "tags")
"""The fields of an ordinary row that an entry may have too. Any other is the project's own."""
_MAY_BE_THE_PROJECTS = ("given",)


class _File(NamedTuple):
    path: Path
    text: str = ""
    content: Any = None
    faults: Sequence[Fault] = ()

    @property
    def is_entry(self) -> bool:
        return isinstance(self.content, dict) and "test_types" in self.content


def check_golden_dataset(folder: Path, standard: Standard) -> tuple[Dataset, list[Fault]]:
    """The entries that can be read, as rows named after their files, and every fault."""
    if not folder.is_dir():
        return Dataset(folder, ()), [Fault(folder, None, "The dataset's folder doesn't exist. Create it.")]
    schema, faults = _read_schema(folder / SCHEMA_FILE)
    files = _entry_files(folder)
    rows: list[Row] = []
    first_with_id: dict[str, Path] = {}
    for position, file in enumerate(files, 1):
        if found := _file_faults(file, folder):
            faults += found
            continue
        problems = list(entry_problems(file.content, file.path, folder / SCHEMA_FILE, standard))
        if not problems:
            problems = _add_row(rows, in_newest_form(file.content, standard), file.path, position)
        try:
            reported = {key for key, _ in problems}
            problems += [found for found in schema.problems(file.content) if found[0] not in reported] if schema else []
        except InvalidFilesError as error:
            faults, schema = [*faults, *error.faults], None
        if (first := first_with_id.setdefault(file.path.stem, file.path)) != file.path:
            other = first.relative_to(folder).as_posix()
            problems.append(
                ("", f"The id {show(file.path.stem)}, a file's name, is already that of {other}. Rename one.")
            )
        faults += (Fault(file.path, line_of(file.text, [key]), message) for key, message in dict.fromkeys(problems))
    if not files:
        faults.append(Fault(folder, None, "The dataset has no entries. Add one `.json` file for each to `data/`."))
    labels = tuple(label for label in (schema and schema.labels) or () if label is not None)
    return Dataset(folder, tuple(rows), labels or None), faults


def lone_variants(dataset: Dataset, standard: Standard) -> Iterator[Fault]:
    """Bias groups of one entry. The standard forbids them, but they keep no other entry from being run."""
    for test_type in standard.grouped_types:
        for name, rows in bias_groups(dataset.rows, test_type).items():
            if len(rows) == 1:
                advice = "Add one that differs only in a protected attribute."
                message = f"No other `{test_type}` entry has the `{standard.bias_key}` {show(name)}. {advice}"
                yield Fault(rows[0].path, rows[0].line, message)


def _read_schema(path: Path) -> tuple[RowSchema | None, list[Fault]]:
    if not path.exists():
        return None, [Fault(path, None, "The dataset's schema is missing. Describe one entry in it.")]
    try:
        return RowSchema(path), []
    except InvalidFilesError as error:
        return None, list(error.faults)


def _entry_files(folder: Path) -> list[_File]:
    """The files that are, or ought to be, entries: all JSON in `data/` but for what an entry refers to."""
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in (".json", ".jsonl") and not path.is_dir()
        # macOS and office programs leave hidden companions beside a file.
        if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    files = [_read(path) for path in paths]
    texts = {text.replace("\\", "/") for file in files if file.is_entry for text in texts_in(file.content)}
    referred = {PurePosixPath(text) for text in texts if "data/" in text} - {PurePosixPath("data")}

    def ought_to_be_entry(file: _File) -> bool:
        inside = PurePosixPath(file.path.relative_to(folder).as_posix())
        if inside.parts[0] != "data" and inside.suffix.lower() == ".json":
            return False
        return referred.isdisjoint((inside, *inside.parents)) and not any(str(inside) in text for text in texts)

    return [file for file in files if file.is_entry or ought_to_be_entry(file)]


def _read(path: Path) -> _File:
    if path.suffix.lower() == ".jsonl":
        advice = "A golden dataset has one `.json` file for each entry: convert it with `agentme new-eval --from`."
        return _File(path, faults=[Fault(path, None, f"These rows would not be run. {advice}")])
    try:
        text = read_text(path, MAX_ENTRY_BYTES)
        return _File(path, text, parse_json(text))
    except InvalidFilesError as error:
        return _File(path, faults=error.faults)
    except JsonError as error:
        return _File(path, faults=[Fault(path, error.line, error.message)])


def _file_faults(file: _File, folder: Path) -> Sequence[Fault]:
    if file.faults:
        return file.faults
    if not isinstance(file.content, dict):
        message = f"The file holds {show(file.content, 40)}, and no entry refers to it. Write one entry, as an object."
        return [Fault(file.path, 1, message)]
    if not file.path.is_relative_to(folder / "data"):
        return [Fault(file.path, 1, "This entry would not be run. Move it into `data/`.")]
    return []


def _add_row(rows: list[Row], entry: dict[str, Any], path: Path, position: int) -> list[Problem]:
    """Keep an entry as a row, unless the fields that it shares with ordinary rows have problems."""
    del entry["$schema"]
    fields = {key: entry.pop(key) for key in ROW_FIELDS if key in entry}
    fields |= {"id": path.stem, **_asked_and_expected(entry.pop("input"), entry.pop("expected_output"))}
    if problems := list(row_problems(fields, _MAY_BE_THE_PROJECTS)):
        return problems
    row = make_row(Record(1, fields), path, position, _MAY_BE_THE_PROJECTS)
    group = [f"group/{entry['group']}"] if "group" in entry else []
    rows.append(
        replace(
            row, tags=tuple(dict.fromkeys([*entry["test_types"], *row.tags, *group])), fields={**entry, **row.fields}
        )
    )
    return []


def _asked_and_expected(given: Any, expected: Any) -> dict[str, Any]:
    """An `input` that holds nothing but `turns` is a conversation, and `expected_output` is that of its last turn."""
    if not (isinstance(given, dict) and list(given) == ["turns"] and is_conversation({**given, "input": given})):
        return {"input": given, "expected": expected}
    *earlier, last = given["turns"]
    judged = expected is not None and isinstance(last, dict)
    return {"turns": [*earlier, {**last, "expected": expected} if judged else last]}
