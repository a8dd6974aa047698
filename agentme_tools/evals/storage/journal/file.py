"""One run's journal: a JSON line for its header, and one for each call and score as soon as it finishes."""

import json
import os
import threading
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Key
from agentme_tools.files.writing import write_atomically

VERSION = 2
"""Version 1 had no conversations. It is read as it is, and stays version 1 when it is resumed."""
_FINISHED = b'{"kind": "finished"}\n'


@dataclass(frozen=True, kw_only=True)
class Header:
    """The terms of a run. A run on other terms gets a journal, and an MLflow run, of its own."""

    dataset: str
    target: Mapping[str, Any]
    scorers: str
    measures: Mapping[str, str] = field(default_factory=dict)
    tunings: Mapping[str, str] = field(default_factory=dict, compare=False)
    """For each scorer, a hash of its `tuning`. Empty in version 1."""
    criteria: Mapping[str, Any]
    repeats: int
    limit: int | None
    only: list[str]
    tags: list[str] = field(default_factory=list)
    narrowed: bool = False
    """Whether `--groups` or `--human-review` left out entries of a golden dataset."""
    rescored: bool = False
    reused: list[int] | None = None
    """In a run with `--reuse`, the numbers of calls and of scores that it took."""
    trial: bool = False
    started: str = field(compare=False)

    @property
    def partial(self) -> bool:
        return self.limit is not None or bool(self.only or self.tags or self.narrowed)

    @property
    def variant(self) -> str | None:
        return self.target.get("variant")


class ScoreKey(NamedTuple):
    scorer: str
    turn: int | None = None
    """The turn of a conversation that was judged; None for the whole call."""


class SavedScore(NamedTuple):
    value: float | None
    reason: str
    details: Any
    tokens: int | None = None
    """Those of the models that the scorer called."""
    cost: float | None = None


@dataclass
class SavedCall:
    input_hash: str
    observation: Observation
    scores: dict[ScoreKey, SavedScore] = field(default_factory=dict)

    @property
    def lacks_a_score(self) -> bool:
        return any(score.value is None for score in self.scores.values())


