"""What all evaluation of a project shares: its modules, their imports, and the builders found so far."""

import builtins
from pathlib import Path

from agentme_tools.files.text import Place
from agentme_tools.interpret import statements
from agentme_tools.interpret.choices import force
from agentme_tools.interpret.context import Context, Frame, Run, Scope
from agentme_tools.interpret.values import (
    Arguments,
    Builder,
    Class,
    Deferred,
    Function,
    Module,
    Unknown,
    Value,
    external,
)
from agentme_tools.source import syntax
from agentme_tools.source.limits import allow_deep_recursion
from agentme_tools.source.project import Project
from agentme_tools.workflow.libraries import langgraph as langgraph_api
from agentme_tools.workflow.model.workflow import INVOKING_METHODS

_STAR_EXPORTS = {
    "langgraph": {
        "StateGraph",
        "START",
        "END",
        "MessagesState",
        "add_messages",
        "Command",
        "Send",
        "interrupt",
        "ToolNode",
        "tools_condition",
    },
    "typing": {
        "TypedDict",
        "Annotated",
        "Literal",
        "Optional",
        "Union",
        "NotRequired",
        "Required",
        "List",
        "Dict",
        "Any",
    },
}
_STEPS_PER_RUN = 400_000
_MAX_IMPORT_DEPTH = 40


