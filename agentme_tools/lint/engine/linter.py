"""One project's linter. It can live for as long as an editor does, and redoes only the jobs that an edit bears on."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.engine.jobs import Job, JobResult, job_in_steps, jobs_for, run_job, run_rule
from agentme_tools.lint.engine.results import ProjectResult, in_order
from agentme_tools.lint.filters.scope import Scope
from agentme_tools.lint.filters.suppressions import Suppressions
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import load_rule
from agentme_tools.lint.settings import load_settings, selected_rules
from agentme_tools.source.project import Project

_META_RULES = ("unreadable-file", "invalid-suppression", "unused-suppression")
"""In this order, since each reports on what the rules before it did."""


class RuleChoice(NamedTuple):
    """What a command line puts in place of the settings."""

    select: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    baseline: Path | Literal[False] | None = None
    """False for none."""


BY_SETTINGS = RuleChoice()


class Linter:
    def __init__(self, root: Path, paths: Sequence[Path] = (), choice: RuleChoice = BY_SETTINGS) -> None:
        """Raises `AgentmeError` for a missing path, a bad setting or an unknown rule."""
        self.settings = load_settings(root)
        self.rules = selected_rules(self.settings, choice.select, choice.ignore)
        self.project = Project(root, paths, exclude=self.settings.exclude)
        self._baseline = self.settings.baseline if choice.baseline is None else choice.baseline
        self._done: dict[Job, tuple[JobResult, Context] | None] = {}
        self._stale: set[Job] = set()
        self._so_far: dict[Job, JobResult] = {}
        self._unused_suppressions: list[Finding] = []

    def check(self, overlay: Mapping[Path, bytes] | None = None) -> ProjectResult:
        """The findings, with `overlay` read in place of the files on disk. They can be fixed."""
        for job in self.stale_jobs(overlay or {}):
            self.run(job)
        return self.result()

    def stale_jobs(self, overlay: Mapping[Path, bytes]) -> list[Job]:
        """Take up this text, and give what `run` has to do for `result` to be whole. `check` does all three."""
        project = self.project = self.project.overlaid(overlay)
        self._so_far.clear()
        self._done = {job: self._done.get(job) for job in jobs_for(self.rules, self._homes(), project.named_files)}
        self._stale = {job for job, done in self._done.items() if not (done and project.adopt(done[1].project))}
        return [job for job in self._done if job in self._stale] if self._stale else []

    def run(self, job: Job) -> None:
        self._done[job] = run_job(job, self.project, self.settings)
        self._stale.discard(job)

    def run_in_steps(self, job: Job) -> Iterator[bool]:
        """As `run`, a rule at a time. Each step gives whether it found something else than the last run of the job."""
        said = _gist(self._findings_meanwhile(job))
        for result, context in job_in_steps(job, self.project, self.settings):
            self._so_far[job] = result
            if not result.pending:
                self._done[job] = result, context
                self._stale.discard(job)
            before, said = said, _gist(self._findings_meanwhile(job))
            yield said != before

    def _findings_meanwhile(self, job: Job) -> list[Finding]:
        """Those of the rules that have run again, and the others' earlier ones."""
        done, so_far = self._done[job], self._so_far.get(job)
        earlier = done[0].findings if done else ()
        if so_far is None:
            return list(earlier)
        return [*so_far.findings, *(one for one in earlier if one.rule in so_far.pending)]

    def _moved(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        def moved(place: Place) -> Place | None:
            now = self.project.shown(place.path) if place.path.suffix == ".py" and place.end else place.file
            return place if now is place.file else place.moved_to(now)

        for finding in findings:
            if place := moved(finding.place):
                related = [other._replace(place=now) for other in finding.related if (now := moved(other.place))]
                shared = list(filter(None, map(moved, finding.shared_places)))
                yield finding._replace(place=place, related=related, shared_places=shared, fix=None)

    def is_about(self, job: Job, paths: Collection[Path]) -> bool:
        """Whether a job is that of one of these files, or last time had a workflow with a node in one."""
        names, done = set(map(str, paths)), self._done[job]
        return job.path in paths or (done is not None and any(names & set(one.files) for one in done[0].checked))

    def result(self) -> ProjectResult:
        """A job that is still stale gives its earlier findings, where the edits have left their places."""
        current = {job: done for job, done in self._done.items() if done and job not in self._stale}
        units = {job.path: context for job, (_, context) in current.items() if job.path and context.has_evaluated}
        results = {job: result for job, (result, _) in current.items() if any(result)}
        results |= {job: JobResult(list(self._moved(self._findings_meanwhile(job)))) for job in self._stale}
        report = self._report({job: results[job] for job in self._done if job in results}, units)
        if self._stale:  # Whether a suppression is needed shows only when every rule has run.
            return report._replace(findings=in_order([*report.findings, *self._moved(self._unused_suppressions)]))
        self._unused_suppressions = [finding for finding in report.findings if finding.rule == "unused-suppression"]
        return report

    def reread(self, paths: Iterable[Path]) -> None:
        """Take note that these files or folders changed on disk. New settings need a new `Linter`."""
        self.project = self.project.reread(paths)

    def check_once(self, *, use_cache: bool) -> ProjectResult:
        """The same findings, by way of the cache and of worker processes. They can be reported but not fixed."""
        from agentme_tools.lint.engine.batch import run_batch

        homes = cache(lambda: set(self._homes()))
        jobs = jobs_for(self.rules, self.project.files, self.project.named_files)
        results = run_batch(
            jobs, self.project, self.settings, lambda job: not job.path or job.path in homes(), use_cache=use_cache
        )
        return self._report(results, {})

    def _homes(self) -> list[Path]:
        """The files whose jobs can have a finding in those that were asked about."""
        project = self.project
        if len(project.checked_files) == len(project.files):
            return project.files
        readmes = (path for path in project.paths if path.suffix.lower() == ".md")
        documented = [file for readme in readmes for file in project.files_under(readme.parent)]
        related = project.related_files([*project.checked_files, *documented])
        return [path for path in project.files if path in related]

    def _report(self, results: Mapping[Job, JobResult], units: Mapping[Path, Context]) -> ProjectResult:
        context = Context(self.project.tracking(), self.settings, units=units)
        project, selected = context.project, set(self.rules)
        scope, suppressions = context.shared(Scope, context), context.shared(Suppressions, context)

        def kept(found: Iterable[Finding]) -> list[Finding]:
            return [
                one for one in found if not suppressions.silence(one) and scope.reports(one) and not scope.ignores(one)
            ]

        problems = [(job.path, problem) for job, result in results.items() for problem in result.problems]
        for home, problem in problems:
            if not project.checked_files.isdisjoint((home, problem.place.path)):
                project.note_problem(problem)
        crashes = [crash for result in results.values() for crash in result.crashes if crash.rule in {"", *selected}]
        suppressions.text_files += (path for result in results.values() for path in result.text_files)
        finished = set() if self._stale else selected
        suppressions.finished_rules = finished - set(_META_RULES) - {crash.rule for crash in crashes}
        suppressions.unchecked_files += (problem.place.path for _, problem in problems)
        suppressions.unchecked_files += (crash.place.path for crash in crashes if crash.place and not crash.rule)
        findings = kept(
            finding for result in results.values() for finding in result.findings if finding.rule in selected
        )
        for name in (name for name in _META_RULES if name in selected):
            findings += kept(run_rule(load_rule(name), [None], context, crashes))
            suppressions.finished_rules.add(name)
        checked = self._counts(results.values())
        cut = {(found.place.path, found.place.start): found for result in results.values() for found in result.cut_offs}
        cut_offs = [cut[path, start] for path, start in sorted(cut) if path in project.checked_files]
        result = ProjectResult(context, self.rules, in_order(findings), crashes, *checked, cut_offs)
        return self._against_baseline(result)

    def _counts(self, results: Iterable[JobResult]) -> tuple[Counter[str], Counter[str]]:
        asked = set(map(str, self.project.checked_files))
        found = (subject for result in results for subject in result.checked if not asked.isdisjoint(subject.files))
        distinct = {(subject.noun, subject.identity): subject for subject in found}.values()
        return Counter(one.noun for one in distinct), Counter(one.noun for one in distinct if not one.is_complete)

    def _against_baseline(self, result: ProjectResult) -> ProjectResult:
        if not self._baseline:
            return result
        from agentme_tools.lint.filters.baseline import compare_with_baseline, read_baseline

        new, outdated = compare_with_baseline(
            read_baseline(self._baseline), result.findings, result.context, self.rules
        )
        return result._replace(findings=new, accepted=len(result.findings) - len(new), outdated=outdated)


def _gist(findings: Iterable[Finding]) -> Counter[tuple[str, str]]:
    return Counter((finding.rule, finding.message) for finding in findings)
