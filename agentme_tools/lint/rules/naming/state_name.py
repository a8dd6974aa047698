import re
from collections.abc import Iterator
from pathlib import Path

from agentme_tools.conventions import name_words, snake_case
from agentme_tools.files.text import Place
from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related, RenameDefinition
from agentme_tools.lint.rule import WORKFLOWS, file_rule
from agentme_tools.workflow.analysis.names import state_name, workflow_subject
from agentme_tools.workflow.analysis.nesting import is_top_level
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Workflow

_NO_OWN_TYPE = ("builtins.", "typing.", "collections.", "langgraph.", "langchain.", "langchain_core.", "deepagents.")
_SNAKE_ENDINGS = ("_state", "_workflow_state", "_agent_state")
_SHARED = ("shared", "common", "global")
_NO_SUBJECT = {*_SHARED, "base", "overall", "schema", "model", "dict", "type"}


@file_rule(
    names=WORKFLOWS.names,
    severity="error",
    summary="A graph has no state class of its own, or that class is misnamed.",
    explanation="""
        A state class ends in `_state`, and a top-level graph's in `_workflow_state` or `_agent_state`, so that its name
        tells which graph it belongs to. `shared_state`, `common_state` and `global_state` invite unrelated graphs to
        depend on each other. `dict` and a bare `MessagesState` are nobody's own: subclass the latter.

        With the setting `state-style = "pascal"`, the same names are spelled `OrderWorkflowState`. Input and output
        schemas may have any name, and a class from another package is not checked.
    """,
    bad="""
        class OrderState(TypedDict):
            order_id: str

        order_workflow = StateGraph(OrderState)
    """,
    good="""
        class order_workflow_state(TypedDict):
            order_id: str

        order_workflow = StateGraph(order_workflow_state)
    """,
    enforces=naming_clause("05-a-graph-must-have-its-own-named-state"),
    fix="`--unsafe-fixes` renames the class everywhere, if it or its workflow names a purpose.",
)
def check(path: Path, context: Context) -> Iterator[Finding]:
    pascal = context.settings.state_style == "pascal"
    users: dict[tuple[Place, str], list[Workflow]] = {}
    for workflow in context.workflows:
        given = workflow.schema_arguments.get("state_schema")
        for state in given.options if given else ():
            if state.kind == "class" and state.class_name:
                users.setdefault((state.place, state.class_name), []).append(workflow)
            elif (state.name or "").startswith(_NO_OWN_TYPE) and "()" not in (state.name or ""):
                yield _borrowed(state, workflow, pascal)
    for (place, name), workflows in users.items():
        if fault := _fault(name, workflows, pascal):
            yield _misnamed(place, name, fault, workflows, context)


def _fault(name: str, workflows: list[Workflow], pascal: bool) -> str | None:
    any_graph, *top_level = ("State", "WorkflowState", "AgentState") if pascal else _SNAKE_ENDINGS
    bare = name.lstrip("_")
    if snake_case(name) in (f"{word}_state" for word in _SHARED):
        return "belongs to no one graph"
    if not _ends_in(bare, any_graph):
        return "doesn't say whose state it is" if bare == any_graph.lstrip("_") else f"doesn't end in `{any_graph}`"
    if any(_ends_in(bare, ending) for ending in top_level):
        return None
    if any(map(is_top_level, workflows)):
        return f"is a top-level graph's, but isn't `<purpose>{top_level[0]}` or `<purpose>{top_level[1]}`"
    return None


def _ends_in(name: str, ending: str) -> bool:
    return name.endswith(ending) and name != ending


def _subject(workflow: Workflow, class_name: str = "") -> str | None:
    own = "_".join(word for word in name_words(class_name) if word not in _NO_SUBJECT)
    return workflow_subject(own, workflow.name)


def _misnamed(place: Place, name: str, fault: str, workflows: list[Workflow], context: Context) -> Finding:
    pascal = context.settings.state_style == "pascal"
    uses = dict.fromkeys(workflow.schema_places["state_schema"] for workflow in workflows)
    related = [Related(use, "the state of this graph") for use in uses]
    subjects = {_subject(workflow, name) for workflow in workflows}
    subject = subjects.pop() if len(subjects) == 1 else None
    message = f"The state class `{name}` {fault}."
    if subject is None or (subject == _subject(workflows[0]) and _is_shared(place, name, subject, context)):
        return Finding(
            place, message, f"Name it after its graph, as in `{state_name('order', pascal=pascal)}`.", related
        )
    new = name[: len(name) - len(name.lstrip("_"))] + state_name(subject, pascal=pascal)
    if re.search(rf"^\s*(?:class\s+{new}\b|{new}\s*=)", place.file.text, re.MULTILINE):
        return Finding(place, message, f"`{new}` is taken, so choose another name of that form.", related)
    return Finding(place, message, f"Name it `{new}`.", related, fix=RenameDefinition(place, name, new))


def _is_shared(place: Place, name: str, subject: str, context: Context) -> bool:
    """Whether it would be named after one graph, though another file's may have it too."""
    if subject in snake_case(name):
        return False
    project = context.project
    others = (path for path in (place.path, *project.product_importers(place.path)) if path != context.path)
    return any(project.matches(path, rf"StateGraph\([^)]*\b{name}\b") for path in others)


def _borrowed(state: Shape, workflow: Workflow, pascal: bool) -> Finding:
    name = (state.name or "").removesuffix("[]").rpartition(".")[2]
    base = name if name.endswith("State") else "TypedDict"
    new = state_name(_subject(workflow) or "order", pascal=pascal)
    return Finding(
        workflow.schema_places["state_schema"],
        f"This graph has no state type of its own: it uses `{name}`.",
        f"Define one, such as `class {new}({base})`.",
    )
