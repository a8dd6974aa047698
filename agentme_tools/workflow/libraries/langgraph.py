"""LangGraph's builder, compiled graph and state. Calls on them are recorded here, and read later by recovery."""

from typing import ClassVar

from agentme_tools.files.text import Place
from agentme_tools.interpret import attributes, containers
from agentme_tools.interpret.choices import options, resolved_so_far
from agentme_tools.interpret.context import Context, Run
from agentme_tools.interpret.library import Library
from agentme_tools.interpret.objects import Instance, LibraryObject, Mapping, RecordedCall, Sequence, Usage
from agentme_tools.interpret.values import Argument, Arguments, Const, Unknown, Value
from agentme_tools.workflow.libraries.api import Api

START = "__start__"
END = "__end__"
STATE = "state"
"""The label of the stand-in for a graph's state."""

_BUILDER = "langgraph.graph.StateGraph"
_AT_COMPILE = dict.fromkeys(("checkpointer", "store", "interrupt_before", "interrupt_after"), "Pass it to `compile`.")
_POLICIES = "retry_policy cache_policy error_handler timeout"
BUILDER_APIS = {
    api.name: api
    for api in (
        Api(
            _BUILDER,
            "langgraph",
            "state_schema context_schema * input_schema output_schema config_schema input output **",
            instead=_AT_COMPILE,
        ),
        Api(
            f"{_BUILDER}.add_node",
            "langgraph",
            f"node action * defer metadata input_schema destinations trace_policy {_POLICIES} retry input **",
            required=1,
            removed={"key": (0, 2)},
            renamed={"key": "node"},
            instead=_AT_COMPILE,
        ),
        Api(
            f"{_BUILDER}.add_edge",
            "langgraph",
            "start_key end_key",
            required=2,
            instead={"condition": "Use `add_conditional_edges`."},
        ),
        Api(
            f"{_BUILDER}.add_conditional_edges",
            "langgraph",
            "source path path_map",
            required=2,
            removed={"then": (0, 5), **dict.fromkeys(("start_key", "condition", "conditional_edge_mapping"), (0, 2))},
            renamed={"condition": "path", "conditional_edge_mapping": "path_map", "start_key": "source"},
            instead={"then": "Add that node with `defer=True`, and an edge to it from each branch."},
        ),
        Api(f"{_BUILDER}.add_sequence", "langgraph", "nodes", required=1),
        Api(f"{_BUILDER}.set_entry_point", "langgraph", "key", required=1),
        Api(f"{_BUILDER}.set_conditional_entry_point", "langgraph", "path path_map", required=1),
        Api(f"{_BUILDER}.set_finish_point", "langgraph", "key", required=1),
        Api(f"{_BUILDER}.set_node_defaults", "langgraph", f"* {_POLICIES}"),
        Api(
            f"{_BUILDER}.compile",
            "langgraph",
            "checkpointer * cache store interrupt_before interrupt_after debug name transformers",
            renamed={"memory": "checkpointer"},
            instead=dict.fromkeys(("recursion_limit", "config"), "Use `with_config` on the compiled graph."),
        ),
    )
}
WIRING_METHODS = frozenset(BUILDER_APIS) - {"StateGraph", "compile"}
INVOKING_METHODS = frozenset("invoke ainvoke stream astream batch abatch stream_events astream_events".split())
UPDATING_METHODS = frozenset({"update_state", "aupdate_state"})
STATE_METHODS = UPDATING_METHODS | {"get_state", "aget_state", "get_state_history", "aget_state_history"}
GRAPH_METHODS = INVOKING_METHODS | STATE_METHODS
_STAR_EXPORTS = "StateGraph START END MessagesState add_messages Command Send interrupt ToolNode tools_condition"
_LEAVE_BUILDERS_ALONE = ("builtins.", "logging.", "typing.", "loguru.", "structlog.", "weakref.")

LIBRARY: Library[Context] = Library()
LIBRARY.packages.add("langgraph")
LIBRARY.constants.add(["langgraph.START"], START)
LIBRARY.constants.add(["langgraph.END"], END)
LIBRARY.constants.add(["langgraph.PARENT"], "__parent__")
LIBRARY.star_exports.add((f"langgraph.{name}" for name in _STAR_EXPORTS.split()), True)
LIBRARY.building_methods |= WIRING_METHODS
LIBRARY.running_methods |= {*INVOKING_METHODS, "compile"}
LIBRARY.loop_carried.add("Command")


def state_usage() -> Usage:
    """For a stand-in of the state. Helpers are entered for the whole of it, and for a judge's verdict."""
    return Usage(STATE, follows=lambda path: not path or path[0].endswith("_result"))


