"""An agent, and whatever else runs hooks and tools over one state."""

from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from agentme_tools.files.text import Place
from agentme_tools.workflow.libraries.agent_objects import CompiledAgent
from agentme_tools.workflow.model.middleware import Middleware
from agentme_tools.workflow.model.schema import Field, Schema
from agentme_tools.workflow.model.setups import Given, Setup
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.tools import Tool
from agentme_tools.workflow.model.workflow import Workflow

_Part = TypeVar("_Part")
AGENT_NODES = {
    "create_agent": ("model", "tools"),
    "create_react_agent": ("agent", "tools", "pre_model_hook", "post_model_hook", "generate_structured_response"),
}
"""The nodes of each factory's graph, beside those of hooks."""


class Entry(NamedTuple, Generic[_Part]):
    """A tool or a middleware where a list holds it. `given.shape.guard` says when it does."""

    part: _Part
    given: Given
    is_from_middleware: bool = False


class Host(Workflow):
    """Hooks and tools as the nodes of a workflow without edges, so that the rules about nodes hold for them.

    It is an agent, a graph's `ToolNode`, or a middleware or tool on its own, whose state is known only in part.
    """

    def __init__(self, place: Place, state: Schema) -> None:
        super().__init__(place)
        self.state = state
        """All the schemas that apply, merged."""
        self.schemas: list[Schema] = []
        self.replaced_fields: list[tuple[Field, Field]] = []
        """Each declaration of a key that a later schema declares again, with the one that counts."""
        self.tools: list[Entry[Tool]] = []
        """Those of its middleware too."""
        self.tools_known = False
        self.mcp_tools: list[Shape] = []
        """The calls that load tools from an MCP server."""
        self.library_tools: list[str] = []
        """The names of the tools that libraries add."""
        self.middleware: list[Entry[Middleware]] = []
        self.graph: Workflow | None = None
        """For a `ToolNode`, the graph that it is in."""

    @cached_property
    def schema(self) -> Schema | None:
        return self.graph.schema if self.graph else self.state

    @property
    def runs_tools(self) -> bool:
        """Whether it is known that a `ToolNode` runs its tools, as an agent's does."""
        return self.graph is not None or bool(self.middleware)

    @property
    def part_places(self) -> list[Place]:
        """Where its tools and middleware are defined."""
        return [*(entry.part.place for entry in self.tools), *(entry.part.place for entry in self.middleware)]

    @property
    def tool_names(self) -> set[str]:
        return {*self.library_tools, *(entry.part.name for entry in self.tools if entry.part.name)}


def is_agent(shape: Shape) -> bool:
    return isinstance(shape.value, CompiledAgent)


class Subagent(NamedTuple):
    spec: Given
    """The dict that describes it."""
    agent: "Agent | None"
    """None where it brings its own `runnable`, or runs on a server."""

    @property
    def name(self) -> str | None:
        name = self.spec.shape.get("name")
        return name.text if name else None


class Agent(Host):
    """What `create_agent`, `create_react_agent` or `create_deep_agent` makes, or a deep agent's subagent."""

    def __init__(self, setup: Setup, state: Schema) -> None:
        super().__init__(setup.place, state)
        self.setup = setup
        """Its options, such as `system_prompt` and `context_schema`. A subagent's are the keys of its dict."""
        self.middleware_known = False
        self.subagents: list[Subagent] = []
        self.subagents_known = True
        self.parent: Agent | None = None
        self.depends_on_caller = False
        """A parameter of the function that makes it holds tools, middleware or state."""

    @property
    def factory(self) -> str:
        return self.setup.api.name

    @property
    def runs_tools(self) -> bool:
        return True

    @property
    def streamed_names(self) -> list[str] | None:
        """Those of hooks are left out: each is a middleware's name, a dot and the hook's."""
        return list(AGENT_NODES.get(self.factory, AGENT_NODES["create_agent"]))

    def with_subagents(self) -> list["Agent"]:
        return [self, *(subagent.agent for subagent in self.subagents if subagent.agent)]

    def __repr__(self) -> str:
        return f"Agent({self.name!r})"
