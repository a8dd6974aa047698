"""`init`: a whole project, with one workflow, its tests and its eval."""

import json
import os
from pathlib import Path
from typing import Any

from agentme_tools.evals.inputs.config import EDITOR_SCHEMA
from agentme_tools.evals.inputs.dataset import infer_schema
from agentme_tools.scaffold.evals.eval_files import EVALS, FIRST_PORT, SCHEMA_COPY, EvalDesign, render_eval
from agentme_tools.scaffold.layout import CONNECTOR
from agentme_tools.scaffold.names import component_for, package_name, workflow_name, workflow_values
from agentme_tools.scaffold.plan import Plan, ScaffoldError
from agentme_tools.scaffold.rendering import read_tree, render_tree, shipped_folder
from agentme_tools.scaffold.starters import KEY_VARIABLES, STARTERS
from agentme_tools.scaffold.tools_source import is_on_this_machine, resolve_tools_source
from agentme_tools.standard import Standard, standard_for

FIRST_EVAL = "eval-basic"


def plan_project(
    folder: Path,
    *,
    package: str,
    workflow: str,
    provider: str,
    tools_source: str | None = None,
    template: str = "support",
    version: str | None = None,
) -> Plan:
    """Without a `version`, the project follows 0.19 and doesn't set it."""
    package, workflow, source = package_name(package), workflow_name(workflow), resolve_tools_source(tools_source)
    standard = Standard() if version is None else standard_for(version)
    names = workflow_values(package, workflow)
    values = {
        **names,
        "standard": standard,
        "package": package,
        "distribution": package.replace("_", "-"),
        "provider": provider,
        "key_variable": KEY_VARIABLES[provider],
        "tools_source": source,
        "tools_are_local": is_on_this_machine(source),
    }
    plan = Plan(Path(os.path.abspath(folder)))  # noqa: PTH100 - the user's own spelling of the path stays
    starter_trees = (f"starters/{tree}" for tree in (*STARTERS[template].shared_trees, f"{template}/project"))
    for tree in ("project", *(["declared"] if standard.declared else []), *starter_trees):
        plan.new_files |= render_tree(tree, values)
    plan.new_files |= render_eval(
        EVALS / ("" if 1 in standard.eval_depths else component_for(workflow)) / FIRST_EVAL,
        standard,
        _first_eval(template, f"{names['workflow_module']}.graph:graph", standard),
        connector=f"{package}.{CONNECTOR}",
        installs_itself=True,
        port=FIRST_PORT,
    )
    plan.new_files[SCHEMA_COPY] = EDITOR_SCHEMA.read_bytes()
    records = read_tree(shipped_folder(".xdrs"))
    plan.new_files |= {".xdrs" / path: content for path, content in records.items() if path.parts[0] != "_local"}
    if all((plan.root / path).exists() for path in plan.new_files):
        raise ScaffoldError(
            f"{folder} already holds this project. Add to it with `agentme new-workflow` and `agentme new-eval`."
        )
    if is_on_this_machine(source):
        plan.notes.append(
            f"The project installs agentme-tools from {source}, which only this machine has. Before CI or anyone "
            "else runs it, put a git URL in lib/pyproject.toml (--tools-source does that from the start)."
        )
    return plan


def _first_eval(template: str, target: str, standard: Standard) -> EvalDesign:
    starter = STARTERS[template]
    tree = read_tree(shipped_folder("templates") / "starters" / template / "eval")
    files = {path.name: content.decode() for path, content in tree.items()}
    rows: list[dict[str, Any]] = [json.loads(line) for line in files["cases.jsonl"].splitlines()]
    schema = infer_schema([{key: row[key] for key in ("id", "input", "expected") if key in row} for row in rows])
    if standard.bias_key == "bias_group":
        rows += map(json.loads, files.get("compared-cases.jsonl", "").splitlines())
    if not standard.golden_dataset:
        rows = [{key: value for key, value in row.items() if key != "test_types"} for row in rows]
    return EvalDesign(
        rows=rows,
        schema=schema,
        target=target,
        input_key=starter.input_key,
        output_key=starter.output_key,
        calls_model=starter.calls_model,
        about=files["about.md"],
        evaluators=files.get("evaluators.yaml"),
    )
