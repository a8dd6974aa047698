"""`new-eval`: a folder with a dataset, a script and a Makefile, reached from the root Makefile."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentme_tools.evals.inputs.config import EDITOR_SCHEMA
from agentme_tools.evals.inputs.dataset import infer_schema
from agentme_tools.scaffold.importing import import_rows
from agentme_tools.scaffold.layout import find_packages, installs_itself
from agentme_tools.scaffold.makefile_hook import plan_hook
from agentme_tools.scaffold.names import eval_folder_name
from agentme_tools.scaffold.plan import Plan, ScaffoldError
from agentme_tools.scaffold.rendering import render_tree
from agentme_tools.scaffold.targets import Target, choose_target

EVALS = Path("evals")
SCHEMA_COPY = EVALS / EDITOR_SCHEMA.name
OPEN_SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "required": ["input"],
    "properties": {
        "id": {"description": "Names the case in reports"},
        "input": {"description": "What the target is given. Add its type."},
        "expected": {"description": "The right output. Add its type, or list the labels in an enum."},
    },
}


@dataclass(frozen=True)
class EvalRequest:
    name: str
    target: str | None = None
    input_key: str | None = None
    output_key: str | None = None
    rows_file: Path | None = None
    input_column: str | None = None
    expected_column: str | None = None
    encoding: str | None = None


def plan_eval(root: Path, request: EvalRequest) -> Plan:
    folder = eval_folder_name(request.name)
    if os.path.lexists(root / EVALS / folder):
        raise ScaffoldError(f"{os.path.relpath(root / EVALS / folder)} already exists. Choose another name.")
    if request.rows_file is None and (request.input_column or request.expected_column or request.encoding):
        raise ScaffoldError("--input-column, --expected-column and --encoding describe a file. Add --from FILE.")
    plan = Plan(root)
    target = choose_target(root, folder, request.target, plan.notes)
    path = request.rows_file
    dataset = _imported(request, path, target, plan) if path else _placeholders(request, target, plan)
    packages = find_packages(root)
    values = {
        "folder": folder,
        "target": target and target.reference,
        "input_key": request.input_key,
        "output_key": request.output_key,
        **dataset,
        "connector": packages[0].connector if len(packages) == 1 else None,
        "installs_itself": installs_itself(root),
    }
    plan.new_files |= render_tree("eval", values, into=EVALS / folder)
    if not os.path.lexists(root / SCHEMA_COPY):
        plan.new_files[SCHEMA_COPY] = EDITOR_SCHEMA.read_bytes()
    plan_hook(plan, folder)
    return plan


def _placeholders(request: EvalRequest, target: Target | None, plan: Plan) -> dict[str, Any]:
    """Rows in the shape that the target takes and gives, with a schema that any real rows will meet too."""
    takes = target.input_key() if target and request.input_key is None else None
    gives = target.output_key() if target and request.output_key is None else None
    rows = []
    for ordinal in ("first", "second", "third"):
        text = f"Placeholder: replace this {ordinal} case"
        rows.append(
            {"id": ordinal, "input": {takes: text} if takes else text, "expected": {gives: text} if gives else text}
        )
    plan.notes.append("The rows in dataset/cases.jsonl are placeholders. Replace them with real cases.")
    return {"rows": rows, "schema": OPEN_SCHEMA, "imported_from": None}


def _imported(request: EvalRequest, path: Path, target: Target | None, plan: Plan) -> dict[str, Any]:
    imported = import_rows(
        path,
        input_column=request.input_column,
        expected_column=request.expected_column,
        encoding=request.encoding,
        input_key=request.input_key or (target.input_key() if target else None),
        output_key=request.output_key,
    )
    plan.notes += imported.notes
    source = re.sub(r"[^\w .,()+-]", "_", path.name)
    values: dict[str, Any] = {"rows": imported.rows, "schema": infer_schema(imported.rows), "imported_from": source}
    inputs, answers = ([row[key] for row in imported.rows] for key in ("input", "expected"))
    if target and request.input_key is None and _need_a_key(inputs, target.inputs):
        values["input_key"] = target.input_key(imported.input_column)
        plan.notes.append(_key_note("input_key", values["input_key"], target.inputs))
    if target and request.output_key is None and _need_a_key(answers, target.outputs):
        values["output_key"] = target.output_key(imported.expected_column, answers)
        plan.notes.append(_key_note("output_key", values["output_key"], target.outputs))
    return values


def _need_a_key(values: list[Any], state_keys: Collection[str]) -> bool:
    """A graph takes and gives its state. Values that aren't states themselves can only be one key of it."""
    return bool(state_keys) and not any(isinstance(value, dict) and value.keys() & state_keys for value in values)


def _key_note(setting: str, chosen: str | None, state_keys: Collection[str]) -> str:
    if chosen is None:
        return f"The script still needs `{setting}`, one of the state's keys: {', '.join(state_keys)}."
    return f"The script's `{setting}` is the state's `{chosen}`."
