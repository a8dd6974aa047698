"""Calling any value: a function, a class, a method, or something of a library's."""

from functools import partial

from agentme_tools.files.text import Place
from agentme_tools.interpret import classes, containers, following, functions, limits, methods
from agentme_tools.interpret.choices import constant, for_each, later, leaves, resolve, resolved_so_far
from agentme_tools.interpret.context import Class, Context, Declared, Function
from agentme_tools.interpret.objects import CallResult, Instance, LibraryObject, library_object
from agentme_tools.interpret.values import (
    NO_ARGUMENTS,
    OPEN,
    Arguments,
    Const,
    Deferred,
    Method,
    NeverReturns,
    Partial,
    Pending,
    Unknown,
    Value,
    derived,
)


def call(context: Context, callee: Value, arguments: Arguments, place: Place, *, for_effect: bool = False) -> Value:
    """Call now if that can change something that is followed; otherwise when the result is needed."""
    callee = resolved_so_far(callee)
    if isinstance(callee, Unknown):
        is_opaque = for_effect and not callee.name and callee.step not in following.LOGGING_METHODS
        if is_opaque and (context.trace is not None or not context.run.follows_effects):
            _forget_contents(arguments, place)
        return _call(context, callee, arguments, place)
    if not isinstance(callee, (Function, Class, Deferred)) or following.must_run(
        context, callee, arguments, for_effect
    ):
        return call_now(context, callee, arguments, place)
    if isinstance(callee, Deferred):
        if for_effect and callee.name not in following.LOGGING_METHODS:
            _forget_contents(arguments, place)
        return later(context, callee, place, partial(_call_on_demand, arguments=arguments, place=place))
    if for_effect and not context.run.follows_effects:
        _forget_contents(arguments, place)
    waiting = partial(_call_on_demand, context, callee, arguments, place)
    return Deferred(waiting, place, cheap=following.is_building(context))


def _forget_contents(arguments: Arguments, place: Place) -> None:
    for value in arguments.values:
        containers.forget_contents(resolved_so_far(value), Unknown(place))


def _call_on_demand(context: Context, callee: Value, arguments: Arguments, place: Place) -> Value:
    """After its trace, a call has a budget of its own, so that one question never starves the next."""
    run = context.run
    if not run.is_paused:
        return _call(context, callee, arguments, place)
    run.is_paused, run.steps_left = False, limits.STEPS_PER_TRACE
    try:
        return _call(context, callee, arguments, place)
    finally:
        run.is_paused, run.steps_left = True, limits.STEPS_PER_TRACE


def call_now(context: Context, callee: Value, arguments: Arguments, place: Place) -> Value:
    if type(callee) not in OPEN:
        return _call(context, callee, arguments, place)
    return for_each(context, callee, partial(_call, arguments=arguments, place=place))


def _call(context: Context, callee: Value, arguments: Arguments, place: Place) -> Value:
    if type(callee) is Unknown and not callee.name:
        return functions.unknown_result(context, callee, arguments, place)
    if isinstance(callee, Function):
        return functions.run_function(context, callee, arguments, place)
    if isinstance(callee, Class):
        return instantiate(context, callee, arguments, place)
    if isinstance(callee, Partial):
        bound = callee.arguments
        positional, keywords = [*bound.positional, *arguments.positional], {**bound.keywords, **arguments.keywords}
        return call_now(
            context, callee.function, Arguments(positional, keywords, bound.complete and arguments.complete), place
        )
    if isinstance(callee, Method):
        if isinstance(callee.receiver, LibraryObject):
            result = callee.receiver.call_method(context, callee.name, arguments, place)
            return result or CallResult(context, _named(callee), arguments, place)
        if isinstance(callee.receiver, Instance):
            initialise_from_outside(context, callee.receiver, arguments, place)
            return Const(None, place)
        return methods.call_method(context, callee.receiver, callee.name, arguments, place)
    if isinstance(callee, Instance) and isinstance(method := classes.find_member(callee.owner, "__call__"), Function):
        return functions.run_function(context, method.changed(receiver=callee), arguments, place)
    if (made := library_object(callee)) and (result := made.call(context, arguments, place)):
        return result
    if isinstance(callee, Unknown) and callee.name:
        model = context.world.library.calls.get(callee.name.removesuffix("[]"))
        if model and (result := model(context, callee, arguments, place)):
            return result
    return functions.unknown_result(context, callee, arguments, place)


