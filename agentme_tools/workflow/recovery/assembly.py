"""Reading a builder's recorded calls into a workflow: all that the builder itself is told."""

from collections.abc import Callable, Hashable, Iterator
from typing import Literal

from agentme_tools.files.text import Place
from agentme_tools.interpret import containers
from agentme_tools.interpret.choices import options
from agentme_tools.interpret.context import Context
from agentme_tools.interpret.guards import Condition, Guard, exclusive
from agentme_tools.interpret.objects import Mapping, RecordedCall, Sequence
from agentme_tools.interpret.values import Argument, Arguments, Const, CutOff, Unknown, Value
from agentme_tools.source import syntax
from agentme_tools.workflow.libraries.langgraph import BUILDER_APIS, Builder
from agentme_tools.workflow.model import callables
from agentme_tools.workflow.model.effects import spread_out
from agentme_tools.workflow.model.provenance import Unresolved
from agentme_tools.workflow.model.setups import setup_of_call
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import (
    END,
    START,
    Behaviour,
    Branch,
    Compilation,
    Edge,
    Mention,
    Node,
    Workflow,
)

_SCHEMA_ARGUMENTS = {
    "state_schema": ("state_schema",),
    "input_schema": ("input_schema", "input"),
    "output_schema": ("output_schema", "output"),
}
_NEVER_NAMES = ("function", "graph", "list", "tuple")
_About = Literal["nodes", "edges", "routes"]


