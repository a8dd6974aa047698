import re
from collections.abc import Iterator
from pathlib import Path

from agentme_tools.lint.context import Context
from agentme_tools.lint.eval_faults import eval_findings
from agentme_tools.lint.eval_folders import EXAMPLE_PROJECT, clause, eval_folders, script_of
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.makefiles import UNKNOWN, reaches
from agentme_tools.lint.project_files import FolderMakefile, makefile_in, reader
from agentme_tools.lint.rule import project_rule

_RUNS_SCRIPT = re.compile(r"(?![@ ]*echo [^;&]*$).*\beval\.py\b")
_MAY_RUN_SCRIPT = re.compile(rf"{UNKNOWN}|\$|\bmake\b|\.sh\b|--type\b")
_DOES_NOTHING = re.compile(r"[@+ -]*(?:(?:echo|printf)\b[^;&|`]*|true|:|exit 0|#.*)?\s*")
_PARAMETER = re.compile(r"EVAL_MIN_\w+|REPEAT_(?:COUNT|SEMANTIC_SIMILARITY_SCORE)")
_PASSES_THRESHOLD = re.compile(rf"\b(?:{_PARAMETER.pattern})(?==)|--(?:min[-_]|threshold)[\w-]*")
_FORGIVING = re.compile(r"--no-enforce|\|\| *(?:true|:|exit 0|echo[^;]*$)|^[@+ ]*-")
_IN_SCRIPT = "Thresholds and scoring parameters are constants in `eval.py`."


