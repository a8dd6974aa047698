"""Resolving deferred values, and working with values that have alternatives."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from threading import local

from agentme_tools.files.text import Place
from agentme_tools.interpret import limits
from agentme_tools.interpret.context import Context
from agentme_tools.interpret.guards import ALWAYS, TRUTHY, Condition, Guard, by_subject, contradicts, exclusive
from agentme_tools.interpret.values import OPEN, Choice, Const, CutOff, Deferred, Unknown, Value

_TOO_MANY = "it has too many alternatives"


class _Resolving(local):
    depth = 0


_resolving = _Resolving()


def resolve(value: Value) -> Value:
    """The value itself, or what it defers. A value that needs itself is unknown."""
    if not isinstance(value, Deferred):
        return value
    if value.result is None:
        if value.compute is None:
            return Unknown(value.place)
        if _resolving.depth >= limits.RESOLVING_DEPTH:
            return CutOff(value.place, "it is defined through too many other values")
        compute, value.compute = value.compute, None
        _resolving.depth += 1
        try:
            value.result = resolve(compute())
            value.parameters = value.result.parameters
            for change in value.changes:
                change(value.result)
        finally:
            _resolving.depth -= 1
    return value.result


def resolve_if_loaded(value: Value) -> Value:
    """As `resolve`, but a value that needs another file stays deferred."""
    return resolve(value) if isinstance(value, Deferred) and value.cheap else value


def resolved_so_far(value: Value) -> Value:
    """A deferred value's result if it has been computed, else the value as it is."""
    return value.result or value if isinstance(value, Deferred) else value


def options(
    value: Value, guard: Guard = ALWAYS, using: Callable[[Value], Value] = resolve
) -> list[tuple[Guard, Value]]:
    """Every alternative that is possible under `guard`, resolved, each with what else must hold for it."""
    resolved = using(value) if type(value) is Deferred else value
    if type(resolved) is not Choice:
        return [(ALWAYS, resolved)]
    if resolved.is_flat and (resolved is value or not guard):
        return _still_possible(resolved, guard) or [(ALWAYS, Unknown(value.place, value))]
    found: list[tuple[Guard, Value]] = []
    pending: list[tuple[Guard, Value, tuple[Hashable, ...]]] = [(ALWAYS, value, ())]
    for _ in range(2 * limits.OPTIONS):
        so_far, option, subjects = pending.pop()
        inner = using(option) if type(option) is Deferred else option
        if type(inner) is not Choice:
            if not (_ruled_out(subjects, inner, guard) or _ruled_out(subjects, inner, so_far)):
                found.append((so_far, inner))
        elif inner not in subjects:  # A late look-up can find the very choice that it is a part of.
            subjects = (*subjects, option.subject, inner.subject, inner)
            known = guard | so_far if so_far else guard
            possible = [(so_far | when, each, subjects) for when, each in inner.options if _possible(when, known)]
            pending.extend(reversed(possible))
        if not pending:
            break
    if pending:
        return [(ALWAYS, CutOff(value.place, _TOO_MANY, value))]
    return found or [(ALWAYS, Unknown(value.place, value))]


def leaves(value: Value) -> list[Value]:
    """All that a value may be, as far as it is computed. Nothing is resolved, and no condition is looked at."""
    if type(value) is Deferred:
        value = value.result or value
    if type(value) is not Choice:
        return [value]
    found, seen, pending = [], {value}, [value]
    while pending:
        for _, option in pending.pop().options:
            if type(option) is Deferred:
                option = option.result or option
            if type(option) is not Choice:
                found.append(option)
            elif option not in seen:
                seen.add(option)
                pending.append(option)
    return found


def only(value: Value | None, guard: Guard = ALWAYS) -> Value | None:
    """The resolved value, if there is no alternative to it."""
    found = options(value, guard) if value is not None else []
    return found[0][1] if len(found) == 1 else None


def constant(value: Value | None, guard: Guard = ALWAYS) -> Const | None:
    found = only(value, guard)
    return found if isinstance(found, Const) and found.firm else None


def text_of(value: Value | None, guard: Guard = ALWAYS) -> str | None:
    found = constant(value, guard)
    return found.value if found and isinstance(found.value, str) else None


def narrow(value: Value, guard: Guard) -> Value:
    """Drop the alternatives that `guard` rules out, without resolving any."""
    if not isinstance(value, Choice) or not guard:
        return value
    kept = _still_possible(value, guard)
    if len(kept) in (0, len(value.options)):
        return value
    if len(kept) == 1:
        return kept[0][1]
    narrowed = Choice(kept, value.place, value.subject)
    narrowed.all_possible_under = guard
    return narrowed


def _still_possible(choice: Choice, guard: Guard) -> list[tuple[Guard, Value]]:
    if not guard or guard is choice.all_possible_under:
        return choice.options
    kept = [option for option in choice.options if _possible(option[0], guard)]
    if choice.subject in by_subject(guard):
        kept = [option for option in kept if not _ruled_out((choice.subject,), option[1], guard)]
    if len(kept) == len(choice.options):
        choice.all_possible_under = guard
    return kept


def narrow_for_good(value: Choice | Deferred, guard: Guard) -> Value:
    """As `narrow`, but what is still deferred loses those alternatives too, once it is resolved."""
    if isinstance(value, Choice) or value.name:
        return narrow(value, guard)
    narrowed = Deferred(lambda: choose(options(value, guard), value.place), value.place, cheap=value.cheap)
    narrowed.home, narrowed.identity = value.home, value.subject
    return narrowed


def option_key(option: Value) -> Hashable:
    """What a condition on a choice compares it with, to speak of this alternative."""
    return option.value if isinstance(option, Const) else option


