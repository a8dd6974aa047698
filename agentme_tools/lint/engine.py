"""Running the rules: files, then workflows, then findings, less those that are silenced or accepted."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from agentme_tools.lint import catalogue
from agentme_tools.lint.context import Context, open_projects
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.scope import Scope
from agentme_tools.lint.settings import selected_rules
from agentme_tools.lint.suppressions import Suppressions

if TYPE_CHECKING:
    from agentme_tools.workflow.model import Workflow

__all__ = ["Crash", "Finding", "LintResult", "lint"]

_LAST = ("unreadable-file", "invalid-suppression", "unused-suppression")
"""In this order, since each reports on what the rules before it did."""


class Crash(NamedTuple):
    """A fault of the linter's own: a rule raised, so some of its findings may be missing."""

    rule: str
    workflow: "Workflow | None"
    error: Exception


class ProjectResult(NamedTuple):
    context: Context
    rules: list[str]
    findings: list[Finding]
    crashes: list[Crash]
    accepted: int = 0
    """Findings that the baseline holds."""
    outdated: int = 0
    """Entries of the baseline that no longer occur."""


class LintResult:
    def __init__(self, projects: list[ProjectResult]) -> None:
        self.projects = projects
        self.findings = _in_order(finding for project in projects for finding in project.findings)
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


def lint(
    paths: Sequence[Path] = (),
    *,
    select: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    baseline: Path | Literal[False] | None = None,
    use_cache: bool = True,
    overlay: Mapping[Path, bytes] | None = None,
) -> LintResult:
    """Check some files and folders, by default the working folder, under their project's settings.

    `baseline` replaces the settings' file, and False uses none. `overlay` gives bytes to read in place of
    files on disk. Raises `AgentmeError` for a missing path, a bad setting or an unknown rule.
    """
    results = []
    for context in open_projects(paths, use_cache=use_cache, overlay=overlay):
        rules = selected_rules(context.settings, select, ignore)
        baseline_file = context.settings.baseline if baseline is None else baseline
        results.append(_with_baseline(context, rules, baseline_file) if baseline_file else _check(context, rules))
    return LintResult(results)


def _with_baseline(context: Context, rules: list[str], path: Path) -> ProjectResult:
    from agentme_tools.lint.baseline import compare_with_baseline, read_baseline

    entries = read_baseline(path)
    result = _check(context, rules)
    new, outdated = compare_with_baseline(entries, result.findings, context, rules)
    return result._replace(findings=new, accepted=len(result.findings) - len(new), outdated=outdated)


def _check(context: Context, rules: list[str]) -> ProjectResult:
    for path in context.project.named_files:
        context.project.module(path)
    workflows = context.workflows
    scope, suppressions = context.shared(Scope, context), context.shared(Suppressions, context)
    findings: list[Finding] = []
    crashes: list[Crash] = []
    for name in sorted(rules, key=lambda name: _LAST.index(name) if name in _LAST else -1):
        for finding in _run(name, context, workflows, crashes):
            if not suppressions.silence(finding) and scope.reports(finding) and not scope.ignores(finding):
                findings.append(finding)
        if all(crash.rule != name for crash in crashes):
            suppressions.finished_rules.add(name)
    return ProjectResult(context, rules, _in_order(findings), crashes)


def _run(name: str, context: Context, workflows: list["Workflow"], crashes: list[Crash]) -> Iterator[Finding]:
    try:
        rule = catalogue.load_rule(name)
    except Exception as error:
        crashes.append(Crash(name, None, error))
        return
    subjects: Sequence[Workflow | None] = workflows if rule.per_workflow else [None]
    for workflow in subjects:
        try:
            for finding in rule.check(context) if workflow is None else rule.check(workflow, context):
                yield finding._replace(rule=name, severity=finding.severity or rule.severity)
        except Exception as error:
            crashes.append(Crash(name, workflow, error))


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Sorted, and each once: workflows that share code share its findings. An error outranks an equal warning."""
    distinct: dict[tuple[str, int, int, str, str], Finding] = {}
    for finding in findings:
        key = (str(finding.place.path), finding.place.line, finding.place.start, finding.rule, finding.message)
        if key not in distinct or (distinct[key].severity, finding.severity) == ("warning", "error"):
            distinct[key] = finding
    return [distinct[key] for key in sorted(distinct)]
