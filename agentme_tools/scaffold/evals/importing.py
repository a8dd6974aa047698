"""A user's JSON, CSV or workbook file as the rows of a dataset."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentme_tools.errors import did_you_mean
from agentme_tools.evals.inputs.dataset import EXPECTED_KEYS, Record
from agentme_tools.evals.inputs.dataset.cells import CellReader
from agentme_tools.evals.inputs.dataset.conversations import is_conversation
from agentme_tools.evals.inputs.dataset.row_files import is_table, read_records
from agentme_tools.evals.inputs.dataset.rows import row_id, row_problems
from agentme_tools.evals.inputs.dataset.schema import RowSchema
from agentme_tools.evals.inputs.dataset.tables import Headings, column_name
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, show
from agentme_tools.evals.model.row import UNFILLED
from agentme_tools.files.plain_text import counted

USUAL_INPUTS = ("inputs", "question", "query", "prompt", "request", "message", "text")
USUAL_ANSWERS = ("outputs", "output", "answer", "expected_answer", "label", "target", "reference", "ground_truth")
_MOST_DOUBTS = 5

Guesses = Sequence[Sequence[str | None]]
"""Names that a column may have, in groups from the likeliest down."""


@dataclass(frozen=True)
class ImportedRows:
    records: list[Record]
    input_column: str
    expected_column: str
    notes: list[str]

    @property
    def rows(self) -> list[dict[str, Any]]:
        return [record.fields for record in self.records]


def import_rows(
    path: Path,
    *,
    input_column: str | None,
    expected_column: str | None,
    input_key: str | None,
    output_key: str | None,
    encoding: str | None = None,
    adding_to: RowSchema | None = None,
) -> ImportedRows:
    """Every row of the file, with its input under `input` and its answer under `expected`, or all of its faults.

    `adding_to` is the schema of the dataset that the rows will join. It types a table's cells, and a row without an
    answer is then marked as unfilled. Such a file is often a log, so a column `output` is no answer unless it is named.
    """
    inputs = [("input",), (input_key,), USUAL_INPUTS]
    usual = [name for name in USUAL_ANSWERS if not (adding_to and name.startswith("output"))]
    answers = [*((key,) for key in EXPECTED_KEYS), (output_key,), usual]
    notices: list[Fault] = []
    headings = Headings(_names(input_column, inputs), _names(expected_column, answers))
    records = read_records(path, headings, notices, encoding)
    columns = _Columns(path, records)
    has_turns = any(str(record.fields.get("turns")).lstrip().startswith("[") for record in records)
    given = columns.choose("--input-column", input_column, inputs, "input" if has_turns else None)
    wanted = columns.choose(
        "--expected-column", expected_column, answers, "expected" if has_turns or adding_to else None
    )
    renames = {given: "input", wanted: "expected"}
    notes = [f"The column {show(old)} became `{new}`." for old, new in renames.items() if old != new]
    if adding_to and not has_turns and all(wanted not in record.fields for record in records) and columns.names:
        notes.append(f"None of {show(columns.names, 200)} was taken as `expected`. --expected-column can name one.")
    if expected_column is None and wanted in EXPECTED_KEYS:
        renames |= dict.fromkeys(EXPECTED_KEYS, "expected")  # rows may differ in how they spell it

    imported, faults = [], []
    first_with_id: dict[str, int] = {}
    cells = CellReader(adding_to) if is_table(path) else None
    for position, record in enumerate(records, 1):
        row = {renames.get(key, key): value for key, value in record.fields.items()}
        problems = [] if len(row) == len(record.fields) else [_clash(record, renames)]
        is_blank = not str(row.get("expected", "")).strip()
        row = _typed(row, cells, adding_to) if cells else row
        if adding_to and is_blank and not is_conversation(row):
            row["expected"] = UNFILLED
        declared = adding_to.columns if adding_to else row  # a new schema lists every key
        problems += (message for _, message in row_problems(row, declared))
        first = first_with_id.setdefault(name := row_id(row, position), position)
        if first != position and not adding_to:
            problems.append(
                f"The id {show(name)} is already that of line {records[first - 1].line}. Give each its own."
            )
        faults += [Fault(path, record.line, problem) for problem in problems]
        imported.append(Record(record.line, row))
    if faults:
        raise InvalidFilesError(faults)
    if cells and not adding_to and any(_looks_typed(str(row.get("expected", ""))) for _, row in imported):
        notes.append(
            "Cells were imported as text. If the target returns numbers or objects, retype them in the dataset."
        )
    return ImportedRows(imported, given, wanted, [*notes, *map(str, notices), *_doubts(imported)])


def _typed(row: dict[str, str], cells: CellReader, schema: RowSchema | None) -> dict[str, Any]:
    typed = cells.values(schema.respell(row) if schema else row)
    return {"expected" if schema and key in EXPECTED_KEYS else key: value for key, value in typed.items()}


def _doubts(records: list[Record]) -> Iterator[str]:
    """What is kept as it was typed, but was probably not meant."""
    if lines := [line for line, row in records if row.get("input", ...) in ("", None) and "turns" not in row]:
        yield f"The input is empty in {counted(len(lines), 'row')}, the first on line {lines[0]}."
    spellings: dict[str, dict[str, int]] = {}
    for line, row in records:
        if isinstance(answer := row.get("expected"), str):
            folded = " ".join(unicodedata.normalize("NFKC", answer).casefold().split()).rstrip(".")
            spellings.setdefault(folded, {}).setdefault(answer, line)
    for alike in [alike for alike in spellings.values() if len(alike) > 1][:_MOST_DOUBTS]:
        listed = " and ".join(f"{show(answer, 40)} (line {line})" for answer, line in alike.items())
        yield f"{listed} count as different answers. If they are one, spell them alike."


def _names(chosen: str | None, guesses: Guesses) -> list[str]:
    return [chosen] if chosen else [name for names in guesses for name in names if name]


class _Columns:
    def __init__(self, path: Path, records: list[Record]) -> None:
        self._path = path
        self.names = list(dict.fromkeys(key for record in records for key in record.fields))

    def choose(self, option: str, chosen: str | None, guesses: Guesses, absent: str | None) -> str:
        """Take the column that was chosen, else the only one that fits the best guess which any fits.

        `absent` is returned if no column fits and none is needed.
        """
        for names in guesses if chosen is None else [(chosen,)]:
            spellings = {column_name(name) for name in names if name}
            found = [name for name in self.names if name in names]
            found = found or [name for name in self.names if column_name(name) in spellings]
            if len(found) == 1:
                self.names.remove(found[0])
                return found[0]
            if found:
                break
        if absent and chosen is None and not found:
            return absent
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
