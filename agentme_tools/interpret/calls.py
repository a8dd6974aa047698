"""Calls: binding arguments, running a project's functions, and choosing which can wait."""

from collections.abc import Collection

from agentme_tools.files.text import Place
from agentme_tools.interpret import classes, containers, expressions, methods, state
from agentme_tools.interpret import standard_library as library
from agentme_tools.interpret import statements as statement_rules
from agentme_tools.interpret.choices import choose, for_each, later, options, settled
from agentme_tools.interpret.context import Activation, Context, Frame, Returned, Scope
from agentme_tools.interpret.values import (
    NO_ARGUMENTS,
    Arguments,
    Builder,
    Class,
    Compiled,
    Const,
    Deferred,
    Function,
    Instance,
    Item,
    Method,
    Mutable,
    Partial,
    Pending,
    Sequence,
    Unknown,
    Value,
    derived,
)
from agentme_tools.source import syntax
from agentme_tools.workflow.libraries import langgraph as langgraph_api

_LOGGING_METHODS = ("debug", "info", "warning", "error", "exception", "critical", "print")
_MAX_DEPTH = 16
_MAX_HELPER_DEPTH = 4
_MAX_DEPTH_IN_NODE = 6
_DEPTH_TO_FOLLOW_STATE = 4


class NeverReturns(Unknown):
    """The result of a call that always raises or exits."""


def call(context: Context, callee: Value, arguments: Arguments, place: Place, *, for_effect: bool = False) -> Value:
    """Call now if that can change something that is followed; otherwise when the result is needed."""
    callee = settled(callee)
    is_opaque = isinstance(callee, Unknown) and not callee.name and callee.step not in _LOGGING_METHODS
    if for_effect and is_opaque and context.trace is not None:
        for value in arguments.values:
            containers.forget_contents(settled(value), Unknown(place))
    if not isinstance(callee, Function | Class | Deferred) or _must_run(context, callee, arguments, for_effect):
        return call_now(context, callee, arguments, place)
    if for_effect and isinstance(callee, Deferred) and callee.name not in _LOGGING_METHODS:
        for value in arguments.values:
            containers.forget_contents(settled(value), Unknown(place))
    waiting = callee if isinstance(callee, Deferred) else Deferred(lambda: callee, place, cheap=_is_building(context))
    return later(context, waiting, place, lambda inner, option: _call(inner, option, arguments, place))


def call_now(context: Context, callee: Value, arguments: Arguments, place: Place) -> Value:
    return for_each(context, callee, lambda inner, option: _call(inner, option, arguments, place))


def _must_run(context: Context, callee: Function | Class | Deferred, arguments: Arguments, for_effect: bool) -> bool:
    if any(langgraph_api.builders_in(value) for value in arguments.values):
        return True
    if context.trace is not None:
        return _must_run_in_node(context, callee, arguments, for_effect)
    if context.world.concerns_graphs(callee):
        return True
    if not context.run.follows_effects:
        return isinstance(callee, Function) and callee.facts.name == "__init__"
    if isinstance(callee, Deferred):
        return callee.cheap and ((for_effect and _is_building(context)) or callee.name in methods.MUTATORS)
    if not isinstance(callee, Function):
        return False
    if callee.receiver is not None and callee.facts.stores and isinstance(callee.receiver, Instance):
        return for_effect or _is_building(context)
    may_change = callee.facts.name == "__init__" or any(isinstance(each, Mutable) for each in arguments.values)
    return for_effect and (may_change or _is_building(context) or not methods.MUTATORS.isdisjoint(callee.facts.calls))


def _is_building(context: Context) -> bool:
    """Whether this is a top level or code that builds a graph, where helpers are worth following at once."""
    if context.trace is not None or not context.run.follows_effects:
        return False
    return not context.stack or _builds(context, context.stack[-1].function)


def _builds(context: Context, function: Function) -> bool:
    return function.facts in context.world.graph_functions or not langgraph_api.WIRING_METHODS.isdisjoint(
        function.facts.calls
    )


def _is_too_deep(context: Context, function: Function) -> bool:
    if context.trace is not None:
        return len(context.stack) >= _MAX_DEPTH_IN_NODE
    recent = [*(each.function for each in context.stack[-_MAX_HELPER_DEPTH:]), function]
    is_far_from_graphs = len(recent) > _MAX_HELPER_DEPTH and not any(_builds(context, each) for each in recent)
    return len(context.stack) >= _MAX_DEPTH or (is_far_from_graphs and function.facts.name != "__init__")


