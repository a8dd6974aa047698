"""What results read, as text that can cross a process or be stored, and whether that still holds.

Few questions have to be asked again, since a topic has grounds: while these hold, so do all of its answers.
"""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from agentme_tools.files.tracking import UNANSWERED, Answers, Question, Topic, Tracked


class Read(NamedTuple):
    topic: str
    question: str
    answer: str
    """Paths as JSON after `=`, and anything else as a fingerprint."""


Ground = tuple[str, Read]
"""A topic, and one of the reads that all its answers follow from."""

_DIGEST = ("digest",)
_MOST_PATHS = 500


def reads_of(view: Tracked) -> list[Read]:
    found: dict[Read, None] = {}
    for topic, asked in list(view.reads.items()):
        # To learn more than a yes or no about a file is as good as to read all of it.
        is_whole = isinstance(topic, Path) and not all(isinstance(answer, bool) for answer in asked.values())
        for key, answer in [(_DIGEST, view.ask(topic, _DIGEST))] if is_whole else asked.items():
            found[_read(topic, key, answer)] = None
    return list(found)


def grounds_of(state: Tracked, besides: Answers | None = None) -> Iterator[Ground]:
    """Those of all that it has answered so far."""
    for topic, asked in state.answered().items():
        known = besides.get(topic, {}) if besides else {}
        if isinstance(topic, Path) and not known:
            yield str(topic), _read(topic, _DIGEST, state.ask(topic, _DIGEST))
        for key in asked:
            if key not in known and (wider := state.grounds.get(key[0])):
                yield wider, _read(topic, key, asked[key])


class EarlierReads:
    """The reads of an earlier run, held against the files as they are now."""

    def __init__(self, state: Tracked, reads: Iterable[Read], grounds: Iterable[Ground]) -> None:
        self._state = state
        self._grounds: dict[str, list[Read]] = {}
        for topic, read in grounds:
            self._grounds.setdefault(topic, []).append(read)
        self._verdicts: dict[Read | str, bool] = {}
        wider = {topic for topic in state.grounds.values() if self._is_unchanged(topic)}
        self._known = {read[:2]: read.answer[1:] for read in reads if read.topic in wider and read.answer[0] == "="}
        state.recall = self._recall if self._known else None

    @property
    def grounds(self) -> list[Ground]:
        """Those of the wider topics that are unchanged, whose answers this run took over without asking."""
        topics = filter(self._is_unchanged, set(self._state.grounds.values()))
        return [(topic, read) for topic in topics for read in self._grounds[topic]]

    def holds(self, read: Read) -> bool:
        if (verdict := self._verdicts.get(read)) is None:
            is_vouched_for = read.question != _DIGEST_TEXT and self._is_unchanged(read.topic)
            verdict = self._verdicts[read] = is_vouched_for or self._is_answered_so(read)
        return verdict

    def _is_unchanged(self, topic: str) -> bool:
        if topic not in self._verdicts:
            self._verdicts[topic] = topic in self._grounds and all(map(self.holds, self._grounds[topic]))
        return self._verdicts[topic]

    def _recall(self, topic: str, key: Question) -> Any:
        text = self._known.get((topic, _to_json(key)))
        return UNANSWERED if text is None else _from_json(text)

    def _is_answered_so(self, read: Read) -> bool:
        path = _path(read.topic)
        key = _DIGEST if read.question == _DIGEST_TEXT else _as_tuples(_from_json(read.question))
        return _as_text(self._state.ask(path if path.is_absolute() else read.topic, key)) == read.answer


def _read(topic: Topic, key: Question, answer: object) -> Read:
    return Read(str(topic), _DIGEST_TEXT if key == _DIGEST else _to_json(key), _as_text(answer))


def _as_text(answer: object) -> str:
    parts = answer if isinstance(answer, list) else [answer]
    if len(parts) <= _MOST_PATHS and all(part is None or isinstance(part, Path) for part in parts):
        return f"={_to_json(answer)}"
    text = repr(sorted(answer) if isinstance(answer, frozenset) else answer)
    return text if len(text) < 40 else blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


_to_json = json.JSONEncoder(default=lambda path: {"path": str(path)}, separators=(",", ":")).encode
_DIGEST_TEXT = _to_json(_DIGEST)
_path = cache(Path)
_from_json = json.JSONDecoder(object_hook=lambda tagged: _path(tagged["path"])).decode
