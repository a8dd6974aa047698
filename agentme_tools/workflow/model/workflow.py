"""What is known about a `StateGraph`. Rules, diagrams and fixes read this and nothing deeper."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from agentme_tools.conventions import Role, role_of, verdict_keys
from agentme_tools.files.text import Place
from agentme_tools.interpret.context import Context
from agentme_tools.interpret.guards import Guard
from agentme_tools.interpret.values import Argument, Arguments
from agentme_tools.workflow.libraries import langgraph
from agentme_tools.workflow.libraries.langgraph import Builder, Compiled
from agentme_tools.workflow.model import effects
from agentme_tools.workflow.model.body import Body, Definition
from agentme_tools.workflow.model.effects import Exit, Update, Write
from agentme_tools.workflow.model.provenance import Export, Unresolved
from agentme_tools.workflow.model.schema import Schema, schema_of
from agentme_tools.workflow.model.setups import Setup
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.uses import Use

START = langgraph.START
END = langgraph.END
INVOKING_METHODS = langgraph.INVOKING_METHODS
UPDATING_METHODS = langgraph.UPDATING_METHODS

NEAR = 2
"""How many imports away a workflow is still a near neighbour: one that imports the file of a node that imports this."""

EdgeKind = Literal["static", "conditional", "goto", "send"]


class Mention(NamedTuple):
    """A node's name where the source uses it as one."""

    name: str
    place: Place
    """The expression that is written there."""
    literals: tuple[Place, ...] = ()
    """The string literals that spell the name, wherever they stand. Empty if it is computed or inferred."""
    origin: Place | None = None
    """Where the value is made, for a name that the builder is given: a `__name__` is made at its function's name."""


class Behaviour(Body):
    """What a node or a router does. A node may itself be a workflow."""

    part = "node"
    """In an agent: a `hook` that runs as a node, a `wrapper` around the model's or a tool's call, or a `tool`."""

    def __init__(
        self,
        action: Argument,
        context: Context,
        workflow: Workflow,
        workflow_of: Callable[[Builder], Workflow],
        node_name: str | None = None,
    ) -> None:
        super().__init__(action, context)
        self.is_router = node_name is None
        self.is_error_handler = False
        self.input_override: Shape | None = None
        self.input_from: Behaviour | None = None
        """For a node's own error handler, that node: LangGraph gives both the same keys."""
        self._node_name, self._workflow, self._workflow_of = node_name, workflow, workflow_of

    def _arguments(self, context: Context) -> Arguments:
        state = self._state_stand_in(context, self.own_input or self._workflow.schema)
        return Arguments([Argument(state, self.place)], {})

    @cached_property
    def own_input(self) -> Schema | None:
        """The schema that `input_schema=` or the first parameter's hint gives it in place of the graph's."""
        if self.is_error_handler:
            return self.input_from.own_input if self.input_from else None
        if self.input_override is not None:
            return schema_of(self.input_override)
        applies = self.kind != "runnable" and self.signature and self.signature.hints_apply
        return self.hinted_input if applies else None

    @cached_property
    def hinted_input(self) -> Schema | None:
        """The class that the first parameter's hint names, whether or not LangGraph reads that hint."""
        hint = self.signature.parameters[0].annotation if self.signature and self.signature.parameters else None
        schema = schema_of(hint) if hint and hint.kind in ("class", "external") else None
        return schema if schema and schema.fields else None

    @property
    def labels_from_hint(self) -> list[Shape] | None:
        """The `Literal` return hint that LangGraph takes as the path map of a router that is given none."""
        applies = self.kind in ("function", "method") and self.signature and self.signature.hints_apply
        return self.signature.declared_labels if applies and self.signature else None

    @property
    def subgraph(self) -> Workflow | None:
        return None if self.kind == "agent" else self.workflow_behind(self.shape)

    def workflow_behind(self, shape: Shape) -> Workflow | None:
        return self._workflow_of(shape.value.builder) if isinstance(shape.value, Compiled) else None

    @cached_property
    def exits(self) -> list[Exit]:
        return [each for returned in self.returns for each in effects.exits_of(returned, is_router=self.is_router)]

    @property
    def may_send(self) -> bool:
        """Whether a router may return a `Send` that isn't in `exits`."""
        vague = any(each.kind == "label" and each.target.kind in ("unknown", "external") for each in self.exits)
        return vague and (self.kind == "unknown" or self._code_mentions("Send"))

    @property
    def may_jump(self) -> bool:
        """Whether a node may return a `Command(goto=...)` that isn't in `exits`, as an agent's handoff tool does."""
        return self._may_return_command("goto", "handoff") or self._runs_handoff()

    def _runs_handoff(self) -> bool:
        """A `Command.PARENT` inside a graph that the node invokes leaves the node at once, whatever it would return."""
        invoked = (self.workflow_behind(call.receiver) for call in self.calls(INVOKING_METHODS) if call.receiver)
        homes = [workflow.place.path for workflow in invoked if workflow]
        paths = (path for home in homes for path in (home, *self.project.imports_passed_on(home)))
        return any(self.project.matches(path, r"\.PARENT\b|handoff") for path in paths)

    def _may_return_command(self, *words: str) -> bool:
        if subgraph := self.subgraph:
            inner = (node.behaviour for node in subgraph.nodes)
            return not subgraph.nodes_known or any(each._may_return_command("PARENT", "handoff") for each in inner)
        vague = any(
            shape.kind in ("unknown", "external", "state") and not (effects.is_command(shape) or effects.is_send(shape))
            for each in self.returns
            for shape, _ in effects.spread_out(each.shape)
        )
        return vague and (self.kind == "unknown" or self._code_mentions(*words))

    @cached_property
    def updates(self) -> list[Update]:
        key = self._workflow.verdict_key(self._node_name) if self._node_name and self.has_judge_decorator else None
        state_class = self._workflow.schema.name if self._workflow.schema else None
        return [each for returned in self.returns for each in effects.updates_of(returned, key, state_class)]

    @property
    def writes(self) -> list[Write]:
        return [write for update in self.updates for write in update.writes]


