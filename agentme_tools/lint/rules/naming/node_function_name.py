import re
from collections.abc import Iterator

from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related, RenameDefinition
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.names import is_descriptive_node_name, is_standard_node_name
from agentme_tools.workflow.model.body import Definition
from agentme_tools.workflow.model.workflow import Node, Workflow

_LAST_NAME = re.compile(r"(?:\w+\.)*(\w+)")


@workflow_rule(
    severity="warning",
    summary="The function behind a node has another name than the node.",
    explanation="""
        A search for the name that a trace shows should find the code. A leading underscore makes no difference.

        Lambdas, callable instances and subgraphs are exempt. So are a function that a factory returns, and one that
        `partial` turns into several nodes.
    """,
    bad="""
        def trim(state):
            return {"messages": state["messages"][-1:]}

        builder = StateGraph(MessagesState)
        builder.add_node("trim_history_step", trim)
    """,
    good="""
        def trim_history_step(state):
            return {"messages": state["messages"][-1:]}

        builder = StateGraph(MessagesState)
        builder.add_node("trim_history_step", trim_history_step)
    """,
    enforces=naming_clause("03-a-function-should-be-named-as-its-node"),
    fix="`--fix` renames the function, if its node is well named and every use of it can be found.",
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for node in workflow.nodes:
        function = _misnamed_function(node)
        if function is None:
            continue
        is_shared = len(_names_of(function, context, everywhere=_is_good(node.name))) > 1
        fix = None
        if is_shared and node.behaviour.kind == "partial":
            continue
        if is_shared:
            advice = f"Other nodes run it too, so give this one a function `{node.name}` of its own."
        elif _is_good(node.name):
            new = function.name[: len(function.name) - len(function.name.lstrip("_"))] + node.name
            advice, fix = f"Rename the function `{new}`.", RenameDefinition(function.place, function.name, new, True)
        elif _is_good(bare := function.name.lstrip("_")):
            advice = f"Name the node `{bare}`."
        else:
            advice = "Give both the same name."
        message = f"The node `{node.name}` runs a function named `{function.name}`."
        yield Finding(node.place, message, advice, [Related(function.place, "the function")], fix=fix)


def _misnamed_function(node: Node) -> Definition | None:
    behaviour = node.behaviour
    function = behaviour.definition
    if function is None or node.name_is_inferred or behaviour.kind == "instance" or not function.name.isidentifier():
        return None
    reference = _LAST_NAME.fullmatch(behaviour.place.text)
    written = reference[1] if reference else ""
    if node.name.lstrip("_") in (function.name.lstrip("_"), written.lstrip("_")) or function.name == "__call__":
        return None
    # A closure that isn't added by its own name comes from a factory, or is a decorator's wrapper.
    return None if behaviour.is_closure and written != function.name else function


def _names_of(function: Definition, context: Context, *, everywhere: bool) -> set[str]:
    """The names of the nodes that run it. Other files matter only where it is to be renamed."""
    workflows = context.workflows_using(function) if everywhere else context.workflows
    return {name for workflow in workflows for name in context.shared(_names_by_function, workflow).get(function, ())}


def _names_by_function(workflow: Workflow) -> dict[Definition | None, set[str]]:
    names: dict[Definition | None, set[str]] = {}
    for node in workflow.nodes:
        names.setdefault(node.behaviour.definition, set()).add(node.name)
    return names


def _is_good(name: str) -> bool:
    return is_standard_node_name(name) and is_descriptive_node_name(name)
