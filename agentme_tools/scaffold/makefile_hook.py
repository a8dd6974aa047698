"""Making a root Makefile's `eval` run one more eval, by adding to its end and changing nothing else."""

import os
import re
from pathlib import Path

from agentme_tools.lint.makefiles import MAKEFILE_NAMES, can_make, defines_target, reaches_eval
from agentme_tools.scaffold.plan import Plan


def plan_hook(plan: Plan, eval_folder: str) -> None:
    present = os.listdir(plan.root) if plan.root.is_dir() else []  # noqa: PTH208 - exact names, whatever the file system
    path = Path(next((name for name in MAKEFILE_NAMES if name in present), "Makefile"))
    if not (plan.root / path).is_file():
        plan.new_files[path] = _rule("", eval_folder).encode()
        return
    before = (plan.root / path).read_bytes()
    text = _as_text(before)
    if _is_reached(plan.root, text, eval_folder):
        return
    # The blank line also ends a last line that is continued with a backslash.
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    addition = gap + _rule(text, eval_folder)
    plan.extended_files[path] = before + addition.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode()


def _as_text(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _is_reached(root: Path, makefile: str, eval_folder: str) -> bool:
    def read(path: str) -> str | None:
        return _as_text((root / path).read_bytes()) if (root / path).is_file() else None

    # The linter gives the benefit of the doubt to a Makefile that it can't read in full. Here that would lose the eval.
    seems_to_make_anything = can_make(makefile, "a target that nothing has", read, ".")
    return reaches_eval(makefile, eval_folder) if seems_to_make_anything else reaches_eval(makefile, eval_folder, read)


def _rule(makefile: str, eval_folder: str) -> str:
    """A prerequisite, because a second recipe for `eval` would replace the one that is there."""
    target = eval_folder
    while defines_target(makefile, target):
        target += "-run"
    colon = "::" if re.search(r"^(?:[^\s:=#]+ +)*eval(?: +[^\s:=#]+)* *::(?!=)", makefile, re.MULTILINE) else ":"
    prefixes = re.findall(r"^ *\.RECIPEPREFIX *:{0,2}[+]?= *(\S?)", makefile, re.MULTILINE)
    indent = (prefixes[-1] if prefixes else "") or "\t"
    return f".PHONY: eval {target}\neval{colon} {target}\n{target}:\n{indent}$(MAKE) -C evals/{eval_folder} eval\n"