@project_rule(
    severity="error",
    summary="An eval's Makefile lacks a standard target, or the root Makefile doesn't run it.",
    explanation="""
        `make eval` at the root is what decides whether a project may ship, so an eval that it never runs guards
        nothing. In an eval's own Makefile, `eval` enforces the thresholds and `run` only reports.

        Under [version 0.33](standard.md), both pass `--type=all` and enforce. The Makefile also lists its dataset's
        `TEST_TYPES`, has `eval-<type>` for each, and a `lint` that the others depend on, and sets no threshold. The
        root's `lint` reaches every eval too, and its `test` and `all`, which need no model, reach none.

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
    is_typed = context.settings.standard.golden_dataset
    for folder in eval_folders(context):
        if makefile := makefile_in(folder, context):  # its absence is for `eval-layout`
            yield from _typed_targets(makefile, context) if is_typed else _plain_targets(makefile, folder, context)
        yield from _root_targets(folder, context)
    if is_typed:
        yield from eval_findings("eval-makefile", context)


def _plain_targets(makefile: FolderMakefile, folder: Path, context: Context) -> Iterator[Finding]:
    for target, options in (("eval", ""), ("run", " --no-enforce")):
        if not makefile.content.can_make(target):
            yield _missing(makefile, target, f"python {script_of(folder, context).name}{options}")


def _missing(makefile: FolderMakefile, target: str, recipe: str) -> Finding:
    advice = f"Add `{target}:` with the recipe `{recipe}`."
    return Finding(makefile.place_of(), f"The Makefile has no target `{target}`.", advice)


def _typed_targets(makefile: FolderMakefile, context: Context) -> Iterator[Finding]:
    content = makefile.content
    if content.complete and "TEST_TYPES" not in content.variables:
        advice = "List the types of the dataset's entries, as in `TEST_TYPES := smoke functional`."
        yield Finding(makefile.place_of(), "The Makefile doesn't declare `TEST_TYPES`.", advice)
    for name in (name for name in content.variables if _PARAMETER.fullmatch(name) and content.line_of(name)):
        yield Finding(makefile.place_of(name), f"The Makefile sets `{name}`.", _IN_SCRIPT)
    if not content.can_make("lint"):
        yield _missing(makefile, "lint", "agentme lint .")
    elif content.complete and _checks_nothing(content.made_with("lint")):
        yield Finding(makefile.place_of("lint"), "`lint` checks nothing.", "Have it run `agentme lint .`.")
    types = [name for name in content.expand("$(TEST_TYPES)").split() if name.isalpha()]
    for target, test_type in {"eval": "all", "run": "all", **{f"eval-{name}": name for name in types}}.items():
        if not content.can_make(target):
            yield _missing(makefile, target, f"python eval.py --type={test_type}")
        elif content.complete:
            must_enforce = target != "run" or context.settings.standard.run_enforces
            yield from _recipe_faults(makefile, target, test_type, must_enforce)


def _checks_nothing(made: dict[str, list[str]]) -> bool:
    commands = (line for lines in made.values() for line in lines)
    return UNKNOWN not in "".join(made) and all(map(_DOES_NOTHING.fullmatch, commands))


def _recipe_faults(makefile: FolderMakefile, target: str, test_type: str, must_enforce: bool) -> Iterator[Finding]:
    made = makefile.content.made_with(target)
    commands = [line for lines in made.values() for line in lines]
    shown = target if test_type == "all" or makefile.content.line_of(target) else "eval-%"
    place, wanted = makefile.place_of(shown), "$*" if shown == "eval-%" else test_type
    calls_make = any(re.search(r"\bmake\b.*\s(?:lint|eval|run)\b", line) for line in commands)
    if "lint" not in made and UNKNOWN not in "".join(made) and not calls_make:
        yield Finding(place, f"`{shown}` doesn't depend on `lint`.", f"Write `{shown}: lint`.")
    runs = list(filter(_RUNS_SCRIPT.match, commands))
    linting = makefile.content.made_with("lint")
    own = [line for name in made if name not in linting for line in made[name] if not _DOES_NOTHING.fullmatch(line)]
    if not (runs or UNKNOWN in "".join(made) or any(map(_MAY_RUN_SCRIPT.search, own))):
        yield Finding(place, f"`{shown}` doesn't run `eval.py`.", f"Add `python eval.py --type={wanted}`.")
    # An unset variable such as $(ARGS) is taken to add nothing.
    if runs and not any(re.search(rf"""--type[= ]+['"]?(?:{test_type}\b|{UNKNOWN}|\$)""", line) for line in runs):
        yield Finding(place, f"`{shown}` doesn't pass `--type={wanted}`.", f"Run `eval.py --type={wanted}`.")
    for name in _PASSES_THRESHOLD.findall(" ".join(runs)):
        yield Finding(place, f"`{shown}` passes `{name}`.", _IN_SCRIPT)
    if must_enforce and any(map(_FORGIVING.search, runs)):
        yield Finding(place, f"`{shown}` succeeds when a threshold is missed.", "Let the script's exit status through.")


def _root_targets(folder: Path, context: Context) -> Iterator[Finding]:
    path, is_typed = folder.relative_to(context.root).as_posix(), context.settings.standard.golden_dataset
    root = context.shared(makefile_in, context.root, context)
    if root is None:
        advice = f"Add one whose target `eval` runs `$(MAKE) -C {path} eval`."
        yield Finding(context.place(folder), f"There is no root Makefile to run `{folder.name}`.", advice)
        return
    related = [Related(context.place(folder), "the eval")]
    name = path.removeprefix("evals/")
    for target in ("eval", "lint") if is_typed else ("eval",):
        if reaches(reader(context), target, path, target) == "no":
            command = f"`$(MAKE) -C {path} {target}`"
            has_rule = root.content.line_of(target)
            advice = f"Add {command} to its recipe." if has_rule else f"Add a target `{target}` that runs {command}."
            message = f"`make {target}` doesn't {'run' if target == 'eval' else 'check'} `{name}`."
            yield Finding(root.place_of(target), message, advice, related)
    for target in ("test", "all") if is_typed else ():
        if any(reaches(reader(context), target, path, goal) == "yes" for goal in ("eval*", "run")):
            message = f"`make {target}` runs `{name}`, which calls a real model."
            yield Finding(root.place_of(target), message, "Leave evals to `make eval`.", related)
