from collections.abc import Iterator

from agentme_tools.files.text import Place
from agentme_tools.lint import catalogue
from agentme_tools.lint.context import Context
from agentme_tools.lint.filters.suppressions import Suppressions
from agentme_tools.lint.finding import Edit, EditFix, Finding
from agentme_tools.lint.rule import project_rule


@project_rule(
    severity="warning",
    summary="A suppression comment silences nothing.",
    explanation="""
        Once its finding is gone, a comment only waits to hide the next one.

        A name is judged only if every rule that it stands for has run, so `--select` never makes a comment
        look unused. Nor is a comment judged while a file that shares code with its own doesn't parse.
    """,
    bad="""
        builder = StateGraph(MessagesState)
        builder.add_node("search_tool", lambda state: {})  # agentme: ignore[node-role]
    """,
    good="""
        builder = StateGraph(MessagesState)
        builder.add_node("search_tool", lambda state: {})
    """,
    fix="`--fix` removes the name, or the comment if no other name is left.",
)
def check(context: Context) -> Iterator[Finding]:
    suppressions = context.shared(Suppressions, context)
    for comment in suppressions.comments():
        unused = [name for name in comment.names if _is_unused(name, suppressions)]
        if (
            not unused
            or comment.verb not in ("ignore", "ignore-file")
            or suppressions.may_miss_findings(comment.place.path)
        ):
            continue
        if kept := [name.text for name in comment.names if name not in unused]:
            advice = f"Keep only {_listed(kept)}."
            edit = Edit(Place(comment.place.file, comment.names[0].start, comment.names[-1].end), ", ".join(kept))
        else:
            advice = "Remove the comment, or move it to the line that a finding points at."
            edit = Edit(_with_its_blanks(comment.place), "")
        where = "in this file" if comment.verb == "ignore-file" else "here"
        yield Finding(
            comment.place,
            f"This suppression is unused: there is no finding of {_listed([name.text for name in unused])} {where}.",
            advice,
            fix=None if comment.place.file.is_notebook else EditFix("Remove the unused suppression", [edit], safe=True),
        )


def _is_unused(name: Place, suppressions: Suppressions) -> bool:
    rules = catalogue.expand([name.text])
    if name.text == catalogue.ALL:
        rules -= catalogue.expand([catalogue.META])
    return bool(rules) and rules <= suppressions.finished_rules and name not in suppressions.used


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _with_its_blanks(comment: Place) -> Place:
    """The comment and the blanks that set it off; its whole line if nothing else is there."""
    file, line = comment.file, comment.line_text
    index = file.line_index(comment.start)
    start = file.line_starts[index]
    before, after = line[: comment.start - start], line[comment.end - start :]
    if after.strip():
        return Place(file, comment.start, comment.end + len(after) - len(after.lstrip()))
    if before.strip():
        return Place(file, start + len(before.rstrip()), start + len(line))
    return Place(file, start, file.line_starts[index + 1] if index + 1 < len(file.line_starts) else len(file.text))
