"""Checking a project part by part: the parts run side by side, and one that hasn't changed isn't checked again."""

import gc
import os
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from agentme_tools.lint import catalogue
from agentme_tools.lint.checking import Crash, WorkflowCount, count_workflows, run_rule
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.parts.records import PartRecord, record_of, restored_findings
from agentme_tools.lint.parts.results_cache import ResultsCache

_BYTES_WORTH_A_PROCESS = 400_000
_OBJECTS_BEFORE_COLLECTING = 3_000_000


class PartsResult(NamedTuple):
    findings: dict[str, list[Finding]]
    """By rule, for each rule that ran."""
    workflows: WorkflowCount


def check_in_parts(context: Context, parts: list[list[Path]], rules: list[str]) -> PartsResult | None:
    """Run the rules that read graphs. None if one crashed, which a check of the whole project then reports."""
    project = context.project
    names = [name for name in rules if catalogue.rule_groups()[name] not in ("evals", catalogue.META)]
    names += [name for name in rules if name == "unreadable-file"]
    if len(parts) > 1 and all(path.is_dir() or path in project.checked_files for path in project.paths):
        parts = [files for files in parts if not project.checked_files.isdisjoint(files)]
    cache = ResultsCache(context, names) if project.uses_cache else None
    records = [cache.load(files) if cache else None for files in parts]
    stale = [index for index, record in enumerate(records) if record is None]
    for index, record in zip(stale, _check_all(context, names, [parts[index] for index in stale]), strict=True):
        if record is None:
            return None
        records[index] = record
        if cache:
            cache.store(parts[index], record)
    findings: dict[str, list[Finding]] = {name: [] for name in names}
    for record in filter(None, records):
        for finding in restored_findings(record, context):
            findings[finding.rule].append(finding)
    counts = [record["workflows"] for record in records if record]
    return PartsResult(findings, WorkflowCount(sum(each[0] for each in counts), sum(each[1] for each in counts)))


def _check_all(context: Context, names: list[str], parts: list[list[Path]]) -> list[PartRecord | None]:
    sizes = [sum(len(context.project.content(path)) for path in files) for files in parts]
    workers = min(len(parts), _cores())
    if workers < 2 or sum(sizes) - max(sizes) < _BYTES_WORTH_A_PROCESS:
        return [_check(context, names, files) for files in parts]
    from agentme_tools.lint.parts.forking import run_forked

    # What every process needs is imported once, here.
    for module in ("agentme_tools.source.lowering.statements", "agentme_tools.workflow.recovery.project"):
        import_module(module)
    with suppress(Exception):
        list(map(catalogue.load_rule, names))
    order = sorted(range(len(parts)), key=lambda index: -sizes[index])
    try:
        records = dict(
            zip(
                order,
                run_forked([partial(_check, context, names, parts[index]) for index in order], workers),
                strict=True,
            )
        )
    except OSError:  # no processes to be had
        return [_check(context, names, files) for files in parts]
    return [records[index] for index in range(len(parts))]


def _cores() -> int:
    """Only Linux forks safely, and starting Python anew costs what a small part does."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


def _check(whole: Context, names: list[str], files: list[Path]) -> PartRecord | None:
    if gc.get_count()[0] > _OBJECTS_BEFORE_COLLECTING:
        gc.collect()
    context = Context(whole.project.part(files), whole.settings)
    crashes: list[Crash] = []
    findings = [finding for name in names for finding in run_rule(name, context, crashes)]
    return None if crashes else record_of(context, findings, count_workflows(context))