def _ruled_out(subjects: tuple[Hashable, ...], option: Value, guard: Guard) -> bool:
    """Whether a condition on one of the choices that hold an alternative says that it isn't this one."""
    if not guard or (tested := by_subject(guard)).keys().isdisjoint(subjects):
        return False
    for subject in subjects:
        if (conditions := tested.get(subject)) and (
            contradicts(option.value, True, conditions)
            if isinstance(option, Const)
            else (subject, option, False) in guard
        ):
            return True
    return False


def _possible(condition: Guard, guard: Guard) -> bool:
    if not (condition and guard):
        return True
    tested = by_subject(guard)
    for subject, value, holds in condition:
        if (type(subject) is frozenset and subject <= guard) or (
            subject in tested and contradicts(value, holds, tested[subject])
        ):
            return False
    return True


def choose(alternatives: Iterable[tuple[Guard, Value]], place: Place) -> Value:
    merged: dict[Value, Guard] = {}
    for guard, value in alternatives:
        if type(value) is not Choice:
            merged[value] = merged[value] & guard if value in merged else guard
            continue
        for inner_guard, inner in value.options:
            if not exclusive(guard, inner_guard):
                both = guard | inner_guard
                merged[inner] = merged[inner] & both if inner in merged else both
    vague = [value for value in merged if _is_vague(value)] if len(merged) > limits.VAGUE_OPTIONS else []
    if len(vague) > limits.VAGUE_OPTIONS:
        kinds = {getattr(value, "kind", None) for value in vague}
        anything = Unknown(place, *vague, kind=kinds.pop() if len(kinds) == 1 else None)
        merged[anything] = frozenset.intersection(*(merged.pop(value) for value in vague))
    if len(merged) == 1:
        return next(iter(merged))
    if not merged or len(merged) > limits.OPTIONS:
        return CutOff(place, _TOO_MANY, *merged) if merged else Unknown(place)
    return Choice([(guard, value) for value, guard in merged.items()], place)


def _is_vague(value: Value) -> bool:
    """Alternatives like these multiply in code that edits text, and tell nothing."""
    if isinstance(value, Deferred):
        return not (value.name or value.is_distinct)
    if isinstance(value, Const):
        return isinstance(value.value, str) and (len(value.value) > limits.NAME_LENGTH or "\n" in value.value)
    return isinstance(value, Unknown) and not value.is_distinct


def overridden(old: Value, new: Value, guard: Guard) -> Value:
    """What a slot holds after it was assigned under `guard`."""
    if not guard:
        return new
    otherwise = next(iter(guard)).negated() if len(guard) == 1 else Condition(guard, TRUTHY, False)
    return choose([(guard, new), (frozenset({otherwise}), old)], new.place)


def for_each(context: Context, value: Value, apply: Callable[[Context, Value], Value]) -> Value:
    """Apply an operation to every alternative of a value."""
    if type(value) not in OPEN:
        return apply(context, value)
    found = options(value, context.guard)
    if len(found) == 1:
        return apply(context, found[0][1])
    context.run.steps_left -= len(found) * 4
    if context.run.is_overdrawn:
        return context.cut_off(value.place)
    results = [(guard, apply(context.under(guard), option)) for guard, option in found]
    for _, result in results if context.trace is None else ():
        result.is_distinct |= isinstance(result, Deferred)  # One result for each alternative multiplies nothing.
    return choose(results, value.place)


def later(context: Context, value: Value, place: Place, apply: Callable[[Context, Value], Value]) -> Value:
    """As `for_each`, but a deferred value stays deferred."""
    value = resolved_so_far(value)
    if type(value) is Deferred:
        first, cheap = value, value.cheap
    elif type(value) is not Choice:
        return apply(context, value)
    else:
        found = () if value.is_flat else options(value, context.guard, resolved_so_far)
        if not (waiting := [each for _, each in found if type(each) is Deferred]):
            return for_each(context, value, apply)
        first, cheap = waiting[0], all(each.cheap for each in waiting)
    deferred = Deferred(partial(for_each, context, value, apply), place, cheap=cheap)
    deferred.home = first.home
    return deferred


def combinations(values: list[Value], guard: Guard) -> list[tuple[Guard, list[Value]]] | None:
    """Every compatible way to pick one alternative of each value; None if there are too many."""
    if not any(type(value) in OPEN for value in values):
        return [(ALWAYS, values)]
    picks: list[tuple[Guard, list[Value]]] = [(ALWAYS, [])]
    for value in values:
        picks = [
            (so_far | condition, [*picked, option])
            for so_far, picked in picks
            for condition, option in options(value, guard | so_far if so_far else guard)
        ]
        if len(picks) > limits.COMBINATIONS:
            return None
    return picks


def combine(context: Context, values: list[Value], place: Place, apply: Callable[[list[Value]], Value]) -> Value:
    """Apply an operation to every combination of alternatives, once they are needed."""

    def compute() -> Value:
        picks = combinations(values, context.guard)
        if picks is None or (len(picks) > 1 and context.run.is_overdrawn):
            return CutOff(place, _TOO_MANY, *values)
        context.run.steps_left -= len(picks)
        return choose([(guard, apply(picked)) for guard, picked in picks], place)

    if context.trace is not None and any(isinstance(value, Choice) for value in values):
        return Deferred(compute, place, cheap=False)  # Mostly a message, which nobody will ask for.
    waiting = [each for value in values for each in leaves(value) if type(each) is Deferred]
    return Deferred(compute, place, cheap=all(each.cheap for each in waiting)) if waiting else compute()
