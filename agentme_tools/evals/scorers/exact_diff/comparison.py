"""Finding what differs between two values, as a plan says."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from agentme_tools.evals.model.faults import shorten, show, show_path
from agentme_tools.evals.scorers.equals import identity
from agentme_tools.evals.scorers.exact_diff.matching import maximum_matching
from agentme_tools.evals.scorers.exact_diff.rule_tree import Plan

MAX_ITEMS = 1_000
MAX_PAIRS = 1_000_000
MAX_STEPS = 2_000_000
RELATIVE_TOLERANCE = 1e-6

_ABSENT: Any = object()
_Path = tuple[str | int, ...]


class UnmeasurableError(Exception):
    """The comparison can't be made, through no fault of the answer."""


class Difference(NamedTuple):
    path: _Path
    kind: Literal["changed", "missing", "unexpected", "unidentified"]
    expected: Any = _ABSENT
    actual: Any = _ABSENT

    def __str__(self) -> str:
        path = shorten(show_path(self.path))
        if self.kind == "changed":
            return f"{path}: expected {show(self.expected)}, got {show(self.actual)}"
        if self.kind == "missing":
            return f"{path}: missing {show(self.expected)}"
        what = "unexpected" if self.kind == "unexpected" else "no unique identity in"
        return f"{path}: {what} {show(self.actual)}"

    def to_json(self) -> dict[str, Any]:
        sides = {"expected": self.expected, "actual": self.actual}
        shown = {side: show(value, 200) for side, value in sides.items() if value is not _ABSENT}
        return {"path": show_path(self.path), "kind": self.kind, **shown}


class Comparison:
    """One comparison. The limits on unordered matching hold for all of its arrays together."""

    def __init__(self) -> None:
        self._pairs = self._steps = self._searches = 0

    def differences(self, expected: Any, actual: Any, plan: Plan, path: _Path) -> Iterator[Difference]:
        if not plan.matters:
            return
        if self._searches:
            self._spend(1)
        # On the way to a listed path, an object may be absent, but text in its place has no fields to be null.
        is_passable = not plan.selected and (actual is None or actual is _ABSENT)
        if isinstance(expected, dict) and (isinstance(actual, dict) or is_passable):
            yield from self._fields(expected, actual if isinstance(actual, dict) else {}, plan, path)
        elif isinstance(expected, list) and isinstance(actual, list):
            yield from self._items(expected, actual, plan, path)
        elif (plan.selected or plan.selects(expected)) and not _same(expected, actual, plan.numeric_tolerance):
            yield Difference(path, "missing" if actual is _ABSENT else "changed", expected, actual)

    def _fields(
        self, expected: dict[str, Any], actual: dict[str, Any], plan: Plan, path: _Path
    ) -> Iterator[Difference]:
        for key, value in expected.items():
            yield from self.differences(value, actual.get(key, _ABSENT), plan.below(key), (*path, key))
        if plan.allow_extra_fields:
            return
        for key, value in actual.items():
            below = plan.below(key)
            if key not in expected and below.selected and not below.ignore:
                yield Difference((*path, key), "unexpected", actual=value)

    def _items(self, expected: list[Any], actual: list[Any], plan: Plan, path: _Path) -> Iterator[Difference]:
        wanted = [index for index in range(len(expected)) if plan.below(index).matters]
        counts_extras = plan.items != "at-least" and plan.below(None).matters
        if not wanted and not counts_extras:
            return
        if plan.unordered and (most := max(len(expected), len(actual))) > MAX_ITEMS:
            raise _refusal(f"`{show_path(path)}` has {most:,} items, over the limit of {MAX_ITEMS:,} items")
        unidentified: set[int] = set()
        if plan.match_by:
            pairs, unidentified = _pair_by_identity(expected, actual, plan, path)
            for other in sorted(unidentified):
                yield Difference((*path, other), "unidentified", actual=actual[other])
        elif plan.unordered:
            pairs = self._pair_by_search(expected, wanted, actual, plan)
        else:
            pairs = {index: index for index in wanted if index < len(actual)}
        for index in wanted:
            if index not in pairs:
                if plan.items != "at-most":
                    yield Difference((*path, index), "missing", expected[index])
            elif plan.match_by or not plan.unordered:
                yield from self.differences(expected[index], actual[pairs[index]], plan.below(index), (*path, index))
        if counts_extras:
            for other in sorted(set(range(len(actual))) - set(pairs.values()) - unidentified):
                yield Difference((*path, other), "unexpected", actual=actual[other])

    def _pair_by_search(
        self, expected: list[Any], wanted: Sequence[int], actual: list[Any], plan: Plan
    ) -> dict[int, int]:
        self._pairs += len(wanted) * len(actual)
        if self._pairs > MAX_PAIRS:
            raise _refusal(f"the arrays hold more than the limit of {MAX_PAIRS:,} candidate pairs")
        candidates = [(expected[index], plan.below(index)) for index in wanted]

        def fits(item: int, other: int) -> bool:
            value, below = candidates[item]
            return next(self.differences(value, actual[other], below, ()), None) is None

        self._searches += 1
        pairs = maximum_matching(len(wanted), len(actual), fits, self._spend)
        self._searches -= 1
        return {wanted[item]: other for item, other in pairs.items()}

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise _refusal(f"it takes more than the limit of {MAX_STEPS:,} steps")


