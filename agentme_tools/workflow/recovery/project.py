"""Recovering a project's workflows from its source."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property, partial
from pathlib import Path

from agentme_tools.files.text import Place
from agentme_tools.interpret.objects import RecordedCall
from agentme_tools.interpret.values import Unknown
from agentme_tools.interpret.world import World
from agentme_tools.source.project import Project
from agentme_tools.workflow.libraries import known_libraries
from agentme_tools.workflow.libraries.langgraph import Builder, Compiled
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import INVOKING_METHODS, Export, Invocation, Workflow
from agentme_tools.workflow.recovery import selection
from agentme_tools.workflow.recovery.assembly import Assembly, interrupt_mentions
from agentme_tools.workflow.recovery.exploration import Explorer
from agentme_tools.workflow.recovery.routes import add_routes

_CALLER_ROUNDS = 3


def recover(project: Project) -> "Recovery":
    """Find every `StateGraph` of the project. Nothing of it is imported or run."""
    return Recovery(project)


class Recovery:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.world = World(project, known_libraries())
        self._explorer = Explorer(self.world)
        self._assemblies: dict[Builder, Assembly] = {}
        self._routed: set[Assembly] = set()
        self._sites: dict[Place, list[Builder]] = defaultdict(list)
        self._sited = 0
        self._searched: set[tuple[Place, frozenset[str]]] = set()
        self._listed: dict[Place, list[Assembly]] = {}
        self._explorer.explore()
        self._resolve_parameters()
        chosen = selection.distinct(self._assemble_all())
        self._listed = selection.by_site(chosen)
        self.workflows = [self._workflow_of(each.builder) for each in chosen]

    @cached_property
    def checked_workflows(self) -> list[Workflow]:
        """Those that are made, or have a node or a node's function, in the files that were asked about."""

        def places(workflow: Workflow) -> list[Place]:
            functions = (node.behaviour.definition for node in workflow.nodes)
            return [
                workflow.place,
                *(node.place for node in workflow.nodes),
                *(each.place for each in functions if each),
            ]

        return [
            each for each in self.workflows if any(place.path in self.project.checked_files for place in places(each))
        ]

    def _assembly(self, builder: Builder) -> Assembly:
        known = self._assemblies.get(builder)
        if known is None or (known.calls_read < len(builder.calls) and known not in self._routed):
            known = self._assemblies[builder] = Assembly(builder, self._workflow_of)
            known.workflow.find_exports = partial(self._exports_of, known)
            known.workflow.find_parents = partial(self._parents_at, builder.place)
            known.workflow.find_invocations = partial(self._invocations_at, builder.place)
        return known

    def _assemble_all(self) -> list[Assembly]:
        # Reading one builder can force the call that makes another, which lengthens the list.
        return [self._assembly(builder) for builder in self.world.made(Builder) if builder.made_in.trace is None]

    def _workflow_of(self, builder: Builder) -> Workflow:
        """The workflow of a builder, or the listed one that is just the same."""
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
        for round_number in range(_CALLER_ROUNDS + 1):
            still_open = [
                (assembly, entry)
                for same_site in selection.by_site(self._assemble_all()).values()
                for assembly in same_site
                if assembly.open_gaps and not selection.is_superseded(assembly, same_site)
                if (entry := self._explorer.entry_of.get(assembly.builder.made_in.run))
            ]
            for assembly, entry in still_open:
                if round_number < _CALLER_ROUNDS:
                    self._explorer.enter_callers(entry)
                elif defaulted := {each for each in assembly.open_parameters if each.default}:
                    self._explorer.enter(entry, defaulted)

    def _builders_at(self, site: Place) -> list[Builder]:
        for builder in self.world.objects[self._sited :]:
            if isinstance(builder, Builder):
                self._sites[builder.place].append(builder)
        self._sited = len(self.world.objects)
        return list(self._sites[site])

    def _exports_of(self, assembly: Assembly) -> list[Export]:
        builder, workflow = assembly.builder, assembly.workflow
        home = workflow.place.path
        makers = [each.name for each in (workflow.variable, *workflow.enclosing) if each]
        paths = [
            home,
            *(each.function.place.path for each in builder.made_in.stack),
            *(each.path for each in (builder.place, *(call.place for call in builder.calls))),
            *self.project.files_importing([home.parent.name if home.stem == "__init__" else home.stem, *makers]),
        ]

        def holds_it(value: object) -> bool:
            return (
                isinstance(value, Compiled)
                and value.builder.place == builder.place
                and self._assembly(value.builder).contents <= assembly.contents
                and not any(each.value == "__main__" and each.holds for each in value.made_in.guard)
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

    def _parents_at(self, site: Place) -> list[Workflow]:
        return self._parents.get(site, []) if len(self.workflows) > 1 else []

    @cached_property
    def _parents(self) -> dict[Place, list[Workflow]]:
        parents = defaultdict(list)
        for workflow in self.workflows:
            for node in workflow.nodes:
                invoked = [call.receiver for call in node.behaviour.calls(INVOKING_METHODS) if call.receiver]
                for option in (each for shape in (node.behaviour.shape, *invoked) for each in shape.options):
                    if isinstance(option.value, Compiled):
                        parents[option.value.builder.place].append(workflow)
        return {site: list(dict.fromkeys(found)) for site, found in parents.items()}

    @cached_property
    def _node_functions(self) -> set[Place]:
        return {found.place for each in self.workflows for node in each.nodes if (found := node.behaviour.definition)}

    def _invocations_at(self, site: Place, methods: Collection[str]) -> list[Invocation]:
        if (search := (site, frozenset(methods))) not in self._searched:
            self._searched.add(search)
            self._explorer.enter_invokers(self._builders_at(site), methods)
        return [
            invocation
            for builder in self._builders_at(site)
            for graph, call in list(builder.invocations)
            if call.method in methods and (invocation := self._invocation(graph, call))
        ]

    def _invocation(self, graph: Compiled, call: RecordedCall) -> Invocation | None:
        find_workflow, context = partial(self._workflow_of, graph.builder), call.context
        compilation = next(
            (found for made, found in self._assembly(graph.builder).compilations if made is graph.compiled_by), None
        )
        if compilation is None:
            return None
        for mention in interrupt_mentions(call):
            find_workflow().mentions.append(mention)
        given = call.arguments.value(0, "input", "inputs")
        configs = [*graph.configs, *filter(None, [call.arguments.value(1, "config", "**")])]
        inside_node = context.trace is not None or any(
            each.function.place in self._node_functions or any(_is_tool(one) for one in each.function.decorators)
            for each in context.stack
        )
        shapes = [Shape(each, context.guard) for each in configs]
        return Invocation(
            call.method,
            call.place,
            context.guard,
            find_workflow,
            compilation,
            given and Shape(given, context.guard),
            shapes,
            inside_node,
        )


def _is_tool(decorator: Unknown) -> bool:
    return (decorator.name or "").removesuffix("()").endswith((".tool", ".task", ".entrypoint"))
