"""`if`, `match`, `try` and `with`."""

from collections.abc import Callable, Iterable
from functools import partial

from agentme_tools.interpret import blocks, calls, conditions, containers, expressions, paths, targets
from agentme_tools.interpret.choices import resolved_so_far
from agentme_tools.interpret.conditions import Outcome
from agentme_tools.interpret.context import Catch, Frame, Function
from agentme_tools.interpret.guards import ALWAYS, Condition
from agentme_tools.interpret.paths import Path
from agentme_tools.interpret.values import Deferred, Unknown, Value
from agentme_tools.source import syntax

_Arm = tuple[Callable[[], Outcome], list[syntax.Statement]]
_PLAIN_CALLS = ([syntax.Call], [syntax.Attribute, syntax.Call])


def if_statement(frame: Frame, statement: syntax.If) -> None:
    first = statement.arms[0]
    if (
        first.test
        and frame.place(first.test).text.endswith("TYPE_CHECKING")
        and isinstance(first.test, syntax.Name | syntax.Chain)
    ):
        before = set(frame.scope.names)
        frame.execute(first.body)
        if len(statement.arms) == 1:
            frame.scope.typing_only |= frame.scope.names.keys() - before
        return

    def decide(test: syntax.Expr | None) -> Outcome:
        return conditions.truth(frame.context, frame.evaluate(test)) if test else conditions.certain(True)

    _first_that_holds(frame, ((partial(decide, arm.test), arm.body) for arm in statement.arms))


def match_statement(frame: Frame, statement: syntax.Match) -> None:
    subject, place = frame.evaluate(statement.subject), frame.place(statement.subject)

    if any(case.values is None for case in statement.cases):
        frame.note("match", subject, subject, place)

    def decide(case: syntax.Case) -> Outcome:
        for name in case.captures:
            frame.scope.names[name] = Unknown(place, subject) if case.values is None else subject
        outcome = conditions.certain(True) if case.values is not None else conditions.undecided(object())
        if case.values:
            values = containers.sequence(frame.context, [frame.evaluate(each) for each in case.values], place, "tuple")
            test = conditions.as_value(conditions.compare(frame.context, "In", subject, values, place), place)
            outcome = conditions.truth(frame.context, test)
        if case.guard is None or outcome.when_true is None:
            return outcome
        frame.evaluate(case.guard)
        return conditions.undecided(object())

    _first_that_holds(frame, ((partial(decide, case), case.body) for case in statement.cases))


def _first_that_holds(frame: Frame, arms: Iterable[_Arm]) -> None:
    start, returns_before = Path(frame.context.guard, frame.scope.names), len(frame.returns)
    rest: Path | None = start
    ends: list[Path] = []
    for decide, body in arms:
        if rest is None:
            break
        frame.scope.names, frame.context = rest.names, frame.context.guarded_by(rest.guard)
        when_true, when_false = decide()
        if when_true is not None and when_false is None and rest is start:
            return frame.execute(body)
        if when_true is not None:
            ends += paths.follow(frame, rest, when_true, partial(frame.execute, body))
            rest = None if when_false is None else Path(rest.guard | when_false, rest.names)
    if rest is not start:
        paths.join(frame, start, [*ends, *([rest] if rest else [])], returns_before)
    return None


def try_statement(frame: Frame, statement: syntax.Try) -> None:
    if not statement.handlers or _only_imports(statement.body):
        frame.execute([*statement.body, *statement.orelse])
    else:
        _try_with_handlers(frame, statement)
    if statement.final:
        was_alive, frame.alive = frame.alive, True
        frame.execute(statement.final)
        frame.alive &= was_alive


def _only_imports(body: list[syntax.Statement]) -> bool:
    """A fallback for a missing library isn't the code that ships."""
    imports = [isinstance(each, syntax.Import) for each in body]
    return any(imports) and all(is_import or _sets_flag(each) for is_import, each in zip(imports, body, strict=True))


def _sets_flag(statement: syntax.Statement) -> bool:
    return isinstance(statement, syntax.Assign) and isinstance(statement.value, syntax.Constant)


