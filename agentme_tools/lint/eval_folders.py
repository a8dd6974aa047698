"""A project's evals, as the rules of the group `evals` see them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from agentme_tools.conventions import EVAL_NAME, EVAL_PREFIX
from agentme_tools.files.discovery import path_patterns
from agentme_tools.lint.filters.scope import Scope
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import Clause

if TYPE_CHECKING:
    from agentme_tools.evals.inputs.checking import CheckedEval
    from agentme_tools.evals.model.faults import Fault
    from agentme_tools.lint.context import Context

_OTHER_SCHEMA = re.compile(r'"\$\w*[rR]ef"\s*:\s*"(?!#)')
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
    """Every folder of `evals/` that ought to be an eval."""
    evals = context.root / "evals"
    context.project.stamp(evals)  # The runner's checks read straight from disk.
    try:
        folders = sorted(path for path in evals.iterdir() if path.is_dir() and not path.name.startswith(("_", ".")))
    except OSError:
        return []
    for base in (context.root, evals):
        if folders and (file := context.text_file(base / ".gitignore")):
            ignored = path_patterns(file.text.splitlines())
            folders = [path for path in folders if not ignored.match_file(f"{path.relative_to(base).as_posix()}/")]
    return [path for path in folders if not context.shared(Scope, context).leaves_out(path)]


def is_well_named(folder: Path) -> bool:
    return folder.name.startswith(EVAL_PREFIX) and bool(EVAL_NAME.fullmatch(folder.name.removeprefix(EVAL_PREFIX)))


def eval_folders(context: Context) -> list[Path]:
    return [folder for folder in context.shared(folders_in_evals, context) if is_well_named(folder)]


def checked_evals(context: Context) -> Iterator[CheckedEval]:
    """The runner's own check of each eval that was asked about."""
    for folder in eval_folders(context):
        if context.shared(Scope, context).was_asked_about(folder):
            yield context.shared(_check, context, folder)


def findings_of(faults: Iterable[Fault], context: Context) -> Iterator[Finding]:
    for fault in faults:
        yield Finding(
            context.place(fault.path, fault.line), fault.visible_message, "The eval won't start with this fault."
        )


def _check(context: Context, folder: Path) -> CheckedEval:
    from agentme_tools.evals.inputs.checking import check_eval
    from agentme_tools.evals.inputs.config.custom_script import CustomScriptConfig

    # The script is never run, so the names of any functions that it passes as scorers are unknown.
    script = context.text_file(folder / f"{folder.name}.py")
    may_pass_functions = script is None or "scorers" in script.text or "**" in script.text
    checked = check_eval(folder, None if may_pass_functions else ())
    for entry in checked.config.content.evaluators if checked.config else ():
        if isinstance(entry.config, CustomScriptConfig) and entry.config.path:
            context.project.stamp(folder / entry.config.file_and_name[0])
    schemas = (context.text_file(path) for path in folder.glob("*/*.schema.json"))
    if checked.config_faults or any(schema and _OTHER_SCHEMA.search(schema.text) for schema in schemas):
        context.project.read_unseen()
    return checked
