"""LangGraph's builder and compiled graph. Calls on them are recorded here, and read later by `assembly`."""

from agentme_tools.files.text import Place
from agentme_tools.interpret import attributes, containers
from agentme_tools.interpret.choices import options, settled
from agentme_tools.interpret.context import Context
from agentme_tools.interpret.values import (
    Argument,
    Arguments,
    Builder,
    BuilderCall,
    Compiled,
    Const,
    Instance,
    Mapping,
    Method,
    Sequence,
    Unknown,
    Value,
    derived,
)
from agentme_tools.workflow.model.workflow import END, INVOKING_METHODS, START, UPDATING_METHODS

WIRING_METHODS = frozenset(
    "add_node add_edge add_conditional_edges add_sequence set_entry_point set_conditional_entry_point "
    "set_finish_point set_node_defaults".split()
)
_RECONFIGURING_METHODS = frozenset("with_config with_retry with_types with_listeners copy".split())
_CONSTANTS = {"START": START, "END": END, "PARENT": "__parent__"}


def constant_named(name: str, place: Place) -> Const | None:
    last = name.rpartition(".")[2]
    return Const(_CONSTANTS[last], place) if last in _CONSTANTS and name.startswith("langgraph.") else None


def attribute(context: Context, value: Builder | Compiled, name: str, place: Place) -> Value:
    if isinstance(value, Compiled):
        if name in INVOKING_METHODS | UPDATING_METHODS | _RECONFIGURING_METHODS:
            return Method(value, name, place)
        if name == "name":
            return value.call.arguments.value(None, "name") or Const("LangGraph", place)
        return value.builder if name == "builder" else derived(value, name, place)
    if name in WIRING_METHODS or name in ("compile", "validate"):
        return Method(value, name, place)
    return _nodes_so_far(context, value, place) if name == "nodes" else derived(value, name, place)


def _nodes_so_far(context: Context, builder: Builder, place: Place) -> Mapping:
    nodes = Mapping(place, context)
    for call in builder.calls:
        if call.method in ("add_node", "add_sequence") and (name := call.arguments.value(0, "node")):
            key = attributes.name_of(settled(name)) or name
            containers.put(context.under(call.context.guard), nodes, key, Unknown(place))
    return nodes


def call_method(context: Context, receiver: Builder | Compiled, name: str, arguments: Arguments, place: Place) -> Value:
    call = BuilderCall(name, _frozen(context, arguments), place, context)
    if isinstance(receiver, Compiled):
        return _call_compiled(receiver, call)
    is_own = context.trace is None or receiver.made_in.trace is context.trace
    if name != "validate" and is_own and receiver.first_run.setdefault(place, context.run) is context.run:
        receiver.calls.append(call)
    return Compiled(receiver, call) if name == "compile" else receiver


def _call_compiled(graph: Compiled, call: BuilderCall) -> Value:
    if call.method in INVOKING_METHODS | UPDATING_METHODS:
        graph.builder.invocations.append((graph, call))
        return derived(Method(graph, call.method, call.place), "()", call.place, call.arguments)
    if call.method == "with_config":
        return Compiled(
            graph.builder,
            graph.call,
            (*graph.configs, containers.mapping_from(call.context, call.arguments, call.place)),
        )
    return graph if call.method != "copy" or not call.arguments.values else Unknown(call.place)


def reconfigure(graph: Compiled, name: str, value: Value) -> None:
    """`graph.checkpointer = ...` and the like."""
    graph.call.arguments.keywords[name] = Argument(Unknown(value.place), value.place)


def _frozen(context: Context, arguments: Arguments) -> Arguments:
    """The arguments as they are now: the builder copies a path map, and the caller may go on changing its own."""

    def freeze(argument: Argument) -> Argument:
        value = argument.value
        if isinstance(value, Sequence | Mapping):
            return Argument(containers.copied(context, value, value.place), argument.place)
        return argument

    keywords = {name: freeze(each) for name, each in arguments.keywords.items()}
    return Arguments([freeze(each) for each in arguments.positional], keywords, arguments.complete)


def builders_in(value: Value) -> list[Builder]:
    """The builders that a value is, or is an object around, as far as that is known at no cost."""
    found: list[Builder] = []
    for _, option in options(value, resolve=settled):
        if isinstance(option, Method):
            option = option.receiver
        held = [option.builder, *map(settled, option.attributes.values())] if isinstance(option, Instance) else [option]
        found.extend(each for each in held if isinstance(each, Builder))
    return found


def note_escape(context: Context, value: Value, callee: Value, place: Place) -> None:
    """A builder goes to code that can't be followed, which may add anything to it."""
    name = callee.name or "" if isinstance(callee, Unknown) else ""
    harmless = name.startswith(("builtins.", "logging.", "typing.", "loguru.", "structlog.", "weakref."))
    library_gets_the_holder = bool(name) and isinstance(settled(value), Instance)
    if context.trace is None and not harmless and not library_gets_the_holder:
        for builder in builders_in(value):
            if not any(call.method == "compile" for call in builder.calls):
                builder.escapes.append((place, "the builder is passed to code that can't be followed", callee))
