"""One row of a dataset, and one run of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

Key = tuple[str, int]
"""A case's id and its repeat."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    id: str
    input: Any
    expected: Any
    expected_tools: tuple[str, ...] | None = None
    expected_nodes: tuple[str, ...] | None = None
    evaluators: tuple[str, ...] | None = None
    """The names of the scorers for this row, in place of the eval's."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The row's other keys."""
    path: Path = field(default=Path(), compare=False)
    line: int = field(default=0, compare=False)


class Case(NamedTuple):
    """One repeat of one row."""

    position: int
    row: Row
    repeat: int
    input_hash: str

    @property
    def key(self) -> Key:
        return self.row.id, self.repeat
