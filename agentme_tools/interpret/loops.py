"""Loops and comprehensions: unrolled over what is known, and followed once over what isn't."""

from collections.abc import Callable, Iterator
from functools import partial

from agentme_tools.interpret import blocks, conditions, containers, limits, paths, targets
from agentme_tools.interpret.choices import choose, overridden, resolved_so_far
from agentme_tools.interpret.context import Frame, Scope, fresh_condition
from agentme_tools.interpret.objects import Item, Mapping, Sequence
from agentme_tools.interpret.paths import Path
from agentme_tools.interpret.values import Const, Deferred, Unknown, Value
from agentme_tools.source import syntax


def loop(frame: Frame, statement: syntax.Loop) -> None:
    start, returns_before = Path(frame.context.guard, frame.scope.names), len(frame.returns)
    outer_exits, frame.loop_exits = frame.loop_exits, []
    broken: list[Path] = []
    if statement.target is None:
        _while(frame, statement, broken)
    else:
        iterable = frame.evaluate(statement.subject)
        for item in _items(frame, iterable):
            if frame.alive:
                _iterate(frame, statement, item, broken, partial(_bind, frame, statement.target, iterable))
    frame.loop_exits = outer_exits
    if frame.alive:
        frame.execute(statement.orelse)
    paths.join(frame, start, [*paths.here(frame), *broken], returns_before)


def _bind(frame: Frame, target: syntax.Expr, iterable: Value, item: Item) -> None:
    element = containers.element_of(item)
    frame.note("loop", iterable, element, frame.place(target))
    targets.assign(frame, target, element)


def _items(frame: Frame, value: Value) -> Iterator[Item]:
    waiting = resolved_so_far(value)
    if frame.context.trace is not None and isinstance(waiting, Deferred) and not (waiting.cheap or waiting.name):
        value = Unknown(value.place)  # A callback loops over what a call gives; that is hardly ever worth a file.
    items = containers.items_of(frame.context, value)
    if frame.context.trace is not None and len(items) > limits.ROUNDS_IN_TRACE:
        items = [Item(choose([(item.guard, containers.element_of(item)) for item in items], value.place), many=True)]
    for item in items:
        if frame.context.run.is_overdrawn:
            yield Item(frame.context.cut_off(value.place), spread=True)
            return
        frame.context.run.steps_left -= limits.STEPS_PER_ROUND
        yield item


def _while(frame: Frame, statement: syntax.Loop, broken: list[Path]) -> None:
    _loosen(frame, statement.body)
    _carry_over(frame, statement.body)
    outcome = conditions.truth(frame.context, frame.evaluate(statement.subject))
    if outcome.when_true is not None:
        _iterate(frame, statement, Item(Unknown(frame.place(statement.subject)), many=True), broken, lambda each: None)
    if isinstance(statement.subject, syntax.Constant) and statement.subject.value:
        frame.alive = False


def _iterate(
    frame: Frame, statement: syntax.Loop, item: Item, broken: list[Path], bind: Callable[[Item], None]
) -> None:
    many, outer = item.many or item.spread, frame.context
    if many:
        _loosen(frame, statement.body)
    start, returns_before = Path(outer.guard, frame.scope.names), len(frame.returns)
    guard = item.guard | {fresh_condition()} if many else item.guard
    optional = not guard <= start.guard
    frame.context = outer._replace(guard=start.guard | guard, repeated=outer.repeated or many)
    frame.scope.names = dict(start.names) if optional else start.names
    bind(item)
    frame.execute(statement.body)
    exits, frame.loop_exits = frame.loop_exits, []
    frame.context = frame.context._replace(repeated=outer.repeated)
    broken.extend(Path(guard, names) for kind, guard, names in exits if kind == "break")
    ends = [*paths.here(frame), *(Path(guard, names) for kind, guard, names in exits if kind == "continue")]
    paths.join(frame, start, [*ends, *([start] if optional else [])], returns_before)
    if frame.alive and any(kind == "break" for kind, _, _ in exits):
        frame.context = frame.context.under(frozenset({fresh_condition()}))


def _loosen(frame: Frame, body: list[syntax.Statement]) -> None:
    """A constant that the body assigns holds for the first round only."""
    for name in _assigned(body):
        if isinstance(value := frame.scope.names.get(name), Const) and value.firm:
            loose = frame.scope.names[name] = Const(value.value, value.place, value.literals)
            loose.firm = False


def _carry_over(frame: Frame, body: list[syntax.Statement]) -> None:
    """A loop's later rounds see what an earlier one assigned: see `Library.loop_carried`."""
    for statement in body if frame.context.trace is None else ():
        for block in blocks.blocks_of(statement):
            _carry_over(frame, block)
        if not (isinstance(statement, syntax.Assign) and isinstance(statement.value, syntax.Chain)):
            continue
        target, callee = statement.targets[0], frame.place(statement.value).text.partition("(")[0]
        is_carried = callee in frame.context.world.library.loop_carried
        if is_carried and isinstance(target, syntax.Name) and (first := frame.scope.names.get(target.id)):
            is_later = fresh_condition()
            carried = frame.evaluate(statement.value)
            frame.scope.names[target.id] = overridden(first, carried, frozenset({is_later}))


def _assigned(body: list[syntax.Statement]) -> Iterator[str]:
    for statement in body:
        pending = list(statement.targets) if isinstance(statement, syntax.Assign) else []
        pending.extend([statement.target] if isinstance(statement, syntax.AugmentedAssign) else [])
        while pending:
            target = pending.pop()
            if isinstance(target, syntax.Name):
                yield target.id
            pending.extend(target.items if isinstance(target, syntax.Display) else [])
        for block in blocks.blocks_of(statement):
            yield from _assigned(block)


def comprehension(frame: Frame, expression: syntax.Comprehension) -> Value:
    place, context = frame.place(expression), frame.context
    result = Mapping(place, context) if expression.kind == "dict" else Sequence(expression.kind, [], place, context)
    inner = Frame(Scope(frame.scope.file, frame.scope), context)

    def produce() -> None:
        if isinstance(result, Sequence):
            containers.add_items(inner.context, result, [Item(inner.evaluate(expression.element))])
        elif expression.key is None:
            result.unknown.append(Unknown(place))
        else:
            key = inner.evaluate(expression.key)
            containers.put(inner.context, result, key, inner.evaluate(expression.element))

    def run_clause(index: int) -> None:
        if index == len(expression.clauses):
            return produce()
        clause, outer = expression.clauses[index], inner.context
        iterable = inner.evaluate(clause.iterable)
        for item in _items(inner, iterable):
            many = item.many or item.spread
            inner.context = outer.under(item.guard | {fresh_condition()} if many else item.guard)
            inner.context = inner.context._replace(repeated=outer.repeated or many)
            _bind(inner, clause.target, iterable, item)
            if _passes(inner, clause.conditions):
                run_clause(index + 1)
        inner.context = outer
        return None

    run_clause(0)
    return result


def _passes(frame: Frame, tests: list[syntax.Expr]) -> bool:
    for test in tests:
        holds = conditions.truth(frame.context, frame.evaluate(test)).when_true
        if holds is None:
            return False
        frame.context = frame.context.under(holds)
    return True
