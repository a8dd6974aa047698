"""Deciding tests where that is certain, and saying what holds on each side where it isn't."""

import operator
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret import stand_ins
from agentme_tools.interpret.choices import option_key, options, resolve_if_loaded
from agentme_tools.interpret.context import Class, Context
from agentme_tools.interpret.guards import ALWAYS, HAS_PART, TRUTHY, Condition, Guard, exclusive
from agentme_tools.interpret.objects import Access, Instance, LibraryObject, Mapping, Sequence
from agentme_tools.interpret.values import OPEN, Const, Deferred, Unknown, Value

_OPPOSITES = {
    "NotEqual": "Equal",
    "IsNot": "Is",
    "NotIn": "In",
    "GreaterThanEqual": "LessThan",
    "LessThanEqual": "GreaterThan",
}
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {"LessThan": operator.lt, "GreaterThan": operator.gt}


class Outcome(NamedTuple):
    """What holds when a test is true, and when it is false. None where that side can't happen."""

    when_true: Guard | None
    when_false: Guard | None

    def negated(self) -> "Outcome":
        return Outcome(self.when_false, self.when_true)


_TRUE, _FALSE = Outcome(ALWAYS, None), Outcome(None, ALWAYS)


def certain(result: bool) -> Outcome:
    return _TRUE if result else _FALSE


def undecided(subject: Hashable, value: Hashable = TRUTHY) -> Outcome:
    return Outcome(frozenset({Condition(subject, value, True)}), frozenset({Condition(subject, value, False)}))


def as_value(outcome: Outcome, place: Place, *sources: Value) -> Value:
    if outcome.when_true is None or outcome.when_false is None:
        return Const(outcome.when_false is None, place)
    test = Unknown(place, *sources, kind="bool")
    test.outcomes = (outcome.when_true, outcome.when_false)
    return test


def truth(context: Context, value: Value) -> Outcome:
    when_true, when_false = outcome = decide(context, value, partial(_truth_of, context))
    if when_true is None or when_false is None or not context.guard:
        return outcome
    never_true, never_false = exclusive(when_true, context.guard), exclusive(when_false, context.guard)
    if never_true == never_false:
        return outcome
    return Outcome(None, when_false) if never_true else Outcome(when_true, None)


def decide(context: Context, value: Value, test: Callable[[Value], Outcome]) -> Outcome:
    """Test each alternative. On each side, those that can't get there are ruled out."""
    if type(value) not in OPEN:
        return test(value)
    results = [(guard, option, test(option)) for guard, option in options(value, context.guard, resolve_if_loaded)]
    if len(results) == 1:
        return results[0][2]

    def side(index: int) -> Guard | None:
        reaching = [guard | holds for guard, _, outcome in results if (holds := outcome[index]) is not None]
        if not reaching:
            return None
        ruled_out = {Condition(value.subject, option_key(each), False) for _, each, to in results if to[index] is None}
        return frozenset.intersection(*reaching) | ruled_out

    when_true, when_false = side(0), side(1)
    if when_true is None or when_false is None:
        return certain(when_false is None)
    if not exclusive(when_true, when_false):
        this_test = Condition(object(), TRUTHY, True)
        return Outcome(when_true | {this_test}, when_false | {this_test.negated()})
    return Outcome(when_true, when_false)


def _truth_of(context: Context, value: Value) -> Outcome:
    if isinstance(value, Const) and value.firm:
        return certain(bool(value.value))
    if isinstance(value, LibraryObject):
        return certain(True)
    if isinstance(value, Unknown) and value.outcomes:
        return Outcome(*value.outcomes)
    if isinstance(value, Sequence):
        if any(item.guard <= context.guard and not (item.many or item.spread) for item in value.items):
            return certain(True)
        if not value.items and not filled_elsewhere(value):
            return certain(False)
        return undecided((value, len(value.items)))
    if isinstance(value, Mapping):
        if any(entry.guard <= context.guard for entry in value.entries.values()):
            return certain(True)
        if not (value.entries or value.unknown or value.covers or filled_elsewhere(value)):
            return certain(False)
        return undecided((value, len(value.entries)))
    return undecided(value.subject) if isinstance(value, (Unknown, Deferred, Const)) else certain(True)


