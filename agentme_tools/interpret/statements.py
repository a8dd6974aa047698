"""Evaluating statements."""

from collections.abc import Callable
from typing import Any

from agentme_tools.interpret import (
    branching,
    calls,
    conditions,
    containers,
    definitions,
    expressions,
    functions,
    loops,
    paths,
    targets,
)
from agentme_tools.interpret.context import Class, Declared, Frame, Returned
from agentme_tools.interpret.guards import ALWAYS
from agentme_tools.interpret.objects import Access, Item, Mapping, Sequence, StandIn
from agentme_tools.interpret.values import Const, Unknown, Value
from agentme_tools.source import syntax


def _assign(frame: Frame, statement: syntax.Assign) -> None:
    first, owner = statement.targets[0], frame.scope.owner
    if owner and statement.annotation and isinstance(first, syntax.Name):
        declared = functions.annotation(owner.scope, frame.context, statement.annotation)
        owner.declared[first.id] = Declared(frame.place(first), declared, (statement.annotation, owner.scope))
    if statement.value is not None:
        value = frame.evaluate(statement.value)
        if statement.annotation and frame.context.trace is not None:
            functions.declare(frame.scope, frame.context, value, statement.annotation)
        for target in statement.targets:
            targets.assign(frame, target, value)


def _augmented_assign(frame: Frame, statement: syntax.AugmentedAssign) -> None:
    old, change = frame.evaluate(statement.target), frame.evaluate(statement.value)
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
        if isinstance(old, StandIn) and isinstance(change, Sequence) and isinstance(statement.target, syntax.Name):
            old.usage.mutations.append(Access(old.path, "extend", place, context))
        new = expressions.operate(context, statement.operator, old, change, place)
        if context.repeated and isinstance(new, Sequence):
            new.items.append(Item(Unknown(place), spread=True))
    targets.assign(frame, statement.target, new)


def _delete(frame: Frame, statement: syntax.Delete) -> None:
    target = statement.target
    if isinstance(target, syntax.Chain) and isinstance(link := target.links[-1], syntax.Subscript):
        holder, key = expressions.chain(frame, target, stop=-1), frame.evaluate(link.index)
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
    value = Const(None, place) if statement.value is None else frame.evaluate(statement.value)
    if statement.kind == "return" and not calls.never_returns(value):
        frame.returns.append(Returned(value, place, frame.context.guard))
    elif statement.kind in ("break", "continue"):
        frame.loop_exits.append((statement.kind, frame.context.guard, dict(frame.scope.names)))
    frame.alive = False


def _define_class(frame: Frame, statement: syntax.ClassDef) -> None:
    made = Class(statement.name.id, frame.place(statement.name), statement.body, frame.scope, frame.context)
    made.bases = expressions.arguments(frame, statement.bases)
    made.decorators = [frame.evaluate(each) for each in statement.decorators]
    frame.context.run.defined.append(made)
    frame.scope.names[made.name] = made


RULES: dict[type, Callable[[Frame, Any], None]] = {
    syntax.Assign: _assign,
    syntax.AugmentedAssign: _augmented_assign,
    syntax.Delete: _delete,
    syntax.Evaluate: _evaluate,
    syntax.Jump: _jump,
    syntax.Declare: lambda frame, each: frame.scope.declared_outer.update(each.names),
    syntax.Import: lambda frame, each: frame.context.world.run_import(frame.scope, each),
    syntax.FunctionDef: definitions.define_function,
    syntax.ClassDef: _define_class,
    syntax.If: branching.if_statement,
    syntax.Match: branching.match_statement,
    syntax.Try: branching.try_statement,
    syntax.With: branching.with_statement,
    syntax.Loop: loops.loop,
}
