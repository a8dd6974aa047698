"""A part's findings, and what they depend on, as JSON that can cross a process or be stored."""

from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypedDict

from agentme_tools.files.text import Place
from agentme_tools.lint.checking import WorkflowCount
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import EditFix, Finding, Related, path_place
from agentme_tools.source.project import Project


class PartRecord(TypedDict):
    findings: list[list[Any]]
    workflows: list[int]
    texts: list[str]
    """The files other than sources that a rule read."""
    contents: dict[str, str]
    """The digest of each file outside the part that was read."""
    listings: dict[str, str]
    """The digest of each folder in which a module or a README may have been looked for."""


def content_digest(project: Project, path: Path) -> str:
    return blake2b(project.content(path), digest_size=12).hexdigest()


def listing_digest(project: Project, folder: Path) -> str:
    names = (
        name for name in project.locator.listing(folder) if name.lower().endswith((".py", ".md")) or name.isidentifier()
    )
    return blake2b("/".join(sorted(set(names) - {"__pycache__"})).encode(errors="replace"), digest_size=12).hexdigest()


def record_of(context: Context, findings: list[Finding], count: WorkflowCount) -> PartRecord:
    project = context.project

    def span(place: Place) -> list[Any]:
        kind = "text" if context.text_files.get(place.path) is place.file else "source" if place.file.text else "path"
        return [kind, str(place.path), place.start, place.end]

    folders = {path.parent for path in project.files}
    folders |= {above for folder in folders for above in folder.parents if above.is_relative_to(project.root)}
    return {
        "findings": [
            [
                *(span(each.place), each.message, each.help, [[span(one.place), one.message] for one in each.related]),
                *(each.severity, each.fix.safe if each.fix else None, each.rule),
            ]
            for each in findings
        ],
        "workflows": list(count),
        "texts": [str(path) for path in context.text_files],
        "contents": {
            str(path): content_digest(project, path) for path in {*project.read_elsewhere, *context.text_files}
        },
        "listings": {str(folder): listing_digest(project, folder) for folder in {*project.locator.listings, *folders}},
    }


def restored_findings(record: PartRecord, context: Context) -> Iterator[Finding]:
    """They can be reported but not fixed: a fix is kept only as the fact that there is one."""

    def place(kind: str, name: str, start: int, end: int) -> Place:
        path = Path(name)
        file = context.text_file(path) if kind == "text" else context.project.shown(path) if kind == "source" else None
        return Place(file, start, end) if file else path_place(path)

    for name in record["texts"]:
        context.text_file(Path(name))
    for span, message, advice, related, severity, fix_is_safe, rule in record["findings"]:
        fix = None if fix_is_safe is None else EditFix("", (), fix_is_safe)
        places = [Related(place(*where), label) for where, label in related]
        yield Finding(place(*span), message, advice, places, severity, fix, rule)
