"""One row of a dataset, and one run of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

Key = tuple[str, int]
"""A case's id and its repeat."""
COMPARISON = 0
"""In a key, in place of the repeat: the case compares the outputs of others."""

UNFILLED = {"$unfilled": "Put the right answer in place of this object."}
"""The `expected` of a row that was added without one. Such a row runs, but can't pass."""


def is_unfilled(expected: Any) -> bool:
    return isinstance(expected, dict) and "$unfilled" in expected


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """One turn of a conversation: a message to the target, or the answer to a pause."""

    input: Any
    resumes: bool = False
    """Whether `input` answers an interrupt."""
    expected: Any = None
    has_expected: bool = False

    @property
    def sent(self) -> Any:
        return {"resume": self.input} if self.resumes else self.input


@dataclass(frozen=True, slots=True, kw_only=True)
class Given:
    """The circumstances in which a row runs."""

    context: Any = None
    config: Mapping[str, Any] = field(default_factory=dict)
    tools: Mapping[str, Any] = field(default_factory=dict)
    """For each tool's name, its result, `{"$results": [...]}` or `{"$raises": "..."}`."""

    def __bool__(self) -> bool:
        return self.context is not None or bool(self.config or self.tools)


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    id: str
    input: Any
    """In a conversation, the list of what its turns send."""
    expected: Any
    """In a conversation, that of the last turn that has one."""
    turns: tuple[Turn, ...] = ()
    """Empty unless the row is a conversation."""
    given: Given = field(default_factory=Given)
    tags: tuple[str, ...] = ()
    expected_tools: tuple[str, ...] | None = None
    expected_arguments: tuple[Mapping[str, Any] | None, ...] = ()
    """The `args` of each of `expected_tools`. Empty if none has any."""
    expected_nodes: tuple[str, ...] | None = None
    evaluators: tuple[str, ...] | None = None
    """The names of the scorers for this row, in place of the eval's."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The row's other keys, and `turns`, `given` and `tags` as they were written."""
    path: Path = field(default=Path(), compare=False)
    line: int = field(default=0, compare=False)

    @property
    def expectations(self) -> list[tuple[int | None, Any]]:
        """Each `expected` of the row, with the number of its turn, or with None outside a conversation."""
        if not self.turns:
            return [(None, self.expected)]
        return [(number, turn.expected) for number, turn in enumerate(self.turns, 1) if turn.has_expected]


class Case(NamedTuple):
    """One repeat of one row."""

    position: int
    row: Row
    repeat: int
    input_hash: str
    """Of all that a target is sent: inputs, answers to pauses, and `given`."""
    row_hash: str = ""
    """Of that and the row's own fields. It is saved in place of `input_hash` when the target takes `row`."""

    @property
    def key(self) -> Key:
        return self.row.id, self.repeat

    def matches(self, saved_hash: str) -> bool:
        """Whether a call that was saved with this hash saw what the target would see now."""
        return saved_hash in (self.input_hash, self.row_hash)