class Assembly:
    def __init__(self, builder: Builder, workflow_of: Callable[[Builder], Workflow]) -> None:
        self.builder, self._workflow_of = builder, workflow_of
        self.workflow = Workflow(builder.place)
        self.open_parameters: set[syntax.Parameter] = set()
        """The unknown parameters that left something unresolved."""
        self.open_gaps = 0
        self.contents: set[Hashable] = set()
        """What the builder was told, to recognise the same graph in another run."""
        self.compilations: list[tuple[RecordedCall, Compilation]] = []
        self.calls_read = len(builder.calls)
        self._added: set[str] = set()
        self._joined: dict[str, tuple[Context, Mention]] = {}
        self._default_handler: Behaviour | None = None
        try:
            self._read_builder()
        except Exception as error:
            builder.made_in.note_fault(builder.place, error)
        for run in dict.fromkeys(
            context.run for context in (builder.made_in, *(call.context for call in builder.calls))
        ):
            for place, reason in run.cut_offs.items():
                self._gap(place, f"this wasn't followed: {reason}", "nodes", None)

    def is_same_graph(self, other: "Assembly") -> bool:
        schemas = ([shape.value for shape in each.workflow.schema_arguments.values()] for each in (self, other))
        return self.contents == other.contents and next(schemas) == next(schemas)

    def _read_builder(self) -> None:
        builder, workflow = self.builder, self.workflow
        workflow.is_fragment = builder.is_fragment
        for name, spelling in _SCHEMA_ARGUMENTS.items():
            if argument := builder.arguments.get(0 if name == "state_schema" else None, *spelling):
                workflow.schema_arguments[name] = Shape(argument.value, builder.made_in.guard)
                workflow.schema_places[name] = argument.place
        if context_schema := builder.arguments.value(1, "context_schema"):
            workflow.context_schema = Shape(context_schema, builder.made_in.guard)
        for place, reason, cause in builder.escapes:
            self._gap(place, reason, "nodes", cause)
        made = RecordedCall("StateGraph", builder.arguments, builder.place, builder.made_in)
        workflow.setups = [
            setup_of_call(BUILDER_APIS[call.method], call.arguments, call.place, call.context.guard)
            for call in (made, *builder.calls)
        ]
        for call in builder.calls:
            if call.method == "compile":
                self._compile(call)
                continue
            if not call.arguments.complete and not call.arguments.positional:
                self._gap(
                    call.place,
                    f"the arguments of `{call.method}` aren't known",
                    "nodes",
                    call.arguments.value(None, "**"),
                )
            else:
                getattr(self, f"_{call.method}")(call, call.arguments)
            for compiled, compilation in self.compilations:
                if _runs_after(call.context, compiled.context):
                    compilation.later_changes.append((call.place, call.context.guard))
        for node in workflow.nodes:
            node.error_handler = node.error_handler or self._default_handler

    def _set_node_defaults(self, call: RecordedCall, arguments: Arguments) -> None:
        given = {name: Shape(argument.value, call.context.guard) for name, argument in arguments.keywords.items()}
        self.workflow.node_defaults |= given
        self._default_handler = self._error_handler(arguments.keywords, call.context, None) or self._default_handler

    def _error_handler(self, keywords: dict[str, Argument], context: Context, node: Node | None) -> Behaviour | None:
        given = keywords.get("error_handler")
        if given is None or Shape(given.value, context.guard).constant is None:
            return None
        handler = self._behaviour(given, context, node.name if node else "")
        handler.is_error_handler, handler.input_from = True, node.behaviour if node else None
        return handler

    def _gap(self, place: Place, reason: str, about: _About, cause: Value | None, source: str | None = None) -> None:
        reason += f": {cause.reason}" if isinstance(cause, CutOff) else ""
        if (gap := Unresolved(place, reason, about, source)) not in self.workflow.unresolved:
            self.workflow.unresolved.append(gap)
        if cause is not None and (parameters := cause.parameters):
            self.open_parameters |= parameters
            self.open_gaps += 1

    def _names(
        self, context: Context, given: Argument | None, about: _About, what: str, source: str | None = None
    ) -> Iterator[tuple[Context, Mention]]:
        """Each name that an argument can be, with the context in which it is."""
        if given is None:
            return
        for guard, option in options(given.value, context.guard):
            if isinstance(option, Const) and isinstance(option.value, str):
                place = _users_place(given, context)
                yield context.under(guard), Mention(option.value, place, option.literals, option.place)
            elif not (isinstance(option, Const) and option.value is None and guard):
                self._gap(given.place, f"{what} isn't known", about, option, source)

    def _mentioned(
        self, context: Context, given: Argument | None, what: str, source: str | None = None
    ) -> Iterator[tuple[Context, Mention]]:
        if given and (shape := Shape(given.value, context.guard)).kind in _NEVER_NAMES:
            self.workflow.non_names.append((shape, _users_place(given, context)))
        for inner, mention in self._names(context, given, "edges", what, source):
            self.workflow.mentions.append(mention)
            yield inner, mention

    def _add_node(self, call: RecordedCall, arguments: Arguments) -> None:
        first, action = arguments.get(0, "node"), arguments.get(1, "action")
        if first is not None:
            self._nodes(call, call.context, first, action, arguments.keywords)

    def _nodes(
        self,
        call: RecordedCall,
        context: Context,
        first: Argument,
        action: Argument | None,
        keywords: dict[str, Argument],
    ) -> list[tuple[Context, Mention]]:
        added: list[tuple[Context, Mention]] = []
        for guard, option in options(first.value, context.guard):
            inner = context.under(guard)
            no_action = action is None or Shape(action.value, inner.guard).constant is None
            inferred = not isinstance(option, Const) and (no_action or not isinstance(option, Unknown))
            name = callables.inferred_name(option) if inferred else option
            given = Argument(option, first.place) if inferred else action or Argument(Unknown(first.place), first.place)
            for named, mention in self._names(inner, Argument(name, first.place), "nodes", "the node's name"):
                mention = mention._replace(place=_users_place(first, context))
                if not mention.literals and action and mention.place == first.place:
                    mention = mention._replace(place=_users_place(action, context, otherwise=first.place))
                if mention.place == first.place and (passed := _argument_made_at(mention.origin, context)):
                    mention = mention._replace(place=passed)
                    self.workflow.shared_places[passed] = (first.place,)
                self._node(call, named, mention, given, keywords, inferred)
                added.append((named, mention))
        return added

    def _node(
        self,
        call: RecordedCall,
        context: Context,
        name: Mention,
        action: Argument,
        keywords: dict[str, Argument],
        inferred: bool,
    ) -> None:
        self._added.add(name.name)
        joined_in, joined = self._joined.pop(name.name, (None, name))
        if joined_in and joined_in.run is context.run and joined_in.stack == context.stack:
            self.workflow.early_joins.append((joined, call.place))
        alternatives = options(action.value, context.guard)
        for index, (guard, option) in enumerate(alternatives):
            inner = context.under(guard | {Condition(action, index, True)} if alternatives[1:] else guard)
            behaviour = self._behaviour(Argument(option, _users_place(action, context)), inner, name.name)
            given = {
                key: Shape(each.value, inner.guard) for key, each in keywords.items() if key not in ("node", "action")
            }
            behaviour.input_override = next(
                (given[key] for key in ("input_schema", "input") if key in given and given[key].constant is not None),
                None,
            )
            node = Node(name, call.place, inner.guard, behaviour, given)
            node.name_is_inferred = inferred or (
                not name.literals and behaviour.definition is not None and behaviour.definition.name == name.name
            )
            self.workflow.nodes.append(node)
            self.contents.add((name.name, name.place, behaviour.definition))
            if behaviour.kind == "unknown":
                self._gap(action.place, f"the function behind `{name.name}` isn't known", "routes", option, name.name)
            node.error_handler = self._error_handler(keywords, inner, node)

    def _behaviour(self, action: Argument, context: Context, node_name: str | None) -> Behaviour:
        behaviour = Behaviour(action, context, self.workflow, self._workflow_of, node_name)
        behaviour.moment = next((call.context.moment for _, call in self.builder.invocations), None)
        return behaviour

    def _add_sequence(self, call: RecordedCall, arguments: Arguments) -> None:
        given = arguments.get(0, "nodes")
        previous: list[tuple[Context, Mention]] = []
        for item in containers.items_of(call.context, given.value) if given else ():
            context = call.context.under(item.guard)
            if item.spread or item.many:
                self._gap(call.place, "the nodes of `add_sequence` aren't all known", "nodes", item.value)
                previous = []
                continue
            pair = containers.fixed_items(context, item.value) if Shape(item.value).kind == "tuple" else None
            first, action = pair if pair and len(pair) == 2 else (item.value, None)
            added = self._nodes(call, context, _placed(first, call), action and _placed(action, call), {})
            for before, source in previous:
                for after, target in added:
                    self._edge(before.under(after.guard), source.name, target)
            if not item.guard <= call.context.guard:
                self._gap(call.place, "the order of `add_sequence` depends on a condition", "edges", None)
            previous = added

    def _edge(self, context: Context, source: str, target: Mention, joins: tuple[str, ...] = ()) -> None:
        self.workflow.edges.append(Edge(source, target.name, "static", None, target.place, context.guard, joins))
        self.contents.add((source, target.name, target.place))

    def _add_edge(self, call: RecordedCall, arguments: Arguments) -> None:
        start, end = arguments.get(0, "start_key"), arguments.get(1, "end_key")
        if start is None or end is None:
            return self._gap(call.place, "the arguments of `add_edge` aren't known", "edges", None)
        for guard, option in options(start.value, call.context.guard):
            context = call.context.under(guard)
            items = containers.items_of(context, option) if isinstance(option, Sequence) else None
            given = [(context, Argument(option, _users_place(start, context)))]
            if items is not None:
                given = [(context.under(each.guard), _placed(containers.element_of(each), call)) for each in items]
            sources = [
                each for inner, argument in given for each in self._mentioned(inner, argument, "the edge's source")
            ]
            joins = tuple(mention.name for _, mention in sources) if items is not None else ()
            for inner, source in sources:
                for innermost, target in self._mentioned(inner, end, "the edge's target", source.name):
                    self._edge(innermost, source.name, target, joins)
                    if joins:
                        self._note_join(innermost, source, target)
        return None

    def _note_join(self, context: Context, *ends: Mention) -> None:
        self._joined.update({end.name: (context, end) for end in ends if end.name not in self._added})

    def _set_entry_point(self, call: RecordedCall, arguments: Arguments) -> None:
        for context, target in self._mentioned(call.context, arguments.get(0, "key"), "the entry point", START):
            self._edge(context, START, target)

    def _set_finish_point(self, call: RecordedCall, arguments: Arguments) -> None:
        for context, source in self._mentioned(call.context, arguments.get(0, "key"), "the finish point"):
            self._edge(context, source.name, Mention(END, source.place))

    def _set_conditional_entry_point(self, call: RecordedCall, arguments: Arguments) -> None:
        self._add_conditional_edges(call, arguments.after(Const(START, call.place)))

    def _add_conditional_edges(self, call: RecordedCall, arguments: Arguments) -> None:
        router = arguments.get(1, "path") or Argument(Unknown(call.place), call.place)
        unsaid = Const(None, call.place) if arguments.complete else Unknown(call.place)
        path_map = arguments.get(2, "path_map") or Argument(unsaid, call.place)
        for context, source in self._mentioned(call.context, arguments.get(0, "source"), "the router's source"):
            for guard, function in options(router.value, context.guard):
                for map_guard, paths in options(path_map.value, context.guard | guard):
                    inner = context.under(guard | map_guard)
                    behaviour = self._behaviour(Argument(function, _users_place(router, context)), inner, None)
                    self._branch(call, inner, source, behaviour, Argument(paths, path_map.place))

    def _branch(
        self, call: RecordedCall, context: Context, source: Mention, router: Behaviour, given: Argument
    ) -> None:
        paths, known = given.value, True
        pairs: list[tuple[Guard, Value, Value]] | None = None
        if isinstance(paths, Mapping):
            pairs = [(entry.guard, entry.key, entry.value) for entry in paths.entries.values()]
            known = not paths.unknown
        elif isinstance(paths, Sequence) and paths.kind == "list":
            pairs = [(each.guard, containers.element_of(each), containers.element_of(each)) for each in paths.items]
            known = paths.complete
        elif not isinstance(paths, Const | Sequence):
            pairs, known = [], False
        if not known:
            cause = Unknown(given.place, paths, *(paths.unknown if isinstance(paths, Mapping) else ()))
            self._gap(given.place, "the path map isn't fully known", "edges", cause, source.name)
        path_map: list[tuple[Shape, Mention | None]] | None = None if pairs is None else []
        for guard, label, target in pairs or ():
            if path_map is not None and not exclusive(guard, context.guard):
                found = list(
                    self._mentioned(
                        context.under(guard), _placed(target, call, given.place), "a path's target", source.name
                    )
                )
                path_map.extend((Shape(label, inner.guard), mention) for inner, mention in found)
                path_map.extend([] if found else [(Shape(label, context.guard | guard), None)])
        if router.kind == "unknown" and path_map is None:
            self._gap(router.place, "the router isn't known", "routes", router.shape.value, source.name)
        place = source.place if source.place.path != call.place.path else call.place
        self.workflow.branches.append(
            Branch(source, router, path_map, known, place, context.guard, isinstance(paths, Mapping))
        )
        self.contents.add((source.name, source.place, router.definition))

    def _compile(self, call: RecordedCall) -> None:
        guard = call.context.guard
        given = {name: Shape(each.value, guard) for name, each in call.arguments.keywords.items()}
        if first := call.arguments.get(0):
            given["checkpointer"] = Shape(first.value, guard)
        if not call.arguments.complete:
            given["**"] = Shape(Unknown(call.place))
        compilation = Compilation(call.place, guard, given, [])
        self.compilations.append((call, compilation))
        self.workflow.compilations.append(compilation)
        self.workflow.mentions.extend(interrupt_mentions(call))


