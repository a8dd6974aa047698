"""Running a project's function: binding its arguments, and gathering what it returns."""

from collections.abc import Collection

from agentme_tools.files.text import Place
from agentme_tools.interpret import containers, following, stand_ins
from agentme_tools.interpret.choices import choose, resolved_so_far
from agentme_tools.interpret.context import Activation, Context, Frame, Function, Returned, Scope
from agentme_tools.interpret.objects import CallResult, Instance, Item, Sequence
from agentme_tools.interpret.values import (
    NO_ARGUMENTS,
    Arguments,
    Const,
    Deferred,
    NeverReturns,
    Pending,
    Unknown,
    Value,
    derived,
)
from agentme_tools.source import syntax


def annotation(scope: Scope, context: Context, expression: syntax.Expr) -> Value:
    frame = Frame(scope, context._replace(trace=None))
    return Deferred(lambda: frame.evaluate(expression), frame.place(expression), cheap=False)


def hint(function: Function, context: Context, expression: syntax.Expr) -> Value:
    """An annotation in a function's signature, with the names that were bound when it was defined."""
    return annotation(function.scope, context._replace(moment=function.defined_at), expression)


def declare(scope: Scope, context: Context, value: Value, expression: syntax.Expr) -> None:
    """Note the type that an annotation gives to a value which may be unknown."""
    if context.trace is not None and isinstance(value, Unknown | Deferred):
        context.trace.declared[value.subject] = annotation(scope, context, expression)


def unknown_result(context: Context, callee: Value, arguments: Arguments, place: Place) -> Unknown:
    """The result of a call that can't be followed, which may do anything with what it is given."""
    only_logs = isinstance(callee, Unknown) and callee.step in following.LOGGING_METHODS
    for value in () if only_logs else arguments.values:
        stand_ins.note_escape(value, place)
        for made in following.objects_in(value):
            made.escape(context, callee, value, place)
    result = CallResult(context, callee, arguments, place)
    if isinstance(callee, Unknown):
        result.kind = "text" if callee.step in ("strip", "lower", "upper") else None
        if callee.step == "get" and all(isinstance(each, Const) for each in arguments.values):
            result.identity = (callee.subject, *(each.subject for each in arguments.values))
    return result


def run_function(context: Context, function: Function, arguments: Arguments, place: Place) -> Value:
    given = arguments.after(function.receiver) if function.receiver else arguments
    return _run(context, function, _bind(context, function, given, place), arguments, place)


def run_with_unknown_arguments(
    context: Context, function: Function, defaulted: Collection[syntax.Parameter] = ()
) -> Value:
    """Run as any caller might. Only the parameters in `defaulted` take their default."""
    names: dict[str, Value] = {}
    for position, parameter in enumerate(function.facts.parameters):
        name = parameter.name.id
        if position == 0 and function.receiver:
            names[name] = function.receiver
        elif parameter in defaulted and name in function.defaults:
            names[name] = function.defaults[name]
        else:
            names[name] = unknown_parameter(context, function, parameter)
    return _run(context, function, names, NO_ARGUMENTS, function.place)


def unknown_parameter(context: Context, function: Function, parameter: syntax.Parameter) -> Unknown:
    value = Unknown(Place(function.scope.file, parameter.name.start, parameter.name.end))
    value.parameters, value.step = frozenset({parameter}), parameter.name.id
    if parameter.annotation is not None and parameter.kind in ("positional", "keyword"):
        value.annotation = hint(function, context, parameter.annotation)
    return value


def _bind(context: Context, function: Function, given: Arguments, place: Place) -> dict[str, Value]:
    positional = [each.value for each in reversed(given.positional)]
    keywords = dict(given.keywords)
    names: dict[str, Value] = {}
    for parameter in function.facts.parameters:
        name = parameter.name.id
        if parameter.kind == "*":
            rest = containers.sequence(_inside(context, function), reversed(positional), place, "tuple")
            rest.items.extend([] if given.complete else [Item(Unknown(place), spread=True)])
            names[name], positional = rest, []
        elif parameter.kind == "**":
            names[name] = containers.mapping_from(
                _inside(context, function), Arguments([], keywords, given.complete), place
            )
        elif positional and parameter.kind == "positional":
            names[name] = positional.pop()
        elif name in keywords:
            names[name] = keywords.pop(name).value
        elif given.complete and name in function.defaults:
            names[name] = function.defaults[name]
        else:
            names[name] = unknown_parameter(context, function, parameter)
    return names


def _inside(
    context: Context, function: Function, arguments: Arguments = NO_ARGUMENTS, place: Place | None = None
) -> Context:
    return context._replace(stack=(*context.stack, Activation(function, arguments, place or function.place)))


def _run(context: Context, function: Function, names: dict[str, Value], arguments: Arguments, place: Place) -> Value:
    facts = function.facts
    given = arguments.after(*filter(None, [function.receiver]))
    if cut_off := following.refusal(context, function, given.values, place):
        unknown_result(context, cut_off, given, place)
        for value in arguments.values:
            containers.forget_contents(resolved_so_far(value), cut_off)
        return cut_off
    if sum(activation.function.facts is facts for activation in context.stack) > 1:
        return unknown_result(context, function, given, place)  # Recursion shows nothing new after its second round.
    context.run.executed.add(facts)
    if isinstance(function.receiver, Instance) and context.trace is None:
        function.receiver.methods_run.add(facts)
    scope = Scope(function.scope.file, function.scope)
    scope.names, scope.is_traced = names, context.trace is not None
    frame = Frame(scope, _inside(context, function, arguments, place))
    frame.execute(facts.body)
    if frame.alive:
        frame.returns.append(Returned(Const(None, function.place), function.place, frame.context.guard, implicit=True))
    if context.trace is not None:
        context.trace.returns.extend((len(context.stack), facts, each) for each in frame.returns)
    if facts.is_generator:
        return _generator(frame, function, place)
    if not frame.returns:
        return NeverReturns(place) if not _is_abstract(facts) else unknown_result(context, function, arguments, place)
    if not facts.body and function.owner:
        return derived(function, "()", place, arguments)
    result = choose([(each.guard - context.guard, each.value) for each in frame.returns], place)
    if facts.returns:
        declare(function.scope, context, result, facts.returns)
    return Pending("await", result, place) if facts.is_async else result


def _is_abstract(facts: syntax.Function) -> bool:
    """A method that only raises stands for its overrides."""
    return len(facts.body) == 1 and bool(facts.parameters) and facts.parameters[0].name.id in ("self", "cls")


def _generator(frame: Frame, function: Function, place: Place) -> Value:
    outer = frame.context._replace(guard=frozenset())
    if any(each.is_from("contextlib", "contextmanager", "asynccontextmanager") for each in function.decorators):
        return Pending("with", choose([(inner.guard, value) for value, inner in frame.yields], place), place)
    return Sequence(
        "generator", [Item(value, inner.guard, inner.repeated) for value, inner in frame.yields], place, outer
    )
