"""`add-rows`: appending to an eval's dataset the rows that it doesn't have yet."""

import json
import os
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from agentme_tools.errors import did_you_mean
from agentme_tools.evals.inputs.dataset import SCHEMA_FILE, Record, check_dataset
from agentme_tools.evals.inputs.dataset.folder import NO_ROWS
from agentme_tools.evals.inputs.dataset.row_files import find_row_files
from agentme_tools.evals.inputs.dataset.rows import make_row, texts_in
from agentme_tools.evals.inputs.dataset.schema import RowSchema
from agentme_tools.evals.inputs.eval_names import evals_called, list_evals, short_name
from agentme_tools.evals.inputs.golden.folder import check_golden_dataset
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, shorten, show
from agentme_tools.evals.model.golden import GOLDEN_FOLDER, is_golden
from agentme_tools.evals.model.row import UNFILLED, Row, is_unfilled
from agentme_tools.files.plain_text import counted
from agentme_tools.files.project_standard import project_standard
from agentme_tools.scaffold.evals.converting import script_settings
from agentme_tools.scaffold.evals.golden_entries import golden_files
from agentme_tools.scaffold.evals.trace_rows import InputForm
from agentme_tools.scaffold.plan import Plan, ScaffoldError
from agentme_tools.scaffold.rendering import json_text
from agentme_tools.standard import NEWEST, standard_for


def find_eval(root: Path, name: str) -> Path:
    found = evals_called(root, name)
    if len(found) > 1:
        raise ScaffoldError(f"Several evals are called `{name}`. Name one of {', '.join(found)}.")
    if not found:
        advice = did_you_mean(short_name(name), list_evals(root)) or " Make it with `agentme new-eval`."
        raise ScaffoldError(f"There is no eval `{name}` in {os.path.relpath(root / 'evals')}.{advice}")
    return next(iter(found.values()))


