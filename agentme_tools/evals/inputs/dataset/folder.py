"""From a `dataset/` folder to its rows, or to all of its faults."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from agentme_tools.evals.inputs.dataset.cells import CellReader
from agentme_tools.evals.inputs.dataset.csv_file import read_csv
from agentme_tools.evals.inputs.dataset.jsonl_file import read_jsonl
from agentme_tools.evals.inputs.dataset.rows import EXPECTED_KEYS, Dataset, Record, make_row, row_id, row_problems
from agentme_tools.evals.inputs.dataset.schema import RowSchema
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, show
from agentme_tools.evals.model.row import Row

SCHEMA_FILE = "dataset.schema.json"


def load_dataset(folder: Path) -> Dataset:
    """The rows of a `dataset/` folder. Raises `InvalidFilesError` with every fault."""
    dataset, faults = check_dataset(folder)
    if faults:
        raise InvalidFilesError(faults)
    return dataset


def check_dataset(folder: Path) -> tuple[Dataset, list[Fault]]:
    """The rows that can be read, and every fault."""
    if not folder.is_dir():
        return Dataset(folder, ()), [Fault(folder, None, "The dataset's folder doesn't exist. Create it.")]
    reader = _Reader(folder / SCHEMA_FILE)
    try:
        for path in _row_files(folder):
            reader.read(path)
    except OSError as error:
        reader.faults.append(Fault(folder, None, f"The folder can't be read: {error.strerror}."))
    if not reader.position and all(fault.path == folder / SCHEMA_FILE for fault in reader.faults):
        message = "The dataset has no rows. Add them to a `.jsonl` or `.csv` file in this folder."
        reader.faults.append(Fault(folder, None, message))
    return Dataset(folder, tuple(reader.rows), reader.schema.labels if reader.schema else None), reader.faults


def read_records(path: Path) -> list[Record]:
    """The objects in any one JSONL, JSON or CSV file, whatever their keys. CSV cells stay text."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json"):
        message = "The file's name doesn't end in `.jsonl`, `.json`, `.csv` or `.tsv`. Save it as one of these."
        raise InvalidFilesError([Fault(path, None, message)])
    entries = list(read_jsonl(path, allow_array=True) if "json" in suffix else read_csv(path))
    if faults := [entry for entry in entries if isinstance(entry, Fault)]:
        raise InvalidFilesError(faults)
    if not entries:
        raise InvalidFilesError([Fault(path, None, "The file has no rows. Add at least one.")])
    return [entry for entry in entries if isinstance(entry, Record)]


def _row_files(folder: Path) -> list[Path]:
    for parent, suffix in ((folder, ".jsonl"), (folder, ".csv"), (folder / "data", ".jsonl")):
        found = [
            path
            for path in (parent.iterdir() if parent.is_dir() else ())
            # macOS and office programs leave hidden companions beside a file.
            if path.suffix.lower() == suffix and not path.name.startswith((".", "~$")) and not path.is_dir()
        ]
        if found:
            return sorted(found, key=lambda path: path.name)
    return []


class _Reader:
    def __init__(self, schema_path: Path) -> None:
        self.rows: list[Row] = []
        self.faults: list[Fault] = []
        self.position = 0
        self.schema: RowSchema | None = None
        self._first_with_id: dict[str, tuple[Path, int]] = {}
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
            for entry in self._csv_records(path) if path.suffix.lower() == ".csv" else read_jsonl(path):
                self.position += 1
                if isinstance(entry, Fault):
                    self.faults.append(entry)
                else:
                    self.faults += (Fault(path, entry.line, message) for message in self._add(path, entry))
        except InvalidFilesError as error:
            self.faults += error.faults

    def _csv_records(self, path: Path) -> Iterator[Record | Fault]:
        cells = CellReader(self.schema)
        for entry in read_csv(path, of_rows=True):
            if isinstance(entry, Record):
                fields = self.schema.respell(entry.fields) if self.schema else entry.fields
                entry = Record(entry.line, cells.values(fields))
            yield entry

    def _add(self, path: Path, record: Record) -> Iterable[str]:
        """Keep a record as a row if it can be one, and say what is wrong with it."""
        problems = list(row_problems(record.fields))
        if not problems:
            self.rows.append(make_row(record, path, self.position))
        reported = {key for key, _ in problems}
        if "expected" in reported:
            reported.update(EXPECTED_KEYS)
        problems += (problem for problem in self._schema_problems(record) if problem[0] not in reported)
        if "id" not in reported:
            name = row_id(record.fields, self.position)
            first_path, first_line = first = self._first_with_id.setdefault(name, (path, record.line))
            if first != (path, record.line):
                where = f"line {first_line}" if first_path == path else f"{first_path.name}, line {first_line}"
                note = " (a row without an id is named by its position)" if name.isdigit() else ""
                problems.append(("id", f"The id {show(name)} is already that of {where}{note}. Give each its own."))
        return dict.fromkeys(message for _, message in problems)

    def _schema_problems(self, record: Record) -> list[tuple[str, str]]:
        try:
            return self.schema.problems(self.schema.respell(record.fields)) if self.schema else []
        except InvalidFilesError as error:
            self.faults += error.faults
            self.schema = None
            return []
