"""Lists, tuples, sets and dicts: reading, changing and iterating them."""

from collections.abc import Iterable

from agentme_tools.files.text import Place
from agentme_tools.interpret import classes, limits, stand_ins
from agentme_tools.interpret.choices import choose, constant, for_each, narrow, options, overridden, resolved_so_far
from agentme_tools.interpret.conditions import filled_elsewhere
from agentme_tools.interpret.context import Class, Context
from agentme_tools.interpret.guards import ALWAYS, Condition, Guard, exclusive
from agentme_tools.interpret.objects import (
    Access,
    Entry,
    Instance,
    Item,
    LibraryObject,
    Mapping,
    Mutable,
    Sequence,
    StandIn,
    library_object,
)
from agentme_tools.interpret.values import Argument, Arguments, Const, CutOff, Deferred, Unknown, Value, derived


def sequence(context: Context, values: Iterable[Value], place: Place, kind: str = "list") -> Sequence:
    return Sequence(kind, [Item(value) for value in values], place, context)


def items_of(context: Context, value: Value) -> list[Item]:
    """What iterating gives. An unknown stretch is one `spread` item."""
    items = [
        item._replace(guard=item.guard | guard) if guard else item
        for guard, option in options(value, context.guard)
        for item in _items_of(context, option)
        if not exclusive(item.guard, context.guard)
    ]
    context.run.steps_left -= len(items) // 10
    return items if len(items) <= limits.ITEMS else [Item(CutOff(value.place, "it has too many items"), spread=True)]


def _items_of(context: Context, value: Value) -> list[Item]:
    if isinstance(value, (Sequence, Mapping)) and filled_elsewhere(value):
        return [Item(Unknown(value.place), spread=True)]
    if isinstance(value, Sequence):
        return value.items
    if isinstance(value, Mapping):
        stand_ins.note_escape(value, value.place)
        unknown = [*value.unknown, *([Unknown(value.place)] if value.covers else [])]
        keys = [Item(entry.key, entry.guard) for entry in value.entries.values()]
        return [*keys, *(Item(Unknown(each.place, each), spread=True) for each in unknown)]
    if isinstance(value, Class) and (members := classes.enum_members(value)):
        return [Item(member) for member in members.values()]
    if isinstance(value, Instance) and classes.extends(value.owner, "typing", "NamedTuple"):
        return [Item(attribute) for attribute in value.attributes.values()]
    if isinstance(value, Const) and value.value is None:
        return []
    if isinstance(value, Const) and isinstance(value.value, str) and value.firm:
        return [Item(Const(letter, value.place)) for letter in value.value]
    if isinstance(value, LibraryObject) and (items := value.items(context)) is not None:
        return items
    return [Item(value, spread=True)]


def element_of(item: Item) -> Value:
    return derived(item.value, "[]", item.value.place) if item.spread else item.value


def fixed_items(context: Context, value: Value) -> list[Value] | None:
    return Sequence("list", items_of(context, value), value.place, context).fixed(context.guard)


def change_guard(context: Context, target: Mutable) -> Guard:
    """The conditions that a change to an object is made under, beyond those that it exists under."""
    return context.guard - target.made_in.guard if context.guard else ALWAYS


def outlives_trace(context: Context, target: Mutable) -> bool:
    """A traced call may run at any time or never, so its changes to longer-lived objects are no certain facts."""
    return context.trace is not None and target.made_in.trace is not context.trace


def forget_contents(target: Value, cause: Value) -> None:
    """Something that wasn't followed may have changed a list or dict."""
    if isinstance(target, Sequence) and target.kind != "tuple":
        target.items.append(Item(Unknown(cause.place, cause), spread=True))
    elif isinstance(target, Mapping) and not target.is_stand_in:
        target.unknown.append(cause)
    elif isinstance(target, Deferred) and not target.name:
        target.changes += (lambda result: forget_contents(result, cause),)


