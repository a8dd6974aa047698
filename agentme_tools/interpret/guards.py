"""The conditions under which a statement runs, so that exclusive branches are never taken to go together."""

from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

TRUTHY = ("truthy",)
HAS_PART = "has part"
"""Starts the subject of `key in stand_in`, before the stand-in's label and the path."""


class Condition(NamedTuple):
    """`subject == value` (or that it is truthy), holding or not."""

    subject: Hashable
    value: Hashable
    holds: bool

    def negated(self) -> "Condition":
        return Condition(self.subject, self.value, not self.holds)


Guard = frozenset[Condition]
"""All of these hold."""

ALWAYS: Guard = frozenset()


def exclusive(first: Guard, second: Guard) -> bool:
    """Whether the two can never hold in the same run."""
    if not first or not second:
        return False
    if len(first) > len(second):
        first, second = second, first
    for subject, value, holds in first:
        if (subject, value, not holds) in second:
            return True
        if value is TRUTHY:
            equal_to = _equalities(second)
            if subject in equal_to and bool(equal_to[subject]) != holds:
                return True
        elif holds and (
            _equalities(second).get(subject, value) != value or Condition(subject, TRUTHY, not value) in second
        ):
            return True
    return False


@lru_cache(maxsize=256)
def _equalities(guard: Guard) -> dict[Hashable, Hashable]:
    return {subject: value for subject, value, holds in guard if holds and value is not TRUTHY}
