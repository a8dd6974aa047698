"""`new-workflow`: one more workflow, with its tests and diagram."""

import json
import os
from pathlib import Path

from agentme_tools.errors import did_you_mean
from agentme_tools.files.project_standard import project_standard
from agentme_tools.scaffold.layout import WORKFLOWS, Package, find_packages, ty_skips_langgraph
from agentme_tools.scaffold.names import workflow_name, workflow_values
from agentme_tools.scaffold.plan import Plan, ScaffoldError
from agentme_tools.scaffold.rendering import render_tree
from agentme_tools.workflow.model.server import CONFIG_NAME

LANGGRAPH_CONFIG = Path(CONFIG_NAME)
CONNECTORS = Path("adapters/connectors")


def plan_workflow(root: Path, name: str, *, package: str | None = None) -> Plan:
    workflow = workflow_name(name)
    home = _choose_package(root, package)
    folder = home.folder / WORKFLOWS / workflow
    if os.path.lexists(root / folder):
        raise ScaffoldError(f"{os.path.relpath(root / folder)} already exists. Choose another name.")
    names = workflow_values(home.name, workflow)
    standard = project_standard(root)
    # Once a version is set, a workflow's own module may not read the environment for its model.
    needs_connector = standard.declared and home.connector is None
    values = {
        **names,
        "standard": standard,
        "connector": f"{home.name}.adapters.connectors.default_model" if needs_connector else home.connector,
        "connectors_folder": (home.folder / CONNECTORS).as_posix(),
        "ty_rejects_states": not ty_skips_langgraph(root),
        "workflow_folder": folder.as_posix(),
        "tests_folder": home.tests_folder.as_posix(),
    }
    plan = Plan(root, render_tree("workflow", values))
    parents = [WORKFLOWS.parent, WORKFLOWS]
    if needs_connector and not (root / home.folder / CONNECTORS / "default_model").exists():
        plan.new_files |= render_tree("default_model", values)
        parents += [CONNECTORS.parent, CONNECTORS]
    for parent in (home.folder / name for name in parents):
        if (root / parent).with_suffix(".py").exists():
            raise ScaffoldError(f"A folder {parent} would hide the module {parent}.py. Rename that module first.")
        if not (root / parent).exists():
            plan.new_files[parent / "__init__.py"] = b""
    if home.connector is None:
        plan.notes.append("The workflow's `graph` calls the model that CHAT_MODEL names, such as openai:gpt-5-mini.")
    _register(plan, workflow, f"{names['workflow_module']}.graph:graph")
    return plan


def _choose_package(root: Path, wanted: str | None) -> Package:
    packages = find_packages(root)
    names = [package.name for package in packages]
    if not packages:
        raise ScaffoldError(
            f"There is no Python package in {root}, or in its src/ or lib/src/, to add a workflow to. "
            "Start a project with `agentme init`."
        )
    if wanted in names:
        return packages[names.index(wanted)]
    if wanted is None and len(packages) == 1:
        return packages[0]
    hint = did_you_mean(wanted, names) if wanted else ""
    raise ScaffoldError(f"Say with --package which of these gets the workflow: {', '.join(names)}.{hint}")


def _register(plan: Plan, workflow: str, reference: str) -> None:
    """Add the graph to langgraph.json, as text, so that the rest of the file stays as it is."""
    if not (plan.root / LANGGRAPH_CONFIG).is_file():
        return
    text = (plan.root / LANGGRAPH_CONFIG).read_bytes().decode(errors="surrogateescape")
    extended = _with_graph(text, workflow, reference)
    if extended is None:
        plan.notes.append(f'{LANGGRAPH_CONFIG} was left alone. Add "{workflow}": "{reference}" to its graphs.')
    else:
        plan.extended_files[LANGGRAPH_CONFIG] = extended.encode(errors="surrogateescape")


def _with_graph(text: str, workflow: str, reference: str) -> str | None:
    try:
        config = json.loads(text.removeprefix("\ufeff"))
        opening = text.index("{", text.index('"graphs"'))
        graphs, end = json.JSONDecoder().raw_decode(text, opening)
        if graphs != config["graphs"] or workflow in graphs:
            return None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    inside = text[opening + 1 : end - 1]
    spacing = inside[: len(inside) - len(inside.lstrip())]
    at = opening + 1 + len(inside.rstrip())
    return f'{text[:at]}{"," + (spacing or " ") if graphs else ""}"{workflow}": "{reference}"{text[at:]}'
