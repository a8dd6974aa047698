"""Jobs: the smallest pieces of a check that are remembered, run side by side and done again after an edit.

Evaluation is lazy, so what one rule asks for could change what the next one sees. A job therefore starts from
nothing and runs a fixed list of rules in a fixed order, whichever of them are selected.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from agentme_tools.conventions import is_test_code
from agentme_tools.files.text import Place
from agentme_tools.interpret.guards import by_subject
from agentme_tools.lint import catalogue
from agentme_tools.lint.context import Context
from agentme_tools.lint.engine.results import Crash
from agentme_tools.lint.finding import Finding, path_place
from agentme_tools.lint.rule import Rule, Subjects, load_rule
from agentme_tools.lint.settings import Settings
from agentme_tools.source.project import Problem, Project

_ONLY_PARSES = (catalogue.META,)
"""The job of a file that was named: all of it must parse."""


class Job(NamedTuple):
    groups: tuple[str, ...]
    path: Path | None
    """The file whose workflows, agents and calls it checks. None for the rules about the project as a whole."""


class Checked(NamedTuple):
    """A workflow, an agent or a tool, for the summary."""

    noun: str
    identity: str
    is_complete: bool
    files: list[str]
    """It counts if one of these was asked about."""


class JobResult(NamedTuple):
    findings: Sequence[Finding] = ()
    checked: Sequence[Checked] = ()
    problems: Sequence[Problem] = ()
    text_files: Sequence[Path] = ()
    """The files other than sources that a rule read; they may hold suppressions."""
    crashes: Sequence[Crash] = ()
    cut_offs: Sequence[Problem] = ()
    """Where a budget ran out."""
    pending: Sequence[str] = ()
    """The rules that are still to run. While there are any, it has only `findings`."""


def jobs_for(rules: Iterable[str], files: Iterable[Path], named: Iterable[Path]) -> list[Job]:
    """The bug rules always run, and first, so that no convention rule can bear on their findings."""
    selected = {catalogue.rule_groups()[name] for name in rules} - {catalogue.META}
    every_group = tuple(group for group in catalogue.GROUPS if group != catalogue.META)
    groups = catalogue.BUG_GROUPS if selected <= set(catalogue.BUG_GROUPS) else every_group
    parsing = (Job(_ONLY_PARSES, path) for path in named)
    return [*parsing, *(Job(groups, path) for path in files), *(Job((group,), None) for group in sorted(selected))]


def _subjects_in(job: Job, project: Project) -> list[Subjects[Any]]:
    """What a job's file may hold, judged by the names in it. Most files hold nothing."""
    assert job.path is not None
    kinds, vocabulary = _kinds_of_subject(job.groups)
    used = {name.decode() for name in project.names_used(job.path, vocabulary)}
    return [kind for kind in kinds if not used.isdisjoint(kind.names)] if used else []


def run_job(job: Job, project: Project, settings: Settings) -> tuple[JobResult, Context]:
    """The context's project has noted all that the result depends on."""
    *_, last = job_in_steps(job, project, settings)
    return last


def job_in_steps(
    job: Job, project: Project, settings: Settings, unusable: Iterable[Problem] = ()
) -> Iterator[tuple[JobResult, Context]]:
    """Gives what is known after each rule that had something to check, and last the whole result."""
    context = Context(project.tracking(unusable), settings, job.path)
    for result in _run(job, context):
        if context.project.met_broken_body:
            # What was concluded from half of a file may be wrong, so start again without that file.
            yield from job_in_steps(job, project, settings, context.project.problems)
            return
        yield result, context
        context.project.forget_broken_bodies()
    by_subject.cache_clear()  # It would keep all that the job made alive.


def run_rule(rule: Rule, subjects: Iterable[Any], context: Context, crashes: list[Crash]) -> Iterator[Finding]:
    """`subjects` is `[None]` for a rule about the whole project."""
    for subject in subjects:
        try:
            for finding in rule.check(context) if subject is None else rule.check(subject, context):
                place = _place_of(subject)
                if not (place and _blames_product_for_test(place.path, finding.place.path, context.root)):
                    shared = getattr(subject, "shared_places", {}).get(finding.place, finding.shared_places)
                    yield finding._replace(
                        rule=rule.name, severity=finding.severity or rule.severity, shared_places=shared
                    )
        except Exception as error:
            crashes.append(Crash(rule.name, _place_of(subject), error))


def _place_of(subject: object) -> Place | None:
    return path_place(subject) if isinstance(subject, Path) else getattr(subject, "place", None)


def _blames_product_for_test(subject: Path, blamed: Path, root: Path) -> bool:
    """A test may wire the product's functions in ways that the product never does."""
    return blamed.suffix == ".py" and is_test_code(subject, root) and not is_test_code(blamed, root)


def _run(job: Job, context: Context) -> Iterator[JobResult]:
    if job.path and job.groups == _ONLY_PARSES:
        context.project.whole_module(job.path)
        yield JobResult(problems=context.project.problems)
        return
    crashes: list[Crash] = []
    found: dict[Subjects[Any] | None, Sequence[Any]] = {None: [None]} if job.path is None else {}
    kinds = _subjects_in(job, context.project) if job.path else []
    if job.path and not kinds:
        yield JobResult()
        return
    findings: list[Finding] = []
    rules = _rules_of(job.groups)
    names = list(rules)
    for done, rule in enumerate(rules.values(), 1):
        if rule.needs and not getattr(context.settings.standard, rule.needs):
            continue
        if rule.subjects in kinds and rule.subjects not in found:
            found[rule.subjects] = _find(rule.subjects, context, crashes)
        if subjects := found.get(rule.subjects):
            findings += run_rule(rule, subjects, context, crashes)
            if pending := names[done:]:
                yield JobResult(findings, pending=pending)
    crashes += [Crash("", *fault) for fault in context.recovery.faults] if kinds else []
    checked = [_checked(kind, subject) for kind in kinds if kind.noun for subject in found[kind]]
    cut_offs = [Problem(*cut_off) for cut_off in context.recovery.cut_offs.items()] if kinds else []
    yield JobResult(findings, checked, context.project.problems, context.project.text_files_read, crashes, cut_offs)


def _find(kind: Subjects[Any], context: Context, crashes: list[Crash]) -> Sequence[Any]:
    try:
        return kind.find(context)
    except Exception as error:
        crashes.append(Crash("", path_place(context.path), error))
        return []


def _checked(kind: Subjects[Any], subject: Any) -> Checked:
    place, files = subject.place, getattr(subject, "files", [subject.place.path])
    identity = f"{place.path}:{place.start}:{subject.name}:{len(getattr(subject, 'edges', ()))}"
    return Checked(kind.noun, identity, getattr(subject, "complete", True), sorted(map(str, files)))


@cache
def _rules_of(groups: tuple[str, ...]) -> dict[str, Rule]:
    rules = {name: load_rule(name) for name, group in catalogue.rule_groups().items() if group in groups}
    first = (
        name for name, rule in rules.items() if catalogue.is_bug(name) and rule.subjects and rule.subjects.goes_first
    )
    return {name: rules[name] for name in first} | rules


@cache
def _kinds_of_subject(groups: tuple[str, ...]) -> tuple[list[Subjects[Any]], frozenset[bytes]]:
    kinds = list(dict.fromkeys(rule.subjects for rule in _rules_of(groups).values() if rule.subjects))
    return kinds, frozenset(name.encode() for kind in kinds for name in kind.names)