def _runs_after(later: Context, earlier: Context) -> bool:
    """Whether the order of evaluation is the real one: within one run, or from one module's top level to another's."""
    top_levels = later.world.module_runs.values()
    return later.run is earlier.run or (later.run in top_levels and earlier.run in top_levels)


def interrupt_mentions(call: RecordedCall) -> Iterator[Mention]:
    for keyword in ("interrupt_before", "interrupt_after"):
        if argument := call.arguments.keywords.get(keyword):
            for shape, _ in spread_out(Shape(argument.value, call.context.guard)):
                if shape.text not in (None, "*"):
                    yield Mention(str(shape.text), _placed(shape.value, call, argument.place).place, shape.literals)


def _placed(value: Value, call: RecordedCall, otherwise: Place | None = None) -> Argument:
    """An item of a list or dict is shown where it is written, unless the call spells the collection out by names."""
    outer = otherwise or call.place
    is_literal_elsewhere = bool(getattr(value, "literals", ())) and not outer.text.endswith(("]", "}", ")"))
    return Argument(value, value.place if outer.contains(value.place) or is_literal_elsewhere else outer)


def _users_place(given: Argument, context: Context, otherwise: Place | None = None) -> Place:
    """Where an argument was written before wrappers passed it on."""
    place = None
    for activation in reversed(context.stack):
        passed = (*activation.arguments.positional, *activation.arguments.keywords.values())
        outer = next((each.place for each in passed if _same(each.value, given.value)), None)
        if outer is None:
            break
        place = outer
    return place or otherwise or given.place


def _argument_made_at(origin: Place | None, context: Context) -> Place | None:
    """Where a wrapper was given the string or the function from which it works out a node's name."""
    for activation in context.stack if origin else ():
        for passed in (*activation.arguments.positional, *activation.arguments.keywords.values()):
            if (getattr(passed.value, "result", None) or passed.value).place == origin:
                return passed.place
    return None


def _same(passed: Value, value: Value) -> bool:
    return passed is value or getattr(passed, "result", None) is value
