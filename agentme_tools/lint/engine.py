"""Running the rules: files, then workflows, then findings, less those that are silenced or accepted."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from agentme_tools.lint.checking import Crash, WorkflowCount, count_workflows, run_rule
from agentme_tools.lint.context import Context, open_projects
from agentme_tools.lint.filters.scope import Scope
from agentme_tools.lint.filters.suppressions import Suppressions
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.settings import selected_rules

if TYPE_CHECKING:
    from agentme_tools.lint.parts import PartsResult

__all__ = ["Crash", "Finding", "LintResult", "lint"]

_FEWEST_FILES_TO_SPLIT = 30
_LAST = ("unreadable-file", "invalid-suppression", "unused-suppression")
"""In this order, since each reports on what the rules before it did."""


class ProjectResult(NamedTuple):
    context: Context
    rules: list[str]
    findings: list[Finding]
    crashes: list[Crash]
    workflows: WorkflowCount = WorkflowCount(0, 0)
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
    in_parts: bool = False,
) -> LintResult:
    """Check some files and folders, by default the working folder, under their project's settings.

    `baseline` replaces the settings' file, and False uses none. `overlay` gives bytes to read in place of
    files on disk. `in_parts` checks a project's independent parts in parallel and caches their findings,
    whose fixes can then be counted but not applied.
    Raises `AgentmeError` for a missing path, a bad setting or an unknown rule.
    """
    results = []
    for context in open_projects(paths, use_cache=use_cache, overlay=overlay):
        rules = selected_rules(context.settings, select, ignore)
        baseline_file = context.settings.baseline if baseline is None else baseline
        check = partial(_check, context, rules, in_parts and overlay is None)
        results.append(_against_baseline(check, baseline_file) if baseline_file else check())
    return LintResult(results)


def _against_baseline(check: Callable[[], ProjectResult], path: Path) -> ProjectResult:
    from agentme_tools.lint.filters.baseline import compare_with_baseline, read_baseline

    entries = read_baseline(path)
    result = check()
    new, outdated = compare_with_baseline(entries, result.findings, result.context, result.rules)
    return result._replace(findings=new, accepted=len(result.findings) - len(new), outdated=outdated)


def _check(context: Context, rules: list[str], in_parts: bool) -> ProjectResult:
    for path in context.project.named_files:
        context.project.module(path)
    done = _check_parts(context, rules) if in_parts else None
    workflows = done.workflows if done else count_workflows(context)
    scope, suppressions = context.shared(Scope, context), context.shared(Suppressions, context)
    findings: list[Finding] = []
    crashes: list[Crash] = []
    for name in sorted(rules, key=lambda name: _LAST.index(name) if name in _LAST else -1):
        found = list(done.findings.get(name, ())) if done else []
        if not done or name not in done.findings or name in _LAST:
            found += run_rule(name, context, crashes)
        findings += (
            each for each in found if not suppressions.silence(each) and scope.reports(each) and not scope.ignores(each)
        )
        if all(crash.rule != name for crash in crashes):
            suppressions.finished_rules.add(name)
    return ProjectResult(context, rules, _in_order(findings), crashes, workflows)


def _check_parts(context: Context, rules: list[str]) -> "PartsResult | None":
    project = context.project
    parts = [project.files]
    if len(project.files) >= _FEWEST_FILES_TO_SPLIT:
        from agentme_tools.source.partition import independent_parts

        parts = independent_parts(project)
    if not project.files or (len(parts) == 1 and not project.uses_cache):
        return None
    from agentme_tools.lint.parts import check_in_parts

    return check_in_parts(context, parts, rules)


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Sorted, and each once: workflows that share code share its findings. An error outranks an equal warning."""
    distinct: dict[tuple[str, int, int, str, str], Finding] = {}
    for finding in findings:
        key = (str(finding.place.path), finding.place.line, finding.place.start, finding.rule, finding.message)
        if key not in distinct or (distinct[key].severity, finding.severity) == ("warning", "error"):
            distinct[key] = finding
    return [distinct[key] for key in sorted(distinct)]
