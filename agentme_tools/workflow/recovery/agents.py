"""Putting agents together from their arguments: tools, middleware, subagents and the merged state."""

from collections.abc import Hashable

from agentme_tools.files.text import Place
from agentme_tools.interpret.context import Context, Function
from agentme_tools.interpret.values import Unknown
from agentme_tools.workflow.libraries import langchain_agents
from agentme_tools.workflow.libraries.agent_objects import AgentBuilder, ToolNodeObject
from agentme_tools.workflow.model.agents import Agent, Entry, Host, Subagent
from agentme_tools.workflow.model.body import Definition
from agentme_tools.workflow.model.callbacks import Callback, WorkflowOf
from agentme_tools.workflow.model.effects import spread_out
from agentme_tools.workflow.model.middleware import Middleware, middleware_of
from agentme_tools.workflow.model.provenance import Unresolved
from agentme_tools.workflow.model.schema import Schema, schema_of
from agentme_tools.workflow.model.setups import Given, Setup, is_made_part, setup_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.tools import Tool, loads_mcp_tools, tool_of
from agentme_tools.workflow.model.workflow import Compilation, Mention, Node, Workflow

_PARTS = ("tools", "middleware", "subagents", "state_schema")
_INHERITED = ("model", "tools", "interrupt_on", "state_schema")
"""What a subagent takes from its parent, unless it has its own."""


class AgentAssembler:
    """Reads each tool and middleware once, however many agents have it."""

    def __init__(self, context: Context, workflow_of: WorkflowOf) -> None:
        self._context, self._workflow_of = context, workflow_of
        self.tools: dict[Hashable, Tool] = {}
        self.middleware: dict[Hashable, Middleware] = {}

    def tool(self, shape: Shape) -> Tool | None:
        value = shape.value
        key = (value.facts, value.scope, value.receiver) if isinstance(value, Function) else value
        if key not in self.tools and (tool := tool_of(shape, self._context, self._workflow_of)):
            self.tools[key] = tool
        return self.tools.get(key)

    def one_middleware(self, shape: Shape) -> Middleware | None:
        if shape.value not in self.middleware and (found := middleware_of(shape, self._workflow_of)):
            self.middleware[shape.value] = found
        return self.middleware.get(shape.value)

    def agent(self, builder: AgentBuilder) -> Agent:
        setup = setup_of(builder.made_by)
        agent = self._agent(setup)
        arguments = builder.calls[0].arguments.keywords
        options = {name: Shape(argument.value, setup.guard) for name, argument in arguments.items()}
        agent.context_schema = options.get("context_schema")
        agent.compilations.append(Compilation(setup.place, setup.guard, options, []))
        agent.variable = builder.compiled.variable and Definition(*builder.compiled.variable)
        agent.enclosing = [Definition(call.function.facts.name, call.function.place) for call in builder.made_in.stack]
        agent.enclosing.reverse()
        names = [definition.name for definition in (agent.variable, *agent.enclosing) if definition]
        agent.name = agent.name or next(iter(names), setup.place.path.stem)
        parts = [option.shape for name, option in setup.options.items() if name in _PARTS]
        agent.depends_on_caller = any(map(_holds_parameter, [*parts, *filter(None, [options.get("**")])]))
        specs, agent.subagents_known = _entries(setup, "subagents")
        for spec in specs:
            agent.subagents_known &= spec.shape.kind == "dict"
            agent.subagents += [self._subagent(spec, agent)] if spec.shape.kind == "dict" else []
        if not agent.subagents_known:
            agent.unresolved.append(
                Unresolved(_place_of(setup, "subagents"), "its subagents aren't all known", "routes")
            )
        return agent

    def _subagent(self, spec: Given, parent: Agent) -> Subagent:
        if spec.shape.get("runnable") or spec.shape.get("graph_id"):
            return Subagent(spec, None)
        inherited = {name: option for name, option in parent.setup.options.items() if name in _INHERITED}
        own = {key.text: Given(value, value.place) for key, value in spec.shape.entries if key.text}
        is_complete = spec.shape.complete and parent.setup.complete and "mode" not in own
        agent = self._agent(
            Setup(parent.setup.api, spec.shape.place, spec.shape.guard, inherited | own, [], is_complete)
        )
        agent.parent = parent
        # Tools and hooks are shared with the parent, and are written for its state.
        agent.state.fields = parent.state.fields | agent.state.fields
        agent.state.complete &= parent.state.complete
        return Subagent(spec, agent)

    def _agent(self, setup: Setup) -> Agent:
        agent = Agent(setup, _blank_state(setup.place))
        agent.name = (setup.options["name"].shape.text if "name" in setup.options else None) or ""
        listed, agent.middleware_known = _entries(setup, "middleware")
        agent.tools_known = agent.state.complete = True
        for entry in listed:
            if middleware := self.one_middleware(entry.shape):
                self._add_middleware(agent, Entry(middleware, entry))
            agent.middleware_known &= middleware is not None
        if not agent.middleware_known:
            agent.tools_known = agent.state.complete = False
            agent.unresolved.append(
                Unresolved(_place_of(setup, "middleware"), "its middleware isn't all known", "nodes")
            )
        self._add_tools(agent, setup.options.get("tools"))
        agent.library_tools += setup.api.tools.split()
        _add_own_state(agent)
        if not agent.tools_known:
            agent.unresolved.append(Unresolved(_place_of(setup, "tools"), "its tools aren't all known", "routes"))
        return agent

    def tool_node(self, shape: Shape, graph: Workflow | None) -> Host:
        """A `ToolNode`, whose tools are given the state of its graph."""
        host = Host(shape.place, _blank_state(shape.place))
        host.graph, host.tools_known = graph, True
        tools = _tools_of_node(shape)
        self._add_tools(host, tools)
        host.tools_known &= tools is not None
        return host

    def alone(self, part: Tool | Middleware) -> Host:
        host = Host(part.place, _blank_state(part.place))
        host.state.add_library_keys(langchain_agents.AGENT_STATE, part.place)
        entry = Given(Shape(Unknown(part.place)), part.place)
        if isinstance(part, Tool):
            _add_tool(host, Entry(part, entry))
        else:
            self._add_middleware(host, Entry(part, entry))
        return host

    def _add_middleware(self, host: Host, entry: Entry[Middleware]) -> None:
        middleware = entry.part
        host.middleware.append(entry)
        for hook in middleware.hooks:
            name = middleware.label if middleware.form == "decorated" else f"{middleware.label}.{hook.name}"
            _add_node(host, name, hook.body, entry.given)
        for api in middleware.library_classes:
            _add_keys(host, api.state)
            host.library_tools += api.tools.split()
        if middleware.state_schema and middleware.state_schema.constant is not None:
            _merge(host, middleware.state_schema)
        self._add_tools(host, middleware.tools, is_from_middleware=True)
        # A hook can offer the model further tools, if another one runs them.
        is_dynamic = middleware.hooks_of("wrap_tool_call") and middleware.hooks_of("wrap_model_call")
        is_renamed = middleware.setup and middleware.setup.api.tools and "tool_name" in middleware.setup.options
        host.tools_known &= middleware.is_known and not (is_dynamic or is_renamed)
        host.state.complete &= middleware.is_known and not any(hook.body.may_replace_state for hook in middleware.hooks)

    def _add_tools(self, host: Host, tools: Given | None, *, is_from_middleware: bool = False) -> None:
        if tools is not None and isinstance(tools.shape.value, ToolNodeObject):
            tools = _tools_of_node(tools.shape)
        entries, is_known = tools.entries() if tools else ([], True)
        lists = [shape for shape, _ in spread_out(tools.shape) if shape.step == "await"] if tools else []
        host.mcp_tools += (shape for shape in lists if loads_mcp_tools(shape.awaited))
        for entry in entries:
            if tool := self.tool(entry.shape):
                _add_tool(host, Entry(tool, entry, is_from_middleware))
            is_known &= tool is not None and tool.name is not None
        host.tools_known &= is_known


