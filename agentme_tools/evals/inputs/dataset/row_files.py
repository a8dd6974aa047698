"""The files that can hold rows: reading any one of them, and finding those of a `dataset/` folder."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from agentme_tools.evals.inputs.dataset.csv_file import read_csv
from agentme_tools.evals.inputs.dataset.jsonl_file import read_jsonl
from agentme_tools.evals.inputs.dataset.rows import EXPECTED_KEYS, Record
from agentme_tools.evals.inputs.dataset.tables import Headings
from agentme_tools.evals.inputs.dataset.workbook import read_workbook
from agentme_tools.evals.model.faults import Fault, InvalidFilesError
from agentme_tools.evals.wording.values import as_text

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
CSV_SUFFIXES = (".csv", ".tsv")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_READABLE = (*JSON_SUFFIXES, *CSV_SUFFIXES, *WORKBOOK_SUFFIXES)
_UNREADABLE = (".yaml", ".yml", ".toml", ".txt", ".parquet", ".numbers", ".gz", ".zip")
_ROW_WORDS = re.compile(rb"expected|turns", re.IGNORECASE)
_GLANCE_BYTES = 64_000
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
    """Those in other folders that hold rows too."""
    notices: list[Fault]
    """Why a file beside the schema isn't read."""


def find_row_files(folder: Path, schema_files: Collection[Path]) -> RowFiles:
    """Sort the files of a `dataset/` folder by what becomes of them, so that no row is left out in silence."""
    found = [path for path in _visible_files(folder) if path not in schema_files]
    kinds = ((folder, ".jsonl"), (folder, ".csv"), (folder / "data", ".jsonl"))
    groups = ([path for path in found if (path.parent, path.suffix.lower()) == kind] for kind in kinds)
    files = RowFiles(next(filter(None, groups), []), [], [])
    known: set[tuple[str, ...]] = set()
    for path in [path for path in found if path not in files.read]:
        beside = path.parent == folder
        if not (cases := _cases_in(path) if beside or _mentions_rows(path) else None):
            if beside and path.suffix.lower() in (*_READABLE, *_UNREADABLE):
                files.notices.append(Fault(path, None, _NO_ROWS))
            continue
        known = known or set().union(*map(_cases_in, files.read))
        if not cases <= known:
            (files.read if beside else files.nested).append(path)
        elif beside:  # such as the sheet that the rows were exported from
            files.notices.append(Fault(path, None, "The file isn't read, since the dataset has its rows already."))
        known |= cases
    files.read.sort(key=lambda path: path.name)
    return files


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
        if "turns" in fields or ("input" in fields and fields.keys() & EXPECTED_KEYS)
    }
    if cases or (not records and path.suffix.lower() not in WORKBOOK_SUFFIXES and _mentions_rows(path)):
        cases |= {(str(entry),) for entry in entries if isinstance(entry, Fault)}
    return cases