class World:
    def __init__(self, project: Project) -> None:
        allow_deep_recursion()
        self.project = project
        self.builders: list[Builder] = []
        self.graph_files: set[Path] = set()
        """Importing one of these can add to a builder, so it is followed at once."""
        self.graph_names: set[str] = set(langgraph_api.WIRING_METHODS)
        """The functions and classes, by name, that a call to may lead to a builder."""
        self.graph_functions: set[syntax.Function] = set()
        self.module_runs: dict[Path, Run] = {}
        self._scopes: dict[Path, Scope | None] = {}
        self._import_depth = 0
        self._leading_names: dict[tuple[Path, tuple[str, ...]], set[str]] = {}

    def new_context(self) -> Context:
        return Context(self, Run(_STEPS_PER_RUN))

    def new_builder(self, context: Context, arguments: Arguments, place: Place) -> Builder:
        self.builders.append(Builder(arguments, place, context))
        return self.builders[-1]

    def concerns_graphs(self, callee: Function | Class | Deferred) -> bool:
        if isinstance(callee, Function):
            return callee.facts in self.graph_functions or not self.graph_names.isdisjoint(callee.facts.calls)
        is_graph_method = callee.name in INVOKING_METHODS or callee.name == "compile"
        if is_graph_method and isinstance(callee, Deferred):
            return (
                callee.cheap
                or callee.home is None
                or callee.home in self.graph_files
                or callee.home.name == "__init__.py"
            )
        return callee.name in self.graph_names

    def may_call(self, function: Function, words: tuple[str, ...]) -> bool:
        """Whether a function calls something with one of `words` in its name, itself or through its own file."""
        key = (function.place.path, words)
        if key not in self._leading_names:
            self._leading_names[key] = self._names_leading_to(*key)
        return not self._leading_names[key].isdisjoint(function.facts.calls)

    def _names_leading_to(self, path: Path, words: tuple[str, ...]) -> set[str]:
        module = self.project.module(path)
        statements_in_file = list(statements.definitions_in(module.facts.body)) if module else []
        functions = [each.function for each, _ in statements_in_file if isinstance(each, syntax.FunctionDef)]
        imports = [each for each, _ in statements_in_file if isinstance(each, syntax.Import)]
        called = {name for each in functions for name in each.calls}
        names = {name for name in called if any(word.strip(".(") in name for word in words)}
        for each in imports:
            home = self.project.locator.locate(path, each.module, each.level)
            is_named = any(word in f"{each.module} {each.name}{' as' if each.alias else ''}" for word in words)
            if is_named or (home and home.suffix == ".py" and self.project.mentions(home, words)):
                if each.name is None and is_named:
                    return called
                names.add(each.alias or each.name or "")
        while leading := {each.name for each in functions if not names.isdisjoint(each.calls)} - names:
            names |= leading
        return names

    def scope_of(self, path: Path, imported_by: Path | None = None) -> Scope | None:
        """A module's names, after its top level is evaluated. In an import cycle they are those so far."""
        module = self.project.module(path, imported_by=imported_by)
        if path in self._scopes or self._import_depth >= _MAX_IMPORT_DEPTH:
            return self._scopes.get(path)
        scope = self._scopes[path] = module and Scope(module.file)
        if module and scope:
            scope.rebound = frozenset(module.facts.rebound)
            frame = Frame(scope, self.new_context())
            self.module_runs[path] = frame.context.run
            self._import_depth += 1
            for statement in module.facts.body:
                # An exit at the top level, such as for a missing key, doesn't hide the definitions after it.
                frame.alive = True
                statements.execute(frame, [statement])
            self._import_depth -= 1
        return scope

    def run_import(self, scope: Scope, statement: syntax.Import) -> None:
        place, dotted = Place(scope.file, 0, 0), statement.module
        if dotted == "__future__":
            scope.postpones_annotations |= statement.name == "annotations"
        elif statement.name is None:
            name = dotted if statement.alias else dotted.partition(".")[0]
            self._follow_if_graph_file(self._module(dotted, 0, place), place)
            scope.names[statement.alias or name] = self._module(name, 0, place)
        elif statement.name == "*":
            source = self._module(dotted, statement.level, place)
            self._follow_if_graph_file(source, place)
            scope.star_imports.append(source)
        else:
            source = self._module(dotted, statement.level, place)
            scope.names[statement.alias or statement.name] = self._imported(source, statement.name, place)

    def _module(self, dotted: str, level: int, place: Place) -> Module | Unknown:
        location = self.project.locator.locate(place.path, dotted, level)
        return Module(location, place) if location else Unknown(place) if level else external(dotted, place)

    def _imported(self, source: Module | Unknown, name: str, place: Place) -> Value:
        if isinstance(source, Module):
            return self.member_of(source, name, place)
        if source.name is None:
            return Unknown(place)
        return langgraph_api.constant_named(f"{source.name}.{name}", place) or external(f"{source.name}.{name}", place)

    def _follow_if_graph_file(self, source: Module | Unknown, place: Place) -> None:
        if isinstance(source, Module) and source.location in self.graph_files:
            self.scope_of(source.location, place.path)

    def member_of(self, module: Module, name: str, place: Place) -> Value:
        location = module.location
        submodule = self.project.locator.submodule(location, name)
        if submodule:
            self._follow_if_graph_file(Module(submodule, place), place)
            if location.suffix != ".py" or place.path == location or not self.project.mentions(location, [name]):
                return Module(submodule, place)

        def look_up() -> Value:
            scope = self.scope_of(location, place.path) if location.suffix == ".py" else None
            found = scope and (scope.names.get(name) or self._from_stars(scope, name, place, {location}))
            if found and scope and name in scope.rebound and not isinstance(force(found), Builder):
                found = None
            return found or (Module(submodule, place) if submodule else Unknown(place))

        value = Deferred(look_up, place, cheap=name.isupper() or location in self.graph_files)
        value.name, value.home, value.identity = name, location, (location, name)
        return force(value) if location in self.graph_files and not self._is_loading(location, name) else value

    def _is_loading(self, location: Path, name: str) -> bool:
        scope = self._scopes.get(location)
        return scope is not None and name not in scope.names and not scope.star_imports

    def _from_stars(self, scope: Scope, name: str, place: Place, seen: set[Path]) -> Value | None:
        for source in reversed(scope.star_imports):
            if isinstance(source, Unknown):
                if name in _STAR_EXPORTS.get((source.name or "").partition(".")[0], ()):
                    return self._imported(source, name, place)
            elif source.location not in seen and source.location.suffix == ".py":
                seen.add(source.location)
                if not self.project.mentions(source.location, [name, "import *"]):
                    continue
                inner = self.scope_of(source.location, scope.file.path)
                if found := inner and (inner.names.get(name) or self._from_stars(inner, name, place, seen)):
                    return found
        return None

    def undefined_name(self, scope: Scope, name: str, place: Place) -> Value:
        if not name.startswith("_") and hasattr(builtins, name):
            return external(f"builtins.{name}", place)
        if found := self._from_stars(scope.module, name, place, {scope.file.path}):
            return found
        unknown = Unknown(place)
        unknown.identity, unknown.step = (scope.module, name), name
        return unknown
