from collections.abc import Iterator

from agentme_tools.lint.clauses import project_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule

_MOST_LINES = 400


@project_rule(
    severity="error",
    summary="A Python file has more than 400 lines.",
    explanation="""
        A file of that length does several jobs, and is slow to find one's way in. Tests and notebooks may be longer.
    """,
    bad={"orders.py": "LAST = 'the 401st line'"},
    good={"orders.py": "", "refunds.py": ""},
    preamble="pass\n" * (_MOST_LINES - 1),
    enforces=project_clause("05-a-file-must-be-short"),
    needs="declared",
)
def check(context: Context) -> Iterator[Finding]:
    for path in context.project.files:
        if path.suffix == ".py" and (lines := len(context.project.content(path).splitlines())) > _MOST_LINES:
            advice = f"Split it into modules of at most {_MOST_LINES} lines, one for each job."
            yield Finding(context.place(path), f"`{path.name}` has {lines:,} lines.", advice)