def add_items(context: Context, target: Sequence, items: list[Item]) -> None:
    if outlives_trace(context, target) or len(target.items) > limits.ITEMS:
        forget_contents(target, Unknown(target.place))
        return
    guard, many = change_guard(context, target), context.repeated and not target.made_in.repeated
    target.items.extend(item._replace(guard=item.guard | guard, many=item.many or many) for item in items)


def put(context: Context, target: Mapping, key: Value, value: Value) -> None:
    if outlives_trace(context, target):
        forget_contents(target, Unknown(key.place))
        return
    if isinstance(value, Deferred) and context.trace is None:
        value.is_distinct = True  # A table's rows stay apart when an unknown key picks one.
    for condition, option in options(key, context.guard):
        guard = change_guard(context, target) | condition
        if not isinstance(option, Const):
            target.unknown.append(option)
            target.entries[option] = Entry(option, value, guard)
        elif (old := target.entries.get(option.value)) is None:
            target.entries[option.value] = Entry(option, value, guard)
        else:
            target.entries[option.value] = Entry(option, overridden(old.value, value, guard), old.guard & guard)


def merge_into(context: Context, target: Mapping, source: Value) -> None:
    """`target.update(source)`."""
    for guard, option in options(source, context.guard):
        inner = context.under(guard)
        if isinstance(option, Mapping):
            for entry in list(option.entries.values()):
                put(inner.under(entry.guard), target, entry.key, entry.value)
            target.unknown.extend(option.unknown[:1])
            target.covers = target.covers or option.covers
        elif isinstance(option, Sequence):
            for item in list(option.items):
                pair = None if item.spread else fixed_items(inner, item.value)
                if pair and len(pair) == 2:
                    put(inner.under(item.guard), target, pair[0], pair[1])
                else:
                    target.unknown.append(item.value)
        elif not (isinstance(option, Const) and option.value is None):
            target.unknown.append(option)


def mapping_from(context: Context, arguments: Arguments, place: Place) -> Mapping:
    """`dict(*arguments)`."""
    mapping = Mapping(place, context)
    for argument in arguments.positional:
        merge_into(context, mapping, argument.value)
    for name, argument in arguments.keywords.items():
        if name != "**":
            put(context, mapping, Const(name, argument.place), argument.value)
    if not arguments.complete:
        mapping.unknown.append(Unknown(place))
    return mapping


def copied(context: Context, value: Value, place: Place) -> Value:
    value = resolved_so_far(value)
    if isinstance(value, Sequence):
        return Sequence(value.kind, list(items_of(context, value)), place, context)
    if isinstance(value, Mapping):
        twin = Mapping(place, context)
        twin.entries, twin.unknown = dict(value.entries), list(value.unknown)
        twin.covers, twin.owner = value.covers, value.owner
        return twin
    if isinstance(value, StandIn):
        return Sequence("copy", [Item(value, spread=True)], place, context)
    return value


def look_up(context: Context, mapping: Mapping, key: Value, place: Place, style: str, default: Value | None) -> Value:
    def one(inner: Context, option: Value) -> Value:
        if not isinstance(option, Const):
            stand_ins.note_comparison("In", option, mapping, place)
            stand_ins.note_escape(mapping, place)
            open_ended = mapping.unknown or mapping.covers or not mapping.entries
            rest: list[Value] = (
                [Unknown(place, option, *mapping.unknown)] if open_ended else [default] if default else []
            )
            return _any_of(option, mapping, rest, place)
        entry = mapping.entries.get(option.value)
        if entry and exclusive(entry.guard, inner.guard):
            entry = None
        if entry and mapping.is_stand_in and mapping.covers:
            mapping.covers.read_back.add(option.value)
        if entry and entry.guard <= inner.guard:
            return narrow(entry.value, inner.guard)
        missing: Value | None = default
        if mapping.covers and isinstance(option.value, str):
            missing = stand_ins.read(
                mapping.covers, Access((option.value,), style, place, inner, option, mapping.is_stand_in)
            )
        elif mapping.unknown or filled_elsewhere(mapping):
            missing = Unknown(place, *mapping.unknown)
        if entry is None:
            return missing or Unknown(place)
        return overridden(missing, entry.value, entry.guard) if missing else entry.value

    return for_each(context, key, one)


