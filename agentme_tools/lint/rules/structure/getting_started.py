import re
from collections.abc import Iterator

from agentme_tools.lint.clauses import project_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule

_WITHIN = 20
_HEADING = re.compile(r"(?im)^(?: {0,3}#|\s*<h\d).*getting started|^.*getting started.*\n[=-]{3,}")


@project_rule(
    severity="error",
    summary="The root README has no Getting Started heading within its first 20 lines.",
    explanation="""
        A newcomer should find the steps to install and run the project without scrolling.
    """,
    bad={"README.md": "# Refunds\n\nDecides refund requests."},
    good={"README.md": "# Refunds\n\nDecides refund requests.\n\n## Getting Started\n\nRun `make setup`."},
    enforces=project_clause("06-a-readme-must-begin-with-getting-started"),
    needs="declared",
)
def check(context: Context) -> Iterator[Finding]:
    name = next(
        (name for name in sorted(context.project.listing(context.root)) if name.lower() == "readme.md"), "README.md"
    )
    file = context.text_file(context.root / name)
    advice = (
        f"Put `## Getting Started`, with the steps to install and run the project, within its first {_WITHIN} lines."
    )
    if file is None:
        yield Finding(context.place(context.root / name), "The project has no README.md.", advice)
        return
    text = re.sub(r"\r\n?", "\n", file.text)
    heading = _HEADING.search(text)
    line = text.count("\n", 0, heading.end() - 1) + 1 if heading else None
    if line is None:
        yield Finding(context.place(file.path, 1), "The README has no Getting Started section.", advice)
    elif line > _WITHIN:
        yield Finding(context.place(file.path, line), "The README's Getting Started section comes too late.", advice)