class GrowingDataset:
    """An eval's dataset as it is now. Raises `InvalidFilesError` if it has faults, which could hide a duplicate."""

    def __init__(self, root: Path, eval_folder: Path) -> None:
        self._root = root
        self._is_golden = is_golden(eval_folder)
        self._folder = eval_folder / (GOLDEN_FOLDER if self._is_golden else "dataset")
        self._standard = standard if (standard := project_standard(root)).golden_dataset else standard_for(NEWEST)
        self._dataset, faults = (
            check_golden_dataset(self._folder, self._standard) if self._is_golden else check_dataset(self._folder)
        )
        if faults := [fault for fault in faults if fault.message != NO_ROWS]:
            raise InvalidFilesError(faults)
        self.schema = RowSchema(self._folder / SCHEMA_FILE)
        scripts = (eval_folder / name for name in (f"{eval_folder.name}.py", "eval.py"))
        self.settings: dict[str, Any] = next((script_settings(path, []) for path in scripts if path.is_file()), {})
        """The constant arguments of its script's `main`."""

    def input_form(self, input_key: str | None) -> InputForm:
        rows = self._dataset.rows
        inputs = [turn.input for row in rows for turn in row.turns if not turn.resumes]
        inputs += [row.input for row in rows if not row.turns]
        key = input_key or self.settings.get("input_key")
        return InputForm(key, bool(inputs or key) and all(isinstance(given, str) for given in inputs))

    def plan_additions(self, source: Path, records: Sequence[Record], tags: Sequence[str]) -> Plan:
        """Add every new row or, if one has a fault, none. Faults name `source` and the record's line."""
        plan = Plan(self._root)
        new = list(self._completed(self._new_among(records, plan.notes), tags, plan.notes))
        if new:
            (self._plan_entries if self._is_golden else self._plan_lines)(plan, source, new)
        summary = [f"Added {counted(len(new), 'row')}."]
        if unfilled := sum(UNFILLED["$unfilled"] in texts_in(record.fields) for record in new):
            summary.append(
                f"{counted(unfilled, 'row')} can't pass until you put the right answer in place of `$unfilled`."
            )
        plan.notes[:0] = summary
        return plan

    def _new_among(self, records: Sequence[Record], notes: list[str]) -> list[tuple[Record, Row]]:
        """A row is a duplicate of one that sends the target the same."""
        known = {self._identity(row): row for row in reversed(self._dataset.rows)}
        new, disputed = [], []
        for record in records:
            row = make_row(record, Path(), 0, self.schema.columns)
            if (twin := known.setdefault(self._identity(row), row)) is row:
                new.append((record, row))
            elif twin.expected != row.expected and not is_unfilled(row.expected):
                answers = show(row.expected, 40), show(twin.expected, 40)
                disputed.append("Line {} expects {}, but its duplicate keeps {}.".format(record.line, *answers))
        if len(new) < len(records):
            notes += [f"Left out {counted(len(records) - len(new), 'duplicate')}.", *disputed]
        return new

    def _identity(self, row: Row) -> tuple[str, str]:
        return self._dataset.input_digest(row), json.dumps(row.fields.get("mock_fixtures"), sort_keys=True)

    def _completed(self, new: list[tuple[Record, Row]], tags: Sequence[str], notes: list[str]) -> Iterator[Record]:
        """The records with their tags, and with ids that are free."""
        rows = self._dataset.rows
        taken = {row.id.casefold() for row in rows}
        id_types = self.schema.columns["id"].types if "id" in self.schema.columns else frozenset()
        are_numbers = bool(id_types) and "string" not in id_types
        takes_null = any(row.expected is None and not row.turns for row in rows)
        takes_bare_turns = any(row.expected is None and row.turns for row in rows)
        changed = []
        for position, ((line, fields), row) in enumerate(new, len(rows) + 1):
            fields = dict(fields)
            if tags:
                are_text = "tags" in self.schema.columns and self.schema.columns["tags"].types == {"string"}
                every = list(dict.fromkeys([*row.tags, *tags]))
                fields["tags"] = ", ".join(every) if are_text else every
            # An export has null, or nothing, where nobody gave an answer.
            if row.expected is None and not (row.expected_tools or row.evaluators):
                if not (row.turns or takes_null):
                    fields["expected"] = UNFILLED
                elif row.turns and not (row.expectations or takes_bare_turns):
                    fields["turns"] = [*fields["turns"][:-1], {**fields["turns"][-1], "expected": UNFILLED}]
            own = fields.pop("id", None)
            name = f"{position:03}" if own is None else own
            is_usable = str(name).casefold() not in taken and not (are_numbers and isinstance(name, str))
            if not is_usable:
                others = count(position) if are_numbers else (f"{name}-{number}" for number in count(2))
                name = next(other for other in others if str(other).casefold() not in taken)
                changed += [] if own is None else [f"{own} → {name}"]
            taken.add(str(name).casefold())
            needs_id = own is not None or not is_usable or self._is_golden or "id" in self.schema.required
            yield Record(line, {"id": name, **fields} if needs_id else fields)
        if changed:
            notes.append(
                f"These ids were taken or of the wrong type, and were changed: {shorten(', '.join(changed), 300)}."
            )

    def _plan_lines(self, plan: Plan, source: Path, new: list[Record]) -> None:
        """The rows go last, so that no row's position, which may be its id, changes."""
        if faults := check_dataset(self._folder, [(source, record) for record in new])[1]:
            raise InvalidFilesError(faults)
        lines = "".join(f"{json_text(self.schema.respell(record.fields))}\n" for record in new)
        last = next(reversed(find_row_files(self._folder, self.schema.files).read), None)
        if last is None or last.suffix.lower() != ".jsonl":
            name = "cases.jsonl" if last is None else f"{last.stem}_added.jsonl"
            plan.new_files[self._folder / name] = lines.encode()
            return
        content = last.read_bytes()
        encoding = json.detect_encoding(content)
        text = content.decode(encoding)
        lines = lines if text.endswith(("\n", "\r")) or not text else f"\n{lines}"
        plan.extended_files[last] = (text + (lines.replace("\n", "\r\n") if "\r\n" in text else lines)).encode(encoding)

    def _plan_entries(self, plan: Plan, source: Path, new: list[Record]) -> None:
        files = golden_files([record.fields for record in new], {}, self._standard)
        del files[SCHEMA_FILE]
        entries = zip(new, files.values(), strict=True)
        problems = ((line, self.schema.problems(json.loads(entry))) for (line, _), entry in entries)
        if faults := [Fault(source, line or None, message) for line, found in problems for _, message in found]:
            raise InvalidFilesError(faults)
        plan.new_files |= {self._folder / path: entry.encode() for path, entry in files.items()}
