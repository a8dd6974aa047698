"""`new-eval`: a folder with a dataset, a script and a Makefile, reached from the root Makefile."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from agentme_tools.conventions import EVAL_PREFIX
from agentme_tools.evals.inputs.config import EDITOR_SCHEMA
from agentme_tools.evals.inputs.dataset import infer_schema
from agentme_tools.files.project_standard import project_standard
from agentme_tools.scaffold.evals.converting import convert_eval
from agentme_tools.scaffold.evals.eval_files import EVALS, FIRST_PORT, SCHEMA_COPY, EvalDesign, render_eval
from agentme_tools.scaffold.evals.importing import import_rows
from agentme_tools.scaffold.evals.makefile_hook import plan_hook
from agentme_tools.scaffold.evals.targets import LAST_REPLY, MESSAGES, Target, choose_target
from agentme_tools.scaffold.layout import find_packages, installs_itself, ports_in_use
from agentme_tools.scaffold.names import component_name, eval_folder_name
from agentme_tools.scaffold.plan import Plan, ScaffoldError
from agentme_tools.standard import Standard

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
    component: str | None = None


def plan_eval(root: Path, request: EvalRequest) -> Plan:
    folder, standard, source = eval_folder_name(request.name), project_standard(root), request.rows_file
    if (source is None or source.is_dir()) and (request.input_column or request.expected_column or request.encoding):
        raise ScaffoldError("--input-column, --expected-column and --encoding describe a file. Add --from FILE.")
    plan = Plan(root)
    converted = convert_eval(source, standard, plan.notes) if source and source.is_dir() else None
    names = [name for name in (request.component, folder.removeprefix(EVAL_PREFIX)) if name]
    target = choose_target(root, names, request.target or (converted and converted.target) or None, plan.notes)
    place = EVALS / _component(request, folder, target, standard) / folder
    if os.path.lexists(root / place):
        raise ScaffoldError(f"{os.path.relpath(root / place)} already exists. Choose another name.")

    design = converted or (_imported(request, source, target, plan) if source else _placeholders(request, target, plan))
    design = replace(
        design,
        target=target.reference if target else None,
        input_key=request.input_key or design.input_key,
        output_key=request.output_key or design.output_key,
    )
    if target:
        _choose_keys(design, target, plan.notes)
    if design.output_key in (MESSAGES, LAST_REPLY):
        _score_replies(design)

    packages, taken = find_packages(root), ports_in_use(root)
    plan.new_files |= render_eval(
        place,
        standard,
        design,
        connector=packages[0].connector if len(packages) == 1 else None,
        installs_itself=installs_itself(root),
        port=next(port for port in count(FIRST_PORT) if port not in taken),
    )
    if not os.path.lexists(root / SCHEMA_COPY):
        plan.new_files[SCHEMA_COPY] = EDITOR_SCHEMA.read_bytes()
    plan_hook(plan, place.relative_to(EVALS).as_posix(), ("eval", "lint") if standard.golden_dataset else ("eval",))
    return plan


def _component(request: EvalRequest, folder: str, target: Target | None, standard: Standard) -> str:
    """The folder between `evals/` and the eval's own, or "" in a version that has none."""
    if request.component is None:
        named_after_target = target and target.component
        return "" if 1 in standard.eval_depths else named_after_target or folder.removeprefix(EVAL_PREFIX)
    if 2 not in standard.eval_depths:
        raise ScaffoldError(
            f"In version {standard.version} of the standard, an eval has no component. "
            'Leave out --component, or set `standard = "0.33"` in [tool.agentme].'
        )
    return component_name(request.component)


def _placeholders(request: EvalRequest, target: Target | None, plan: Plan) -> EvalDesign:
    """Rows in the shape that the target takes and gives, with a schema that any real rows will meet too."""
    takes = target.input_key() if target and request.input_key is None else None
    gives = target.output_key() if target and request.output_key is None else None
    rows = []
    for ordinal in ("first", "second", "third"):
        given, wanted = f"Placeholder: replace this {ordinal} case", "Placeholder: the right answer"
        rows.append(
            {
                "id": ordinal,
                "input": given if takes in (None, MESSAGES) else {takes: given},
                "expected": wanted if gives in (None, LAST_REPLY) else {gives: wanted},
            }
        )
    plan.notes.append("The dataset's three cases are placeholders. Replace them with real ones.")
    return EvalDesign(rows=rows, schema=OPEN_SCHEMA)


def _imported(request: EvalRequest, path: Path, target: Target | None, plan: Plan) -> EvalDesign:
    imported = import_rows(
        path,
        input_column=request.input_column,
        expected_column=request.expected_column,
        encoding=request.encoding,
        input_key=request.input_key or (target.input_key() if target else None),
        output_key=request.output_key,
    )
    plan.notes += imported.notes
    return EvalDesign(
        rows=imported.rows,
        schema=infer_schema(imported.rows),
        imported_from=re.sub(r"[^\w .,()+-]", "_", path.name),
        columns=(imported.input_column, imported.expected_column),
    )


def _choose_keys(design: EvalDesign, target: Target, notes: list[str]) -> None:
    """A graph takes and gives its state. Values that aren't states themselves can only be one key of it."""
    turns = [turn for row in design.rows for turn in row.get("turns", [row])]
    inputs, answers = ([turn[key] for turn in turns if key in turn] for key in ("input", "expected"))
    if design.input_key is None and _need_a_key(inputs, target.inputs):
        design.input_key = target.input_key(design.columns[0])
        notes.append(_key_note("input_key", design.input_key, target.inputs))
    if design.output_key is None and _need_a_key(answers, target.outputs):
        design.output_key = target.output_key(design.columns[1], answers)
        notes.append(_key_note("output_key", design.output_key, target.outputs))


def _score_replies(design: EvalDesign) -> None:
    """A reply holds what is expected among other words, so it is never equal to a label."""
    design.output_key, design.is_chat = LAST_REPLY, True
    design.schema.get("properties", {}).get("expected", {}).pop("enum", None)


def _need_a_key(values: list[Any], state_keys: Collection[str]) -> bool:
    return bool(state_keys) and not any(isinstance(value, dict) and value.keys() & state_keys for value in values)


def _key_note(setting: str, chosen: str | None, state_keys: Collection[str]) -> str:
    if chosen is None:
        return f"The script still needs `{setting}`, one of the state's keys: {', '.join(state_keys)}."
    return f"The script's `{setting}` is the state's `{chosen}`."