def _any_of(key: Value, mapping: Mapping, rest: list[Value], place: Place) -> Value:
    """Each entry is the result when an unknown key equals its own."""
    matches = [(Condition(key.subject, name, True), entry) for name, entry in mapping.entries.items()]
    no_match = frozenset(condition.negated() for condition, _ in matches)
    found = [(entry.guard | {condition}, entry.value) for condition, entry in matches]
    return choose([*found, *((no_match, each) for each in rest)], place)


def subscript(context: Context, value: Value, index: Value, place: Place) -> Value:
    if isinstance(value, Mapping):
        return look_up(context, value, index, place, "item", None)
    if isinstance(value, Class):
        members, name = classes.enum_members(value), constant(index, context.guard)
        return members.get(str(name and name.value), Unknown(place)) if members else value
    if (made := library_object(value)) and (found := made.subscript(context, index, place)):
        return found
    if isinstance(value, Unknown) and value.name:
        return _specialised(value, index, place)
    position = constant(index, context.guard) if isinstance(value, (Sequence, Const, StandIn)) else None
    if isinstance(value, StandIn) and position and isinstance(position.value, str):
        return stand_ins.read_part(context, value, position.value, "item", place, position)
    if isinstance(value, StandIn) and position and position.value == (None, None, None):
        return copied(context, value, place)
    if isinstance(value, (Sequence, Const)) and position and (items := fixed_items(context, value)) is not None:
        if isinstance(position.value, int) and -len(items) <= position.value < len(items):
            return items[position.value]
        if isinstance(bounds := position.value, tuple) and bounds[2] != 0:
            if isinstance(value, Sequence):
                return sequence(context, items[slice(*bounds)], place, value.kind)
            return Const(str(value.value)[slice(*bounds)], place)
    result = derived(value, "[]", place, Arguments([Argument(index, index.place)], {}))
    if isinstance(resolved_so_far(index), Const):
        result.identity = (value.subject, "[]", resolved_so_far(index).subject)
    return result


def _specialised(generic: Unknown, index: Value, place: Place) -> Value:
    """`list[str]`, `Literal["a"]`, or an item of something from outside."""
    parts = [item.value for item in index.items] if isinstance(index, Sequence) and index.kind == "tuple" else [index]
    result = derived(generic, "[]", place, Arguments([Argument(part, part.place) for part in parts], {}))
    result.name = f"{generic.name}[]"
    result.identity = (result.name, index.subject)
    return result


def store_item(context: Context, target: Value, key: Value, value: Value | None, place: Place) -> None:
    """`target[key] = value`, or `del target[key]`."""
    for guard, option in options(target, context.guard):
        inner = context.under(guard)
        name = constant(key, inner.guard) if isinstance(option, (Mapping, StandIn)) else None
        style = "delete" if value is None else "assign"
        if isinstance(option, StandIn):
            option.usage.mutations.append(Access((*option.path, str(name.value) if name else "?"), style, place, inner))
        elif isinstance(option, Mapping):
            if option.is_stand_in and option.covers and name:
                option.covers.mutations.append(Access((str(name.value),), style, place, inner))
            if value is not None:
                put(inner, option, key, value)
            elif name and not change_guard(inner, option) and not option.covers:
                option.entries.pop(name.value, None)
            else:
                option.entries.pop(name and name.value, None)
                option.unknown.append(Unknown(place))
        elif isinstance(option, Sequence):
            option.items = [Item(Unknown(place), spread=True)]
