"""Which of the verdicts in an update the judge's execution made, and which it only handed on from the state.

Each returned verdict is paired with one that the same key held when the execution began: the same object, or a copy
of it. Those left without a partner are new.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from agentme_tools.conventions import verdict_keys
from agentme_tools.runtime.compat.langgraph import Channels
from agentme_tools.runtime.verdicts.model import JudgeVerdict, as_verdict, is_copy
from agentme_tools.runtime.verdicts.updates import fields_of


class Held(NamedTuple):
    original: object
    """As the judge made it, perhaps of the project's own class."""
    verdict: JudgeVerdict


class _Field(NamedTuple):
    key: str
    value: object
    returned: list[Held]
    earlier: list[Held]


class GivenState:
    """What a judge's arguments held before it ran, since it may change them in place."""

    def __init__(self, arguments: Iterable[object], channels: Channels | None) -> None:
        states = [dict(fields_of(argument)) for argument in arguments]
        self._key_sets = [set(state) for state in states if state]
        self._values = {key: value for state in reversed(states) for key, value in state.items()}
        self._items = {key: _items_of(value) for key, value in self._values.items()}
        self._channels = channels or {}

    def new_verdicts(self, node: str, update: object) -> list[Held]:
        """A new verdict under the node's own key stands alone. Empty only if the update holds no verdict at all."""
        pairs = fields_of(update)
        returns_state = any(keys <= {key for key, _ in pairs} for keys in self._key_sets)
        fields = [
            _Field(key, value, returned, _verdicts_among(self._items.get(key, ())))
            for key, value in pairs
            if (returned := _verdicts_among(_items_of(value)))
        ]
        gains = [(field, gained) for field in fields if (gained := self._gained(field, returns_state))]
        if len(gains) > 1:
            gains = [(field, gained) for field, gained in gains if not self._was_moved(field, gained)] or gains
        if own := [gained for field, gained in gains if field.key in verdict_keys(node)]:
            return own[0]
        new: list[Held] = []
        for _, gained in sorted(gains, key=lambda gain: -len(gain[1])):
            new += _unpaired(gained, new, lambda held, other: _is_same(held, other) or _is_other_form(held, other))
        return new or self._repeated(node, fields)

    def _gained(self, field: _Field, returns_state: bool) -> list[Held]:
        returned, earlier = field.returned, field.earlier
        if not earlier:
            return returned
        if self._is_appended(field):
            is_extended = len(returned) > len(earlier) and all(map(_is_same, returned, earlier))
            is_handed_on = is_extended or field.value is self._values[field.key]
            return _unpaired(returned, earlier, _is_same) if is_handed_on else returned
        # Only a JudgeVerdict knows whether it is a copy. An equal one of another kind is a copy if all around it is.
        has_grown = len(_unpaired(returned, earlier, _is_equal)) == len(returned) - len(earlier) > 0
        is_history = has_grown or _has_slid(returned, earlier)

        def is_earlier(held: Held, old: Held) -> bool:
            is_copied = is_history or (returns_state and not isinstance(held.original, JudgeVerdict))
            return _is_equal(held, old) if is_copied else _is_same(held, old)

        return _unpaired(returned, earlier, is_earlier)

    def _is_appended(self, field: _Field) -> bool:
        """Whether the key's reducer keeps what it has, so that a list holds only additions."""
        if not isinstance(field.value, list | tuple) or field.key not in self._channels:
            return False
        try:
            trial = self._channels[field.key].from_checkpoint(type(field.value)(self._items[field.key]))
            trial.update([field.value[:0]])
            return bool(trial.get())
        except Exception:  # the reducer is the user's
            return False

    def _was_moved(self, field: _Field, gained: list[Held]) -> bool:
        """Whether the key gained only what another key held, as in `{"previous": state["review"]}`."""
        elsewhere = _verdicts_among(item for key, items in self._items.items() if key != field.key for item in items)
        return not _unpaired(gained, elsewhere, _is_same)

    def _repeated(self, node: str, fields: list[_Field]) -> list[Held]:
        """Nothing has changed, so the judge gave a verdict that it gave before, such as a constant."""

        def likelihood(field: _Field) -> tuple[bool, bool, bool]:
            is_another_judges = field.key.endswith(verdict_keys(""))
            return field.key in verdict_keys(node), not is_another_judges, field.value is not self._values[field.key]

        if not fields:
            return []
        _, _, returned, earlier = max(reversed(fields), key=likelihood)
        was_appended = all(map(_is_equal, returned, earlier[1:]))
        was_prepended = all(map(_is_equal, returned[1:], earlier))
        return [returned[0] if was_prepended and not was_appended else returned[-1]]


def _items_of(value: object) -> list[object]:
    """The value itself, or the members of a list or dict that is no verdict."""
    if isinstance(value, Mapping) and "findings" not in value:
        return list(value.values())
    return list(value) if isinstance(value, list | tuple | deque) else [value]


def _verdicts_among(items: Iterable[object]) -> list[Held]:
    return [Held(item, verdict) for item in items if (verdict := as_verdict(item)) is not None]


def _unpaired(returned: Sequence[Held], earlier: Sequence[Held], matches: Callable[[Held, Held], bool]) -> list[Held]:
    """Those of `returned` that find no partner in `earlier`. The very same objects pair off first."""
    left, partners = list(returned), list(earlier)
    for is_partner in (lambda held, old: held.original is old.original, matches):
        candidates, left = left, []
        for held in candidates:
            index = next((index for index, old in enumerate(partners) if is_partner(held, old)), None)
            if index is None:
                left.append(held)
            else:
                del partners[index]
    return left


def _has_slid(returned: Sequence[Held], earlier: Sequence[Held]) -> bool:
    """Whether a list of distinct verdicts lost one at one end and gained one at the other, as "the last three" do."""
    if len(returned) != len(earlier) or len(returned) < 2:
        return False
    ends = ((returned[:-1], earlier[1:], returned[-1]), (returned[1:], earlier[:-1], returned[0]))
    return any(
        all(map(_is_equal, kept, old))
        and not any(_is_equal(one, other) for one, other in combinations([*earlier, gained], 2))
        for kept, old, gained in ends
    )


def _is_equal(held: Held, other: Held) -> bool:
    return held.verdict.verdict == other.verdict.verdict and held.verdict.findings == other.verdict.findings


def _is_same(held: Held, other: Held) -> bool:
    return held.original is other.original or (is_copy(held.original) and _is_equal(held, other))


def _is_other_form(held: Held, other: Held) -> bool:
    """Whether one is the other's JSON."""
    return isinstance(held.original, Mapping) != isinstance(other.original, Mapping) and _is_equal(held, other)