def _must_run_in_node(
    context: Context, callee: Function | Class | Deferred, arguments: Arguments, for_effect: bool
) -> bool:
    given = [*arguments.values, *filter(None, [getattr(callee, "receiver", None)])]
    paths = [path for value in given for path in state.paths_in(value)]
    if any(not path or path[0].endswith("_result") for path in paths):
        if len(context.stack) < _DEPTH_TO_FOLLOW_STATE:
            return True
        for value in given:
            state.note_escape(context, value, callee.place)
    if not isinstance(callee, Function):
        return isinstance(callee, Deferred) and callee.cheap and callee.name in methods.MUTATORS
    if callee.scope.is_in_node:
        return True
    changeable = (each for each in map(settled, given) if isinstance(each, Mutable))
    return for_effect and (
        _ends_in_raise(callee.facts) or any(each.made_in.trace is context.trace for each in changeable)
    )


def _ends_in_raise(function: syntax.Function) -> bool:
    last = function.body[-1] if function.body else None
    return isinstance(last, syntax.Jump) and last.kind == "raise"


def _call(context: Context, callee: Value, arguments: Arguments, place: Place) -> Value:
    if isinstance(callee, Function):
        return run_function(context, callee, arguments, place)
    if isinstance(callee, Class):
        return classes.instantiate(context, callee, arguments, place)
    if isinstance(callee, Partial):
        bound = callee.arguments
        positional, keywords = [*bound.positional, *arguments.positional], {**bound.keywords, **arguments.keywords}
        return call_now(
            context, callee.function, Arguments(positional, keywords, bound.complete and arguments.complete), place
        )
    if isinstance(callee, Method):
        if isinstance(callee.receiver, Builder | Compiled):
            return langgraph_api.call_method(context, callee.receiver, callee.name, arguments, place)
        if isinstance(callee.receiver, Instance):
            classes.initialise_from_outside(context, callee.receiver, arguments, place)
            return Const(None, place)
        return methods.call_method(context, callee.receiver, callee.name, arguments, place)
    if isinstance(callee, Instance) and isinstance(method := classes.find_member(callee.owner, "__call__"), Function):
        return run_function(context, method.changed(receiver=callee), arguments, place)
    if isinstance(callee, Unknown) and callee.name and (known := library.call(context, callee, arguments, place)):
        return known
    return unknown_result(context, callee, arguments, place)


def unknown_result(context: Context, callee: Value, arguments: Arguments, place: Place) -> Unknown:
    """The result of a call that can't be followed, which may do anything with what it is given."""
    only_logs = isinstance(callee, Unknown) and callee.step in _LOGGING_METHODS
    for value in () if only_logs else arguments.values:
        state.note_escape(context, value, place)
        langgraph_api.note_escape(context, value, callee, place)
    result = derived(callee, "()", place, arguments)
    result.made_in = context
    if isinstance(callee, Unknown):
        result.name = f"{callee.name}()" if callee.name else None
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
        value.annotation = expressions.annotation(function.scope, context, parameter.annotation)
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
    too_deep = _is_too_deep(context, function)
    if too_deep or context.run.steps_left <= 0 or sum(each.function.facts is facts for each in context.stack) > 1:
        return unknown_result(context, function, arguments.after(*filter(None, [function.receiver])), place)
    context.run.executed.add(facts)
    if isinstance(function.receiver, Instance) and context.trace is None:
        function.receiver.methods_run.add(facts)
    scope = Scope(function.scope.file, function.scope)
    scope.names, scope.is_in_node = names, context.trace is not None
    frame = Frame(scope, _inside(context, function, arguments, place))
    statement_rules.execute(frame, facts.body)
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


def finish(context: Context, value: Value, keyword: str, place: Place) -> Value:
    """`await value`, or what `with value as x` binds."""

    def one(inner: Context, option: Value) -> Value:
        if isinstance(option, Pending) and option.keyword == keyword:
            return option.result
        return derived(option, keyword, place) if isinstance(option, Unknown) else option

    return later(context, value, place, one)


def never_returns(value: Value) -> bool:
    return all(isinstance(option, NeverReturns) for _, option in options(value, resolve=settled))