def _refusal(cause: str) -> UnmeasurableError:
    return UnmeasurableError(f"Unordered matching was refused: {cause}.")


def _pair_by_identity(
    expected: list[Any], actual: list[Any], plan: Plan, path: _Path
) -> tuple[dict[int, int], set[int]]:
    """The pairs, and the actual items that needed an identity of their own and had none."""
    ours, theirs = _by_identity(expected, plan.match_by), _by_identity(actual, plan.match_by)
    for key, indexes in ours.items():
        needed = plan.items != "at-most" or (key is not None and key in theirs)
        if needed and (key is None or len(indexes) > 1):
            problem = "lacks" if key is None else "repeats another item's"
            place = show_path((*path, indexes[-1]))
            raise UnmeasurableError(f"The expected `{place}` {problem} `{', '.join(plan.match_by)}`. Mend the row.")
    unidentified: set[int] = set()
    for key, indexes in theirs.items():
        # An answer that gives a required item twice has not said which one it means.
        if plan.items != "at-least" or key in ours:
            unidentified.update(indexes if key is None else indexes[1:])
    pairs = {indexes[0]: theirs[key][0] for key, indexes in ours.items() if key is not None and key in theirs}
    return pairs, unidentified


def _by_identity(items: list[Any], paths: tuple[str, ...]) -> dict[Any, list[int]]:
    """The indexes of the items with each identity; under None, of those that have none."""
    groups: dict[Any, list[int]] = {}
    for index, item in enumerate(items):
        parts = [_field(item, path) for path in paths]
        groups.setdefault(None if None in parts else identity(parts), []).append(index)
    return groups


def _field(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _is_whole(number: float) -> bool:
    """An id is one even if it was written as 48210377.0. Past 2**53 every float is whole, and may be rounded."""
    return isinstance(number, int) or (number.is_integer() and abs(number) <= 2**53)


def _same(expected: Any, actual: Any, tolerance: float | None) -> bool:
    if expected is None:
        return actual is None or actual is _ABSENT
    if type(expected) not in (int, float) or type(actual) not in (int, float):
        return type(expected) is type(actual) and bool(expected == actual)
    if expected == actual or tolerance == 0 or (tolerance is None and _is_whole(expected) and _is_whole(actual)):
        return bool(expected == actual)
    try:
        gap, size = float(abs(expected - actual)), max(abs(expected), abs(actual))
        if not math.isfinite(gap):
            return False
        allowed = RELATIVE_TOLERANCE * size if tolerance is None else tolerance
        if abs(gap - allowed) > 1e-12 * size:
            return bool(gap < allowed)
    except OverflowError:
        if any(isinstance(number, float) and not math.isfinite(number) for number in (expected, actual)):
            return False
    # Near the edge, the numbers count as they are written: in floats, 1.01 - 1.0 is more than 0.01.
    first, second = Fraction(repr(expected)), Fraction(repr(actual))
    scale = max(abs(first), abs(second)) if tolerance is None else 1
    return abs(first - second) <= Fraction(repr(tolerance or RELATIVE_TOLERANCE)) * scale
