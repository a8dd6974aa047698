"""The files that can hold rows: reading any one of them, and finding those of a `dataset/` folder."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from agentme_tools.evals.inputs.dataset.csv_file import read_csv
from agentme_tools.evals.inputs.dataset.jsonl_file import read_jsonl
from agentme_tools.evals.inputs.dataset.rows import EXPECTED_KEYS, Record, texts_in
from agentme_tools.evals.inputs.dataset.tables import Headings
from agentme_tools.evals.inputs.dataset.workbook import read_workbook
from agentme_tools.evals.model.faults import Fault, InvalidFilesError
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.wording.values import as_text

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
CSV_SUFFIXES = (".csv", ".tsv")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_READABLE = (*JSON_SUFFIXES, *CSV_SUFFIXES, *WORKBOOK_SUFFIXES)
_UNREADABLE = (".yaml", ".yml", ".toml", ".txt", ".parquet", ".numbers", ".gz", ".zip")
_ROW_WORDS = re.compile(rb"expected|turns", re.IGNORECASE)
_GLANCE_BYTES = 64_000
_LEFT_OUT = "The file holds rows that would be left out. Move it beside the schema to run them, or out of the dataset."
_NO_ROWS = (
    "The file isn't read: it has no rows with `input` and `expected`, as JSON, CSV or a workbook. "
    "If it is meant to, change it or import it with `agentme add-rows`. If not, move it to `data/`."
)


def is_table(path: Path) -> bool:
    """Whether the file's values are all text, to be typed by a schema."""
    return path.suffix.lower() not in JSON_SUFFIXES


def read_entries(
    path: Path, headings: Headings, notices: list[Fault], encoding: str | None = None
) -> Iterator[Record | Fault]:
    """Each row's record or fault. What the user should know about how the file was read is added to `notices`."""
    suffix = path.suffix.lower()
    if suffix in JSON_SUFFIXES:
        return read_jsonl(path, encoding, allow_array=suffix == ".json" or not headings.required)
    if suffix in WORKBOOK_SUFFIXES:
        return read_workbook(path, headings, notices)
    if suffix in (*CSV_SUFFIXES, ".txt"):
        return read_csv(path, headings, encoding, notices)
    message = "The file's name doesn't end in `.jsonl`, `.json`, `.csv`, `.tsv` or `.xlsx`. Save it as one of these."
    raise InvalidFilesError([Fault(path, None, message)])


def read_records(path: Path, headings: Headings, notices: list[Fault], encoding: str | None = None) -> list[Record]:
    """The objects in any one file, whatever their keys. Raises `InvalidFilesError` with every fault."""
    entries = list(read_entries(path, headings, notices, encoding))
    if faults := [entry for entry in entries if isinstance(entry, Fault)]:
        raise InvalidFilesError(faults)
    if not entries:
        raise InvalidFilesError([Fault(path, None, "The file has no rows. Add at least one.")])
    return [entry for entry in entries if isinstance(entry, Record)]


class RowFiles(NamedTuple):
    read: list[Path]
    """The files whose rows are run, in the order of their names."""
    nested: list[Path]
    """The other files in its subfolders."""
    notices: list[Fault]
    """Why a file beside the schema isn't read."""


def find_row_files(folder: Path, schema_files: Collection[Path]) -> RowFiles:
    """Sort the files of a `dataset/` folder by what becomes of them, so that no row is left out in silence."""
    found = [path for path in _visible_files(folder) if path not in schema_files]
    kinds = ((folder, ".jsonl"), (folder, ".csv"), (folder / "data", ".jsonl"))
    groups = ([path for path in found if (path.parent, path.suffix.lower()) == kind] for kind in kinds)
    read = next(filter(None, groups), [])
    others = sorted(set(found) - set(read))
    notices = []
    for path in (path for path in others if path.parent == folder):
        if cases := _cases_in(path):
            if cases.issubset(_cases_in_all(read)):  # such as the sheet that the rows were exported from
                notices.append(Fault(path, None, "The file isn't read, since the dataset has its rows already."))
            else:
                read.append(path)
        elif path.suffix.lower() in (*_READABLE, *_UNREADABLE):
            notices.append(Fault(path, None, _NO_ROWS))
    return RowFiles(
        sorted(read, key=lambda path: path.name), [path for path in others if path.parent != folder], notices
    )


def rows_left_out(folder: Path, files: RowFiles, rows: Sequence[Row]) -> Iterator[Fault]:
    """A fault for each file in a subfolder that holds more rows. One that a row names is that row's data."""
    if not files.nested:
        return
    texts = [text for row in rows for text in texts_in([row.id, row.input, row.expected, dict(row.fields)])]
    names = {text.replace("\\", "/").rstrip("/").rpartition("/")[2] for text in texts}
    known = cache(lambda: _cases_in_all(files.read))
    for path in files.nested:
        is_named = not names.isdisjoint((path.stem, *path.relative_to(folder).parts[1:]))
        cases = set() if is_named or not _mentions_rows(path) else _cases_in(path)
        if cases and not cases.issubset(known()) and not any(path.name in text for text in texts):
            yield Fault(path, None, _LEFT_OUT)


def _visible_files(folder: Path) -> list[Path]:
    """macOS and office programs leave hidden companions beside a file."""
    return sorted(
        path
        for path in folder.rglob("*")
        if not path.is_dir() and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )


def _mentions_rows(path: Path) -> bool:
    """A glance at the file's start, so that a folder of large documents isn't parsed for nothing."""
    if path.suffix.lower() not in (*JSON_SUFFIXES, *CSV_SUFFIXES) or not path.is_file():
        return path.suffix.lower() in WORKBOOK_SUFFIXES
    with path.open("rb") as file:
        return bool(_ROW_WORDS.search(file.read(_GLANCE_BYTES).replace(b"\0", b"")))


def _cases_in_all(paths: Sequence[Path]) -> set[tuple[str, ...]]:
    return {case for path in paths for case in _cases_in(path)}


def _cases_in(path: Path) -> set[tuple[str, ...]]:
    """What each row of a file asks and expects, as text so that formats compare, and the faults among the rows."""
    try:
        entries = list(read_entries(path, Headings(), [])) if path.suffix.lower() in _READABLE else []
    except InvalidFilesError as error:
        entries = list(error.faults)
    records = [entry.fields for entry in entries if isinstance(entry, Record)]
    cases = {
        tuple(as_text(fields[key]) for key in ("input", "turns", *EXPECTED_KEYS) if key in fields)
        for fields in records
        if '"input"' in as_text(fields.get("turns")) or ("input" in fields and fields.keys() & EXPECTED_KEYS)
    }
    if cases or (not records and path.suffix.lower() not in WORKBOOK_SUFFIXES and _mentions_rows(path)):
        cases |= {(str(entry),) for entry in entries if isinstance(entry, Fault)}
    return cases