class Journal:
    def __init__(self, path: Path, header: Header) -> None:
        self.path, self.header = path, header
        self.calls: dict[Key, SavedCall] = {}
        self.row_hashes: Mapping[str, list[str]] = {}
        """For each row's id, what `Dataset.scoring_digests` gave. Empty in version 1."""
        self.run_ids: list[str] = []
        """The MLflow runs that it was logged to: more than one if it was resumed on another store."""
        self.elapsed = 0.0
        self.finished = False
        self.damaged_lines: list[int] = []
        self._descriptor: int | None = None
        self._unsynced = False
        self._lock = threading.Lock()

    @classmethod
    def create(
        cls,
        path: Path,
        header: Header,
        calls: Mapping[Key, SavedCall],
        elapsed: float = 0.0,
        row_hashes: Mapping[str, list[str]] | None = None,
    ) -> Self:
        journal = cls(path, header)
        journal.calls, journal.elapsed, journal.row_hashes = dict(calls), elapsed, row_hashes or {}
        write_atomically(path, b"".join(map(_line, journal._records())))
        return journal

    @classmethod
    def load(cls, path: Path) -> Self:
        journal = cls(path, read_header(path))
        with path.open("rb") as file:
            next(file)
            for number, line in enumerate(file, 2):
                try:
                    journal._apply(json.loads(line))
                except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                    if line.endswith(b"\n"):
                        journal.damaged_lines.append(number)
        return journal

    @property
    def run_id(self) -> str | None:
        return self.run_ids[-1] if self.run_ids else None

    def open(self) -> None:
        """Start appending, after the last whole line: a kill may have cut one short."""
        content = self.path.read_bytes()
        whole = content.rfind(b"\n") + 1
        try:
            json.loads(content[whole:])
        except ValueError:
            os.truncate(self.path, whole)
            whole = len(content)
        self._descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0))
        if whole < len(content):
            os.write(self._descriptor, b"\n")

    def add_call(self, key: Key, input_hash: str, observation: Observation, elapsed: float) -> None:
        self.calls[key] = SavedCall(input_hash, observation)
        self._append(_call_record(key, self.calls[key], elapsed))

    def add_score(self, key: Key, scored: ScoreKey, score: SavedScore) -> None:
        self.calls[key].scores[scored] = score
        self._append(_score_record(key, scored, score))

    def set_run_id(self, run_id: str) -> None:
        if run_id != self.run_id:
            self.run_ids.append(run_id)
            self._append({"kind": "mlflow", "run_id": run_id})

    def finish(self, elapsed: float) -> None:
        self._append({"kind": "clock", "elapsed": elapsed})
        self._append({"kind": "finished"})
        self.finished = True

    def sync(self) -> None:
        """A line survives a kill once it is written, and a power cut once it is synced."""
        if self._unsynced and self._descriptor is not None:
            self._unsynced = False
            os.fsync(self._descriptor)

    def close(self) -> None:
        self.sync()
        with self._lock:
            if self._descriptor is not None:
                os.close(self._descriptor)
            self._descriptor = None

    def _append(self, record: Mapping[str, Any]) -> None:
        line = _line(record)
        with self._lock:
            try:
                while line and self._descriptor is not None:
                    line = line[os.write(self._descriptor, line) :]
            except OSError as error:
                raise AgentmeError(
                    f"{self.path}: {error.strerror}. Stopped, so that no call goes unsaved. "
                    "Cure that and run with --resume."
                ) from error
            self._unsynced = True

    def _records(self) -> Iterator[dict[str, Any]]:
        yield {"version": VERSION, **asdict(self.header)}
        yield {"kind": "rows", "hashes": self.row_hashes}
        for key, call in self.calls.items():
            yield _call_record(key, call, self.elapsed)
            yield from (_score_record(key, scored, score) for scored, score in call.scores.items())

    def _apply(self, record: dict[str, Any]) -> None:
        self.finished = record["kind"] == "finished"
        self.elapsed = max(self.elapsed, record.get("elapsed", 0))
        if record["kind"] == "call":
            observation = Observation.from_json(record["observation"])
            self.calls[record["id"], record["repeat"]] = SavedCall(record["input"], observation)
        elif record["kind"] == "score" and (call := self.calls.get((record["id"], record["repeat"]))):
            scored = ScoreKey(record["scorer"], record.get("turn"))
            used = record.get("tokens"), record.get("cost")
            call.scores[scored] = SavedScore(record["value"], record["reason"], record["details"], *used)
        elif record["kind"] == "rows":
            self.row_hashes = dict(record["hashes"])
        elif record["kind"] == "mlflow":
            self.run_ids.append(record["run_id"])


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        line = file.readline()
    try:
        values = json.loads(line)
        if (version := values.pop("version")) not in (1, VERSION):
            raise AgentmeError(f"{path}:1: this journal has format {version}, not {VERSION}. Upgrade agentme-tools.")
        return Header(**values)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise AgentmeError(f"{path}:1: this is no journal, or its first line is damaged. Remove it.") from error


def is_finished(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(_FINISHED)))
        return file.read() == _FINISHED


def _call_record(key: Key, call: SavedCall, elapsed: float) -> dict[str, Any]:
    about = {"input": call.input_hash, "elapsed": round(elapsed, 3), "observation": call.observation.to_json()}
    return {"kind": "call", "id": key[0], "repeat": key[1], **about}


def _score_record(key: Key, scored: ScoreKey, score: SavedScore) -> dict[str, Any]:
    return {"kind": "score", "id": key[0], "repeat": key[1], **scored._asdict(), **score._asdict()}


def _line(record: Mapping[str, Any]) -> bytes:
    return json.dumps(record).encode() + b"\n"
