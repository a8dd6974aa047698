"""A user's JSON, CSV or workbook file as the rows of a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentme_tools.errors import did_you_mean
from agentme_tools.evals.inputs.dataset import EXPECTED_KEYS, Record
from agentme_tools.evals.inputs.dataset.cells import CellReader
from agentme_tools.evals.inputs.dataset.row_files import is_table, read_records
from agentme_tools.evals.inputs.dataset.rows import row_id, row_problems
from agentme_tools.evals.inputs.dataset.tables import Headings, column_name
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, show

USUAL_INPUTS = ("inputs", "question", "query", "prompt", "request", "message", "text")
USUAL_ANSWERS = ("outputs", "output", "answer", "expected_answer", "label", "target", "reference", "ground_truth")

Guesses = Sequence[Sequence[str | None]]
"""Names that a column may have, in groups from the likeliest down."""


@dataclass(frozen=True)
class ImportedRows:
    rows: list[dict[str, Any]]
    input_column: str
    expected_column: str
    notes: list[str]


def import_rows(
    path: Path,
    *,
    input_column: str | None,
    expected_column: str | None,
    input_key: str | None,
    output_key: str | None,
    encoding: str | None = None,
) -> ImportedRows:
    """Every row of the file, with its input under `input` and its answer under `expected`, or all of its faults."""
    inputs = [("input",), (input_key,), USUAL_INPUTS]
    answers = [*((key,) for key in EXPECTED_KEYS), (output_key,), USUAL_ANSWERS]
    notices: list[Fault] = []
    headings = Headings(_names(input_column, inputs), _names(expected_column, answers))
    records = read_records(path, headings, notices, encoding)
    columns = _Columns(path, records)
    given = columns.choose("--input-column", input_column, inputs)
    columns.names.remove(given)
    wanted = columns.choose("--expected-column", expected_column, answers)
    renames = {given: "input", wanted: "expected"}
    notes = [f"The column {show(old)} became `{new}`." for old, new in renames.items() if old != new]
    notes += map(str, notices)
    if expected_column is None and wanted in EXPECTED_KEYS:
        renames |= dict.fromkeys(EXPECTED_KEYS, "expected")  # rows may differ in how they spell it

    rows, faults = [], []
    first_with_id: dict[str, int] = {}
    for position, record in enumerate(records, 1):
        row = {renames.get(key, key): value for key, value in record.fields.items()}
        problems = [] if len(row) == len(record.fields) else [_clash(record, renames)]
        row = CellReader(None).values(row) if is_table(path) else row
        problems += (message for _, message in row_problems(row))
        first = first_with_id.setdefault(name := row_id(row, position), position)
        if first != position:
            problems.append(
                f"The id {show(name)} is already that of line {records[first - 1].line}. Give each its own."
            )
        faults += [Fault(path, record.line, problem) for problem in problems]
        rows.append(row)
    if faults:
        raise InvalidFilesError(faults)
    if is_table(path) and any(_looks_typed(row["expected"]) for row in rows):
        notes.append(
            "Cells were imported as text. If the target returns numbers or objects, retype them in the dataset."
        )
    return ImportedRows(rows, given, wanted, notes)


def _names(chosen: str | None, guesses: Guesses) -> list[str]:
    return [chosen] if chosen else [name for names in guesses for name in names if name]


class _Columns:
    def __init__(self, path: Path, records: list[Record]) -> None:
        self._path = path
        self.names = list(dict.fromkeys(key for record in records for key in record.fields))

    def choose(self, option: str, chosen: str | None, guesses: Guesses) -> str:
        """The column that was chosen, else the only one that fits the best guess which any fits."""
        for names in guesses if chosen is None else [(chosen,)]:
            spellings = {column_name(name) for name in names if name}
            found = [name for name in self.names if name in names]
            found = found or [name for name in self.names if column_name(name) in spellings]
            if len(found) == 1:
                return found[0]
            if found:
                break
        if chosen is None:
            what = "`input`" if option == "--input-column" else "`expected`"
            unclear = f"It isn't clear which of {show(self.names, 200)} holds {what}. Name it with {option}."
            message = unclear if self.names else f"The rows have no {what}. Add it to each."
        else:
            hint = did_you_mean(chosen, self.names)
            message = f"{option} {show(chosen)} is not one of {show(self.names, 200)}.{hint}"
        raise InvalidFilesError([Fault(self._path, None, message)])


def _clash(record: Record, renames: dict[str, str]) -> str:
    read_as = [renames.get(key, key) for key in record.fields]
    both = [key for key, name in zip(record.fields, read_as, strict=True) if read_as.count(name) > 1]
    return f"{show(both[0])} and {show(both[1])} would have the same name in the dataset. Remove or rename one."


def _looks_typed(cell: str) -> bool:
    text = cell.strip().lower()
    return text in ("true", "false") or text.startswith(("{", "[")) or text.lstrip("-").replace(".", "", 1).isdecimal()
