"""The conditions under which a statement runs, so that exclusive branches are never merged into one graph."""

from collections.abc import Hashable, Iterable
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

TRUTHY = ("truthy",)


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


def certainly_together(guards: Iterable[Guard]) -> bool:
    """Whether some run surely meets them all: one of them implies the rest.

    Two unrelated conditions don't count, since they may be exclusive in a way that the source doesn't show.
    """
    return all(first <= second or second <= first for first, second in combinations(set(guards), 2))
