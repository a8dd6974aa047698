"""The methods of strings, lists and dicts, and operators."""

import operator
import re
from collections.abc import Callable
from string import Formatter
from typing import Any

from agentme_tools.files.text import Place
from agentme_tools.interpret import containers, limits, stand_ins
from agentme_tools.interpret.choices import combine, constant, resolved_so_far
from agentme_tools.interpret.context import Context
from agentme_tools.interpret.objects import Access, Item, Mapping, Sequence, StandIn, library_object
from agentme_tools.interpret.values import Argument, Arguments, Const, Unknown, Value, derived

TEXT_METHODS = frozenset(
    "capitalize casefold format join lower lstrip removeprefix removesuffix replace rstrip strip title upper".split()
)
_OTHER_STRING_METHODS = frozenset("endswith isdigit partition rpartition rsplit split splitlines startswith".split())
MUTATORS = frozenset("add append clear discard extend insert pop remove reverse setdefault sort update".split())
STAND_IN_METHODS = MUTATORS | (TEXT_METHODS - {"title", "format"}) | {"get", "copy", "_asdict"}
MAPPING_METHODS = frozenset("clear copy get items keys pop setdefault update values _asdict _replace".split())
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Subtract": operator.sub,
    "Multiply": operator.mul,
    "FloorDivide": operator.floordiv,
    "Modulo": operator.mod,
}
_UNSAFE_FORMAT = re.compile(r"\{[^}]*(?:\d{4}|[{.\[])")
_UNSAFE_PERCENT = re.compile(r"%[^a-zA-Z%]*(?:\d{4}|\*)")
"""Such formats could reach into objects or fill the memory."""


def call_method(context: Context, receiver: Value, name: str, arguments: Arguments, place: Place) -> Value:
    name = context.world.library.synonyms.get(name, name)
    if isinstance(receiver, Mapping):
        return _mapping_method(context, receiver, name, arguments, place)
    if isinstance(receiver, Sequence):
        return _sequence_method(context, receiver, name, arguments, place)
    if isinstance(receiver, StandIn):
        return _stand_in_method(context, receiver, name, arguments, place)
    values = arguments.values
    if name == "join" and len(values) == 1:
        joined = (
            containers.fixed_items(context, values[0]) if isinstance(resolved_so_far(values[0]), Sequence) else None
        )
        if joined is None:
            return Unknown(place, *values, kind="text")
        values = joined
    return combine(
        context, values, place, lambda picked: _string_method(context, receiver, name, arguments, picked, place)
    )


def _string_method(
    context: Context, text: Value, name: str, given: Arguments, values: list[Value], place: Place
) -> Value:
    unknown = Unknown(place, *values, kind="text" if name in TEXT_METHODS else None)
    plain = [each.value for each in (text, *values) if isinstance(each, Const) and each.firm]
    if len(plain) <= len(values) and isinstance(template := formatted(text), str):
        return made_of(unknown, *_pieces(template, name, given, values, place))
    if len(plain) <= len(values) or not isinstance(plain[0], str) or name not in TEXT_METHODS | _OTHER_STRING_METHODS:
        return unknown
    if name == "format" and _UNSAFE_FORMAT.search(plain[0]):
        return unknown
    count = len(given.positional)
    keywords = dict(zip(given.keywords, plain[1 + count :], strict=False))
    try:
        result = getattr(plain[0], name)(*([plain[1:]] if name == "join" else plain[1 : 1 + count]), **keywords)
    except (TypeError, ValueError, LookupError):
        return unknown
    if isinstance(result, list | tuple):
        return containers.sequence(context, (Const(part, place) for part in result), place)
    return (
        unknown
        if isinstance(result, str) and len(result) > limits.TEXT_LENGTH
        else made_of(Const(result, place), text, *values)
    )


def _pieces(text: str, method: str, given: Arguments, values: list[Value], place: Place) -> list[Value]:
    """What `join` or `format` puts together, where not all of it is known."""
    if method == "join":
        return [piece for value in values for piece in (Const(text, place), value)][1:]
    named = dict(zip(given.keywords, values[len(given.positional) :], strict=False))
    try:
        fields = list(Formatter().parse(text)) if method == "format" else []
    except ValueError:
        return []
    pieces: list[Value] = []
    for literal, field, spec, conversion in fields:
        pieces.append(Const(literal, place))
        if field is not None:
            pieces.append(named[field] if field in named and not (spec or conversion) else Unknown(place))
    return pieces


def _stand_in_method(context: Context, field: StandIn, name: str, arguments: Arguments, place: Place) -> Value:
    key = constant(arguments.value(0), context.guard) if name == "get" else None
    if key and isinstance(key.value, str):
        return stand_ins.read_part(context, field, key.value, "get", place, key)
    if name == "copy":
        return containers.copied(context, field, place)
    if name == "_asdict":
        return field
    if name in MUTATORS:
        field.usage.mutations.append(Access(field.path, name, place, context))
    result = derived(derived(field, name, place), "()", place, arguments)
    result.kind = "text" if name in TEXT_METHODS else None
    return result


