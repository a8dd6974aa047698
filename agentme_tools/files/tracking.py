"""Questions about files, each answered once, and a record of which of them a result was worked out from.

A result stays true for as long as its questions get the same answers. That is the one rule behind the cache on
disk, the results of worker processes, the rounds of `--fix` and the editor.
"""

from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar, cast

Topic = Path | str
"""What an answer follows from: one file's content, or something wider that has a name, such as the layout."""
Question = tuple[Any, ...]
"""A method's name and its arguments, which are paths, strings, numbers or tuples of them."""
Answers = dict[Topic, dict[Question, Any]]

_Method = TypeVar("_Method", bound=Callable[..., Any])
UNANSWERED = object()


def question(topic: str | None = None) -> Callable[[_Method], _Method]:
    """Declare a method of `Tracked`. Without a topic, the file that is its first argument alone decides the answer."""

    def declare(method: _Method) -> _Method:
        name = method.__name__

        @wraps(method)
        def ask(self: Tracked, *arguments: Any) -> Any:
            about, key = (topic, (name, *arguments)) if topic else (arguments[0], (name, *arguments[1:]))
            answers = self._answers.setdefault(about, {})
            if (answer := answers.get(key, UNANSWERED)) is UNANSWERED:
                answer = self.recall(topic, key) if topic and self.recall else UNANSWERED
                answer = answers[key] = method(self._untracked or self, *arguments) if answer is UNANSWERED else answer
            if self._untracked:
                self.reads.setdefault(about, {})[key] = answer
            return answer

        return cast("_Method", ask)

    return declare


class Tracked:
    """One state of the files. It never changes: an edit makes another, which keeps the answers that still hold."""

    grounds: ClassVar[dict[str, str]] = {}
    """The questions whose answers decide all those of a wider topic, each with that topic."""

    def __init__(self) -> None:
        self._answers: Answers = {}
        self._untracked: Self | None = None
        self.recall: Callable[[str, Question], Any] | None = None
        """Gives an earlier run's answer if that is known to hold, and else `UNANSWERED`."""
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
            if not is_known and any(self.ask(topic, key) != answer for key, answer in asked.items()):
                return False
        view._answers, view._untracked = self._answers, self
        return True

    def answered(self) -> Answers:
        return {topic: dict(asked) for topic, asked in self._answers.items()}

    def _forgetting(self, topics: Iterable[Topic]) -> Self:
        successor = (self._untracked or self)._copy()
        successor._answers, successor.recall = dict(self._answers), None
        for topic in topics:
            successor._answers.pop(topic, None)
        return successor

    def _copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def ask(self, topic: Topic, key: Question) -> Any:
        return getattr(self, key[0])(*([topic] if isinstance(topic, Path) else []), *key[1:])
