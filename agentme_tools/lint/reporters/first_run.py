"""The text for a project that hasn't adopted the standard: its conventions as counts, so that its bugs show."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from agentme_tools.files.plain_text import counted, printable
from agentme_tools.files.pyproject import has_settings
from agentme_tools.lint.catalogue import BUGS, CONVENTION_GROUPS, is_convention
from agentme_tools.lint.engine import LintResult
from agentme_tools.lint.reporters.statistics import statistics_table
from agentme_tools.lint.reporters.style import paint
from agentme_tools.lint.reporters.text import listing

MOST_CONVENTIONS_SHOWN = 15


def is_first_run(result: LintResult) -> bool:
    """Whether there are many convention findings, in projects with neither settings nor records."""
    if sum(is_convention(finding.rule) for finding in result.findings) <= MOST_CONVENTIONS_SHOWN:
        return False
    roots = (project.context.root for project in result.projects)
    return not any((root / ".xdrs").is_dir() or has_settings(root) for root in roots)


def folded_report(result: LintResult, paths: Sequence[Path], colour: bool) -> str:
    conventions = [finding for finding in result.findings if is_convention(finding.rule)]
    command = printable(shlex.join(["agentme", "lint", *map(str, paths)]))
    heading = f"{counted(len(conventions), 'finding')} about the conventions of the agentme standard, by rule:"
    return (
        f"{paint(heading, 'strong', colour)}\n\n{statistics_table(conventions, colour)}\n"
        f"To show them:                {command} --select {','.join(CONVENTION_GROUPS)}\n"
        f"To check for bugs alone:     {command} --select {BUGS}\n"
        f"To accept them as they are:  {command} --select {','.join(CONVENTION_GROUPS)} "
        f"--write-baseline agentme-baseline.json\n\n"
        + listing([finding for finding in result.findings if not is_convention(finding.rule)], colour, head_bugs=True)
    )
