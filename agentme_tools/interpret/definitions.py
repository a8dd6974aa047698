"""`def`, `lambda`, `class` and their decorators."""

from typing import TypeGuard

from agentme_tools.interpret import calls
from agentme_tools.interpret.choices import later, resolve, resolved_so_far
from agentme_tools.interpret.context import Context, Frame, Function
from agentme_tools.interpret.objects import LibraryObject
from agentme_tools.interpret.values import Argument, Arguments, Deferred, Unknown, Value
from agentme_tools.source import syntax

_BINDINGS = {
    "builtins.staticmethod": "static",
    "builtins.classmethod": "class",
    "builtins.property": "property",
    "functools.cached_property": "property",
}


def function(frame: Frame, facts: syntax.Function) -> Function:
    scope, context = frame.scope, frame.context

    def defaults() -> dict[str, Value]:
        evaluate = Frame(scope, context).evaluate
        return {each.name.id: evaluate(each.default) for each in facts.parameters if each.default}

    made = Function(facts, scope.parent if scope.owner and scope.parent else scope, defaults)
    made.owner, made.defined_at = scope.owner, context.moment
    if not callable(facts.signature):  # Only literals mean the same later.
        _ = made.defaults
    return made


def define_function(frame: Frame, statement: syntax.FunctionDef) -> None:
    facts = statement.function
    if any(isinstance(each, syntax.Chain) and frame.place(each).text.endswith(".setter") for each in facts.decorators):
        return
    value: Value = (plain := function(frame, facts))
    if plain.owner is None:
        frame.context.run.defined.append(plain)
    for expression in reversed(facts.decorators):
        value = _decorate(frame.context, frame.evaluate(expression), value)
    frame.scope.names[facts.name] = value


def _decorate(context: Context, decorator: Value, target: Value) -> Value:
    def apply(inner: Context, chosen: Value) -> Value:
        arguments = Arguments([Argument(target, target.place)], {})
        if not _is_opaque(chosen) or inner.world.library.calls.get(chosen.name):
            result = resolve(calls.call_now(inner, chosen, arguments, target.place))
            if not _is_opaque(result):
                return result
            chosen = chosen if _is_opaque(chosen) else result
        assert isinstance(chosen, Unknown)
        plain = resolve(target)
        if not isinstance(plain, Function):
            return plain
        # A decorator from outside is taken to keep the function, which notes it in `decorators`.
        return plain.changed(
            binding=_BINDINGS.get(chosen.name or "", plain.binding), decorators=(chosen, *plain.decorators)
        )

    decorator = resolved_so_far(decorator)
    if isinstance(decorator, Deferred) and (decorator.cheap or context.world.is_eager(decorator)):
        decorator = resolve(decorator)
    return later(context, decorator, target.place, apply)


def _is_opaque(value: Value) -> TypeGuard[Unknown]:
    return isinstance(value, Unknown) and not isinstance(value, LibraryObject)
