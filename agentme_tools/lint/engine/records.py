"""A job's result with all that it read, as JSON that can cross a process or be stored."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agentme_tools.files.stored_reads import Ground, Read, reads_of
from agentme_tools.files.text import Place
from agentme_tools.lint.engine.jobs import Checked, JobResult
from agentme_tools.lint.finding import EditFix, Finding, Related, path_place
from agentme_tools.source.project import Problem, Project


class JobRecord(NamedTuple):
    reads: list[Read]
    result: list[Any]
    """Empty where there is nothing to tell, as for most files."""
    seconds: float
    """How long it took, by which the next run shares its work out."""


def packed(records: Mapping[str, JobRecord], grounds: Iterable[Ground]) -> list[Any]:
    """Jobs share most of their reads, so each read is written once, and stands for itself by its number."""
    numbers: dict[Read, int] = {}

    def number(read: Read) -> int:
        return numbers.setdefault(read, len(numbers))

    jobs = {name: (list(map(number, reads)), *rest) for name, (reads, *rest) in records.items()}
    return [jobs, [(topic, number(read)) for topic, read in dict.fromkeys(grounds)], list(numbers)]


def unpacked(data: list[Any] | None) -> tuple[dict[str, JobRecord], list[Read], list[Ground]]:
    jobs, grounds, plain = data or ({}, [], [])
    reads = list(map(Read._make, plain))
    records = {name: JobRecord(list(map(reads.__getitem__, numbers)), *rest) for name, (numbers, *rest) in jobs.items()}
    return records, reads, [(topic, reads[number]) for topic, number in grounds]


def record_of(result: JobResult, view: Project, seconds: float, *, is_stored: bool) -> JobRecord:
    """`view` is the project as the job saw it."""

    def span(place: Place) -> list[Any]:
        kind = "path" if not place.file.text else "text" if place.path in result.text_files else "source"
        return [kind, str(place.path), place.start, place.end]

    def plain(finding: Finding) -> list[Any]:
        related = [[span(place), label] for place, label in finding.related]
        is_safe = finding.fix.safe if finding.fix else None
        return [
            span(finding.place),
            finding.message,
            finding.help,
            related,
            finding.severity,
            is_safe,
            finding.rule,
            list(map(span, finding.shared_places)),
        ]

    told: list[Any] = []
    if any(result):
        problems, cut_offs = (
            [[span(place), why] for place, why in found] for found in (result.problems, result.cut_offs)
        )
        told = [
            list(map(plain, result.findings)),
            result.checked,
            problems,
            [*map(str, result.text_files)],
            cut_offs,
        ]
    return JobRecord(reads_of(view) if is_stored else [], told, round(seconds, 3))


def result_of(record: JobRecord, project: Project) -> JobResult:
    """Its findings can be reported but not fixed: a fix is kept only as the fact that there is one."""

    def place(kind: str, name: str, start: int, end: int) -> Place:
        path = Path(name)
        file = project.text_file(path) if kind == "text" else project.shown(path) if kind == "source" else None
        return Place(file, start, end) if file else path_place(path)

    def finding(fields: list[Any]) -> Finding:
        span, message, advice, related, severity, is_safe, rule, shared = fields
        places = [Related(place(*where), label) for where, label in related]
        fix = None if is_safe is None else EditFix("", (), is_safe)
        return Finding(place(*span), message, advice, places, severity, fix, rule, [place(*at) for at in shared])

    findings, checked, problems, text_files, cut_offs = record.result
    return JobResult(
        list(map(finding, findings)),
        [Checked(*fields) for fields in checked],
        [Problem(place(*span), reason) for span, reason in problems],
        [Path(name) for name in text_files],
        cut_offs=[Problem(place(*span), reason) for span, reason in cut_offs],
    )
