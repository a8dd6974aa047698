"""`def`, `lambda`, `class` and their decorators."""

from agentme_tools.interpret import calls, expressions
from agentme_tools.interpret.choices import force, later, settled
from agentme_tools.interpret.context import Context, Frame
from agentme_tools.interpret.values import Argument, Arguments, Class, Deferred, Function, Unknown, Value
from agentme_tools.source import syntax

_BINDINGS = {
    "builtins.staticmethod": "static",
    "builtins.classmethod": "class",
    "builtins.property": "property",
    "functools.cached_property": "property",
}


def function(frame: Frame, facts: syntax.Function) -> Function:
    defaults = {each.name.id: expressions.evaluate(frame, each.default) for each in facts.parameters if each.default}
    scope = frame.scope
    made = Function(facts, scope.parent if scope.owner and scope.parent else scope, defaults)
    made.owner = scope.owner
    return made


def define_function(frame: Frame, statement: syntax.FunctionDef) -> None:
    facts = statement.function
    if any(isinstance(each, syntax.Chain) and frame.place(each).text.endswith(".setter") for each in facts.decorators):
        return
    value: Value = (plain := function(frame, facts))
    if plain.owner is None:
        frame.context.run.defined.append(plain)
    for expression in reversed(facts.decorators):
        value = _decorate(frame.context, expressions.evaluate(frame, expression), value)
    frame.scope.names[facts.name] = value


def _decorate(context: Context, decorator: Value, target: Value) -> Value:
    def apply(inner: Context, chosen: Value) -> Value:
        arguments = Arguments([Argument(target, target.place)], {})
        if not isinstance(chosen, Unknown) or chosen.name == "functools.wraps()":
            result = force(calls.call_now(inner, chosen, arguments, target.place))
            if not isinstance(result, Unknown):
                return result
            chosen = result
        plain = force(target)
        if not isinstance(plain, Function):
            return plain
        # A decorator from outside is taken to keep the function; `Behaviour` trusts only those that it knows.
        return plain.changed(
            binding=_BINDINGS.get(chosen.name or "", plain.binding), decorators=(chosen, *plain.decorators)
        )

    decorator = settled(decorator)
    if isinstance(decorator, Deferred) and (decorator.cheap or context.world.concerns_graphs(decorator)):
        decorator = force(decorator)
    return later(context, decorator, target.place, apply)


def define_class(frame: Frame, statement: syntax.ClassDef) -> None:
    made = Class(statement.name.id, frame.place(statement.name), statement.body, frame.scope, frame.context)
    made.bases = expressions.arguments(frame, statement.bases)
    made.decorators = [expressions.evaluate(frame, each) for each in statement.decorators]
    frame.context.run.defined.append(made)
    frame.scope.names[made.name] = made
