from collections.abc import Iterator
from pathlib import Path

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Edit, EditFix, Finding, Related, path_place
from agentme_tools.lint.rule import WORKFLOWS, Clause, file_rule
from agentme_tools.workflow.diagrams.readme import Diagram, find_diagrams, needs_diagram, redrawn

_SHOWN = 3
_CURE = "Run `agentme graph --write` to draw it from the code"

_CODE = """
    review_workflow = StateGraph(MessagesState)
    review_workflow.add_node("draft_reply_llm", lambda state: {})
    review_workflow.add_node("send_reply_tool", lambda state: {})
    review_workflow.add_edge(START, "draft_reply_llm")
    review_workflow.add_edge("draft_reply_llm", "send_reply_tool")
    review_workflow.add_edge("send_reply_tool", END)
"""


@file_rule(
    names=WORKFLOWS.names,
    severity="error",
    summary="A workflow's README has no diagram of it (a warning), or one that differs from the code.",
    explanation="""
        A diagram is the first thing that a newcomer reads, and a wrong one misleads more than none. The nearest
        `README.md` must hold a Mermaid `graph` or `flowchart` with the workflow's nodes and edges.

        A hand-drawn diagram counts. Only structure is compared: ids, shapes, edge labels and styling are free,
        "Draft reply" may stand for `draft_reply_llm`, a router may be a diamond, and START and END may be left out.
        A flowchart that shares no node with the workflow is about something else. Graphs that tests build need
        no diagram, and what is only known at run time is never called wrong.
    """,
    bad={
        "graph.py": _CODE,
        "README.md": """
            ```mermaid
            graph TD
                START --> draft_reply_llm --> END
            ```
        """,
    },
    good={
        "graph.py": _CODE,
        "README.md": """
            ```mermaid
            graph TD
                START --> draft_reply_llm --> send_reply_tool --> END
            ```
        """,
    },
    enforces=Clause("agentme-tools/edrs/application/003-workflow-structure.md", "03-the-diagram-must-match-the-code"),
    fix="`--fix` redraws a wrong diagram that `agentme graph` drew, and leaves hand-drawn ones alone.",
)
def check(path: Path, context: Context) -> Iterator[Finding]:
    for diagram in _diagrams(context):
        if diagram.comparison is not None:
            yield from _wrong(diagram, context)
        else:
            yield _missing(diagram, context)


def _diagrams(context: Context) -> list[Diagram]:
    """Other files' workflows matter only where a flowchart is like one of ours, and may be meant for one of them."""
    project = context.project
    own = [workflow for workflow in context.workflows if needs_diagram(workflow, project)]
    diagrams = find_diagrams(own, project)
    doubtful = [one.readme for one in diagrams if one.readme and one.comparison and one.comparison.differences]
    if not doubtful:
        return diagrams
    files = sorted({file for readme in doubtful for file in project.files_under(readme.parent)} | {context.path})
    rivals = [workflow for workflow in context.recovery.workflows_in(files) if needs_diagram(workflow, project)]
    return [diagram for diagram in find_diagrams(rivals, project) if diagram.workflow in own]


def _missing(diagram: Diagram, context: Context) -> Finding:
    workflow, readme = diagram.workflow, diagram.readme
    if readme is None:
        message = f"The workflow `{workflow.name}` has no README.md with a Mermaid diagram of it."
    else:
        message = (
            f"The workflow `{workflow.name}` has no Mermaid diagram in {readme.relative_to(context.root).as_posix()}."
        )
    related = [Related(path_place(readme), "the nearest README")] if readme and context.project.is_named(readme) else []
    shared = workflow.shared_places.get(workflow.place, ())
    return Finding(workflow.place, message, f"{_CURE}.", related, severity="warning", shared_places=shared)


def _wrong(diagram: Diagram, context: Context) -> Iterator[Finding]:
    workflow, comparison = diagram.workflow, diagram.comparison
    if comparison is None or not comparison.differences:
        return
    differences = comparison.differences
    told = [difference.text for difference in differences[:_SHOWN]]
    if len(differences) > _SHOWN:
        told.append(f"differs in {len(differences) - _SHOWN} more")
    sentence = " and ".join(filter(None, [", ".join(told[:-1]), told[-1]]))
    related = [Related(each.place, f"the diagram {each.text}") for each in differences[: 2 * _SHOWN]]
    # A drawing made without one of the workflow's files could be the wrong one.
    can_redraw = comparison.chart.drawn_for is not None and not context.project.problems
    edit = Edit(*redrawn(comparison.chart, workflow))
    yield Finding(
        comparison.chart.place,
        f"The diagram of `{workflow.name}` {sentence}.",
        f"{_CURE}, or correct it by hand.",
        [*related, Related(workflow.place, "the workflow")],
        # Mermaid may have grown a syntax that isn't known here.
        severity="warning" if comparison.chart.unreadable else None,
        fix=EditFix("Draw the diagram again", [edit], safe=True) if can_redraw else None,
    )