def _holds_parameter(shape: Shape) -> bool:
    return any(item.value.parameters for item, _ in spread_out(shape) if not is_made_part(item))


def _tools_of_node(node: Shape) -> Given | None:
    value = node.value
    return setup_of(value).options.get("tools") if isinstance(value, ToolNodeObject) else None


def _entries(setup: Setup, option: str) -> tuple[list[Given], bool]:
    return setup.options[option].entries() if option in setup.options else ([], setup.complete)


def _place_of(setup: Setup, option: str) -> Place:
    return setup.options[option].place if option in setup.options else setup.place


def _add_tool(host: Host, entry: Entry[Tool]) -> None:
    host.tools.append(entry)
    for body in entry.part.bodies:
        if body.is_worth_following:
            _add_node(host, entry.part.label, body, entry.given)


def _add_node(host: Host, name: str, body: Callback, given: Given) -> None:
    host.nodes.append(Node(Mention(name, given.place), given.place, given.shape.guard, body, {}))


def _blank_state(place: Place) -> Schema:
    state = Schema("AgentState", place, "typed dict", None)
    state.complete = False
    return state


def _add_own_state(agent: Agent) -> None:
    """The agent's own schema comes last, so its declarations count over those of its middleware."""
    api, given = agent.setup.api, agent.setup.options.get("state_schema")
    is_react = api is langchain_agents.CREATE_REACT_AGENT
    _add_keys(agent, api.state if is_react else f"messages {api.state}")
    if given and not given.is_none:
        own = _merge(agent, given.shape)
        if own:
            agent.state.name, agent.state.place, agent.state.owner = own.name, own.place, own.owner
            agent.state.kind = own.kind if is_react else "typed dict"
    else:
        agent.state.add_library_keys(langchain_agents.REACT_STATE if is_react else "messages", agent.place)
        agent.state.complete &= given.entries()[1] if given else agent.setup.complete
    _add_keys(agent, "structured_response" if is_react else langchain_agents.AGENT_STATE)
    agent.state.complete &= not any(name.endswith("_model_hook") for name in agent.setup.options)


def _add_keys(host: Host, keys: str) -> None:
    host.state.add_library_keys(" ".join(key for key in keys.split() if key not in host.state.fields), host.place)


def _merge(host: Host, shape: Shape) -> Schema | None:
    schema = schema_of(shape)
    host.state.complete &= schema is not None and schema.complete
    host.schemas += [schema] if schema else []
    for key, field in schema.fields.items() if schema else ():
        if key in host.state.fields:
            host.replaced_fields.append((host.state.fields[key], field))
        host.state.fields[key] = field
    return schema
