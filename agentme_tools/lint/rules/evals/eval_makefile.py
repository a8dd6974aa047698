from collections.abc import Iterator
from pathlib import Path

from agentme_tools.lint.context import Context
from agentme_tools.lint.eval_folders import EXAMPLE_PROJECT, clause, eval_folders
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import project_rule


@project_rule(
    severity="error",
    summary="An eval lacks the make targets `eval` and `run`, or the root Makefile's `eval` doesn't run it.",
    explanation="""
        `make eval` at the root is what decides whether a project may ship, so an eval that it never runs guards
        nothing. In an eval's own Makefile, `eval` enforces the thresholds and `run` only reports.

        Prerequisites, variables, wildcards, loops, included files and other Makefiles are followed. Nothing is run,
        so the rule stays silent where a script or one of make's functions decides.
    """,
    bad={"Makefile": "eval:\n\t$(MAKE) -C evals/eval-basic run"},
    good={"Makefile": "eval:\n\t$(MAKE) -C evals/eval-basic eval"},
    preamble="",
    given=EXAMPLE_PROJECT,
    enforces=clause("02-an-eval-must-be-reachable-through-make"),
)
def check(context: Context) -> Iterator[Finding]:
    for folder in eval_folders(context):
        yield from _own_targets(folder, context)
        yield from _root_target(folder, context)


def _own_targets(folder: Path, context: Context) -> Iterator[Finding]:
    from agentme_tools.lint.makefiles import Makefile

    file = context.text_file(folder / "Makefile")  # its absence is for `eval-layout`
    for target, options in (("eval", ""), ("run", " --no-enforce")):
        if file and not Makefile(file.text, lambda path: _read(path, context), f"evals/{folder.name}").can_make(target):
            advice = f"Add `{target}:` with the recipe `python {folder.name}.py{options}`."
            yield Finding(context.place(file.path, 1), f"The Makefile has no target `{target}`.", advice)


def _root_target(folder: Path, context: Context) -> Iterator[Finding]:
    from agentme_tools.lint.makefiles import MAKEFILE_NAMES, Makefile, reaches

    command = f"`$(MAKE) -C evals/{folder.name} eval`"
    present = context.project.listing(context.root)  # exact names, whatever the file system
    file = next((context.text_file(context.root / name) for name in MAKEFILE_NAMES if name in present), None)
    if file is None:
        advice = f"Add one whose target `eval` runs {command}."
        yield Finding(context.place(folder), f"There is no root Makefile to run `{folder.name}`.", advice)
    elif reaches(lambda path: _read(path, context), "eval", f"evals/{folder.name}", "eval") == "no":
        line = Makefile(file.text, lambda path: None).line_of("eval")
        advice = f"Add {command} to its recipe." if line else f"Add a target `eval` that runs {command}."
        related = [Related(context.place(folder), "the eval")]
        yield Finding(context.place(file.path, line or 1), f"`make eval` doesn't run `{folder.name}`.", advice, related)


def _read(path: str, context: Context) -> str | None:
    file = context.text_file(context.root / path)
    return file.text if file else None
