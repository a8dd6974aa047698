"""The conditions under which a statement runs, so that exclusive branches are never merged into one graph."""

from collections.abc import Hashable, Iterable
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
    for condition in first:
        if condition.negated() in second:
            return True
        if condition.holds and any(_contradict(condition, other) for other in second if other.holds):
            return True
        if condition.value is TRUTHY and not condition.holds and _implies_truthy(condition.subject, second):
            return True
    return any(each.value is TRUTHY and not each.holds and _implies_truthy(each.subject, first) for each in second)


def _contradict(first: Condition, second: Condition) -> bool:
    if first.subject != second.subject:
        return False
    if first.value is TRUTHY or second.value is TRUTHY:
        return not (first.value and second.value)
    return first.value != second.value


def _implies_truthy(subject: Hashable, guard: Guard) -> bool:
    return any(each.holds and each.value and each.subject == subject for each in guard)


def certainly_together(guards: Iterable[Guard]) -> bool:
    """Whether some run surely meets them all: one of them implies the rest.

    Two unrelated conditions don't count, since they may be exclusive in a way that the source doesn't show.
    """
    return all(first <= second or second <= first for first, second in combinations(set(guards), 2))
