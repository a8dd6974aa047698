from collections.abc import Iterator

from agentme_tools.lint.clauses import project_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.project_files import is_ignored, makefile_in, module_folders
from agentme_tools.lint.rule import project_rule

_FILES = {".env": "MODEL=small", ".env.example": "MODEL=a-model"}


@project_rule(
    severity="error",
    summary="A `.env` isn't ignored by git, or has no `.env.example` beside it.",
    explanation="""
        `.env` holds one machine's settings, so it stays out of the repository, and the example says what belongs in it.
        A checkout has no `.env`, so an example, or a Makefile that includes `.env`, counts as a sign of one.
    """,
    bad=_FILES,
    good=_FILES | {".gitignore": ".env"},
    enforces=project_clause("02-dotenv-must-be-ignored-and-have-an-example"),
    needs="declared",
)
def check(context: Context) -> Iterator[Finding]:
    for folder in context.shared(module_folders, context):
        path, example, makefile = folder / ".env", folder / ".env.example", makefile_in(folder, context)
        name = path.relative_to(context.root).as_posix()
        if not (
            context.project.is_file(path)
            or context.project.is_file(example)
            or (makefile and name in makefile.content.included)
        ):
            continue
        if not is_ignored(path, context):
            yield Finding(
                context.place(context.root / ".gitignore"), f"git doesn't ignore `{name}`.", "Add `.env` here."
            )
        if not context.project.is_file(example):
            advice = "Add one with the same names, and placeholders for the values."
            yield Finding(context.place(example), f"`{name}` has no `.env.example` beside it.", advice)
