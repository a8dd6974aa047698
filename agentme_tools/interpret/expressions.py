"""Evaluating expressions."""

from collections.abc import Callable
from functools import partial
from typing import Any

from agentme_tools.files.text import Place
from agentme_tools.interpret import attributes, calls, conditions, containers, definitions, methods, stand_ins
from agentme_tools.interpret.choices import (
    choose,
    combine,
    constant,
    later,
    narrow,
    only,
    options,
    resolve,
    resolve_if_loaded,
    resolved_so_far,
)
from agentme_tools.interpret.context import Context, Frame, Use
from agentme_tools.interpret.guards import ALWAYS, Guard
from agentme_tools.interpret.objects import Item, Mapping, Sequence
from agentme_tools.interpret.values import Argument, Arguments, Choice, Const, Deferred, Unknown, Value
from agentme_tools.source import syntax


def _unknown(frame: Frame, expression: syntax.Expr) -> Value:
    return Unknown(frame.place(expression))


def _constant(frame: Frame, expression: syntax.Constant) -> Value:
    place = frame.place(expression)
    return Const(expression.value, place, (place,) if isinstance(expression.value, str) else ())


def _name(frame: Frame, expression: syntax.Name) -> Value:
    name, context = expression.id, frame.context
    holder = frame.scope.holder_of(name)
    if holder is None:
        return context.world.undefined_name(frame.scope, name, frame.place(expression))
    value = holder.value_of(name, context.moment) if holder.replaced else holder.names[name]
    if holder is not frame.scope and name in holder.module.rebound and isinstance(value, Const):
        changed = Unknown(frame.place(expression))
        changed.identity = (holder, name)
        return changed
    return narrow(value, context.guard) if isinstance(value, Choice) else value


def _formatted_string(frame: Frame, expression: syntax.FString) -> Value:
    place = frame.place(expression)
    parts = [Const(part, place) if isinstance(part, str) else frame.evaluate(part) for part in expression.parts]
    if any(isinstance(part, Unknown) for part in parts):
        return methods.join_text(parts, place)
    return combine(frame.context, parts, place, lambda picked: methods.join_text(picked, place))


def chain(frame: Frame, expression: syntax.Chain, *, for_effect: bool = False, stop: int | None = None) -> Value:
    """Evaluate a chain, or its links up to `stop`."""
    value = frame.evaluate(expression.base)
    file, receiver = frame.scope.file, None
    name = expression.base.id if isinstance(expression.base, syntax.Name) else ""
    start, called_before = expression.start, False
    for link in expression.links[:stop]:
        place = Place(file, expression.start, link.end)
        if isinstance(link, syntax.Attribute):
            receiver, name = value, link.name
            start = link.start if called_before else expression.start
            value = attributes.attribute(frame.context, value, name, place)
            frame.note("attribute", receiver, value, place, name)
        elif isinstance(link, syntax.Call):
            # In a chain of calls each one is placed at its own name, so that it has its own line.
            callee, given, place = value, arguments(frame, link.arguments, value), Place(file, start, link.end)
            value = calls.call(
                frame.context, callee, given, place, for_effect=for_effect and link is expression.links[-1]
            )
            if receiver and ((for_effect and name in methods.MUTATORS) or name == "setdefault"):
                _change_later(resolved_so_far(receiver), value)
            made = Use("call", callee, value, place, frame.context, name, given, receiver)
            frame.context.record(made)
            if frame.context.trace is not None:
                frame.context.trace.calls.append(made)
            receiver, name, called_before = None, "", True
        else:
            whole, index = value, frame.evaluate(link.index)
            pick = partial(_subscript, index=index, place=place)
            receiver, name, value = None, "", later(frame.context, whole, place, pick)
            _change_part_later(resolved_so_far(whole), value)
            frame.note("item", whole, value, place, "", index)
    return value


def _change_part_later(whole: Value, part: Value) -> None:
    """What code does to an item of a deferred list or dict is done once the whole is resolved."""
    if isinstance(whole, Deferred) and not whole.name and isinstance(waiting := part, Deferred):
        whole.changes += (lambda result: waiting.changes and resolve(waiting),)


def _change_later(receiver: Value, call: Value) -> None:
    """A method that changes a deferred list or dict runs once that is resolved."""
    if isinstance(receiver, Deferred) and not receiver.name:
        receiver.changes += (lambda result: resolve(call),)


