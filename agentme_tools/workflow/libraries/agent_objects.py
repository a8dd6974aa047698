"""What the interpreter makes of the calls that the tables of agents, tools and middleware describe."""

from functools import partial

from agentme_tools.files.text import Place
from agentme_tools.interpret import attributes, containers
from agentme_tools.interpret.choices import only, resolved_so_far
from agentme_tools.interpret.context import Context, Function
from agentme_tools.interpret.library import Library, Patterns
from agentme_tools.interpret.objects import LibraryObject, Mapping, RecordedCall, Sequence
from agentme_tools.interpret.values import Argument, Arguments, Partial, Unknown, Value
from agentme_tools.workflow.libraries import deepagents, langchain_agents, langchain_tools
from agentme_tools.workflow.libraries.api import Api
from agentme_tools.workflow.libraries.langgraph import Builder, Compiled

AGENT_FACTORIES = (langchain_agents.CREATE_AGENT, langchain_agents.CREATE_REACT_AGENT, deepagents.CREATE_DEEP_AGENT)
_MIDDLEWARE = (*langchain_agents.MIDDLEWARE, *deepagents.MIDDLEWARE)

LIBRARY: Library[Context] = Library()
MIDDLEWARE: Patterns[Api] = Patterns()
STATE_KEYS: Patterns[str] = Patterns()


class Configured(LibraryObject):
    """A call of a function or class that an `Api` describes."""

    def __init__(self, api: Api, context: Context, callee: Value | None, arguments: Arguments, place: Place) -> None:
        super().__init__(context, callee, arguments, place)
        self.api = api
        given = {**dict(zip(api.positional, arguments.positional, strict=False)), **arguments.keywords}
        self.options = {name: _as_it_is_now(context, argument) for name, argument in given.items() if name != "**"}
        """The arguments by name."""


def _as_it_is_now(context: Context, argument: Argument) -> Argument:
    value = resolved_so_far(argument.value)
    is_collection = isinstance(value, Sequence | Mapping)
    return Argument(containers.copied(context, value, value.place), argument.place) if is_collection else argument


class Decorating(Configured):
    """A decorator, until it is given its `function`; then what it makes of that. Its first option may be either."""

    def __init__(self, api: Api, context: Context, callee: Value | None, arguments: Arguments, place: Place) -> None:
        super().__init__(api, context, callee, arguments, place)
        first = self.options.get(api.positional[0])
        is_function = first is not None and isinstance(only(first.value, context.guard), Function | Partial)
        self.function = self.options.pop(api.positional[0]) if is_function else None

    def call(self, context: Context, arguments: Arguments, place: Place) -> Value | None:
        if self.function or not arguments.positional:
            return None
        made = type(self)(self.api, context, self.parent, self.arguments, place)
        made.function = arguments.positional[0]
        return made


class HookObject(Decorating):
    """The middleware that `@before_model` or one of its kin makes."""


class HookConfig(Configured):
    def call(self, context: Context, arguments: Arguments, place: Place) -> Value | None:
        hook = only(arguments.value(0))
        return hook.changed(decorators=(self, *hook.decorators)) if isinstance(hook, Function) else hook


class MiddlewareObject(Configured):
    """One of the libraries' own middleware."""


class ToolNodeObject(Configured):
    pass


class ToolObject(Configured):
    """A tool that is made from a function."""

    recorded_methods = frozenset({"invoke", "ainvoke"})
    function: Argument | None = None
    _renamed: Value | None = None
    is_changed = False
    """Code assigns to its attributes, so its options may no longer hold."""

    @property
    def tool_name(self) -> Value | None:
        if self._renamed:
            return self._renamed
        if given := self.options.get("name") or self.options.get("name_or_callable"):
            return given.value
        source = self.function or self.options.get("func") or self.options.get("coroutine")
        function = source and only(source.value)
        return attributes.name_of(function) if function and self.arguments.complete else None

    def attribute(self, context: Context, name: str, place: Place) -> Value | None:
        return self.tool_name if name == "name" else super().attribute(context, name, place)

    def call(self, context: Context, arguments: Arguments, place: Place) -> Value | None:
        self.calls.append(RecordedCall("__call__", arguments, place, context))
        return None

    def store_attribute(self, context: Context, name: str, value: Value, place: Place) -> None:
        if name == "name":
            self._renamed = value
        self.is_changed |= name in ("func", "coroutine", "args_schema", "response_format")


class DecoratedTool(Decorating, ToolObject):
    def call(self, context: Context, arguments: Arguments, place: Place) -> Value | None:
        if self.function:
            return ToolObject.call(self, context, arguments, place)
        return super().call(context, arguments, place)


class AgentBuilder(Builder):
    """The graph that an agent's factory builds and compiles."""

    def __init__(self, made_by: Configured) -> None:
        super().__init__(made_by.made_in, made_by.arguments, made_by.place)
        self.made_by = made_by
        options = made_by.arguments._replace(keywords=dict(made_by.arguments.keywords))
        self.calls.append(RecordedCall("compile", options, made_by.place, made_by.made_in))
        self.compiled = CompiledAgent(self, self.calls[0])


class CompiledAgent(Compiled):
    noun = None

    def __init__(self, builder: Builder, compiled_by: RecordedCall, configs: tuple[Value, ...] = ()) -> None:
        super().__init__(builder, compiled_by, configs)
        assert isinstance(builder, AgentBuilder)
        made_by = builder.made_by
        self.name, self.parent, self.step = made_by.name, made_by.parent, made_by.step


def _agent(api: Api, context: Context, callee: Unknown, arguments: Arguments, place: Place) -> Value:
    return AgentBuilder(Configured(api, context, callee, arguments, place)).compiled


def _subagent(context: Context, callee: Unknown, arguments: Arguments, place: Place) -> Value:
    return containers.mapping_from(context, arguments, place)


_MODELS = (
    (_agent, AGENT_FACTORIES),
    (HookObject, langchain_agents.HOOK_DECORATORS),
    (HookConfig, (langchain_agents.HOOK_CONFIG,)),
    (MiddlewareObject, _MIDDLEWARE),
    (DecoratedTool, (langchain_tools.TOOL,)),
    (ToolObject, langchain_tools.CONSTRUCTORS),
    (ToolNodeObject, (langchain_tools.TOOL_NODE,)),
    (Configured, (*langchain_agents.OTHERS, *deepagents.OTHERS)),
)
DESCRIBED = [api for _, described in _MODELS for api in described]


def _teach() -> None:
    LIBRARY.building_methods |= {api.name for api in AGENT_FACTORIES}
    for model, described in _MODELS:
        for api in described:
            LIBRARY.calls.add([api.pattern], partial(model, api))
    for api in _MIDDLEWARE:
        LIBRARY.bases.add([api.pattern], partial(MiddlewareObject, api))
        MIDDLEWARE.add([api.pattern], api)
    for pattern, keys in {**langchain_agents.STATES, **deepagents.STATES}.items():
        LIBRARY.class_kinds.add([pattern], "typed dict")
        STATE_KEYS.add([pattern], keys)
    LIBRARY.calls.add((f"deepagents.{name}" for name in deepagents.SUBAGENT_KEYS), _subagent)


_teach()
