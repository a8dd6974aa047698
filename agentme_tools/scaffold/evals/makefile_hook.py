"""Making a root Makefile's `eval` run one more eval, by adding to its end and changing nothing else."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from agentme_tools.lint.makefiles import MAKEFILE_NAMES, Makefile, reaches
from agentme_tools.scaffold.plan import Plan

_USES_PREREQUISITES = re.compile(r"(?<!\$)\$[({]?[<^+?]")


def plan_hook(plan: Plan, eval_folder: str, goals: Sequence[str] = ("eval",)) -> None:
    """Have each of the root's `goals` make the same goal in `evals/<eval_folder>`."""
    for goal in goals:
        _plan_goal(plan, f"evals/{eval_folder}", goal)


def _plan_goal(plan: Plan, eval_path: str, goal: str) -> None:
    def content(path: Path) -> bytes | None:
        planned = plan.extended_files.get(path, plan.new_files.get(path))
        return (plan.root / path).read_bytes() if planned is None and (plan.root / path).is_file() else planned

    def read(path: str) -> str | None:
        found = content(Path(path))
        return None if found is None else found.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    present = os.listdir(plan.root) if plan.root.is_dir() else []  # noqa: PTH208 - exact names, whatever the file system
    path = Path(next((name for name in MAKEFILE_NAMES if name in present), "Makefile"))
    before, text = content(path) or b"", read(path.name) or ""
    makefile, reach = Makefile(text, read), reaches(read, goal, eval_path, goal)
    # The linter gives the benefit of the doubt to what it can't read. Here that could leave the eval unrun.
    if reach == "yes":
        plan.notes.append(f"The {path} was left alone: its `{goal}` finds the evals by itself.")
        return
    plan.notes += _caveats(path, makefile, goal, reach == "maybe")
    # The blank line also ends a last line that is continued with a backslash.
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    addition = gap + _rule(makefile, eval_path, goal)
    files = plan.extended_files if path.name in present else plan.new_files
    files[path] = before + addition.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode()


def _rule(makefile: Makefile, eval_path: str, goal: str) -> str:
    """A prerequisite, because a second recipe for the goal would replace the one that is there."""
    target = eval_path.removeprefix("evals/").replace("/", "-") + ("" if goal == "eval" else f"-{goal}")
    while any(target in rule.targets for rule in makefile.rules):
        target += "-run"
    own = [rule for rule in makefile.rules if goal in rule.targets]
    colon = "::" if any(rule.double_colon for rule in own) else ":"
    # An order-only prerequisite runs as well, and stays out of `$^` and its like.
    order_only = "| " if any(_USES_PREREQUISITES.search(line) for rule in own for line in rule.recipe) else ""
    return (
        f".PHONY: {goal} {target}\n{goal}{colon} {order_only}{target}\n"
        f"{target}:\n{makefile.recipe_prefix}$(MAKE) -C {eval_path} {goal}\n"
    )


def _caveats(path: Path, makefile: Makefile, goal: str, might_be_reached: bool) -> Iterator[str]:
    targets = {name for rule in makefile.rules for name in rule.targets}
    if goal not in targets and targets & {"%", ".DEFAULT"}:
        yield f"`make {goal}` no longer falls to the {path}'s catch-all rule. If it needs that, copy the recipe."
    elif might_be_reached:
        yield f"Not all that `make {goal}` does can be read. If it now runs this eval twice, undo the addition."
