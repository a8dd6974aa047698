"""Evaluating statements."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from agentme_tools.interpret import (
    attributes,
    branching,
    calls,
    conditions,
    containers,
    definitions,
    expressions,
    loops,
    paths,
    state,
)
from agentme_tools.interpret.choices import later, settled
from agentme_tools.interpret.context import Context, Frame, Returned
from agentme_tools.interpret.guards import ALWAYS
from agentme_tools.interpret.values import (
    Builder,
    Const,
    Declared,
    Deferred,
    Instance,
    Item,
    Mapping,
    Mutable,
    Sequence,
    StateField,
    Unknown,
    Value,
    derived,
)
from agentme_tools.source import syntax


def execute(frame: Frame, body: list[syntax.Statement]) -> None:
    for statement in body:
        if not frame.alive:
            return
        _RULES[type(statement)](frame, statement)


def blocks_of(statement: syntax.Statement) -> list[list[syntax.Statement]]:
    """The blocks of a statement that belong to the same scope."""
    if isinstance(statement, syntax.If):
        return [arm.body for arm in statement.arms]
    if isinstance(statement, syntax.Match):
        return [case.body for case in statement.cases]
    if isinstance(statement, syntax.Try):
        return [statement.body, *(each.body for each in statement.handlers), statement.orelse, statement.final]
    if isinstance(statement, syntax.Loop):
        return [statement.body, statement.orelse]
    return [statement.body] if isinstance(statement, syntax.With) else []


def definitions_in(
    body: list[syntax.Statement], owner: str | None = None
) -> Iterator[tuple[syntax.Statement, str | None]]:
    """The statements outside functions, each with the class that it stands in."""
    for statement in body:
        yield statement, owner
        if isinstance(statement, syntax.ClassDef):
            yield from definitions_in(statement.body, statement.name.id)
        for block in blocks_of(statement):
            yield from definitions_in(block, owner)


def assign(frame: Frame, target: syntax.Expr, value: Value) -> None:
    if isinstance(target, syntax.Name):
        _note_variable(frame, target, target.id, value)
        _bind_name(frame, target.id, value)
    elif isinstance(target, syntax.Display):
        _unpack(frame, target, value)
    elif isinstance(target, syntax.Chain):
        holder, link, place = expressions.chain(frame, target, stop=-1), target.links[-1], frame.place(target)
        if isinstance(link, syntax.Attribute):
            _note_variable(frame, link, link.name, value)
            attributes.store_attribute(frame.context, holder, link.name, value, place)
        elif isinstance(link, syntax.Subscript):
            key = expressions.dict_key(frame, link.index)
            if not isinstance(waiting := settled(holder), Deferred) or waiting.cheap or waiting.name:
                containers.store_item(frame.context, holder, key, value, place)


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
    builder = value.builder if isinstance(value, Instance) else value
    if isinstance(builder, Builder) and builder.variable is None:
        builder.variable = (name, frame.place(target))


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

    for index, target in enumerate(targets.items):
        picked = later(frame.context, value, place, partial(part, index=index))
        assign(frame, target.value if isinstance(target, syntax.Starred) else target, picked)


def _assign(frame: Frame, statement: syntax.Assign) -> None:
    first, owner = statement.targets[0], frame.scope.owner
    if owner and statement.annotation and isinstance(first, syntax.Name):
        declared = expressions.annotation(owner.scope, frame.context, statement.annotation)
        owner.declared[first.id] = Declared(frame.place(first), declared)
    if statement.value is not None:
        value = expressions.evaluate(frame, statement.value)
        for target in statement.targets:
            assign(frame, target, value)


def _augmented_assign(frame: Frame, statement: syntax.AugmentedAssign) -> None:
    old, change = expressions.evaluate(frame, statement.target), expressions.evaluate(frame, statement.value)
    place, context = frame.place(statement.target), frame.context
    if isinstance(old, Sequence) and old.kind in ("list", "set") and statement.operator in ("Add", "BitOr"):
        containers.add_items(context, old, containers.items_of(context, change))
        if not isinstance(statement.target, syntax.Chain):
            return
        new: Value = old
    elif isinstance(old, Mapping) and statement.operator == "BitOr":
        containers.merge_into(context, old, change)
        return
    else:
        if isinstance(old, StateField) and isinstance(change, Sequence) and isinstance(statement.target, syntax.Name):
            state.note_mutation(context, old.path, "extend", place)
        new = expressions.operate(context, statement.operator, old, change, place)
        if context.repeated and isinstance(new, Sequence):
            new.items.append(Item(Unknown(place), spread=True))
    assign(frame, statement.target, new)


def _delete(frame: Frame, statement: syntax.Delete) -> None:
    target = statement.target
    if isinstance(target, syntax.Chain) and isinstance(link := target.links[-1], syntax.Subscript):
        holder, key = expressions.chain(frame, target, stop=-1), expressions.evaluate(frame, link.index)
        containers.store_item(frame.context, holder, key, None, frame.place(target))


def _evaluate(frame: Frame, statement: syntax.Evaluate) -> None:
    value = expressions.for_effect(frame, statement.value)
    is_assert_false = isinstance(statement.value, syntax.Constant) and not statement.value.value
    if is_assert_false or calls.never_returns(value):
        frame.alive = False
    elif isinstance(statement.value, syntax.Comparison | syntax.Name):  # Only an `assert` leaves such a statement.
        holds = conditions.truth(frame.context, value).when_true
        frame.scope.names.update(paths.narrowed_names(frame.scope.names, holds or ALWAYS))


def _jump(frame: Frame, statement: syntax.Jump) -> None:
    place = frame.place(statement)
    value = Const(None, place) if statement.value is None else expressions.evaluate(frame, statement.value)
    if statement.kind == "return" and not calls.never_returns(value):
        frame.returns.append(Returned(value, place, frame.context.guard))
    elif statement.kind in ("break", "continue"):
        frame.loop_exits.append((statement.kind, frame.context.guard, dict(frame.scope.names)))
    frame.alive = False


_RULES: dict[type, Callable[[Frame, Any], None]] = {
    syntax.Assign: _assign,
    syntax.AugmentedAssign: _augmented_assign,
    syntax.Delete: _delete,
    syntax.Evaluate: _evaluate,
    syntax.Jump: _jump,
    syntax.Declare: lambda frame, each: frame.scope.declared_outer.update(each.names),
    syntax.Import: lambda frame, each: frame.context.world.run_import(frame.scope, each),
    syntax.FunctionDef: lambda frame, each: definitions.define_function(frame, each),
    syntax.ClassDef: lambda frame, each: definitions.define_class(frame, each),
    syntax.If: lambda frame, each: branching.if_statement(frame, each),
    syntax.Match: lambda frame, each: branching.match_statement(frame, each),
    syntax.Try: lambda frame, each: branching.try_statement(frame, each),
    syntax.With: lambda frame, each: branching.with_statement(frame, each),
    syntax.Loop: lambda frame, each: loops.loop(frame, each),
}
