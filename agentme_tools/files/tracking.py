"""Questions about files, each answered once, and a record of which of them a result was worked out from.

A result stays true for as long as its questions get the same answers. That is the one rule behind the cache on
disk, the results of worker processes, the rounds of `--fix` and the editor.
"""

import json
from collections.abc import Callable, Iterable
from functools import cache, wraps
from hashlib import blake2b
from pathlib import Path
from typing import Any, Self, TypeVar, cast

Topic = Path | str
"""What an answer follows from: one file's content, or something wider that has a name, such as the layout."""
Question = tuple[Any, ...]
"""A method's name and its arguments, which are paths, strings, numbers or tuples of them."""
Answers = dict[Topic, dict[Question, Any]]

_Method = TypeVar("_Method", bound=Callable[..., Any])


def question(topic: str | None = None) -> Callable[[_Method], _Method]:
    """Declare a method of `Tracked`. Without a topic, the file that is its first argument alone decides the answer."""

    def declare(method: _Method) -> _Method:
        name = method.__name__

        @wraps(method)
        def ask(self: Tracked, *arguments: Any) -> Any:
            about, key = (topic, (name, *arguments)) if topic else (arguments[0], (name, *arguments[1:]))
            answers = self._answers.setdefault(about, {})
            if key not in answers:
                answers[key] = method(self._untracked or self, *arguments)
            if self._untracked:
                self.reads.setdefault(about, {})[key] = answers[key]
            return answers[key]

        return cast("_Method", ask)

    return declare


class Tracked:
    """One state of the files. It never changes: an edit makes another, which keeps the answers that still hold."""

    def __init__(self) -> None:
        self._answers: Answers = {}
        self._untracked: Self | None = None
        self._confirmed: dict[str, bool] = {}
        self.reads: Answers = {}

    def tracking(self) -> Self:
        """A view that notes in `reads` what it is asked. What a question asks in turn isn't noted."""
        view = self._copy()
        view._untracked, view.reads = self._untracked or self, {}
        return view

    def adopt(self, view: Self) -> bool:
        """If all that a view of another state has read is the same here, make it a view of this state."""
        for topic, asked in view.reads.items():
            is_known = asked.items() <= self._answers.get(topic, {}).items()
            if not is_known and any(self._ask(topic, key) != answer for key, answer in asked.items()):
                return False
        view._answers, view._untracked = self._answers, self
        return True

    def reads_as_text(self) -> list[str]:
        """What was read, in a form that `confirms` takes in another process."""
        asked = ((topic, key, answer) for topic, reads in self.reads.items() for key, answer in reads.items())
        return list(dict.fromkeys(self._as_text(*read) for read in asked))

    def confirms(self, reads: Iterable[str]) -> bool:
        for read in reads:
            if read not in self._confirmed:
                topic, key, fingerprint, digest = _as_tuples(_from_json(read))
                is_untouched = digest is not None and self.digest(topic) == digest
                self._confirmed[read] = is_untouched or _fingerprint(self._ask(topic, key)) == fingerprint
            if not self._confirmed[read]:
                return False
        return True

    def digest(self, path: Path) -> str:
        """Changes with a file's content."""
        raise NotImplementedError

    def _forgetting(self, topics: Iterable[Topic]) -> Self:
        successor = (self._untracked or self)._copy()
        successor._answers, successor._confirmed = dict(self._answers), {}
        for topic in topics:
            successor._answers.pop(topic, None)
        return successor

    def _copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def _ask(self, topic: Topic, key: Question) -> Any:
        return getattr(self, key[0])(*([topic] if isinstance(topic, Path) else []), *key[1:])

    def _as_text(self, topic: Topic, key: Question, answer: Any) -> str:
        """A file's digest goes along, so that only the questions about a changed file have to be asked again."""
        digest = (self._untracked or self).digest(topic) if isinstance(topic, Path) else None
        if digest is not None and not isinstance(answer, bool):  # More than a yes or no is as good as the content.
            key, answer = ("digest",), digest
        return _to_json([topic, key, _fingerprint(answer), digest])


def _fingerprint(answer: object) -> str:
    text = repr(sorted(answer) if isinstance(answer, frozenset) else answer)
    return text if len(text) < 40 else blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


_to_json = json.JSONEncoder(default=lambda path: {"path": str(path)}, separators=(",", ":")).encode
_path = cache(Path)
_from_json = json.JSONDecoder(object_hook=lambda tagged: _path(tagged["path"])).decode
