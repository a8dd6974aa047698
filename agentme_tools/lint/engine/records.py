"""A job's result with all that it read, as JSON that can cross a process or be stored."""

from pathlib import Path
from typing import Any, NotRequired, TypedDict

from agentme_tools.files.text import Place
from agentme_tools.lint.engine.jobs import Checked, JobResult
from agentme_tools.lint.finding import EditFix, Finding, Related, path_place
from agentme_tools.source.project import Problem, Project


class JobRecord(TypedDict):
    reads: list[str]
    result: NotRequired[list[Any]]
    """Left out where there is nothing to tell, as for most files."""


def record_of(result: JobResult, view: Project) -> JobRecord:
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

    record = JobRecord(reads=view.reads_as_text())
    if any(result):
        problems, cut_offs = (
            [[span(place), why] for place, why in found] for found in (result.problems, result.cut_offs)
        )
        record["result"] = [
            list(map(plain, result.findings)),
            result.checked,
            problems,
            [*map(str, result.text_files)],
            cut_offs,
        ]
    return record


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

    findings, checked, problems, text_files, cut_offs = record.get("result") or ((), (), (), (), ())
    return JobResult(
        list(map(finding, findings)),
        [Checked(*fields) for fields in checked],
        [Problem(place(*span), reason) for span, reason in problems],
        [Path(name) for name in text_files],
        cut_offs=[Problem(place(*span), reason) for span, reason in cut_offs],
    )