def _sequence_method(context: Context, target: Sequence, name: str, arguments: Arguments, place: Place) -> Value:
    first = arguments.value(0)
    if name == "copy":
        return containers.copied(context, target, place)
    if name in ("append", "add") and first:
        containers.add_items(context, target, [Item(first)])
    elif name in ("extend", "update") and first:
        containers.add_items(context, target, containers.items_of(context, first))
    elif name == "insert" and len(arguments.positional) == 2:
        containers.add_items(context, target, [Item(arguments.positional[1].value)])
        position = constant(first, context.guard)
        if position and isinstance(position.value, int):
            target.items.insert(position.value, target.items.pop())
        else:
            containers.forget_contents(target, Unknown(place))
    elif name in MUTATORS:
        target.items = [Item(Unknown(place, *(item.value for item in target.items)), spread=True)]
        return Unknown(place, target.items[0].value)
    else:
        return derived(derived(target, name, place), "()", place, arguments)
    return Const(None, place)


def _mapping_method(context: Context, target: Mapping, name: str, arguments: Arguments, place: Place) -> Value:
    key, default = arguments.value(0), arguments.value(1, "default") or Const(None, place)
    if name in ("get", "pop", "setdefault") and key:
        found = containers.look_up(context, target, key, place, "get", default)
        if name == "pop":
            containers.store_item(context, target, key, None, place)
        elif name == "setdefault":
            containers.put(context, target, key, found)
        return found
    if name in ("copy", "_asdict", "_replace"):
        twin = containers.copied(context, target, place)
        changes = arguments.value(None, "update")
        if isinstance(twin, Mapping) and (changes or name == "_replace"):
            containers.merge_into(context, twin, changes or containers.mapping_from(context, arguments, place))
        elif arguments.values and arguments.keywords.keys() - {"deep", "mode"}:
            return Unknown(place)
        return twin
    if name == "update":
        changes = containers.mapping_from(context, arguments, place)
        for entry in changes.entries.values():
            containers.store_item(context.under(entry.guard), target, entry.key, entry.value, place)
        target.unknown.extend(changes.unknown)
        target.covers = target.covers or changes.covers
        return Const(None, place)
    if name == "clear":
        target.entries.clear()
        target.unknown.append(Unknown(place))
        return Const(None, place)
    keys = containers.items_of(context, target)
    if name == "keys":
        return Sequence("list", keys, place, context)
    pairs = [
        Item(entry.value if name == "values" else containers.sequence(context, entry[:2], place, "tuple"), entry.guard)
        for entry in target.entries.values()
    ]
    return Sequence("list", [*pairs, *(item for item in keys if item.spread)], place, context)


def formatted(value: Value) -> str | None:
    """What `str` and an f-string make of a value."""
    if not (isinstance(value, Const) and value.firm):
        return None
    return value.member.text if value.member else str(value.value)


def join_text(parts: list[Value], place: Place) -> Value:
    texts = [text for part in parts if (text := formatted(part)) is not None]
    if len(texts) < len(parts) or sum(map(len, texts)) > limits.TEXT_LENGTH:
        return made_of(Unknown(place, *parts, kind="text"), *parts)
    whole = parts[0] if len(parts) == 1 else None
    literals = whole.literals if isinstance(whole, Const) and whole.value == texts[0] else ()
    return made_of(Const("".join(texts), place, literals), *parts)


def made_of(text: Value, *parts: Value) -> Value:
    text.parts = parts
    return text


def binary(context: Context, name: str, left: Value, right: Value, place: Place) -> Value:
    """An operator on two resolved values."""
    for made in filter(None, map(library_object, (left, right))):
        if found := made.operate(context, name, left, right, place):
            return found
    if name in ("Add", "BitOr") and any(isinstance(each, Sequence) and each.kind != "copy" for each in (left, right)):
        kind = next(each.kind for each in (left, right) if isinstance(each, Sequence) and each.kind != "copy")
        return Sequence(
            kind, [*containers.items_of(context, left), *containers.items_of(context, right)], place, context
        )
    if name == "BitOr" and (isinstance(left, Mapping) or isinstance(right, Mapping)):
        return containers.mapping_from(context, Arguments([Argument(left, place), Argument(right, place)], {}), place)
    if (folded := _fold(context, name, left, right)) is not None:
        return made_of(Const(folded, place), left, right)
    result = derived(left, name, place, Arguments([Argument(right, right.place)], {}))
    kinds = {_scalar_kind(left), _scalar_kind(right)}
    result.kind = "text" if "text" in kinds and name in ("Add", "Modulo") else None
    if "number" in kinds and "text" not in kinds and name in ("Add", "Subtract", "Divide", "FloorDivide"):
        result.kind = "number"
    return result


def _fold(context: Context, name: str, left: Value, right: Value) -> str | int | float | None:
    if not (isinstance(left, Const) and left.firm and name in _ARITHMETIC):
        return None
    operands = containers.fixed_items(context, right) if isinstance(right, Sequence) else [right]
    constants = [found.value for each in operands or () if (found := constant(each, context.guard))]
    if not operands or len(constants) < len(operands):
        return None
    texts = [each for each in (left.value, *constants) if isinstance(each, str)]
    if texts and (name == "Multiply" or (name == "Modulo" and _UNSAFE_PERCENT.search(texts[0]))):
        return None
    try:
        result = _ARITHMETIC[name](left.value, tuple(constants) if isinstance(right, Sequence) else constants[0])
    except (TypeError, ValueError, ArithmeticError):
        return None
    if isinstance(result, str):
        return result if len(result) <= limits.TEXT_LENGTH else None
    return result if isinstance(result, int | float) and abs(result) < 2**63 else None


def _scalar_kind(value: Value) -> str | None:
    if isinstance(value, Const):
        return "text" if isinstance(value.value, str) else "number" if isinstance(value.value, int | float) else None
    return value.kind if isinstance(value, Unknown) else None
