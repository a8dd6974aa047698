"""What a run would write, and what it has to say about it."""

import difflib
import io
from collections.abc import Iterable
from pathlib import Path

from agentme_tools.errors import AgentmeError
from agentme_tools.files.plain_text import counted, shown_path
from agentme_tools.files.undo_log import write_undoably
from agentme_tools.lint.fixes.change import Change, Doubt, where

NODE_NAMES_LIVE_ON = (
    "warning: node names also live outside the code. A checkpointed thread that waits at a renamed node can't resume, "
    "and stream consumers, traces and MLflow metrics will see the new name."
)
_LINE_WIDTH = 100


class Plan:
    """Nothing is written until `write_plans`."""

    def __init__(self) -> None:
        self.contents: dict[Path, bytes] = {}
        """The new bytes of each file that changes."""
        self.originals: dict[Path, bytes] = {}
        self.fixed = 0
        self.notes: list[str] = []
        self._listed: set[tuple[str, str]] = set()

    def record(self, contents: dict[Path, bytes], before: dict[Path, bytes]) -> None:
        for path, content in contents.items():
            self.contents[path] = content
            if self.originals.setdefault(path, before[path]) == content:
                del self.contents[path]

    def describe(self, change: Change, most_doubts: int | None = None) -> None:
        self.notes += [note for remark in change.remarks if (note := f"note: {remark}") not in self.notes]
        doubts = [
            doubt for doubt in _one_a_line(change.doubts) if (change.title, where(doubt.place)) not in self._listed
        ]
        self._listed.update((change.title, where(doubt.place)) for doubt in doubts)
        if doubts:
            self.notes.append(f"note: check {counted(len(doubts), 'mention')} that the {change.title} leaves alone:")
        for place, risk, _ in doubts[:most_doubts]:
            self.notes.append(f"  {where(place)}: {_excerpt(place.line_text, place.column)}{risk and f'  <- {risk}'}")
        if most_doubts is not None and len(doubts) > most_doubts:
            self.notes.append(f"  and {len(doubts) - most_doubts} more")

    def diff(self) -> bytes:
        """A unified diff that `git apply` and `patch -p1` take. It is bytes, as the files' encodings differ."""
        pieces = []
        for path in sorted(self.contents):
            before, after = (io.BytesIO(version[path]).readlines() for version in (self.originals, self.contents))
            name = shown_path(path).encode(errors="surrogateescape") + (b"\t" if " " in shown_path(path) else b"")
            for line in difflib.diff_bytes(difflib.unified_diff, before, after, b"a/" + name, b"b/" + name):
                pieces.append(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n")
        return b"".join(pieces)


def write_plans(root: Path, plans: Iterable[Plan]) -> None:
    """Write every file or none. A file that someone saved while the plan was made is never overwritten."""
    contents = {}
    for plan in plans:
        for path, content in plan.contents.items():
            if path.read_bytes() != plan.originals[path]:
                raise AgentmeError(f"{shown_path(path)} changed during the run, so nothing was written. Run it again.")
            contents[path] = content
    write_undoably(root, contents)


def _one_a_line(doubts: list[Doubt]) -> list[Doubt]:
    """The risky ones first, then code before other files."""
    lines: dict[tuple[Path, int], Doubt] = {}
    for doubt in sorted(
        doubts,
        key=lambda doubt: (not doubt.risk, doubt.place.path.suffix != ".py", doubt.place.path, doubt.place.start),
    ):
        lines.setdefault((doubt.place.path, doubt.place.line), doubt)
    return list(lines.values())


def _excerpt(line: str, column: int) -> str:
    if len(line.strip()) <= _LINE_WIDTH:
        return line.strip()
    start = max(0, column - _LINE_WIDTH // 2)
    return f"{'...' if line[:start].strip() else ''}{line[start : start + _LINE_WIDTH].strip()}..."