class Node:
    def __init__(self, name: Mention, call: Place, guard: Guard, behaviour: Behaviour, options: dict[str, Shape]):
        self.name = name.name
        self.mention = name
        self.place = name.place
        """Where the name is given, as near to the user's own call as possible."""
        self.call = call
        """The `add_node` call itself, which may be inside a wrapper."""
        self.guard = guard
        self.behaviour = behaviour
        self.options = options
        """The keyword arguments of `add_node`."""
        self.name_is_inferred = False
        self.error_handler: Behaviour | None = None
        """What runs in its place when it raises: its own, or the one that `set_node_defaults` gives."""

    @property
    def behaviours(self) -> list[Behaviour]:
        """Its own, and its error handler's."""
        return [self.behaviour, self.error_handler] if self.error_handler else [self.behaviour]

    @property
    def role(self) -> Role | None:
        return role_of(self.name)

    @property
    def deferred(self) -> bool:
        return "defer" in self.options and self.options["defer"].constant is not False

    def __repr__(self) -> str:
        return f"Node({self.name!r})"


class Edge(NamedTuple):
    source: str
    target: str
    kind: EdgeKind
    label: str | None
    place: Place
    """Where the target is named."""
    guard: Guard
    """When the builder has this edge."""
    joins: tuple[str, ...] = ()
    """All the sources of an `add_edge([...], target)`, which waits for each of them."""


class Branch(NamedTuple):
    """One `add_conditional_edges`."""

    source: Mention
    router: Behaviour
    path_map: list[tuple[Shape, Mention | None]] | None
    """Label and target. None where the router names its targets itself."""
    path_map_known: bool
    place: Place
    guard: Guard
    has_labels: bool
    """The path map is a dict, so what the router returns are its keys and no names of nodes."""


class Compilation(NamedTuple):
    place: Place
    guard: Guard
    options: dict[str, Shape]
    """The arguments of `compile`, by name. `**` is there if some are unknown."""
    later_changes: list[tuple[Place, Guard]]
    """Builder calls made after it."""