def _subscript(context: Context, value: Value, index: Value, place: Place) -> Value:
    return containers.subscript(context, value, index, place)


def arguments(frame: Frame, given: list[syntax.Argument], callee: Value | None = None) -> Arguments:
    positional: list[Argument] = []
    keywords: dict[str, Argument] = {}
    complete = True
    for argument in given:
        value, place = frame.evaluate(argument.value), frame.place(argument.value)
        if argument.keyword:
            keywords[argument.keyword] = Argument(value, place)
        elif argument.star == "**":
            mapping = only(value, frame.context.guard)
            stand_ins.note_escape(value, place)
            if callee and _may_go_with_callee(frame.context, mapping, callee):
                mapping = Unknown(place)
            entries = mapping.entries.items() if isinstance(mapping, Mapping) else ()
            for key, entry in entries:
                sure = entry.guard <= frame.context.guard
                keywords[str(key)] = Argument(entry.value if sure else Unknown(place), place)
            complete &= isinstance(mapping, Mapping) and not (mapping.unknown or mapping.covers)
            if isinstance(mapping, Unknown) or (isinstance(mapping, Mapping) and mapping.covers):
                keywords["**"] = Argument(mapping, place)
        elif argument.star and complete:
            for item in containers.items_of(frame.context, value):
                complete &= not (item.many or item.spread) and item.guard <= frame.context.guard
                positional.extend([Argument(item.value, place)] if complete else [])
        elif complete:
            positional.append(Argument(value, place))
    return Arguments(positional, keywords, complete)


def _may_go_with_callee(context: Context, keywords: Value | None, callee: Value) -> bool:
    """In `row.make(**row.options)` both depend on the row, and which keys go with which callee isn't kept."""
    varies = isinstance(keywords, Mapping) and not all(
        each.guard <= context.guard for each in keywords.entries.values()
    )
    return varies and len(options(callee, context.guard)) > 1


def _slice(frame: Frame, expression: syntax.Slice) -> Value:
    place = frame.place(expression)
    bounds = [Const(None, place) if each is None else frame.evaluate(each) for each in expression.bounds]

    def build(picked: list[Value]) -> Value:
        known = [found.value for each in picked if (found := constant(each)) and isinstance(found.value, int | None)]
        return Const(tuple(known), place) if len(known) == len(picked) else Unknown(place, *picked)

    return combine(frame.context, bounds, place, build)


def _display(frame: Frame, expression: syntax.Display) -> Value:
    items: list[Item] = []
    for each in expression.items:
        if isinstance(each, syntax.Starred):
            items.extend(containers.items_of(frame.context, frame.evaluate(each.value)))
        else:
            items.append(Item(frame.evaluate(each)))
    return Sequence(expression.kind, items, frame.place(expression), frame.context)


def _dict_display(frame: Frame, expression: syntax.DictDisplay) -> Value:
    mapping = Mapping(frame.place(expression), frame.context)
    for key, value in zip(expression.keys, expression.values, strict=True):
        if key is None:
            containers.merge_into(frame.context, mapping, frame.evaluate(value))
        else:
            containers.put(frame.context, mapping, dict_key(frame, key), frame.evaluate(value))
    return mapping


def dict_key(frame: Frame, expression: syntax.Expr) -> Value:
    """A named constant is shown where it is used as a key; an argument is still shown where it is passed."""
    key = frame.evaluate(expression)
    name = expression.base if isinstance(expression, syntax.Chain) else expression
    if not isinstance(name, syntax.Name) or frame.scope.holder_of(name.id) is not frame.scope.module:
        return key
    known = resolve_if_loaded(key)
    if not (isinstance(known, Const) and known.firm):
        return key
    moved = Const(known.value, frame.place(expression), known.literals)
    moved.member = known.member
    return moved


def _under(frame: Frame, guard: Guard, expression: syntax.Expr) -> Value:
    outer, frame.context = frame.context, frame.context.under(guard)
    value = frame.evaluate(expression)
    frame.context = outer
    return value


def _conditional(frame: Frame, expression: syntax.Conditional) -> Value:
    outcome = conditions.truth(frame.context, frame.evaluate(expression.test))
    sides = zip(outcome, (expression.body, expression.orelse), strict=True)
    return choose(
        [(side, _under(frame, side, each)) for side, each in sides if side is not None], frame.place(expression)
    )


