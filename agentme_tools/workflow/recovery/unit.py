"""What one file makes, evaluated apart from every other file's, so that nothing unrelated can bear on it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from agentme_tools.files.text import Place
from agentme_tools.interpret import classes, limits
from agentme_tools.interpret.context import Run
from agentme_tools.interpret.objects import RecordedCall
from agentme_tools.interpret.world import World
from agentme_tools.source.project import Project
from agentme_tools.source.searching import after
from agentme_tools.workflow.libraries import known_libraries
from agentme_tools.workflow.libraries.agent_objects import AgentBuilder
from agentme_tools.workflow.libraries.functional import EntrypointBuilder
from agentme_tools.workflow.libraries.langgraph import Builder, Compiled
from agentme_tools.workflow.model.agents import Agent, Host
from agentme_tools.workflow.model.provenance import Export
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.tools import Tool
from agentme_tools.workflow.model.uses import UseLog
from agentme_tools.workflow.model.workflow import INVOKING_METHODS, Behaviour, Compilation, Invocation, Workflow
from agentme_tools.workflow.recovery import selection
from agentme_tools.workflow.recovery.agents import AgentAssembler
from agentme_tools.workflow.recovery.assembly import Assembly, interrupt_mentions
from agentme_tools.workflow.recovery.exploration import Explorer
from agentme_tools.workflow.recovery.index import holds_subclass_graphs, is_home
from agentme_tools.workflow.recovery.inventory import Inventory
from agentme_tools.workflow.recovery.routes import add_routes
from agentme_tools.workflow.recovery.survey import Survey


class Unit:
    def __init__(
        self, project: Project, path: Path, workflows_using: Callable[[Path, str, int | None], Iterator[Workflow]]
    ) -> None:
        self.project, self.path, self._workflows_using = project, path, workflows_using
        self.world = World(project, known_libraries())
        self._assemblies: dict[Builder, Assembly] = {}
        self._routed: set[Assembly] = set()
        self._sites: dict[Place, list[Builder]] = defaultdict(list)
        self._sited = 0
        self._logs: dict[Run, UseLog] = {}
        self._searched: set[tuple[Place, frozenset[str]]] = set()
        self._listed: dict[Place, list[Assembly]] = {}
        self._agents: dict[Builder, Agent] = {}
        self._assembler = AgentAssembler(self.world.new_context(), self.workflow_of)
        self.inventory = Inventory(self.world, path, lambda: self.explorer, self._assembler, self.workflow_of)

    @cached_property
    def explorer(self) -> Explorer:
        return Explorer(self.world, self.path)

    @cached_property
    def workflows(self) -> list[Workflow]:
        """Those whose `StateGraph` the file makes, with all that other files add to them."""
        return [self.workflow_of(assembly.builder) for assembly in self._chosen]

    @property
    def outlines(self) -> list[Workflow]:
        """The same, but no node or router is followed for them, so they may lack the edges decided at run time."""
        return [assembly.workflow for assembly in self._chosen]

    @cached_property
    def _chosen(self) -> list[Assembly]:
        if not is_home(self.project, self.path):
            return []
        self.explorer.explore()
        self._resolve_parameters()
        distinct = selection.distinct(self._assemble_own(), self.path)
        chosen = [assembly for assembly in distinct if self._answers_for(assembly.builder)]
        self._listed = selection.by_site(chosen)
        return chosen

    @cached_property
    def entrypoints(self) -> list[Workflow]:
        if not self.project.matches(self.path, after(["entrypoint"], "(")):
            return []
        self.explorer.enter_where(lambda function: "entrypoint(" in function.lazy_body.text)
        made = {builder.place: builder for builder in self.world.made(EntrypointBuilder)}
        return [self.workflow_of(builder) for place, builder in made.items() if place.path == self.path]

    @cached_property
    def with_nodes(self) -> list[Workflow]:
        """Everything of the file's that runs callbacks: its graphs, its `hosts` and its entrypoints."""
        return [*self.workflows, *self.hosts, *self.entrypoints]

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.world, self.path, lambda: self.explorer, lambda: self.with_nodes, self._invocation)

    @cached_property
    def hosts(self) -> list[Host]:
        return self.inventory.hosts(self.workflows)

    def tool(self, shape: Shape) -> Tool | None:
        return self._assembler.tool(shape)

    def _agent(self, builder: AgentBuilder) -> Agent:
        if builder not in self._agents:
            agent = self._agents[builder] = self._assembler.agent(builder)
            agent.find_exports = partial(self._exports, builder, agent.place.path, lambda _: True)
            self._link(agent, builder.place)
        return self._agents[builder]

    def _owns(self, builder: Builder) -> bool:
        """Whether it is made here, by a class of this file, or outside any home, as through an alias."""
        site, maker = builder.place.path, selection.making_class(builder)
        is_inherited = maker is not None and any(base.place.path == self.path for base in classes.own_classes(maker))
        is_own = site == self.path or not is_home(self.project, site)
        return type(builder) is Builder and (
            is_own or (is_inherited and holds_subclass_graphs(self.project, self.path))
        )

    def _answers_for(self, builder: Builder) -> bool:
        if (maker := selection.making_class(builder)) is None:
            return True
        homes = (base.place.path for base in classes.own_classes(maker))
        if heir := next((home for home in homes if holds_subclass_graphs(self.project, home)), None):
            return heir == self.path
        return maker.name not in self.explorer.left_to_heirs

    def _assembly(self, builder: Builder) -> Assembly:
        known = self._assemblies.get(builder)
        if known is None or (known.calls_read < len(builder.calls) and known not in self._routed):
            known = self._assemblies[builder] = Assembly(builder, self.workflow_of)
            known.workflow.find_exports = partial(self._exports_of, known)
            self._link(known.workflow, builder.place)
        return known

    def _assemble_own(self) -> list[Assembly]:
        # Reading one builder can force the call that makes another, which lengthens the list.
        builders = (builder for builder in self.world.made(Builder) if builder.made_in.trace is None)
        return [self._assembly(builder) for builder in builders if self._owns(builder)]

    def workflow_of(self, builder: Builder) -> Workflow:
        """The workflow of a builder, or the listed one that is just the same."""
        if isinstance(builder, AgentBuilder):
            return self._agent(builder)
        assembly = self._assembly(builder)
        listed = self._listed.get(builder.place, [])
        if assembly not in listed:
            assembly = next((each for each in listed if each.is_same_graph(assembly)), assembly)
        if assembly not in self._routed:
            self._routed.add(assembly)
            add_routes(assembly.workflow)
        return assembly.workflow

    def _resolve_parameters(self) -> None:
        """Where unknown arguments leave a graph open, ask its callers, and failing them its defaults."""
        for round_number in range(limits.CALLER_ROUNDS + 1):
            still_open = [
                (assembly, entry)
                for same_site in selection.by_site(self._assemble_own()).values()
                for assembly in same_site
                if assembly.open_gaps and not selection.is_superseded(assembly, same_site)
                if (entry := self.explorer.entry_of.get(assembly.builder.made_in.run))
            ]
            for assembly, entry in still_open:
                if round_number < limits.CALLER_ROUNDS:
                    self.explorer.enter_callers(entry)
                elif defaulted := {each for each in assembly.open_parameters if each.default}:
                    self.explorer.enter(entry, defaulted)

    def _builders_at(self, site: Place) -> list[Builder]:
        for builder in self.world.objects[self._sited :]:
            if isinstance(builder, Builder):
                self._sites[builder.place].append(builder)
        self._sited = len(self.world.objects)
        return list(self._sites[site])

    def _exports_of(self, assembly: Assembly) -> list[Export]:
        home = assembly.workflow.place.path
        return self._exports(assembly.builder, home, lambda made: self._assembly(made).contents <= assembly.contents)

    def _exports(self, builder: Builder, home: Path, is_alike: Callable[[Builder], bool]) -> list[Export]:
        paths = [
            home,
            *(each.function.place.path for each in builder.made_in.stack),
            *(each.path for each in (builder.place, *(call.place for call in builder.calls))),
            *self.project.importers(home),
        ]

        def holds_it(value: object) -> bool:
            return (
                isinstance(value, Compiled)
                and value.builder.place == builder.place
                and is_alike(value.builder)
                and not Shape(value).is_made_for_script
            )

        return [
            Export(path, name)
            for path in dict.fromkeys(paths)
            for name, value in sorted(self.module_names(path).items(), key=lambda item: item[0] != "graph")
            if any(holds_it(option.value) for option in value.options)
        ]

    def module_names(self, path: Path) -> dict[str, Shape]:
        """What a module defines or imports at its top level; nothing if it can't be read."""
        scope = self.world.scope_of(path)
        return {name: Shape(value) for name, value in scope.names.items()} if scope else {}

    def _link(self, workflow: Workflow, site: Place) -> None:
        workflow.find_neighbours = partial(self._neighbours_of, workflow, site)
        workflow.runs_inside = partial(self._runs_inside, workflow, site)
        workflow.find_invocations = partial(self._invocations_at, site)

    def _neighbours_of(self, workflow: Workflow, site: Place, hops: int | None) -> Iterator[Workflow]:
        home = site.path if site.path == self.path else workflow.place.path
        return (other for other in self._workflows_using(home, "", hops) if other.place != workflow.place)

    def _runs_inside(self, workflow: Workflow, site: Place, other: Workflow) -> bool:
        users = {workflow.place.path, *self.project.dependents(workflow.place.path)}
        return any(_runs(node.behaviour, site, users) for node in other.nodes)

    def is_node_function(self, function: Place) -> bool:
        """Whether the function whose name stands there is a node, a tool or a hook."""
        workflows = chain(self.outlines, self.hosts, self._workflows_using(function.path, function.text, None))
        definitions = (node.behaviour.definition for workflow in workflows for node in workflow.nodes)
        return any(definition and definition.place == function for definition in definitions)

    def _invocations_at(self, site: Place, methods: Collection[str]) -> list[Invocation]:
        if (search := (site, frozenset(methods))) not in self._searched:
            self._searched.add(search)
            self.explorer.enter_invokers(self._builders_at(site), methods)
        return [
            invocation
            for builder in self._builders_at(site)
            for graph, call in list(builder.invocations)
            if call.method in methods and (invocation := self._invocation(graph, call))
        ]

    def _compilation_of(self, graph: Compiled) -> Compilation | None:
        if isinstance(graph.builder, AgentBuilder):
            return self._agent(graph.builder).compilations[0]
        compilations = self._assembly(graph.builder).compilations
        return next((found for made, found in compilations if made is graph.compiled_by), None)

    def _log_of(self, run: Run) -> UseLog:
        return self._logs.setdefault(run, UseLog(run))

    def _invocation(self, graph: Compiled, call: RecordedCall) -> Invocation | None:
        find_workflow, context = partial(self.workflow_of, graph.builder), call.context
        if (compilation := self._compilation_of(graph)) is None:
            return None
        for mention in interrupt_mentions(call):
            find_workflow().mentions.append(mention)
        bound = [Shape(config, context.guard) for config in graph.configs]
        is_agent = isinstance(graph.builder, AgentBuilder)
        outline = find_workflow() if is_agent else self._assembly(graph.builder).workflow
        return Invocation(
            self._log_of(context.run).recorded(call), outline, compilation, bound, find_workflow, self.is_node_function
        )


def _runs(node: Behaviour, site: Place, users: Collection[Path]) -> bool:
    """Whether a node is the graph made at `site`, or invokes it. `users` are the files that depend on that."""
    may_invoke = node.names_a_call(INVOKING_METHODS) or (node.definition and node.definition.place.path in users)
    invoked = [call.receiver for call in node.calls(INVOKING_METHODS) if call.receiver] if may_invoke else []
    values = (option.value for shape in (node.shape, *invoked) for option in shape.options)
    return any(isinstance(value, Compiled) and value.builder.place == site for value in values)
