from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule


@project_rule(
    severity="error",
    summary="A file can't be read, decoded or parsed, or is past a limit.",
    explanation="""
        No rule can vouch for such a file, so it is never passed over in silence. The rest of the project is
        still checked.

        It is reported for a file that is named on the command line or that a workflow needs. Other files are
        never parsed, and of a long file that isn't named, only the functions and classes that are needed.
        Use `exclude` for files that aren't meant to be valid Python, such as templates.
    """,
    bad="""
        builder = StateGraph(MessagesState
        builder.add_edge(START, END)
    """,
    good="""
        builder = StateGraph(MessagesState)
        builder.add_edge(START, END)
    """,
)
def check(context: Context) -> Iterator[Finding]:
    for problem in context.project.problems:
        if context.project.is_source(problem.place.path):
            yield Finding(problem.place, f"This file can't be checked: {problem.reason}")