class Builder(LibraryObject):
    """A `StateGraph`."""

    noun = "builder"
    recorded_methods = WIRING_METHODS | {"compile"}
    chained_methods = frozenset({"validate"})
    is_built_in_steps = True
    is_fragment = False

    def __init__(self, context: Context, arguments: Arguments, place: Place) -> None:
        super().__init__(context, None, arguments, place)
        self.escapes: list[tuple[Place, str, Value | None]] = []
        self.invocations: list[tuple[Compiled, RecordedCall]] = []
        self._first_run: dict[Place, Run] = {}
        """Which run first made each call, so that no other run repeats it on this builder."""

    def attribute(self, context: Context, name: str, place: Place) -> Value | None:
        return self._nodes_so_far(context, place) if name == "nodes" else super().attribute(context, name, place)

    def _nodes_so_far(self, context: Context, place: Place) -> Mapping:
        nodes = Mapping(place, context)
        for call in self.calls:
            if call.method in ("add_node", "add_sequence") and (name := call.arguments.value(0, "node")):
                key = attributes.name_of(resolved_so_far(name)) or name
                containers.put(context.under(call.context.guard), nodes, key, Unknown(place))
        return nodes

    def call_method(self, context: Context, name: str, arguments: Arguments, place: Place) -> Value:
        call = RecordedCall(name, _frozen(context, arguments), place, context)
        is_own = context.trace is None or self.made_in.trace is context.trace
        if name != "validate" and is_own and self._first_run.setdefault(place, context.run) is context.run:
            self.calls.append(call)
        return Compiled(self, call) if name == "compile" else self

    def escape(self, context: Context, callee: Value, passed: Value, place: Place) -> None:
        name = callee.name or "" if isinstance(callee, Unknown) else ""
        library_gets_the_holder = bool(name) and isinstance(resolved_so_far(passed), Instance)
        is_harmless = context.trace is not None or name.startswith(_LEAVE_BUILDERS_ALONE) or library_gets_the_holder
        if not is_harmless and not any(call.method == "compile" for call in self.calls):
            self.escapes.append((place, "the builder is passed to code that can't be followed", callee))


class Compiled(LibraryObject):
    """What `compile` gives. Its invocations are recorded with its builder."""

    noun: ClassVar[str | None] = "graph"
    recorded_methods = GRAPH_METHODS
    chained_methods = frozenset("with_config with_retry with_types with_listeners copy".split())

    def __init__(self, builder: Builder, compiled_by: RecordedCall, configs: tuple[Value, ...] = ()) -> None:
        super().__init__(compiled_by.context, None, compiled_by.arguments, compiled_by.place)
        self.builder, self.compiled_by, self.configs = builder, compiled_by, configs

    def attribute(self, context: Context, name: str, place: Place) -> Value | None:
        if name == "name":
            return self.arguments.value(None, "name") or Const("LangGraph", place)
        return self.builder if name == "builder" else super().attribute(context, name, place)

    def call_method(self, context: Context, name: str, arguments: Arguments, place: Place) -> Value | None:
        if name in self.recorded_methods:
            self.builder.invocations.append((self, RecordedCall(name, _frozen(context, arguments), place, context)))
            return None
        if name == "with_config":
            config = containers.mapping_from(context, arguments, place)
            return type(self)(self.builder, self.compiled_by, (*self.configs, config))
        return Unknown(place) if name == "copy" and arguments.values else self

    def store_attribute(self, context: Context, name: str, value: Value, place: Place) -> None:
        """`graph.checkpointer = ...` and the like."""
        if name != "name":
            self.arguments.keywords[name] = Argument(Unknown(value.place), value.place)


@LIBRARY.call("langgraph.StateGraph")
@LIBRARY.base("langgraph.StateGraph")
def _state_graph(context: Context, callee: Unknown, arguments: Arguments, place: Place) -> Value:
    return Builder(context, arguments, place)


@LIBRARY.call("langgraph.coerce_to_runnable")
def _coerce(context: Context, callee: Unknown, arguments: Arguments, place: Place) -> Value | None:
    """A runnable stays what it is; a function is wrapped."""
    given = arguments.value(0, "thing")
    is_runnable = given and all(isinstance(option, Unknown) for _, option in options(given, context.guard))
    return given if is_runnable else None


@LIBRARY.call("langchain_core.RunnableConfig")
def _config(context: Context, callee: Unknown, arguments: Arguments, place: Place) -> Value:
    return containers.mapping_from(context, arguments, place)


def _frozen(context: Context, arguments: Arguments) -> Arguments:
    """The arguments as they are now: the builder copies a path map, and the caller may go on changing its own."""

    def freeze(argument: Argument) -> Argument:
        value = argument.value
        if isinstance(value, Sequence | Mapping):
            return Argument(containers.copied(context, value, value.place), argument.place)
        return argument

    keywords = {name: freeze(each) for name, each in arguments.keywords.items()}
    return Arguments([freeze(each) for each in arguments.positional], keywords, arguments.complete)
