import re
from collections.abc import Iterator
from pathlib import Path

from agentme_tools.conventions import is_test_code
from agentme_tools.lint.clauses import structure_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule
from agentme_tools.workflow.analysis.names import workflow_subject
from agentme_tools.workflow.model.shapes import Shape

_GRAPH = "graph = StateGraph(MessagesState).compile()"
_NAMES_MORE = re.compile(rb"import \*|def __getattr__|\bglobal +graph\b|\bglobals\(\)")


@project_rule(
    severity="error",
    summary="A folder of `app/workflows/` isn't named `<name>_workflow`, or its `graph.py` exposes no `graph`.",
    explanation="""
        Evals, `langgraph.json` and the next reader all look for a workflow at `app/workflows/<name>_workflow/graph.py`,
        under the name `graph`. Code that several workflows use belongs in `shared/`.

        A project without `app/workflows/` is not checked. Nor are folders that start with `_` or hold no Python, and
        those that mirror the layout under `tests/`.
    """,
    bad={"app/workflows/refunds/graph.py": _GRAPH},
    good={"app/workflows/refund_workflow/graph.py": _GRAPH},
    enforces=structure_clause("01-a-workflow-must-have-its-own-folder"),
)
def check(context: Context) -> Iterator[Finding]:
    for folder in _workflow_folders(context):
        is_well_named = folder.name.endswith("_workflow")
        if not is_well_named:
            new = f"{workflow_subject(folder.name) or '<name>'}_workflow"
            advice = f"Rename it `{new}`, or move it out of `workflows/` if it is no workflow."
            yield Finding(context.place(folder), f"The folder `{folder.name}` doesn't end in `_workflow`.", advice)
        module = folder / "graph.py"
        if context.project.is_file(module):
            yield from _unexposed(module, context)
        elif is_well_named and not context.project.is_file(folder / "graph" / "__init__.py"):
            advice = "Add one that exposes the compiled workflow as `graph`."
            yield Finding(context.place(folder), f"`{folder.name}` has no `graph.py`.", advice)


def _workflow_folders(context: Context) -> list[Path]:
    folders = {
        folder
        for path in context.project.files
        if "workflows" in path.parts
        for folder in path.parents
        if folder.parts[-3:-1] == ("app", "workflows") and folder.is_relative_to(context.root)
    }
    return sorted(
        each
        for each in folders
        if not each.name.startswith(("_", ".")) and not is_test_code(each / "graph.py", context.root)
    )


def _is_only_set_in_main(graph: Shape) -> bool:
    return all(option.kind == "graph" and option.is_made_for_script for option in graph.options)


def _unexposed(path: Path, context: Context) -> Iterator[Finding]:
    module = context.project.module(path)
    if module is None or _NAMES_MORE.search(context.project.content(path)):
        return
    if graph := context.recovery.unit(path).module_names(path).get("graph"):
        if "__main__" in module.file.text and _is_only_set_in_main(graph):
            message = f"`{path.parent.name}/graph.py` sets `graph` only when it is run as a script."
            yield Finding(module.file.place_at(1), message, "Assign it outside the `__main__` block.")
        return
    workflows = context.recovery.workflows_in(context.project.files_under(path.parent))
    exported = next((export.name for each in workflows for export in each.exports if export.path == path), None)
    advice = (
        f"Rename `{exported}` to `graph`." if exported else "Assign the compiled workflow to a module-level `graph`."
    )
    yield Finding(module.file.place_at(1), f"`{path.parent.name}/graph.py` exposes no `graph`.", advice)