class Invocation:
    """A call that runs a compiled graph, such as `invoke`, or that reads or updates its saved state."""

    def __init__(
        self,
        use: Use,
        outline: Workflow,
        compilation: Compilation,
        bound_configs: list[Shape],
        find_workflow: Callable[[], Workflow],
        is_node_function: Callable[[Place], bool],
    ) -> None:
        self.use, self.compilation = use, compilation
        self.outline = outline
        """As `workflow`, but perhaps without the edges that only following its nodes would show."""
        self.method, self.place, self.guard = use.name, use.place, use.guard
        self._find_workflow, self._is_node_function = find_workflow, is_node_function
        runs = use.name in INVOKING_METHODS
        given = (0, "input", "inputs") if runs else (1, "values") if use.name in UPDATING_METHODS else (None,)
        self.input, self.input_place = use.argument(*given), use.argument_place(*given)
        self.config = use.argument(1 if runs else 0, "config", "**")
        self.configs = [*bound_configs, *filter(None, [self.config])]
        """Its own config, after those bound by `with_config`."""

    @property
    def workflow(self) -> Workflow:
        """The graph as this caller builds it."""
        return self._find_workflow()

    def option(self, name: str) -> Shape | None:
        """What the graph was compiled with, as far as it can be that at this call."""
        given = self.compilation.options.get(name)
        return given and Shape(given.raw, given.guard | self.guard)

    def lacks(self, name: str) -> bool:
        """Whether the graph surely was compiled without an option, such as `checkpointer`."""
        given = self.option(name) or self.option("**")
        return given is None or given.constant in (None, False)

    @cached_property
    def inside_node(self) -> bool:
        """It is made by a node or a tool of another graph, whose config and checkpointer it then inherits."""
        functions = self.use.functions
        return self.use.may_be_in_callback or any(self._is_node_function(function.place) for function in functions)

    @property
    def has_async_alternative(self) -> bool:
        """Whether it is made under a condition, by a function that also has a way to run a graph asynchronously."""
        called = (name for function in self.use.functions[-1:] for name in function.facts.calls)
        return bool(self.guard) and any(f"a{self.method}" in name for name in called)

    @property
    def may_be_nested(self) -> bool:
        """As `inside_node`, or its config is passed on from elsewhere, and may be that of a node."""
        return any(config.kind != "dict" or not config.complete for config in self.configs) or self.inside_node


