"""Evaluating everything that may build or invoke a graph: top levels, functions and classes."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from agentme_tools.conventions import is_test_code
from agentme_tools.files.text import Place
from agentme_tools.interpret import calls, classes, functions, limits
from agentme_tools.interpret.choices import resolve
from agentme_tools.interpret.context import Class, Context, Function, Run
from agentme_tools.interpret.objects import Instance
from agentme_tools.interpret.values import NO_ARGUMENTS, Argument, Const, Value
from agentme_tools.interpret.world import World
from agentme_tools.source import syntax
from agentme_tools.workflow.libraries.langgraph import Builder
from agentme_tools.workflow.model.workflow import INVOKING_METHODS
from agentme_tools.workflow.recovery.index import GraphIndex, files_using, has_telling_name, needs_arguments

_NO_GRAPH = re.compile(r"(?i)^(?!.*(?:graph|flow)).*(?:llm|model|tool|prompt|client|retriever|structured)")
_INVOKED = re.compile(rf"(?:\b(\w+)(?:\(\))?|[)\]])\s*\.(?:{'|'.join(sorted(INVOKING_METHODS))})\(")


class Entry(NamedTuple):
    """Somewhere to start: a function, or a class with the methods to call on a new instance."""

    target: Function | Class
    methods: tuple[str, ...] = ()
    only_invokes: bool = False
    """It is evaluated for its invocations alone, which needs far less of it."""

    @property
    def name(self) -> str:
        return self.target.name if isinstance(self.target, Class) else self.target.facts.name


class Explorer:
    def __init__(self, world: World, home: Path) -> None:
        self._world, self._home = world, home
        self._index = GraphIndex(world.project, home)
        self._entered: set[object] = set()
        self._runs: list[Run] = []
        self.entry_of: dict[Run, Entry] = {}
        self._follow_index()

    def _follow_index(self) -> None:
        self._world.eager_files |= self._index.files.keys()
        self._world.eager_names |= self._index.names
        self._world.eager_functions |= self._index.creators | self._index.wirers

    def explore(self) -> None:
        """Evaluate all that may build the home's graphs."""
        self._index.add_users()
        self._follow_index()
        for path in self._index.users:
            self._world.scope_of(path)
        defined = [each for path in self._index.users for each in self._defined_in(path)]
        entries = [entry for each in defined if (entry := self._building_entry(each))]
        called = {name for entry in entries if isinstance(entry.target, Function) for name in entry.target.facts.calls}
        for entry in sorted(entries, key=lambda each: each.name in called):
            self.enter(entry)
        self._enter_uncalled(defined)

    @property
    def left_to_heirs(self) -> set[str]:
        return self._index.left_to_heirs

    def _defined_in(self, path: Path) -> list[Function | Class]:
        run = self._world.module_runs.get(path)
        return [each for each in run.defined if each.scope.parent is None] if run else []

    def _building_entry(self, target: Function | Class) -> Entry | None:
        index = self._index
        if isinstance(target, Function):
            return Entry(target) if self._starts_graph(target.facts) else None
        if target.name not in index.names and target.scope.parent is None:
            return None
        methods = classes.method_facts(target).values()
        related = [
            each for each in methods if each in index.creators or each in index.wirers or "compile" in each.calls
        ]
        if not any(map(index.adds_to_graph, related)):
            return None
        usable = [
            each for each in related if each in index.creators or not needs_arguments(each, True) or _names_a_node(each)
        ]
        called = {name for each in usable if self._leads(each) for name in each.calls if name != each.name}
        usable.sort(
            key=lambda each: (
                each not in index.creators,
                not self._leads(each),
                each not in index.wirers,
                each.name in called,
            )
        )
        return Entry(target, tuple(each.name for each in usable if self._leads(each) and each.name != "__init__"))

    def _starts_graph(self, function: syntax.Function) -> bool:
        can_start = function in self._index.creators or not needs_arguments(function, False)
        return can_start and self._index.adds_to_graph(function)

    def _leads(self, method: syntax.Function) -> bool:
        """Whether a method may be the one that puts a graph's parts together, unlike `run` or `close`."""
        return self._index.adds_to_graph(method) or has_telling_name(method) or "compile" in method.calls

    def enter(self, entry: Entry, defaulted: Collection[syntax.Parameter] = (), nesting: int = 0) -> None:
        """Evaluate with unknown arguments, but for the `defaulted` parameters."""
        key = (entry.target.place, entry.methods, frozenset(defaulted))
        if key in self._entered:
            return
        self._entered.add(key)
        first_run = len(self._runs)
        try:
            if isinstance(entry.target, Function):
                functions.run_with_unknown_arguments(self._context(entry), entry.target, defaulted)
            else:
                self._enter_class(entry, entry.target, defaulted)
        except Exception as error:
            Context(self._world, self._runs[-1]).note_fault(entry.target.place, error)
        for run in self._runs[first_run:] if nesting < limits.ENTRY_NESTING else ():
            for inner in list(run.defined):
                if isinstance(inner, Class):
                    nested = self._building_entry(inner)
                else:
                    creates = (
                        not self._world.eager_names.isdisjoint(inner.facts.calls) and inner.facts not in run.executed
                    )
                    nested = Entry(inner) if creates and not _only_wires(inner.facts, self._index) else None
                if nested and inner.scope.parent is not None:
                    self.enter(nested, nesting=nesting + 1)

    def _context(self, entry: Entry) -> Context:
        context = self._world.new_context()
        if entry.only_invokes:
            context.run.follows_effects, context.run.steps_left = False, limits.STEPS_PER_INVOKER
        self.entry_of[context.run] = entry
        self._runs.append(context.run)
        return context

    def _enter_class(self, entry: Entry, owner: Class, defaulted: Collection[syntax.Parameter]) -> None:
        context = self._context(entry)
        instance = Instance(owner, NO_ARGUMENTS, owner.place, context)
        if isinstance(initialiser := resolve(classes.find_member(owner, "__init__") or owner), Function):
            functions.run_with_unknown_arguments(context, initialiser.changed(receiver=instance), defaulted)
        else:
            calls.initialise_from_outside(
                context, instance, NO_ARGUMENTS._replace(complete=bool(defaulted)), owner.place
            )
        for name in entry.methods:
            method = resolve(classes.find_member(owner, name) or owner)
            if not isinstance(method, Function):
                continue
            # A method that the others called with certain arguments may still hold more for other ones.
            has_more = (
                method.facts in self._index.creators
                and len(method.facts.parameters) > 1
                and "StateGraph" in method.facts.calls
            )
            if method.facts not in instance.methods_run or (has_more and not method.facts.stores):
                receiver = {"static": None, "class": owner}.get(method.binding, instance)
                functions.run_with_unknown_arguments(self._context(entry), method.changed(receiver=receiver), defaulted)

    def _enter_uncalled(self, defined: list[Function | Class]) -> None:
        """A function that wires a builder for a caller who isn't here still shows its own nodes."""
        executed = {facts for run in (*self._runs, *self._world.module_runs.values()) for facts in run.executed}
        for function in defined:
            if isinstance(function, Function) and function.facts in self._index.wirers - executed:
                if _names_a_node(function.facts):
                    self.enter(Entry(function))
                for parameter in function.facts.parameters:
                    hint = parameter.annotation
                    if hint and "StateGraph" in Place(function.scope.file, hint.start, hint.end).text:
                        self._enter_fragment(function, parameter)

    def _enter_fragment(self, function: Function, parameter: syntax.Parameter) -> None:
        context = self._context(Entry(function))
        place = Place(function.scope.file, parameter.name.start, parameter.name.end)
        builder = Builder(context, NO_ARGUMENTS._replace(complete=False), place)
        builder.is_fragment = True
        builder.escapes.append((place, "the builder comes from a caller that wasn't found", None))
        given = NO_ARGUMENTS._replace(keywords={parameter.name.id: Argument(builder, place)}, complete=False)
        functions.run_function(context, function, given, place)

    def enter_callers(self, entry: Entry) -> None:
        """Evaluate the code that calls an entry, since it knows the arguments."""
        names = [entry.name, *(name for name in entry.methods if name in self._index.names)]
        self._world.eager_names.update(names)
        self._world.eager_files.add(home := entry.target.place.path)
        users = files_using(self._world.project, home, [entry.name], rf"\b{entry.name}\s*[(.]")
        for path in (home, *(each for each in users if not is_test_code(each, self._world.project.root))):
            for caller in self._entries_calling(path, names):
                if caller.target is not entry.target:
                    self.enter(caller)

    def enter_where(self, is_wanted: Callable[[syntax.Function], bool], path: Path | None = None) -> list[Run]:
        """Evaluate the top level of a file, by default the home, and some of its functions. Gives every run so far."""
        for entry in self._entries_where(path or self._home, is_wanted):
            first_run = len(self._runs)
            self.enter(entry, nesting=limits.ENTRY_NESTING)
            for run in islice(self._runs, first_run, None):  # Entering an inner function adds its run.
                for inner in list(run.defined):
                    if not isinstance(inner, Function) or inner.scope.parent is None or inner.facts in run.executed:
                        continue
                    if is_wanted(inner.facts):
                        self.enter(Entry(inner), nesting=limits.ENTRY_NESTING)
        return list(self._runs)

    def enter_invokers(self, builders: list[Builder], methods: Collection[str]) -> None:
        """Evaluate the code that may invoke these builders' graphs."""
        project = self._world.project
        homes = {each.path for builder in builders for each in (builder.place, *(call.place for call in builder.calls))}
        homes |= {activation.function.place.path for builder in builders for activation in builder.made_in.stack}
        call = rf"\.(?:{'|'.join(sorted(methods))})\("
        for home in sorted(homes):
            scope = self._world.scope_of(home)
            own = {name: value for name, value in (scope.names if scope else {}).items() if value.place.path in homes}
            holders = [name for name, value in own.items() if isinstance(value, Class) and name in self._index.names]
            makers = [name for name, value in own.items() if self._may_give_graph(value)]
            users = files_using(project, home, makers, call)
            users += files_using(project, home, holders, rf"(?i:graph|app|flow|compile|build)\w*(?:\(\))?{call}")
            for path in dict.fromkeys([home, *(each for each in users if not is_test_code(each, project.root))]):
                for entry in self._entries_calling(path, methods, _invokes_no_model):
                    self.enter(entry._replace(only_invokes=True), nesting=limits.ENTRY_NESTING)

    def _may_give_graph(self, value: Value) -> bool:
        if isinstance(value, Function):
            return self._world.is_eager(value)
        return not isinstance(value, Class | Const) and not getattr(value, "name", None)

    def _entries_calling(
        self, path: Path, names: Collection[str], is_wanted: Callable[[syntax.Function], bool] = lambda _: True
    ) -> Iterator[Entry]:
        return self._entries_where(path, lambda function: _calls_one(names, function) and is_wanted(function))

    def _entries_where(self, path: Path, is_wanted: Callable[[syntax.Function], bool]) -> Iterator[Entry]:
        self._world.scope_of(path)
        for target in self._defined_in(path):
            if isinstance(target, Function):
                yield from [Entry(target)] if is_wanted(target.facts) else []
                continue
            own = [each.function for each in target.body if isinstance(each, syntax.FunctionDef)]
            if callers := [each.name for each in own if is_wanted(each)]:
                yield Entry(target, tuple(name for name in callers if name != "__init__"))


def _calls_one(names: Collection[str], function: syntax.Function) -> bool:
    return not set(names).isdisjoint(function.calls)


def _invokes_no_model(function: syntax.Function) -> bool:
    """Whether it invokes anything but what is named like a model, a chain or a tool."""
    return any(not _NO_GRAPH.search(receiver) for receiver in _INVOKED.findall(function.lazy_body.text))


def _names_a_node(function: syntax.Function) -> bool:
    """Whether it adds a node of its own, as a wrapper around `add_node` doesn't."""
    if "add_node" not in function.calls:
        return False
    chains = (each for each in syntax.walk(function.body) if isinstance(each, syntax.Chain))
    return any(
        getattr(method, "name", None) == "add_node" and isinstance(call.arguments[0].value, syntax.Constant)
        for chain in chains
        for method, call in pairwise(chain.links)
        if isinstance(call, syntax.Call) and call.arguments
    )


def _only_wires(function: syntax.Function, index: GraphIndex) -> bool:
    return index.names.isdisjoint(function.calls)
