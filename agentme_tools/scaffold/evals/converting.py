"""An eval that has a `dataset/` folder, as the design of a new one. Its script is read and never run."""

import ast
import re
from itertools import zip_longest
from pathlib import Path
from typing import Any

from agentme_tools.evals.inputs.config import CONFIG_FILE
from agentme_tools.evals.inputs.dataset import SCHEMA_FILE, load_dataset
from agentme_tools.evals.model.results import REPORT_NAME
from agentme_tools.evals.model.row import Row
from agentme_tools.scaffold.evals.eval_files import EvalDesign
from agentme_tools.scaffold.plan import ScaffoldError
from agentme_tools.scaffold.rendering import read_tree
from agentme_tools.standard import Standard

_CARRIED = {"target": str, "input_key": str, "output_key": str, "min_accuracy": float | int, "min_f1": float | int}
_STRICTEST: dict[str, Any] = {"min_accuracy": 1.0, "min_f1": None}
"""For thresholds that the script doesn't state as numbers: a conversion must not lower one."""
_WRITTEN_ANEW = ("prepare", "judge_model", "model_name", "stand_in")


def convert_eval(given: Path, standard: Standard, notes: list[str]) -> EvalDesign:
    """`given` is the eval's folder, or its dataset's."""
    folder = given / "dataset" if (given / "dataset").is_dir() else given
    if not (folder / SCHEMA_FILE).is_file() or folder.name == "golden_dataset":
        raise ScaffoldError(f"--from {given} is neither a file of rows nor an eval with a `dataset/` folder.")
    dataset = load_dataset(folder)
    home = folder.resolve().parent if folder.resolve().name == "dataset" else None
    scripts = [home / name for name in (f"{home.name}.py", "eval.py")] if home else []
    script = next((path for path in scripts if path.is_file()), None)

    row_files = {row.path.relative_to(folder) for row in dataset.rows}
    data = {path: content for path, content in _files(folder).items() if path.parts[0] == "data"}
    copied = {standard.dataset_folder / path: content for path, content in data.items() if path not in row_files}
    replaced = {folder.resolve().name, "Makefile", REPORT_NAME, *(path.name for path in scripts)}
    copied |= {path: content for path, content in _files(home).items() if path.parts[0] not in replaced} if home else {}
    evaluators = copied.pop(Path(CONFIG_FILE), b"").decode("utf-8-sig", "replace")
    readme = (folder / "README.md").read_text("utf-8-sig", "replace") if (folder / "README.md").is_file() else ""
    notes.append(f"{given} was left as it is. Delete it once the new eval runs.")
    return EvalDesign(
        rows=[_as_written(row) for row in dataset.rows],
        schema={"type": "object", **({"properties": {"expected": {"enum": dataset.labels}}} if dataset.labels else {})},
        about=re.sub(r"(?m)\A# .*|^## How to read it(?s:.*?)(?=^## |\Z)", "", readme).strip() + "\n",
        evaluators=re.sub(r"\A# yaml-language-server.*\n", "", evaluators) or None,
        copied=copied,
        **(_STRICTEST | script_settings(script, notes) if script else {}),
    )


def _files(folder: Path) -> dict[Path, bytes]:
    tree = read_tree(folder).items()
    return {path: content for path, content in tree if not any(p.startswith((".", "__pycache__")) for p in path.parts)}


def _as_written(row: Row) -> dict[str, Any]:
    asked = {} if row.turns else {"input": row.input, "expected": row.expected}
    tools = row.expected_tools and [
        name if arguments is None else {"name": name, "args": arguments}
        for name, arguments in zip_longest(row.expected_tools, row.expected_arguments)
    ]
    lists = {"expected_tools": tools, "expected_nodes": row.expected_nodes, "evaluators": row.evaluators}
    return {
        "id": row.id,
        **asked,
        **{key: list(names) for key, names in lists.items() if names is not None},
        **row.fields,
    }


def script_settings(script: Path, notes: list[str]) -> dict[str, Any]:
    """The arguments of its `main` that are constants. A note names the others."""
    try:
        tree = ast.parse(script.read_bytes())
    except (SyntaxError, ValueError):
        tree = ast.Module([], [])
    constants = {ast.unparse(node.targets[0]): node.value for node in tree.body if isinstance(node, ast.Assign)}
    given = {"min_accuracy": constants.get("EVAL_MIN_ACCURACY"), "min_f1": constants.get("EVAL_MIN_F1")}
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] in ("main", "run_eval"):
            named = [*zip(["target"], call.args[1:], strict=False), *((word.arg, word.value) for word in call.keywords)]
            given |= {name: constants.get(ast.unparse(node), node) for name, node in named if name}
    settings = {
        name: node.value
        for name, node in given.items()
        if name in _CARRIED and isinstance(node, ast.Constant) and isinstance(node.value, _CARRIED[name])
    }
    if left := [name for name, node in given.items() if node and name not in (*settings, *_WRITTEN_ANEW)]:
        notes.append(f"Move these from {script.name} to the new script yourself: {', '.join(left)}.")
    return settings
