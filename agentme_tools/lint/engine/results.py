"""What a check gives."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentme_tools.files.plain_text import shown_path
from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.source.project import Problem


class Crash(NamedTuple):
    """A fault of the linter's own, so some findings may be missing."""

    rule: str
    """Empty if it struck while the code was being read, and so concerns every rule."""
    place: Place | None
    """The workflow, the agent or the file that was being checked."""
    error: Exception

    @property
    def description(self) -> str:
        line = f":{self.place.line}" if self.place and self.place.file.text else ""
        where = f" on {shown_path(self.place.path)}{line}" if self.place else ""
        culprit = f"the rule `{self.rule}`" if self.rule else "the linter"
        return f"{culprit} crashed{where}: {type(self.error).__name__}: {self.error}"


class ProjectResult(NamedTuple):
    context: Context
    rules: list[str]
    findings: list[Finding]
    crashes: list[Crash]
    checked: Counter[str]
    """How many workflows, agents and tools there were, by that noun."""
    partial: Counter[str]
    """Those of them that have something unresolved."""
    cut_offs: Sequence[Problem] = ()
    """Where a budget ran out, so that a fault beyond may be missed."""
    accepted: int = 0
    """Findings that the baseline holds."""
    outdated: int = 0
    """Entries of the baseline that no longer occur."""


class LintResult:
    def __init__(self, projects: list[ProjectResult]) -> None:
        self.projects = projects
        self.findings = in_order(finding for project in projects for finding in project.findings)
        self.cut_offs = [cut_off for project in projects for cut_off in project.cut_offs]
        self.crashes = [crash for project in projects for crash in project.crashes]

    @property
    def context(self) -> Context:
        """The first project's; paths seldom span several."""
        return self.projects[0].context

    def fails(self, strict: bool | None = None) -> bool:
        """Whether there is an error or, if strict, any finding. None leaves that to the settings."""
        return any(
            finding.severity == "error" or (project.context.settings.strict if strict is None else strict)
            for project in self.projects
            for finding in project.findings
        )


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Sorted, and each once: workflows that share code share its findings. An error outranks an equal warning."""
    distinct: dict[tuple[str, int, int, str, str], Finding] = {}
    for finding in findings:
        key = (str(finding.place.path), finding.place.line, finding.place.start, finding.rule, finding.message)
        if key not in distinct or (distinct[key].severity, finding.severity) == ("warning", "error"):
            distinct[key] = finding
    return [distinct[key] for key in sorted(distinct)]