def _try_with_handlers(frame: Frame, statement: syntax.Try) -> None:
    start, returns_before = Path(frame.context.guard, frame.scope.names), len(frame.returns)
    how_it_ends, outer_catches = object(), frame.context.catches
    catches = tuple(
        Catch(
            frame.place(each),
            each.caught and frame.evaluate(each.caught),
            _raises_again(each.body, each.name) or _hands_on(frame, each),
        )
        for each in statement.handlers
    )
    reached = [start]

    def attempt() -> None:
        frame.context = frame.context._replace(catches=(*outer_catches, catches))
        frame.execute(statement.body)
        frame.context = frame.context._replace(catches=outer_catches)
        reached.append(Path(start.guard, dict(frame.scope.names)))
        frame.execute(statement.orelse)

    # Where every handler raises, the body is the only way on, so it runs under no condition of its own.
    can_recover = not all(each.body and _is_raise(each.body[-1]) for each in statement.handlers)
    ends = paths.follow(
        frame, start, frozenset({Condition(how_it_ends, "normally", True)}) if can_recover else ALWAYS, attempt
    )
    midway = Path(start.guard, paths.merged_names(reached, start.guard))
    for handler in statement.handlers:
        if handler.name:
            midway.names[handler.name] = Unknown(frame.place(handler))
        caught = frozenset({Condition(how_it_ends, handler.start, True)})
        ends += paths.follow(frame, midway, caught, partial(frame.execute, handler.body))
    paths.join(frame, start, ends, returns_before)


def _is_raise(statement: syntax.Statement) -> bool:
    return isinstance(statement, syntax.Jump) and statement.kind == "raise"


def _raises_again(body: list[syntax.Statement], name: str | None) -> bool:
    """Whether some path through a handler lets the same exception go on."""
    for statement in body:
        if isinstance(statement, syntax.Jump) and statement.kind == "raise":
            if statement.value is None or (isinstance(statement.value, syntax.Name) and statement.value.id == name):
                return True
        elif any(_raises_again(block, name) for block in blocks.blocks_of(statement)):
            return True
    return False


def _hands_on(frame: Frame, handler: syntax.Handler) -> bool:
    """Whether a handler calls a helper that may raise the exception again."""
    for statement in handler.body if frame.context.trace is not None else ():
        call = statement.value if isinstance(statement, syntax.Evaluate) else None
        if not (isinstance(call, syntax.Chain) and [type(link) for link in call.links] in _PLAIN_CALLS):
            continue
        helper = resolved_so_far(expressions.chain(frame, call, stop=-1))
        if isinstance(helper, Deferred) and "raise" in helper.name:
            return True
        if isinstance(helper, Function):
            names = [each.name.id for each in helper.facts.parameters] or [""]
            if any(_raises_again(helper.facts.body, name) for name in names):
                return True
    return False


def with_statement(frame: Frame, statement: syntax.With) -> None:
    outer_catches, entered = frame.context.catches, []
    for manager, target in zip(statement.managers, statement.targets, strict=True):
        value: Value = frame.evaluate(manager)
        place = frame.place(manager)
        if isinstance(value, Unknown) and value.name == "contextlib.suppress()":
            suppressed = Catch(place, containers.sequence(frame.context, value.arguments.values, place, "tuple"), False)
            frame.context = frame.context._replace(catches=(*frame.context.catches, (suppressed,)))
        if target is not None:
            entered.append((value, bound := calls.finish(frame.context, value, "with", place), place))
            targets.assign(frame, target, bound)
    if frame.context.catches == outer_catches:
        frame.execute(statement.body)
        for value, bound, place in entered:
            frame.note("exit", value, bound, place)
        return None
    start, returns_before = Path(frame.context.guard, frame.scope.names), len(frame.returns)
    succeeds, fails = conditions.undecided(object())
    ends = paths.follow(frame, start, succeeds or ALWAYS, partial(frame.execute, statement.body))
    frame.context = frame.context._replace(catches=outer_catches)
    return paths.join(frame, start, [*ends, Path(start.guard | (fails or ALWAYS), start.names)], returns_before)
