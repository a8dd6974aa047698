from collections.abc import Iterator

from agentme_tools.lint.clauses import project_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule
from agentme_tools.workflow.analysis.environment import READERS, environment_reads

_CODE = 'import os\n\nMODEL = os.environ["MODEL"]'


@project_rule(
    severity="error",
    summary="Code in `app/` or `shared/` reads the environment.",
    explanation="""
        A setting that is read in the middle of the logic is in no signature, so tests and other callers don't know to
        give it. An entry point in `adapters/` reads the environment once, and passes typed settings on.
    """,
    bad={"app/settings.py": _CODE},
    good={"adapters/cli/main.py": _CODE},
    enforces=project_clause("01-settings-must-enter-through-an-adapter"),
    needs="declared",
)
def check(context: Context) -> Iterator[Finding]:
    project = context.project
    for path in project.files:
        folders = [folder.name for folder in path.parents if context.root in folder.parents]
        layer = next((name for name in folders if name in ("app", "shared")), None)
        is_checked = layer and {"adapters", "evals", "examples"}.isdisjoint(folders)
        if is_checked and project.uses_name(path, READERS) and (module := project.module(path)):
            for place in environment_reads(module):
                advice = "Read it in the entry point, under `adapters/`, and pass the value in."
                yield Finding(place, f"`{place.text}` is used in `{layer}/`.", advice)
