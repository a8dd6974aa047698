from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.model.server import CONFIG_NAME, ServedGraph, served_graphs, syntax_error

_GRAPH = 'graph = StateGraph(order_state).add_node(load_step).add_edge(START, "load_step").compile()'


@project_rule(
    severity="error",
    summary="`langgraph.json` isn't JSON, or names a file, a module or a variable that doesn't exist.",
    explanation="""
        LangGraph's server imports each entry of `graphs` when it starts, and stops if one is missing. Nothing else
        refers to these names, so a file that is moved or a graph that is renamed shows only then.
    """,
    bad={"graph.py": _GRAPH, CONFIG_NAME: '{"graphs": {"orders": "./graph.py:order_workflow"}}'},
    good={"graph.py": _GRAPH, CONFIG_NAME: '{"graphs": {"orders": "./graph.py:graph"}}'},
    preamble=PREAMBLE,
)
def check(context: Context) -> Iterator[Finding]:
    project = context.project
    folders = {path.parent for path in project.files}
    above = {parent for folder in folders for parent in folder.parents if parent.is_relative_to(project.root)}
    for folder in sorted(folders | above):
        config = context.text_file(folder / CONFIG_NAME) if CONFIG_NAME in project.listing(folder) else None
        if config and (error := syntax_error(config)):
            message = f"This isn't valid JSON, so the server can't load any graph. {error[0]}."
            yield Finding(error[1], message, "JSON has no comments, and no comma after a last item.")
        for served in served_graphs(config, project) if config else ():
            if fault := _fault(served, context):
                what, cure = fault
                yield Finding(served.place, f"{what}, so the server can't load `{served.name}`.", cure)


def _fault(served: ServedGraph, context: Context) -> tuple[str, str] | None:
    """What is missing, and the cure."""
    project, path = context.project, served.path
    if path.name not in project.listing(path.parent):
        if served.module:
            return f"There is no module `{served.module}`", "Correct the entry, or remove it if its graph is gone."
        return f"There is no file `{path.name}` at this path", f"Give the path from the folder of `{CONFIG_NAME}`."
    if project.uses_name(path, [served.variable, "__getattr__"]) or project.mentions(path, ["import *"]):
        return None
    return f"`{path.name}` has no `{served.variable}`", "Name the compiled graph, or a function that makes it."
