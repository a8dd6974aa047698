from collections.abc import Iterator

from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related, RenameDefinition
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.routers import router_function, router_name
from agentme_tools.workflow.model.body import Definition
from agentme_tools.workflow.model.workflow import START, Workflow

_EXAMPLE = """
    def {0}(state):
        return END if state["messages"] else "reply_draft_llm"

    builder = StateGraph(MessagesState).add_node("reply_draft_llm", lambda state: {{}})
    builder.add_conditional_edges("reply_draft_llm", {0})
"""


@workflow_rule(
    severity="error",
    summary="A router isn't named `route_after_<node>`.",
    explanation="""
        The name says where in the graph the decision is made, so each node with a conditional edge has a router of
        its own. Wrappers, `partial` and a lambda that only calls it are seen through.

        A router after START, one from a library, and one that a factory or a lambda defines are not checked.
    """,
    bad=_EXAMPLE.format("should_continue"),
    good=_EXAMPLE.format("route_after_reply_draft_llm"),
    enforces=naming_clause("08-a-router-must-be-named-after-its-node"),
    fix="`--fix` renames the function, if it follows only one node and every use of it can be found.",
    needs="matching_names",
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    routers = [(branch, function) for branch in workflow.branches if (function := router_function(branch))]
    for branch, function in routers:
        node, wanted = branch.source.name, router_name(branch.source.name)
        if node == START or function.name.lstrip("_") == wanted:
            continue
        new = function.name[: len(function.name) - len(function.name.lstrip("_"))] + wanted
        advice, fix = f"Rename it `{new}`.", None
        if len(_sources(function, context)) > 1:
            advice = f"It follows other nodes too, so give this one a router `{wanted}` of its own."
        else:
            fix = RenameDefinition(function.place, function.name, new, safe=True)
        message = f"The router after `{node}` is named `{function.name}`."
        yield Finding(branch.router.place, message, advice, [Related(function.place, "the router")], fix=fix)


def _sources(router: Definition, context: Context) -> set[str]:
    branches = (branch for workflow in context.workflows_using(router) for branch in workflow.branches)
    return {branch.source.name for branch in branches if router_function(branch) == router}