def _boolean(frame: Frame, expression: syntax.Boolean) -> Value:
    """Each operand but the last is the result if it ends the evaluation."""
    results: list[tuple[Guard, Value]] = []
    going_on = ALWAYS
    for operand in expression.operands[:-1]:
        value = _under(frame, going_on, operand)
        outcome = conditions.truth(frame.context.under(going_on), value)
        ends, continues = outcome if expression.operator == "or" else outcome.negated()
        if ends is not None:
            results.append((going_on | ends, narrow(value, ends)))
        if continues is None:
            break
        going_on |= continues
    else:
        results.append((going_on, _under(frame, going_on, expression.operands[-1])))
    return choose(results, frame.place(expression))


def _comparison(frame: Frame, expression: syntax.Comparison) -> Value:
    operands, place = [frame.evaluate(each) for each in expression.operands], frame.place(expression)
    if len(operands) > 2:
        return Unknown(place, *operands, kind="bool")
    if expression.operators[0] in ("In", "NotIn"):
        frame.note("contains", operands[1], operands[1], place, "", operands[0])
    if expression.operators[0] in ("In", "NotIn", "Equal", "NotEqual"):
        frame.note("compare", operands[0], operands[0], place, "", operands[1])
    outcome = conditions.compare(frame.context, expression.operators[0], operands[0], operands[1], place)
    return conditions.as_value(outcome, place, *operands)


def operate(context: Context, operator: str, left: Value, right: Value, place: Place) -> Value:
    return combine(
        context, [left, right], place, lambda pair: methods.binary(context, operator, pair[0], pair[1], place)
    )


def _operation(frame: Frame, expression: syntax.Operation) -> Value:
    value = frame.evaluate(expression.operands[0])
    for operator, operand in zip(expression.operators, expression.operands[1:], strict=True):
        left, right, place = value, frame.evaluate(operand), frame.place(expression)
        value = operate(frame.context, operator, left, right, place)
        frame.note("operand", left, value, place, operator, right)
        frame.note("operand", right, value, place, operator, left)
    return value


def _unary(frame: Frame, expression: syntax.Unary, *, for_effect: bool = False) -> Value:
    inner, place = expression.value, frame.place(expression)
    value = chain(frame, inner, for_effect=for_effect) if isinstance(inner, syntax.Chain) else frame.evaluate(inner)
    if expression.operator == "Not":
        return conditions.as_value(conditions.truth(frame.context, value).negated(), place, value)
    if expression.operator == "Await":
        result = calls.finish(frame.context, value, "await", place)
        frame.note("await", value, result, place)
        return result
    if expression.operator == "Yield":
        frame.yields.append((value, frame.context))
        return Unknown(place)
    if expression.operator == "Minus" and isinstance(value, Const) and isinstance(value.value, (int, float)):
        return Const(-value.value, place) if value.firm else Unknown(place, kind="number")
    return Unknown(place, value)


def for_effect(frame: Frame, expression: syntax.Expr) -> Value:
    """Evaluate an expression that stands as a statement."""
    if isinstance(expression, syntax.Chain):
        value = chain(frame, expression, for_effect=True)
        frame.note("discard", value, value, frame.place(expression))
        return value
    if isinstance(expression, syntax.Unary):
        return _unary(frame, expression, for_effect=True)
    return frame.evaluate(expression)


def _walrus(frame: Frame, expression: syntax.Walrus) -> Value:
    value = frame.scope.names[expression.name] = frame.evaluate(expression.value)
    return value


RULES: dict[type, Callable[[Frame, Any], Value]] = {
    syntax.Constant: _constant,
    syntax.Name: _name,
    syntax.Quoted: lambda frame, quoted: frame.evaluate(quoted.value),
    syntax.FString: _formatted_string,
    syntax.Chain: chain,
    syntax.Slice: _slice,
    syntax.Display: _display,
    syntax.DictDisplay: _dict_display,
    syntax.Opaque: _unknown,
    syntax.Starred: _unknown,
    syntax.Conditional: _conditional,
    syntax.Boolean: _boolean,
    syntax.Comparison: _comparison,
    syntax.Operation: _operation,
    syntax.Unary: _unary,
    syntax.Walrus: _walrus,
    syntax.Function: definitions.function,
}
