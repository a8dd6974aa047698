"""Making a root Makefile's `eval` run one more eval, by adding to its end and changing nothing else."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from agentme_tools.lint.makefiles import MAKEFILE_NAMES, reaches_eval
from agentme_tools.lint.makefiles.reading import Makefile
from agentme_tools.scaffold.plan import Plan

_USES_PREREQUISITES = re.compile(r"(?<!\$)\$[({]?[<^+?]")


def plan_hook(plan: Plan, eval_folder: str) -> None:
    def read(path: str | Path) -> str | None:
        file = plan.root / path
        return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else None

    present = os.listdir(plan.root) if plan.root.is_dir() else []  # noqa: PTH208 - exact names, whatever the file system
    path = Path(next((name for name in MAKEFILE_NAMES if name in present), "Makefile"))
    text = read(path)
    makefile = Makefile(text or "", read)
    if text is None:
        plan.new_files[path] = _rule(makefile, eval_folder).encode()
        return
    # The linter gives the benefit of the doubt to what it can't read. Here that could leave the eval unrun.
    if reaches_eval(text, eval_folder, read, guess=False):
        plan.notes.append(f"The {path} was left alone: its `eval` finds the evals by itself.")
        return
    plan.notes += _caveats(path, makefile, reaches_eval(text, eval_folder, read))
    before = (plan.root / path).read_bytes()
    # The blank line also ends a last line that is continued with a backslash.
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    addition = gap + _rule(makefile, eval_folder)
    plan.extended_files[path] = before + addition.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode()


def _rule(makefile: Makefile, eval_folder: str) -> str:
    """A prerequisite, because a second recipe for `eval` would replace the one that is there."""
    target = eval_folder
    while any(target in rule.targets for rule in makefile.rules):
        target += "-run"
    own = [rule for rule in makefile.rules if "eval" in rule.targets]
    colon = "::" if any(rule.double_colon for rule in own) else ":"
    # An order-only prerequisite runs as well, and stays out of `$^` and its like.
    order_only = "| " if any(_USES_PREREQUISITES.search(line) for rule in own for line in rule.recipe) else ""
    return (
        f".PHONY: eval {target}\neval{colon} {order_only}{target}\n"
        f"{target}:\n{makefile.recipe_prefix}$(MAKE) -C evals/{eval_folder} eval\n"
    )


def _caveats(path: Path, makefile: Makefile, might_be_reached: bool) -> Iterator[str]:
    targets = {name for rule in makefile.rules for name in rule.targets}
    if "eval" not in targets and targets & {"%", ".DEFAULT"}:
        yield f"`make eval` no longer falls to the {path}'s catch-all rule. If that ran evals, give `eval` its recipe."
    elif might_be_reached:
        yield f"Not all that `make eval` does can be read. If it now runs this eval twice, undo the {path}'s addition."
