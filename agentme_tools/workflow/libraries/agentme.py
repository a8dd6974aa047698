"""This toolkit's own runtime."""

from agentme_tools.files.text import Place
from agentme_tools.interpret.choices import only, resolve
from agentme_tools.interpret.context import Context, Function
from agentme_tools.interpret.library import Library
from agentme_tools.interpret.values import Arguments, Partial, Unknown, Value

LIBRARY: Library[Context] = Library()
LIBRARY.packages.add("agentme_tools")


@LIBRARY.call("agentme_tools.judge")
def _judge(context: Context, callee: Unknown, arguments: Arguments, place: Place) -> Value | None:
    judged = only(arguments.value(0))
    return judged and _with_decorator(judged, callee)


def _with_decorator(target: Value, decorator: Unknown) -> Value | None:
    if isinstance(target, Partial) and (inner := _with_decorator(resolve(target.function), decorator)):
        return Partial(inner, target.arguments, target.place)
    return target.changed(decorators=(decorator, *target.decorators)) if isinstance(target, Function) else None
