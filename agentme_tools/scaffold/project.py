"""`init`: a whole project, with one workflow, its tests and its eval."""

import os
from pathlib import Path

from agentme_tools.evals.inputs.config import EDITOR_SCHEMA
from agentme_tools.scaffold.layout import CONNECTOR
from agentme_tools.scaffold.names import package_name, workflow_name, workflow_values
from agentme_tools.scaffold.plan import Plan, ScaffoldError
from agentme_tools.scaffold.rendering import read_tree, render_tree, shipped_folder
from agentme_tools.scaffold.tools_source import is_on_this_machine, resolve_tools_source

FIRST_EVAL = "eval-basic"


def plan_project(folder: Path, *, package: str, workflow: str, provider: str, tools_source: str | None = None) -> Plan:
    package, source = package_name(package), resolve_tools_source(tools_source)
    values: dict[str, object] = {
        **workflow_values(package, workflow_name(workflow)),
        "package": package,
        "distribution": package.replace("_", "-"),
        "provider": provider,
        "tools_source": source,
        "tools_are_local": is_on_this_machine(source),
    }
    first_eval = {
        "folder": FIRST_EVAL,
        "target": f"{values['workflow_module']}.graph:graph",
        "input_key": "message",
        "output_key": "action",
        "connector": f"{package}.{CONNECTOR}",
        "installs_itself": True,
        "imported_from": None,
        "rows": [],
        "schema": {},
    }
    plan = Plan(Path(os.path.abspath(folder)))  # noqa: PTH100 - the user's own spelling of the path stays
    # The project's tree then replaces the eval's placeholder dataset and scorers with real ones.
    plan.new_files |= render_tree("eval", first_eval, into=Path("evals", FIRST_EVAL))
    plan.new_files |= render_tree("project", values)
    plan.new_files[Path("evals", EDITOR_SCHEMA.name)] = EDITOR_SCHEMA.read_bytes()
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
