"""Assigning a value to a name, an attribute, an item or several targets."""

from functools import partial

from agentme_tools.interpret import attributes, containers, expressions
from agentme_tools.interpret.choices import later, resolved_so_far
from agentme_tools.interpret.context import Context, Frame
from agentme_tools.interpret.objects import Mutable, library_object
from agentme_tools.interpret.values import Const, Deferred, Unknown, Value, derived
from agentme_tools.source import syntax


def assign(frame: Frame, target: syntax.Expr, value: Value) -> None:
    if isinstance(target, syntax.Name):
        _note_variable(frame, target, target.id, value)
        _bind_name(frame, target.id, value)
    elif isinstance(target, syntax.Display):
        _unpack(frame, target, value)
    elif isinstance(target, syntax.Chain):
        holder, link, place = expressions.chain(frame, target, stop=-1), target.links[-1], frame.place(target)
        frame.note("store", holder, value, place)
        if isinstance(link, syntax.Attribute):
            _note_variable(frame, link, link.name, value)
            attributes.store_attribute(frame.context, holder, link.name, value, place)
        elif isinstance(link, syntax.Subscript):
            key = expressions.dict_key(frame, link.index)
            if not isinstance(waiting := resolved_so_far(holder), Deferred) or waiting.cheap or waiting.name:
                containers.store_item(frame.context, holder, key, value, place)
            else:
                waiting.changes += (partial(containers.store_item, frame.context, key=key, value=value, place=place),)


def _bind_name(frame: Frame, name: str, value: Value) -> None:
    scope = frame.scope
    if name in scope.declared_outer and scope.parent and frame.context.trace is None:
        scope = scope.parent.holder_of(name) or scope.module
        if isinstance(value, Const) and scope.parent is None:
            value = Unknown(value.place)
    if isinstance(value, Mutable) and (scope.parent is None or scope.owner):
        value.is_global = True
    scope.names[name] = value


def _note_variable(frame: Frame, target: syntax.Expr, name: str, value: Value) -> None:
    if (made := library_object(value)) and made.variable is None:
        made.variable = (name, frame.place(target))


def _unpack(frame: Frame, targets: syntax.Display, value: Value) -> None:
    place, count = frame.place(targets), len(targets.items)
    star = next((index for index, each in enumerate(targets.items) if isinstance(each, syntax.Starred)), None)

    def part(context: Context, whole: Value, index: int) -> Value:
        items = containers.fixed_items(context, whole)
        if items is None or (len(items) != count if star is None else len(items) < count - 1):
            return derived(whole, "[]", place)
        if index == star:
            return containers.sequence(context, items[index : len(items) - (count - 1 - index)], place)
        return items[index if star is None or index < star else index - count]

    parts = [later(frame.context, value, place, partial(part, index=index)) for index in range(count)]
    frame.note("unpack", value, value, place, "" if star is None else "*", *parts)
    for target, picked in zip(targets.items, parts, strict=True):
        assign(frame, target.value if isinstance(target, syntax.Starred) else target, picked)
