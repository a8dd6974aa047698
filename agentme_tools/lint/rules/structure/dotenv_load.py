from collections.abc import Iterator

from agentme_tools.lint.clauses import project_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule
from agentme_tools.workflow.analysis.environment import dotenv_loads


@project_rule(
    severity="error",
    summary="Code loads a `.env` file itself.",
    explanation="""
        Settings then come by two ways, and which one won depends on the working folder. The Makefile loads `.env`
        before the process starts. The rule reports an import of `dotenv`, and the `env_file` of pydantic's settings.
    """,
    bad={"main.py": "from dotenv import load_dotenv\n\nload_dotenv()"},
    good={"Makefile": "-include .env\nexport"},
    enforces=project_clause("08-code-must-not-load-dotenv"),
    needs="declared",
)
def check(context: Context) -> Iterator[Finding]:
    paths = (path for path in context.project.files if context.project.matches(path, "dotenv|env_file"))
    for module in filter(None, map(context.project.module, paths)):
        for place in dotenv_loads(module):
            yield Finding(place, "This loads `.env` from code.", "Have the Makefile `-include .env` and `export` it.")
