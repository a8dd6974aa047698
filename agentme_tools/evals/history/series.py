"""The history of one metric of one eval: finding its file, reading it and appending to it."""

import json
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.history.entry import VERSION, Entry
from agentme_tools.evals.history.rules import Rule
from agentme_tools.evals.model.faults import Fault
from agentme_tools.files.writing import write_atomically

FILE_NAME = "history.jsonl"
_FOLDER = Path("evals", "_metrics")
_STRING = re.compile(rb'"(?:\\.|[^"\\])*+(?:"|\\?$)')
_MERGE_MARKER = re.compile(r"([<=>|])\1{6}")


@dataclass(frozen=True)
class Series:
    path: Path
    runs: tuple[Entry, ...] = ()
    """One for each run, the oldest first, whatever order a merge left the lines in."""
    damage: tuple[Fault, ...] = ()
    """Lines that were left out, and that someone has to repair."""
    cut_short: Fault | None = None
    """A last line that was never finished. The next append removes it."""

    @property
    def title(self) -> str:
        return self.path.parent.name

    @property
    def faults(self) -> tuple[Fault, ...]:
        return (*self.damage, *filter(None, [self.cut_short]))

    @property
    def standing(self) -> list[Entry]:
        """The runs that baselines are made of: since the last accepted one, those that didn't regress."""
        start = max((index for index, run in enumerate(self.runs) if run.accepted), default=0)
        return [run for run in self.runs[start:] if not run.failing]

    def baseline(self, rule: Rule) -> float | None:
        """What the next run is compared with."""
        return rule.baseline([run.assured_value for run in self.standing])

    def next_time(self) -> datetime:
        """Now, unless another machine's clock was ahead: a new run must sort after those that it was compared with."""
        return max([datetime.now(UTC), *(run.ts + timedelta(microseconds=1) for run in self.runs[-1:])])

    def dataset_changes(self) -> set[str]:
        """The ids of the runs whose dataset differs from that of the run before."""
        pairs = zip(self.runs, self.runs[1:], strict=False)
        return {run.run_id for before, run in pairs if other_dataset(before, run.dataset_hash)}


def other_dataset(run: Entry, dataset_hash: str | None) -> bool:
    return bool(run.dataset_hash and dataset_hash) and run.dataset_hash != dataset_hash


def history_folder(eval_folder: Path, project_root: Path) -> Path:
    """Beside the eval if that is in an `evals/` folder, else in the project's."""
    return (eval_folder.parent.parent if eval_folder.parent.name == _FOLDER.parent.name else project_root) / _FOLDER


def find_history_folder(start: Path) -> Path | None:
    """The nearest one from `start` upward, without leaving the project."""
    for folder in (start, *start.parents):
        if (folder / _FOLDER).is_dir():
            return folder / _FOLDER
        if (folder / ".xdrs").is_dir() or (folder / ".git").exists():
            break
    return None


def series_path(folder: Path, eval_name: str, metric: str) -> Path:
    return folder / f"{eval_name.replace('/', '__')}__{metric}" / FILE_NAME


def read_all(folder: Path | None, containing: str = "") -> list[Series]:
    """Every series that has a line, and whose title contains some text in any letter case."""
    paths = sorted(folder.glob(f"*/{FILE_NAME}")) if folder else []
    found = (read_series(path) for path in paths if containing.casefold() in path.parent.name.casefold())
    return [series for series in found if series.runs or series.faults]


def read_series(path: Path) -> Series:
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return Series(path)
    except OSError as error:
        return Series(path, damage=(Fault(path, None, f"The file can't be read: {error.strerror}."),))
    if not _is_utf8(content):
        return Series(path, damage=(Fault(path, 1, "The file isn't UTF-8, or holds NUL bytes. Save it as UTF-8."),))
    whole = _whole_length(content)
    lines = content[:whole].decode(errors="replace").split("\n")
    entries, damage = [], []
    for number, line in enumerate(lines, 1):
        if line := line.lstrip("\ufeff").strip():
            try:
                entries.append(_parse(line))
            except ValueError as error:
                damage.append(Fault(path, number, str(error)))
    unfinished = Fault(path, len(lines), "This line was cut short and is left out. The next run removes it.")
    return Series(path, _runs_of(entries), tuple(damage), unfinished if whole < len(content) else None)


def append(path: Path, entry: Entry) -> None:
    """Add a line in one write, after the last whole one."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        merge_by_union(path.parent.parent, FILE_NAME)
        with path.open("a+b") as file:
            if sys.platform != "win32":
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            content = file.read()
            if not _is_utf8(content):
                raise AgentmeError(f"{path} isn't UTF-8, so no line can be added. Save it as UTF-8.")
            whole = content[: _whole_length(content)]
            if len(whole) < len(content):
                file.truncate(len(whole))
            separator = b"\n" if whole and not whole.endswith(b"\n") else b""
            file.write(separator + json.dumps(entry.to_json()).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise AgentmeError(f"{path} can't be written: {error.strerror}.") from error


def merge_by_union(folder: Path, name: str) -> None:
    """Have git keep both sides' lines of the files of this name, unless the user has said how to merge them."""
    attributes = folder / ".gitattributes"
    try:
        before = attributes.read_bytes() if attributes.exists() else b""
        if name.encode() not in before:
            rule = f"# Two branches that each ran an eval merge without a conflict.\n{name} merge=union\n"
            write_atomically(attributes, (before.rstrip(b"\n") + b"\n").lstrip(b"\n") + rule.encode())
    except OSError as error:
        raise AgentmeError(f"{attributes} can't be written: {error.strerror}.") from error


def accept_latest(series: Series) -> bool:
    """Make the latest value the new start. False, and no line, where that would change nothing."""
    latest = series.runs[-1]
    rule = latest.rule
    moves = rule.direction != "neutral" and series.baseline(rule) != rule.baseline([latest.assured_value])
    if latest.failing or moves:
        append(series.path, replace(latest, ts=series.next_time(), regressed=False, accepted=True))
    return latest.failing or moves


def _parse(line: str) -> Entry:
    if _MERGE_MARKER.match(line):
        raise ValueError("This is a merge marker. Delete it, and keep the lines of both sides.")
    try:
        data = json.loads(line)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise ValueError("This line is damaged: it is no JSON object. Repair or delete it.")
    if (version := data.get("version", VERSION)) != VERSION:
        raise ValueError(f"This line has format {version!r:.20}, not {VERSION}. Upgrade agentme-tools.")
    try:
        return Entry.from_json(data)
    except ValueError as error:
        raise ValueError(f"This line is damaged: {error}. Repair or delete it.") from None


def _runs_of(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """An acceptance is no run of its own, and nor is a copy that a cherry-pick made."""
    runs: list[Entry] = []
    positions: dict[str, int] = {}
    for entry in sorted(dict.fromkeys(entries), key=lambda entry: (entry.ts, entry.accepted)):
        if entry.accepted and (position := positions.get(entry.run_id)) is not None:
            runs[position] = replace(runs[position], accepted=True)
        else:
            positions[entry.run_id] = len(runs)
            runs.append(entry)
    return tuple(runs)


def _is_utf8(content: bytes) -> bool:
    return json.detect_encoding(content.rstrip(b"\0")).startswith("utf-8")


def _whole_length(content: bytes) -> int:
    """The length without what a kill, a full disk or a power cut left of a last line."""
    start = content.rfind(b"\n") + 1
    never_closed = b"}" not in _STRING.sub(b"", content[start:])
    return start if never_closed and content.startswith((b"{", b"\0"), start) else len(content)
