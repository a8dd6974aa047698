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
    subjects = by_subject(second)
    for subject, value, holds in first:  # noqa: SIM110 - a generator doubles the cost of the hottest loop
        if subject in subjects and contradicts(value, holds, subjects[subject]):
            return True
    return False


def contradicts(value: Hashable, holds: bool, others: list[Condition]) -> bool:
    """Whether a condition can't hold with these others on the same subject."""
    for _, other, other_holds in others:
        if other == value:
            if other_holds != holds:
                return True
        elif value is TRUTHY:
            if other_holds and bool(other) != holds:
                return True
        elif holds and (other_holds != bool(value) if other is TRUTHY else other_holds):
            return True
    return False


@lru_cache(maxsize=2048)
def by_subject(guard: Guard) -> dict[Hashable, list[Condition]]:
    found: dict[Hashable, list[Condition]] = {}
    for condition in guard:
        found.setdefault(condition.subject, []).append(condition)
    return found