def filled_elsewhere(collection: Sequence | Mapping) -> bool:
    """An empty list or dict at a module's top level is a registry: code that wasn't followed may fill it."""
    empty = not (collection.items if isinstance(collection, Sequence) else collection.entries)
    mutable = isinstance(collection, Mapping) or collection.kind != "tuple"
    return empty and mutable and collection.is_global


def compare(context: Context, operator_name: str, left: Value, right: Value, place: Place) -> Outcome:
    if operator_name in _OPPOSITES:
        return compare(context, _OPPOSITES[operator_name], left, right, place).negated()
    stand_ins.note_comparison(operator_name, left, right, place)

    def against(first: Value) -> Outcome:
        return decide(context, right, lambda second: _compare(context, operator_name, first, second))

    return decide(context, left, against)


def _compare(context: Context, operator_name: str, left: Value, right: Value) -> Outcome:
    if operator_name == "In":
        return _contains(context, right, left)
    first, second = (each if isinstance(each, Const) and each.firm else None for each in (left, right))
    if operator_name in _ORDERINGS:
        if first and second and isinstance(first.value, (int, float)) and isinstance(second.value, (int, float)):
            return certain(_ORDERINGS[operator_name](first.value, second.value))
        pair = (left, right) if operator_name == "LessThan" else (right, left)
        return undecided(("<", pair[0].subject, pair[1].subject))
    if first and second:
        return certain(first.value == second.value)
    if fixed := first or second:
        other = right if first else left
        if isinstance(other, LibraryObject) or (isinstance(other, Unknown) and other.kind and fixed.value is None):
            return certain(False)
        if isinstance(other, (Unknown, Deferred, Const)) or (isinstance(other, Instance) and fixed.value is not None):
            return undecided(other.subject, fixed.value)
        return certain(False)
    if isinstance(left, Class) and isinstance(right, Class):
        return certain(left is right)
    return undecided(("==", left.subject, right.subject))


def _contains(context: Context, collection: Value, wanted: Value) -> Outcome:
    open_question = undecided(("in", wanted.subject, collection.subject))
    key = wanted if isinstance(wanted, Const) and wanted.firm else None
    if isinstance(collection, Const) and key and isinstance(collection.value, str) and isinstance(key.value, str):
        return certain(key.value in collection.value) if collection.firm else open_question
    if isinstance(collection, Mapping):
        if collection.covers and key and isinstance(key.value, str):
            stand_ins.read(collection.covers, Access((key.value,), "contains", key.place, context, key))
            if key.value not in collection.entries:
                return undecided((HAS_PART, collection.covers.label, (key.value,)))
        members = [(entry.guard, entry.key) for entry in collection.entries.values()]
        complete = not (collection.unknown or collection.covers or filled_elsewhere(collection))
    elif isinstance(collection, Sequence):
        members = [(item.guard, resolve_if_loaded(item.value)) for item in collection.items if not item.spread]
        complete = collection.complete and not filled_elsewhere(collection)
    else:
        return open_question
    constants = [(guard, each.value) for guard, each in members if isinstance(each, Const)]
    if key is None:
        absent = {Condition(wanted.subject, value, False) for guard, value in constants if guard <= context.guard}
        if complete and len(members) == len(absent) == 1:
            return undecided(wanted.subject, constants[0][1])
        return Outcome(open_question.when_true, frozenset({*(open_question.when_false or ()), *absent}))
    present = [guard for guard, value in constants if value == key.value and not exclusive(guard, context.guard)]
    if any(guard <= context.guard for guard in present):
        return certain(True)
    if not present and complete and len(constants) == len(members):
        return certain(False)
    return undecided(("in", key.subject, collection.subject, len(members)))
