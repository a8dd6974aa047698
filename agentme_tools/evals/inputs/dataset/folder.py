"""From a `dataset/` folder to its rows, or to all of its faults."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from agentme_tools.evals.inputs.dataset.cells import CellReader
from agentme_tools.evals.inputs.dataset.conversations import is_conversation, is_given_a_column
from agentme_tools.evals.inputs.dataset.row_files import find_row_files, is_table, read_entries, rows_left_out
from agentme_tools.evals.inputs.dataset.rows import EXPECTED_KEYS, Dataset, Record, make_row, row_id, row_problems
from agentme_tools.evals.inputs.dataset.schema import RowSchema
from agentme_tools.evals.inputs.dataset.tables import Headings
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, show
from agentme_tools.evals.model.row import Row

SCHEMA_FILE = "dataset.schema.json"
NO_ROWS = "The dataset has no rows. Add them to a `.jsonl` or `.csv` file in this folder."
_OWN_GIVEN = (
    "`given` has no `context`, `config` or `tools` in any row, so it is kept as a field of your own. "
    "To say so, list it under `properties` in the schema."
)


def load_dataset(folder: Path) -> Dataset:
    """The rows of a `dataset/` folder. Raises `InvalidFilesError` with every fault."""
    dataset, faults = check_dataset(folder)
    if faults:
        raise InvalidFilesError(faults)
    return dataset


def check_dataset(folder: Path, more: Iterable[tuple[Path, Record]] = ()) -> tuple[Dataset, list[Fault]]:
    """The rows that can be read, and every fault. `more` are checked as if they followed, each with its source."""
    if not folder.is_dir():
        return Dataset(folder, ()), [Fault(folder, None, "The dataset's folder doesn't exist. Create it.")]
    reader = _Reader(folder / SCHEMA_FILE)
    try:
        files = find_row_files(folder, reader.schema.files if reader.schema else [folder / SCHEMA_FILE])
        for path in files.read:
            reader.read(path)
        reader.entries += more
        reader.make_rows()
        reader.notices += files.notices
        reader.faults += rows_left_out(folder, files, reader.rows)
    except OSError as error:
        reader.faults.append(Fault(folder, None, f"The folder can't be read: {error.strerror}."))
    if not reader.entries and all(fault.path == folder / SCHEMA_FILE for fault in reader.faults):
        reader.faults.append(Fault(folder, None, NO_ROWS))
    labels = reader.schema.labels if reader.schema else None
    return Dataset(folder, tuple(reader.rows), labels, notices=tuple(reader.notices)), reader.faults


class _Reader:
    def __init__(self, schema_path: Path) -> None:
        self.rows: list[Row] = []
        self.faults: list[Fault] = []
        self.notices: list[Fault] = []
        self.entries: list[tuple[Path, Record | Fault]] = []
        self.schema: RowSchema | None = None
        self._first_with_id: dict[str, tuple[int, Path, int]] = {}
        if not schema_path.exists():
            advice = 'Describe one row in it; the least is {"type": "object"}.'
            self.faults.append(Fault(schema_path, None, f"The dataset's schema is missing. {advice}"))
            return
        try:
            self.schema = RowSchema(schema_path)
        except InvalidFilesError as error:
            self.faults += error.faults

    def read(self, path: Path) -> None:
        try:
            for entry in self._entries(path):
                self.entries.append((path, entry))
        except InvalidFilesError as error:
            self.faults += error.faults

    def make_rows(self) -> None:
        own_keys = {*self.schema.columns} if self.schema else set()
        records = [(path, entry) for path, entry in self.entries if isinstance(entry, Record)]
        if "given" not in own_keys and is_given_a_column([record.fields for _, record in records]):
            own_keys.add("given")
            path, first = next((path, record) for path, record in records if "given" in record.fields)
            self.notices.append(Fault(path, first.line or None, _OWN_GIVEN))
        for position, (path, entry) in enumerate(self.entries, 1):
            if isinstance(entry, Fault):
                self.faults.append(entry)
            else:
                problems = self._add(path, entry, position, own_keys)
                self.faults += (Fault(path, entry.line or None, message) for message in problems)

    def _entries(self, path: Path) -> Iterator[Record | Fault]:
        cells = CellReader(self.schema) if is_table(path) else None
        for entry in read_entries(path, Headings(required=True), self.notices):
            if cells and isinstance(entry, Record):
                fields = self.schema.respell(entry.fields) if self.schema else entry.fields
                entry = Record(entry.line, cells.values(fields))
            yield entry

    def _add(self, path: Path, record: Record, position: int, own_keys: Collection[str]) -> Iterable[str]:
        """Keep a record as a row if it can be one, and say what is wrong with it."""
        problems = list(row_problems(record.fields, own_keys))
        if not problems:
            self.rows.append(make_row(record, path, position, own_keys))
        reported = {key for key, _ in problems}
        if "expected" in reported:
            reported.update(EXPECTED_KEYS)
        problems += (problem for problem in self._schema_problems(record) if problem[0] not in reported)
        if "id" not in reported:
            name = row_id(record.fields, position)
            first, first_path, first_line = self._first_with_id.setdefault(name, (position, path, record.line))
            if first != position:
                where = f"line {first_line}" if first_path == path else f"{first_path.name}, line {first_line}"
                note = " (a row without an id is named by its position)" if name.isdigit() else ""
                problems.append(("id", f"The id {show(name)} is already that of {where}{note}. Give each its own."))
        return dict.fromkeys(message for _, message in problems)

    def _schema_problems(self, record: Record) -> list[tuple[str, str]]:
        try:
            if self.schema and is_conversation(record.fields):
                return self.schema.conversation_problems(record.fields)
            return self.schema.problems(self.schema.respell(record.fields)) if self.schema else []
        except InvalidFilesError as error:
            self.faults += error.faults
            self.schema = None
            return []