class Workflow:
    """One `StateGraph`, with everything that any path through the source adds to it."""

    def __init__(self, place: Place) -> None:
        self.place = place
        """The `StateGraph(...)` call, or the class or call that gives a shared builder its nodes."""
        self.name = ""
        self.variable: Definition | None = None
        self.enclosing: list[Definition] = []
        """The functions and classes that make it, innermost first."""
        self.schema_arguments: dict[str, Shape] = {}
        """`state_schema`, `input_schema` and `output_schema`, where given."""
        self.context_schema: Shape | None = None
        self.schema_places: dict[str, Place] = {}
        self.setups: list[Setup] = []
        """The calls of `StateGraph` and of its methods."""
        self.node_defaults: dict[str, Shape] = {}
        """The arguments of `set_node_defaults`."""
        self.nodes: list[Node] = []
        """Those whose name is known. A name occurs twice if the source adds it twice."""
        self.edges: list[Edge] = []
        self.branches: list[Branch] = []
        self.mentions: list[Mention] = []
        """Every use of a name as a node's, but for `add_node` itself."""
        self.non_names: list[tuple[Shape, Place]] = []
        """The functions, graphs and lists that stand where an edge needs one node's name."""
        self.early_joins: list[tuple[Mention, Place]] = []
        """The nodes that an `add_edge([...], target)` names before the `add_node` call that adds them."""
        self.compilations: list[Compilation] = []
        self.unresolved: list[Unresolved] = []
        self.is_fragment = False
        """Only a helper's part of it was found: `place` is the parameter by which the builder arrives."""
        self.shared_places: dict[Place, tuple[Place, ...]] = {}
        """For its own place or a node's, the places in a base class or a wrapper that it stands for."""
        self.find_exports: Callable[[], list[Export]] = list
        self.find_neighbours: Callable[[int | None], Iterable[Workflow]] = lambda hops: ()
        """The other workflows of its file, then of the files that depend on that. Each file costs an evaluation."""
        self.runs_inside: Callable[[Workflow], bool] = lambda other: False
        self.find_invocations: Callable[[Collection[str]], list[Invocation]] = lambda methods: []

    @cached_property
    def files(self) -> set[Path]:
        """Where it is made, where its nodes are added, and where their functions are."""
        functions = filter(None, (node.behaviour.definition for node in self.nodes))
        return {self.place.path, *(node.place.path for node in self.nodes), *(one.place.path for one in functions)}

    @cached_property
    def is_nested(self) -> bool:
        """Whether another workflow runs it as, or inside, a node. This can evaluate other files, so ask last."""
        return any(map(self.runs_inside, self.find_neighbours(None)))

    @cached_property
    def exports(self) -> list[Export]:
        """The importable names of its compiled graph: where it is built, then in modules that import its maker."""
        return self.find_exports()

    @cached_property
    def invocations(self) -> list[Invocation]:
        """Finding them reads more files, so ask only when there is a reason to."""
        return self.find_invocations(INVOKING_METHODS)

    @cached_property
    def schema(self) -> Schema | None:
        return self.schema_of("state_schema")

    def verdict_key(self, judge: str, otherwise: str = "") -> str:
        """`<judge>_result` or `<judge>_verdict`, whichever the state declares for a verdict, as `@judge` chooses."""
        result, verdict = verdict_keys(judge)
        fields = self.schema.fields if self.schema else {}
        if result in fields:
            return result
        is_declared = verdict in fields and fields[verdict].type_name not in ("str", "bool", "Literal")
        return verdict if is_declared else otherwise or result

    def schema_of(self, argument: str) -> Schema | None:
        return schema_of(self.schema_arguments[argument]) if argument in self.schema_arguments else None

    @cached_property
    def by_name(self) -> dict[str, list[Node]]:
        nodes: dict[str, list[Node]] = {}
        for node in self.nodes:
            nodes.setdefault(node.name, []).append(node)
        return nodes

    @cached_property
    def incoming(self) -> dict[str, list[Edge]]:
        edges: dict[str, list[Edge]] = {}
        for edge in self.edges:
            edges.setdefault(edge.target, []).append(edge)
        return edges

    @cached_property
    def outgoing(self) -> dict[str, list[Edge]]:
        edges: dict[str, list[Edge]] = {}
        for edge in self.edges:
            edges.setdefault(edge.source, []).append(edge)
        return edges

    @property
    def complete(self) -> bool:
        return not self.unresolved

    @cached_property
    def nodes_known(self) -> bool:
        return all(gap.about != "nodes" for gap in self.unresolved)

    @property
    def callbacks(self) -> list[Behaviour]:
        """What its nodes and its routers do."""
        return [*(node.behaviour for node in self.nodes), *(branch.router for branch in self.branches)]

    @property
    def streamed_names(self) -> list[str] | None:
        """The names under which its updates are streamed, if they are all known."""
        handles_errors = any(node.error_handler for node in self.nodes)
        return list(self.by_name) if self.nodes_known and not handles_errors else None

    def exits_known(self, name: str) -> bool:
        """Whether every edge that leaves a node is in `edges`."""
        return all(gap.source not in (None, name) for gap in self.unresolved)

    def reachable_from(self, *names: str, avoiding: frozenset[str] = frozenset()) -> set[str]:
        """The nodes that one or more known edges lead to, without passing through `avoiding`."""
        reached: set[str] = set()
        pending = list(names)
        while pending:
            for edge in self.outgoing.get(pending.pop(), ()):
                if edge.target not in reached and edge.target not in avoiding:
                    reached.add(edge.target)
                    pending.append(edge.target)
        return reached

    def __repr__(self) -> str:
        return f"Workflow({self.name!r})"