def _named(method: Method) -> Value:
    """A method of a library's object under its dotted name, if the object has one."""
    if not (isinstance(method.receiver, Unknown) and method.receiver.name):
        return method
    named = derived(method.receiver, method.name, method.place)
    named.name = f"{method.receiver.name}.{method.name}"
    return named


def instantiate(context: Context, owner: Class, arguments: Arguments, place: Place) -> Value:
    if classes.is_typed_dict(owner):
        mapping = containers.mapping_from(context, arguments, place)
        mapping.owner = owner
        return mapping
    if by_name := classes.enum_members(owner):
        wanted = constant(arguments.value(0), context.guard)
        for member in by_name.values():
            value = constant(member.member.value) if isinstance(member, Const) and member.member else None
            if wanted and value and value.value == wanted.value:
                return member
        return derived(owner, "()", place, arguments)
    instance = Instance(owner, arguments, place, context)
    initialise(context, instance, arguments, place)
    return instance


def initialise(context: Context, instance: Instance, arguments: Arguments, place: Place) -> None:
    if isinstance(initialiser := resolve(classes.find_member(instance.owner, "__init__") or instance), Function):
        functions.run_function(context, initialiser.changed(receiver=instance), arguments, place)
    else:
        initialise_from_outside(context, instance, arguments, place)


def initialise_from_outside(context: Context, instance: Instance, arguments: Arguments, place: Place) -> None:
    """What a generated `__init__`, or that of a base from outside the project, does."""
    owner = instance.owner
    for base in classes.lineage(owner):
        if isinstance(base, Unknown) and not instance.base and (model := context.world.library.bases.get(base.name)):
            instance.base = library_object(model(context, base, arguments, place) or base)
    instance.attributes.update({name: each.value for name, each in arguments.keywords.items()})
    if not classes.is_record(owner):
        return
    fields = {name: field for name, field in classes.declared_fields(owner).items() if not _is_class_variable(field)}
    given = {**dict(zip(fields, arguments.values[: len(arguments.positional)], strict=False)), **instance.attributes}
    for name in fields:
        if name not in given:
            given[name] = _field_default(context, owner, name, place) if arguments.complete else Unknown(place)
        if context.trace is not None and isinstance(given[name], Unknown):
            context.trace.declared.setdefault(given[name].subject, fields[name].annotation)
    instance.attributes = {name: given[name] for name in (*fields, *given)}
    synonyms = context.world.library.synonyms
    for hook in ("__post_init__", *(name for name in synonyms if synonyms[name] == "__post_init__")):
        if isinstance(method := classes.find_member(owner, hook), Function):
            functions.run_function(
                context, method.changed(receiver=instance), NO_ARGUMENTS._replace(complete=False), place
            )


def _is_class_variable(field: Declared) -> bool:
    return field.place.line_text.partition(":")[2].lstrip().startswith(("ClassVar", "typing.ClassVar"))


def _field_default(context: Context, owner: Class, name: str, place: Place) -> Value:
    def compute() -> Value:
        default = resolve(classes.find_member(owner, name) or Unknown(place))
        if not (isinstance(default, Unknown) and context.world.library.class_kinds.get(default.name) == "field"):
            return default
        if factory := default.arguments.value(None, "default_factory"):
            return call_now(context, factory, NO_ARGUMENTS, place)
        return default.arguments.value(0, "default") or Unknown(place)

    return Deferred(compute, place, cheap=True)


def finish(context: Context, value: Value, keyword: str, place: Place) -> Value:
    """`await value`, or what `with value as x` binds."""

    def one(inner: Context, option: Value) -> Value:
        if isinstance(option, Pending) and option.keyword == keyword:
            return option.result
        if isinstance(option, LibraryObject):
            return option.finish(inner, keyword, place)
        return derived(option, keyword, place) if isinstance(option, Unknown) else option

    return later(context, value, place, one)


def never_returns(value: Value) -> bool:
    return all(isinstance(option, NeverReturns) for option in leaves(value))
