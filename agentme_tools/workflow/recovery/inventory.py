"""The agents, tools and middleware that one file makes."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from agentme_tools.conventions import is_test_code
from agentme_tools.files.text import Place
from agentme_tools.interpret import calls, classes
from agentme_tools.interpret.choices import resolve, resolved_so_far
from agentme_tools.interpret.context import Class, Run, Use
from agentme_tools.interpret.values import NO_ARGUMENTS
from agentme_tools.interpret.world import World
from agentme_tools.source import syntax
from agentme_tools.source.searching import after
from agentme_tools.workflow.libraries.agent_objects import (
    AgentBuilder,
    Configured,
    HookObject,
    ToolNodeObject,
    ToolObject,
)
from agentme_tools.workflow.model import seeds
from agentme_tools.workflow.model.agents import Agent, Host
from agentme_tools.workflow.model.body import Definition
from agentme_tools.workflow.model.callbacks import WorkflowOf
from agentme_tools.workflow.model.middleware import Middleware, is_middleware, is_middleware_class
from agentme_tools.workflow.model.releases import has_own_copy
from agentme_tools.workflow.model.setups import Setup, setup_of
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.tools import Tool, is_tool_class, tool_nodes_in
from agentme_tools.workflow.model.workflow import Workflow
from agentme_tools.workflow.recovery.agents import AgentAssembler
from agentme_tools.workflow.recovery.exploration import Explorer

_NAMES = frozenset(name.encode() for name in seeds.NAMES)
_ALIAS = after([f"{name} " for name in seeds.NAMES], "as ") + r"(\w+)"


class Inventory:
    def __init__(
        self,
        world: World,
        path: Path,
        explorer: Callable[[], Explorer],
        assembler: AgentAssembler,
        workflow_of: WorkflowOf,
    ) -> None:
        self._world, self._path, self._explorer = world, path, explorer
        self._assembler, self._workflow_of = assembler, workflow_of

    @cached_property
    def _runs(self) -> list[Run]:
        """Evaluate the top level, and each function in which one of these is made."""
        project, path = self._world.project, self._path
        may_make_one = project.names_used(path, _NAMES) and project.matches(path, seeds.PATTERN)
        module = project.module(path) if may_make_one else None
        text = module.file.text if module else ""
        if not text or ("deepagents" in text and has_own_copy(project, "deepagents", path.parent)):
            return []
        aliases = re.findall(_ALIAS, text)
        aliases += re.findall(rf"\b(\w+) = (?:\w+\.)?{seeds.AGENT_PARTIAL}", text) if "partial(" in text else []
        pattern = re.compile("|".join([seeds.PATTERN, *(rf"\b{alias}\b" for alias in aliases)]))
        names, is_test_file = {*seeds.NAMES, *aliases}, is_test_code(path, project.root)

        def makes_one(function: syntax.Function) -> bool:
            # A test shows its own faults when it is run, and may mean them.
            is_test = is_test_file and function.name.startswith("test")
            return not is_test and pattern.search(function.lazy_body.text) is not None

        runs = self._enter(path, makes_one, lambda call: call.name in names)
        # A class's body, and a decorator that another module passes on, are evaluated only when they are needed.
        for made in [made for run in runs for made in run.defined if made.place.path == path]:
            if isinstance(made, Class):
                classes.members(made)
            elif any(pattern.match(f"@{text[written.start : written.end]}") for written in made.facts.decorators):
                resolve(made.scope.names.get(made.facts.name, made))
        return runs

    def _enter(
        self, path: Path, is_wanted: Callable[[syntax.Function], bool], is_made: Callable[[Use], bool]
    ) -> list[Run]:
        """Evaluate a file's top level and some functions, and make some of their calls that would wait otherwise."""
        runs = self._explorer().enter_where(is_wanted, path)
        runs = [*filter(None, [self._world.module_runs.get(path)]), *runs]
        for use in [use for run in runs for use in run.uses]:
            if use.style == "call" and use.place.path == path and is_made(use):
                resolve(use.result)
        return runs

    def _made(self, kind: type[Configured]) -> list[Configured]:
        found = self._world.made(kind) if self._runs else ()
        return [made for made in found if made.place.path == self._path]

    @cached_property
    def setups(self) -> list[Setup]:
        _ = self.agents, self.middleware
        return [setup_of(made) for made in self._made(Configured)]

    @cached_property
    def agents(self) -> list[Agent]:
        """With their subagents. Where callers pass a function its tools or middleware, each gives an agent."""
        for builder, agent in self._built():
            if agent.depends_on_caller and (entry := self._explorer().entry_of.get(builder.made_in.run)):
                self._explorer().enter_callers(entry)
        distinct: dict[object, Agent] = {}
        for _, agent in self._built():
            contents = (agent.place, *sorted(agent.tool_names), *agent.state.fields, len(agent.middleware))
            distinct.setdefault((*contents, agent.tools_known, agent.state.complete), agent)
        settled = {agent.place for agent in distinct.values() if not agent.depends_on_caller}
        chosen = [agent for agent in distinct.values() if agent.place not in settled or not agent.depends_on_caller]
        return [member for agent in chosen for member in agent.with_subagents()]

    def _built(self) -> list[tuple[AgentBuilder, Agent]]:
        builders = self._world.made(AgentBuilder) if self._runs else ()
        found = ((builder, self._workflow_of(builder)) for builder in builders if builder.place.path == self._path)
        return [(builder, agent) for builder, agent in found if isinstance(agent, Agent)]

    def _instances(self, is_wanted: Callable[[Shape], bool], pattern: str) -> Iterator[Shape]:
        """An instance of each of the file's classes of one kind, as any caller might make it."""
        classes = {made.place: made for run in self._runs for made in run.defined if isinstance(made, Class)}
        for owner in classes.values() if classes and self._world.project.matches(self._path, pattern) else ():
            if owner.place.path == self._path and owner.bases.positional and is_wanted(Shape(owner)):
                context = self._world.new_context()
                yield Shape(calls.instantiate(context, owner, NO_ARGUMENTS._replace(complete=False), owner.place))

    @cached_property
    def middleware(self) -> list[Middleware]:
        """The classes and decorated functions that it defines."""
        shapes = [*self._instances(is_middleware_class, seeds.MIDDLEWARE_CLASS), *map(Shape, self._made(HookObject))]
        found = filter(None, map(self._assembler.one_middleware, shapes))
        return list({middleware.place: middleware for middleware in found}.values())

    @cached_property
    def tools(self) -> list[Tool]:
        """Those that it defines, and the plain functions that it uses as tools."""
        _ = self.middleware
        shapes = [*self._instances(is_tool_class, seeds.TOOL_CLASS), *map(Shape, self._made(ToolObject))]
        defined = [tool for tool in map(self._assembler.tool, shapes) if tool and (tool.bodies or tool.form == "class")]
        nodes = [self._assembler.tool_node(Shape(made), None) for made in self._made(ToolNodeObject)]
        used = [entry.part for host in (*self.agents, *nodes) for entry in host.tools if entry.part.form == "function"]
        return list({(tool.place, tool.name): tool for tool in (*defined, *used)}.values())

    def tool_nodes(self, workflow: Workflow) -> list[Host]:
        shapes = (shape for node in workflow.nodes for shape in tool_nodes_in(node.behaviour.shape))
        return [self._assembler.tool_node(shape, workflow) for shape in shapes]

    def hosts(self, workflows: list[Workflow]) -> list[Host]:
        """Its agents, the `ToolNode`s of its graphs, and whatever it defines that is in none of these."""
        hosts: list[Host] = [*self.agents, *(host for workflow in workflows for host in self.tool_nodes(workflow))]
        parts: list[Middleware | Tool] = [*self.middleware, *self.tools]
        for part in parts:
            if not any(part.place in host.part_places for host in hosts):
                hosts.append(self._assembler.alone(part))
        return hosts

    @cached_property
    def middleware_variables(self) -> list[Definition]:
        """The names at its top level that it assigns a new middleware to."""
        scope = self._world.scope_of(self._path) if self._runs else None
        if not (scope and (module := self._world.project.module(self._path))):
            return []
        names = filter(None, (_defined_name(statement, module.file.text) for statement in module.facts.body))
        return [
            Definition(name.id, Place(scope.file, name.start, name.end))
            for name in names
            if name.id in scope.names and is_middleware(Shape(scope.names[name.id]))
        ]

    @cached_property
    def called_tools(self) -> list[Tool]:
        """The tools of its top level that its own code, or that of the files which import them, calls."""
        project = self._world.project
        scope = self._world.scope_of(self._path) if self.tools else None
        own = set(self._made(ToolObject))
        names = sorted(name for name, value in scope.names.items() if resolved_so_far(value) in own) if scope else []
        users = [self._path, *project.importers(self._path, tuple(names))] if names else []
        call = re.compile(rf"(?<!def )\b(?:{'|'.join(names)})(?:\.a?invoke)?\(")
        for user in users:
            if not is_test_code(user, project.root) and project.matches(user, call.pattern):
                self._enter(
                    user,
                    lambda function: call.search(function.lazy_body.text) is not None,
                    lambda use: call.search(use.place.text.partition("(")[0] + "(") is not None,
                )
        called = [made for made in self._world.made(ToolObject) if made.calls and made in own]
        return [tool for made in called if (tool := self._assembler.tool(Shape(made)))]


def _defined_name(statement: syntax.Statement, text: str) -> syntax.Name | None:
    """That of a decorated function, or of a variable that is assigned a call of a middleware's class."""
    if isinstance(statement, syntax.FunctionDef) and (function := statement.function).decorators:
        return syntax.Name(function.start, function.end, function.name)
    if (
        isinstance(statement, syntax.Assign)
        and statement.value
        and isinstance(name := statement.targets[0], syntax.Name)
    ):
        return name if re.match(r"[\w.]*Middleware\(", text[statement.value.start : statement.value.end]) else None
    return None
