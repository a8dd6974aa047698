"""The faults in an eval's dataset and settings: the runner's own check, and what only the linter compares."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from agentme_tools.errors import did_you_mean
from agentme_tools.lint.context import Context
from agentme_tools.lint.eval_folders import eval_folders, script_of
from agentme_tools.lint.filters.scope import Scope
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.makefiles import UNKNOWN
from agentme_tools.lint.project_files import makefile_in

if TYPE_CHECKING:
    from agentme_tools.evals.inputs.checking import CheckedEval
    from agentme_tools.evals.inputs.dataset import Dataset
    from agentme_tools.evals.model.faults import Fault

_OTHER_SCHEMA = re.compile(r'"\$\w*[rR]ef"\s*:\s*"(?!#)')
_MAKES_MODEL = r"-> *BaseChatModel\b|\binit_chat_model\(|from langchain_\w+ import (?:Azure)?Chat[A-Z]"
_REFUSED = "The eval won't start with this fault."


def eval_findings(rule: str, context: Context) -> Iterator[Finding]:
    """One rule's share of the findings in the evals that were asked about."""
    for folder in eval_folders(context):
        if context.shared(Scope, context).was_asked_about(folder):
            yield from (finding for finding in context.shared(_check, context, folder) if finding.rule == rule)


def _check(context: Context, folder: Path) -> list[Finding]:
    from agentme_tools.evals.inputs.golden.folder import lone_variants

    def finding(rule: str, fault: Fault, advice: str = _REFUSED) -> Finding:
        return Finding(context.place(fault.path, fault.line), fault.visible_message, advice, rule=rule)

    standard, checked = context.settings.standard, _check_as_runner(folder, context)
    findings = [finding("eval-config", fault) for fault in checked.config_faults]
    # A missing folder or schema is for `eval-layout`.
    present = (
        fault for fault in checked.dataset_faults if fault.path.name in context.project.listing(fault.path.parent)
    )
    findings += [finding("eval-dataset", fault) for fault in present]
    findings += [finding("eval-dataset", notice, "")._replace(severity="warning") for notice in checked.dataset.notices]
    if standard.golden_dataset and not checked.dataset_faults:
        lone = lone_variants(checked.dataset, standard)
        findings += [finding("eval-dataset", fault, "A run skips this group.") for fault in lone]
        findings += [*_other_types(checked.dataset, folder, context), *_strays(checked.dataset, context)]
    return findings


def _check_as_runner(folder: Path, context: Context) -> CheckedEval:
    """It reads straight from disk, so the project is told what that depends on."""
    from agentme_tools.evals.inputs.checking import check_eval
    from agentme_tools.evals.inputs.config.custom_script import CustomScriptConfig

    standard, project = context.settings.standard, context.project
    project.stamp(context.root / "evals")
    # The script is never run, so the names of any functions that it passes as scorers are unknown.
    script = context.text_file(script_of(folder, context))
    may_pass_functions = script is None or "scorers" in script.text or "**" in script.text
    checked = check_eval(folder, None if may_pass_functions else (), standard)
    for entry in checked.config.content.evaluators if checked.config else ():
        if isinstance(entry.config, CustomScriptConfig) and entry.config.path:
            project.stamp(folder / entry.config.file_and_name[0])
    schema = context.text_file(folder / standard.dataset_folder / "dataset.schema.json")
    if checked.config_faults or (schema and _OTHER_SCHEMA.search(schema.text)):
        project.read_unseen()
    return checked


def _other_types(dataset: Dataset, folder: Path, context: Context) -> Iterator[Finding]:
    from agentme_tools.evals.model.golden import entry_of

    actual = {test_type for row in dataset.rows for test_type in entry_of(row).types}
    makefile = makefile_in(folder, context)
    listed = makefile.content.expand("$(TEST_TYPES)") if makefile else UNKNOWN
    if makefile and UNKNOWN not in listed and (differing := (actual ^ set(listed.split())) - {"human"}):
        names = ", ".join(f"`{name}`" for name in sorted(differing))
        yield Finding(
            makefile.place_of("TEST_TYPES"),
            f"`TEST_TYPES` and the dataset's entries disagree about {names}.",
            f"Write `TEST_TYPES := {' '.join(sorted(actual))}`.",
            rule="eval-makefile",
        )


def _connectors(context: Context) -> dict[str, list[Path]]:
    """The folders and modules of every `adapters/connectors/`, each with its files."""
    connectors: dict[str, list[Path]] = {}
    for path in context.project.files:
        parts = path.with_suffix("").parts
        if "connectors" in parts[:-1] and (name := parts[parts.index("connectors") + 1]) != "__init__":
            connectors.setdefault(name.replace("-", "_"), []).append(path)
    return connectors


def _strays(dataset: Dataset, context: Context) -> Iterator[Finding]:
    """Each key of `mock_fixtures` that names no connector, or that of a model, at its first entry."""
    connectors = _connectors(context)
    rows = reversed(dataset.rows if connectors else ())
    first_with = {key: row for row in rows for key in row.fields.get("mock_fixtures") or ()}
    for key, row in first_with.items():
        files = connectors.get(key.replace("-", "_"))
        if files is None:
            advice = f"Name it as the connector that it stands in for.{did_you_mean(key, connectors)}"
            message = f"The fixture `{key}` matches no folder of `adapters/connectors/`."
        elif any(context.project.matches(path, _MAKES_MODEL) for path in files):
            message, advice = f"The fixture `{key}` stands in for a model.", "Remove it: an eval calls the real one."
        else:
            continue
        yield Finding(context.place(row.path, row.line), message, advice, rule="eval-fixture")
