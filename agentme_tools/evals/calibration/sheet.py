"""The sheet on which a person passes or fails each case: writing it blank, and reading it filled in."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.calibration.judged import JudgedRun, output_hash
from agentme_tools.evals.inputs.dataset.row_files import read_records
from agentme_tools.evals.inputs.dataset.rows import Record
from agentme_tools.evals.inputs.dataset.tables import Headings, column_name
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, shorten, show
from agentme_tools.evals.model.results import CaseResult
from agentme_tools.evals.scorers.llm_judge.conversation import conversation_text
from agentme_tools.evals.wording.messages import shown_actual, shown_input
from agentme_tools.evals.wording.values import as_text
from agentme_tools.files.plain_text import shown_path
from agentme_tools.files.writing import write_atomically

_LABEL_COLUMNS = ("label", "human_label", "human", "pass", "passed", "verdict", "outcome")
_WORDS = {
    **dict.fromkeys(("pass", "passed", "true", "yes", "y", "1", "✓"), True),
    **dict.fromkeys(("fail", "failed", "false", "no", "n", "0", "✗"), False),
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LONGEST_CELL = 32_000  # Excel cuts a longer one, and spills the rest into the next rows


class Label(NamedTuple):
    case: CaseResult
    passes: Mapping[str, bool]
    """By the judge's name. Empty while the row is not filled in."""
    is_stale: bool
    """Whether it was given for another output than this run's."""


def write_template(path: Path, judged: JudgedRun) -> None:
    """It shows nothing of what the judges said, which would sway the person."""
    if path.exists():
        raise AgentmeError(f"{shown_path(path)} exists, and may hold labels. Name another file, or remove that one.")
    has_turns = any(case.observation.turns for case in judged.cases.values())
    rows = [_blank_row(case, with_conversation=has_turns) for case in judged.cases.values()]
    if path.suffix.lower() == ".jsonl":
        content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    elif path.suffix.lower() == ".csv":
        table = io.StringIO()
        csv.writer(table).writerows([rows[0], *(map(_as_cell, row.values()) for row in rows)])
        content = f"\ufeff{table.getvalue()}"  # without the mark Excel doesn't read UTF-8
    else:
        raise AgentmeError(f"The template's name must end in `.csv` or `.jsonl`, and {shown_path(path)} doesn't.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content.encode(errors="backslashreplace"))


def read_sheet(path: Path) -> list[Record]:
    records = read_records(path, Headings(("id",), _LABEL_COLUMNS), notices=[])
    return [Record(line, {column_name(key): value for key, value in fields.items()}) for line, fields in records]


def labels_on(path: Path, records: Sequence[Record], judged: JudgedRun) -> list[Label]:
    """Raises `InvalidFilesError` with every row that names no case of the run, or holds no pass or fail."""
    own_columns = {judge.name: column_name(judge.name) for judge in judged.judges}
    columns = {column for record in records for column in record.fields}
    shared = next((column for column in _LABEL_COLUMNS if column in columns), "label")
    if "id" not in columns or not columns & {shared, *own_columns.values()}:
        message = f"The sheet needs the columns `id` and `label`, but has {show(sorted(columns), 200)}."
        raise InvalidFilesError([Fault(path, None, f"{message} --write-template writes one.")])
    find_id = _IdFinder(case.id for case in judged.run.cases)
    labels: list[Label] = []
    faults: list[Fault] = []
    lines: dict[str, int] = {}
    for line, fields in records:
        if (case_id := find_id(fields.get("id"))) is None:
            faults.append(Fault(path, line, f"Run {judged.run.run_id} has no case {show(fields.get('id'))}."))
            continue
        if lines.setdefault(case_id, line) != line:
            faults.append(Fault(path, line, f"The case {show(case_id)} is on line {lines[case_id]} already."))
        words = {name: _word(fields.get(column)) or _word(fields.get(shared)) for name, column in own_columns.items()}
        faults += [Fault(path, line, f"{show(word)} is no label. Write pass or fail.") for word in _unknown(words)]
        case = judged.cases.get(case_id) or next(case for case in judged.run.cases if case.id == case_id)
        passes = {name: _WORDS[word] for name, word in words.items() if word in _WORDS}
        labels.append(Label(case, passes, _word(fields.get("output_hash")) not in ("", output_hash(case))))
    if faults:
        raise InvalidFilesError(faults)
    return labels


class _IdFinder:
    """Finds a case's id also where a spreadsheet has made 7 of 007."""

    def __init__(self, ids: Iterator[str]) -> None:
        self._ids = set(ids)
        self._by_number: dict[str, list[str]] = {}
        for case_id in filter(str.isdecimal, self._ids):
            self._by_number.setdefault(case_id.lstrip("0"), []).append(case_id)

    def __call__(self, cell: object) -> str | None:
        text = as_text(cell)
        if exact := [name for name in (text, text.strip(), text.removeprefix("'")) if name in self._ids]:
            return exact[0]
        numbered = self._by_number.get(text.strip().lstrip("0"), []) if text.strip().isdecimal() else []
        return numbered[0] if len(numbered) == 1 else None


def _blank_row(case: CaseResult, *, with_conversation: bool) -> dict[str, Any]:
    row = {"id": case.id, "label": "", "input": shown_input(case), "expected": case.expected}
    conversation = {"conversation": conversation_text(case.observation.transcript)} if with_conversation else {}
    return {**row, "actual": shown_actual(case), **conversation, "output_hash": output_hash(case)}


def _as_cell(value: object) -> str:
    text = shorten(as_text(value), _LONGEST_CELL)
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _word(cell: object) -> str:
    return "" if cell is None else as_text(cell).strip().casefold()


def _unknown(words: Mapping[str, str]) -> list[str]:
    return sorted(set(words.values()) - {"", *_WORDS})
