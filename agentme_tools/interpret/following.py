"""Which calls are entered at once, which wait until their result is needed, and which are too deep."""

from agentme_tools.files.text import Place
from agentme_tools.interpret import limits, methods, stand_ins
from agentme_tools.interpret.choices import leaves, resolved_so_far
from agentme_tools.interpret.context import Class, Context, Function
from agentme_tools.interpret.objects import Instance, LibraryObject, Mutable
from agentme_tools.interpret.values import Arguments, Choice, CutOff, Deferred, Method, Value
from agentme_tools.source import syntax

LOGGING_METHODS = ("debug", "info", "warning", "error", "exception", "critical", "print")


def must_run(context: Context, callee: Function | Class | Deferred, arguments: Arguments, for_effect: bool) -> bool:
    given = arguments.values
    if _is_given_built_object(given):
        return True
    if context.trace is not None:
        return _must_run_in_trace(context, callee, given, for_effect)
    if context.world.is_eager(callee) or _follows_stand_in(given):
        return True
    if not context.run.follows_effects:
        return isinstance(callee, Function) and callee.facts.name == "__init__"
    if isinstance(callee, Deferred):
        return callee.cheap and ((for_effect and is_building(context)) or callee.name in methods.MUTATORS)
    if not isinstance(callee, Function):
        return False
    if for_effect and callee.receiver is not None and _is_given_built_object([callee.receiver]):
        return True
    if callee.receiver is not None and callee.facts.stores and isinstance(callee.receiver, Instance):
        return for_effect or is_building(context)
    may_change = callee.facts.name == "__init__" or any(isinstance(value, Mutable) for value in given)
    return for_effect and (may_change or is_building(context) or not methods.MUTATORS.isdisjoint(callee.facts.calls))


def is_building(context: Context) -> bool:
    """Whether this is a top level or code that builds a library's object, where helpers are worth following at once."""
    if context.trace is not None or not context.run.follows_effects:
        return False
    return not context.stack or _builds(context, context.stack[-1].function)


def _builds(context: Context, function: Function) -> bool:
    return function.facts in context.world.eager_functions or not context.world.library.building_methods.isdisjoint(
        function.facts.calls
    )


def refusal(context: Context, function: Function, given: list[Value], place: Place) -> CutOff | None:
    """What stands for a call that is past a budget."""
    if context.run.steps_left <= 0:
        return context.cut_off(place)
    if len(context.stack) >= limits.CALL_DEPTH:
        return context.cut_off(place, "the calls go too deep")
    if context.trace is None and len(context.stack) >= limits.HELPER_DEPTH and function.facts.name != "__init__":
        recent = [*(activation.function for activation in context.stack[-limits.HELPER_DEPTH :]), function]
        running = context.world.library.running_methods
        leads_on = any(_builds(context, caller) or not running.isdisjoint(caller.facts.calls) for caller in recent)
        if not leads_on and not _is_given_built_object(given):
            return CutOff(place, "the calls go too deep")
    return None


def _is_given_built_object(given: list[Value]) -> bool:
    return any(made.is_built_in_steps for value in given for made in objects_in(value))


def _must_run_in_trace(
    context: Context, callee: Function | Class | Deferred, arguments: list[Value], for_effect: bool
) -> bool:
    given = [*arguments, *filter(None, [getattr(callee, "receiver", None)])]
    if _follows_stand_in(given):
        return True
    if not isinstance(callee, Function):
        return isinstance(callee, Deferred) and callee.cheap and callee.name in methods.MUTATORS
    if callee.scope.is_traced:
        return True
    changeable = (each for each in map(resolved_so_far, given) if isinstance(each, Mutable))
    return for_effect and (
        _ends_in_raise(callee.facts) or any(each.made_in.trace is context.trace for each in changeable)
    )


def _follows_stand_in(given: list[Value]) -> bool:
    return any(usage.follows(path) for value in given for usage, path in stand_ins.parts_in(value))


def _ends_in_raise(function: syntax.Function) -> bool:
    last = function.body[-1] if function.body else None
    return isinstance(last, syntax.Jump) and last.kind == "raise"


def objects_in(value: Value) -> list[LibraryObject]:
    """The libraries' objects that a value is, or is an instance around, without resolving anything."""
    found: list[LibraryObject] = []
    if not isinstance(value, (LibraryObject, Instance, Method, Choice, Deferred)):
        return found
    for option in leaves(value):
        if isinstance(option, Method):
            option = option.receiver
        if isinstance(option, LibraryObject):
            found.append(option)
        elif isinstance(option, Instance):
            for part in (option.base, *option.attributes.values()):
                held = part.result if type(part) is Deferred else part
                if isinstance(held, LibraryObject):
                    found.append(held)
    return found
