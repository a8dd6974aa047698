from collections.abc import Iterator

from agentme_tools.lint.clauses import project_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule


@project_rule(
    severity="warning",
    summary="The project has no `CONTRIBUTING.md` at its root.",
    explanation="""
        It says where bugs and ideas go, and how a change gets in. This is a warning, since the standard's record is
        meant for open-source projects, though its text speaks of every project.
    """,
    bad={"README.md": "# Refunds"},
    good={"README.md": "# Refunds", "CONTRIBUTING.md": "Report bugs as issues, and send changes as pull requests."},
    enforces=project_clause("07-a-project-should-say-how-to-contribute"),
    needs="declared",
)
def check(context: Context) -> Iterator[Finding]:
    if not context.project.is_file(path := context.root / "CONTRIBUTING.md"):
        advice = "Add one that says where to report bugs, and how to send a change."
        yield Finding(context.place(path), "The project has no CONTRIBUTING.md.", advice)
