"""What a rule reports, and the fix that it may offer, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from agentme_tools.files.text import Place, SourceFile

if TYPE_CHECKING:
    from agentme_tools.workflow.model.workflow import Workflow

Severity = Literal["error", "warning"]


class Related(NamedTuple):
    """Another place that takes part in a fault. `message` is a short label: "the other writer"."""

    place: Place
    message: str


def elsewhere(place: Place, label: str, finding: Place) -> list[Related]:
    """A related place, unless it is unknown or part of what the finding shows."""
    return [Related(place, label)] if place.end and not finding.contains(place) else []


class Edit(NamedTuple):
    """Put `text` in place of a span. An empty span inserts, and `\\n` stands for the file's own line end."""

    place: Place
    text: str


class EditFix(NamedTuple):
    """Edits that are made together or not at all. A fix is safe only if it can't change behaviour."""

    title: str
    edits: Sequence[Edit]
    safe: bool = False


class RenameNode(NamedTuple):
    """Rename a node everywhere."""

    workflow: Workflow
    old: str
    new: str
    safe: bool = False


class RenameDefinition(NamedTuple):
    """Rename the class or function whose name stands at `place`, with its imports and uses."""

    place: Place
    old: str
    new: str
    safe: bool = False


Fix = EditFix | RenameNode | RenameDefinition


class Finding(NamedTuple):
    """`message` says what is wrong and `help` what to write instead: whole sentences, with code in backticks.

    Neither holds a line number or an absolute path; other places go in `related`.
    """

    place: Place
    message: str
    help: str = ""
    related: Sequence[Related] = ()
    severity: Severity | None = None
    """Left out for the rule's default, which the engine then fills in."""
    fix: Fix | None = None
    rule: str = ""
    """Filled in by the engine."""
    shared_places: Sequence[Place] = ()
    """Where a wrapper or a base class does what `place` asks of it. What accepts the finding there accepts it too."""

    @property
    def full_message(self) -> str:
        return f"{self.message} {self.help}" if self.help else self.message


def path_place(path: Path) -> Place:
    """The place of a folder, or of a file as a whole. It has no source line to show."""
    return Place(SourceFile(path, ""), 0, 0)


def line_place(file: SourceFile, line: int) -> Place:
    """One line, counted from 1, without the blanks around it."""
    start = file.place_at(line).start
    text = file.line_text(start)
    indent = len(text) - len(text.lstrip()) if text.strip() else 0
    return Place(file, start + indent, start + len(text.rstrip()))
