"""A project's evals, as the rules of the group `evals` see them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from agentme_tools.conventions import EVAL_NAME, EVAL_PREFIX
from agentme_tools.lint.filters.scope import Scope
from agentme_tools.lint.project_files import is_ignored
from agentme_tools.lint.rule import Clause

if TYPE_CHECKING:
    from agentme_tools.lint.context import Context

EXAMPLE = "evals/eval-basic"
EXAMPLE_PROJECT = {
    "Makefile": "eval:\n\t$(MAKE) -C evals/eval-basic eval\n",
    f"{EXAMPLE}/eval-basic.py": "",
    f"{EXAMPLE}/Makefile": "eval:\n\tpython eval-basic.py\nrun:\n\tpython eval-basic.py --no-enforce\n",
    f"{EXAMPLE}/dataset/README.md": "# Support requests\n",
    f"{EXAMPLE}/dataset/dataset.schema.json": '{"properties": {"expected": {"enum": ["refund", "exchange"]}}}',
    f"{EXAMPLE}/dataset/cases.jsonl": '{"input": "It came late", "expected": "refund"}',
}
"""A complete eval, for the rules' examples to vary."""


def clause(heading: str) -> Clause:
    return Clause("agentme-tools/edrs/governance/004-evals.md", heading)


def folders_in_evals(context: Context) -> list[Path]:
    """Every folder that ought to be an eval: those of `evals/`, with a component's own in place of the component."""
    standard, found = context.settings.standard, []
    for folder in _subfolders(context.root / "evals", context):
        inner = _subfolders(folder, context) if 2 in standard.eval_depths and not is_well_named(folder) else []
        found += inner if any(is_eval_like(child, context) for child in inner) else [folder]
    inner_too = (child for folder in found for child in (folder, *_subfolders(folder, context)))
    is_adopted = standard.declared or ".xdrs" in context.project.listing(context.root)
    return found if is_adopted or any(is_eval_like(folder, context) for folder in inner_too) else []


def is_eval_like(folder: Path, context: Context) -> bool:
    """Whether it has the standard's name or its dataset. Many projects have an `evals/` of their own kind."""
    schemas = (folder / name / "dataset.schema.json" for name in ("dataset", "golden_dataset"))
    return is_well_named(folder) or any(map(context.project.is_file, schemas))


def _subfolders(parent: Path, context: Context) -> list[Path]:
    """Those that are neither private, nor ignored by git, nor excluded."""
    paths = (parent / name for name in sorted(context.project.listing(parent)) if name[0] not in "_.")
    folders = filter(context.project.is_folder, paths)
    return [
        path for path in folders if not (is_ignored(path, context) or context.shared(Scope, context).leaves_out(path))
    ]


def is_well_named(folder: Path) -> bool:
    return folder.name.startswith(EVAL_PREFIX) and bool(EVAL_NAME.fullmatch(folder.name.removeprefix(EVAL_PREFIX)))


def eval_folders(context: Context) -> list[Path]:
    return [folder for folder in context.shared(folders_in_evals, context) if is_well_named(folder)]


def script_of(folder: Path, context: Context) -> Path:
    """The eval's script, or where it ought to be."""
    paths = [folder / name for name in context.settings.standard.script_names(folder.name)]
    return next(filter(context.project.is_file, paths), paths[0])
