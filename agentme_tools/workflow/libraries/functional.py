"""LangGraph's functional API. An entrypoint is taken for a compiled graph whose one node is its function."""

from agentme_tools.files.text import Place
from agentme_tools.interpret import attributes, containers
from agentme_tools.interpret.choices import only, resolved_so_far
from agentme_tools.interpret.context import Context
from agentme_tools.interpret.library import Library
from agentme_tools.interpret.objects import LibraryObject, RecordedCall
from agentme_tools.interpret.values import NO_ARGUMENTS, Arguments, Const, Unknown, Value, derived
from agentme_tools.workflow.libraries.langgraph import Builder, Compiled

LIBRARY: Library[Context] = Library()


class EntrypointBuilder(Builder):
    """What `@entrypoint(...)` builds."""


@LIBRARY.call("langgraph.entrypoint()")
def _entrypoint(context: Context, callee: Unknown, arguments: Arguments, place: Place) -> Value | None:
    if (function := only(arguments.value(0))) is None:
        return None
    options = callee.arguments._replace(keywords=dict(callee.arguments.keywords))
    builder = EntrypointBuilder(context, options._replace(positional=[]), callee.place)
    name = attributes.name_of(function) or Const("entrypoint", place)
    builder.calls += [
        RecordedCall("add_node", NO_ARGUMENTS.after(name, function), place, context),
        RecordedCall("set_entry_point", NO_ARGUMENTS.after(name), place, context),
        RecordedCall("compile", options, callee.place, context),
    ]
    return Compiled(builder, builder.calls[-1])


class _Future(LibraryObject):
    def finish(self, context: Context, keyword: str, place: Place) -> Value:
        return derived(self, keyword, place)


class Task(LibraryObject):
    """A function under `@task`. A call of it gives a future, whose result isn't followed."""

    noun = "task"

    def __init__(self, context: Context, callee: Unknown, function: Value, place: Place) -> None:
        super().__init__(context, callee, NO_ARGUMENTS, place)
        self.function = function

    def call(self, context: Context, arguments: Arguments, place: Place) -> Value:
        for value in arguments.values:
            containers.forget_contents(resolved_so_far(value), Unknown(place))
        return _Future(context, self, arguments, place)


@LIBRARY.call("langgraph.task", "langgraph.task()")
def _task(context: Context, callee: Unknown, arguments: Arguments, place: Place) -> Value | None:
    function = only(arguments.value(0))
    return function and Task(context, callee, function, place)
