import re
from collections.abc import Iterator

from agentme_tools.conventions import name_words, pascal_case
from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.names import is_workflow_name, workflow_subject
from agentme_tools.workflow.model.workflow import Workflow

_GRAPH_WORDS = frozenset({"flow", "graph", "subgraph", "workflow"})
_ASSIGNED = re.compile(r"(\w+) *(?::[^=\n]+)?=[\s(]*\Z")


@workflow_rule(
    severity="error",
    summary="A workflow has no descriptive name that ends in `_workflow` or `Workflow`.",
    explanation="""
        One of these must carry the name: the builder's variable, the function or class around it, or its folder.
        `MainWorkflow`, `AgentGraph`, `ProcessFlow`, `Workflow1`, `RunGraph` and a bare `workflow` describe nothing.
        The compiled object may be called `graph`.
    """,
    bad="""
        def build_graph():
            return StateGraph(MessagesState)
    """,
    good="""
        def build_refund_workflow():
            return StateGraph(MessagesState)
    """,
    enforces=naming_clause("06-a-workflow-must-be-named-for-its-purpose"),
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    if workflow.is_fragment or any(map(is_workflow_name, _names(workflow))):
        return
    owner = next((each for each in workflow.enclosing if each.name.lstrip("_")[:1].isupper()), None)
    holder = owner or next(iter(workflow.enclosing), None)
    named = [each for each in (holder, workflow.variable) if each]
    schema = workflow.schema
    state = schema.name if schema and schema.kind != "library" else ""
    subject = workflow_subject(*(each.name for each in named), state, workflow.name)
    new = f"{subject or 'order_triage'}_workflow"
    has_own_builder = workflow.variable is not None and workflow.variable.place.line_text == workflow.place.line_text
    if has_own_builder and holder and _GRAPH_WORDS.isdisjoint(name_words(holder.name)[-1:]):
        advice = f"Name the builder {{}}`{new}`."  # the class or function is more than this workflow
    elif owner:
        advice = f"Rename the class `{owner.name}` to {{}}`{pascal_case(new)}`."
    elif workflow.enclosing:
        advice = f"Rename the function `{workflow.enclosing[0].name}` to {{}}`build_{new}`."
    else:
        advice = f"Name the builder {{}}`{new}`."
    yield Finding(
        workflow.place,
        "This workflow has no descriptive name that ends in `_workflow` or `Workflow`.",
        advice.format("" if subject else "something like "),
        [Related(holder.place, "made here")] if holder and holder.place != workflow.place else [],
    )


def _names(workflow: Workflow) -> Iterator[str]:
    yield from (each.name for each in (workflow.variable, *workflow.enclosing) if each)
    folder = workflow.place.path.parent
    yield folder.name
    yield from (each.name for each in folder.parents if each.parent.name == "workflows")
    if workflow.variable is None:
        # A chain of calls that ends in `compile` has no other variable than the compiled graph's.
        place = workflow.place
        yield from _ASSIGNED.findall(place.file.text[max(0, place.start - 200) : place.start])
