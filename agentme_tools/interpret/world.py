"""What one evaluation shares: its modules, their imports, and the libraries' objects made so far."""

import builtins
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from agentme_tools.files.text import Place
from agentme_tools.interpret import blocks, expressions, functions, limits, loops, statements
from agentme_tools.interpret.choices import resolve
from agentme_tools.interpret.context import Class, Context, Fault, Frame, Function, Moment, Run, Scope
from agentme_tools.interpret.library import Library
from agentme_tools.interpret.objects import LibraryObject
from agentme_tools.interpret.values import NO_ARGUMENTS, Const, CutOff, Deferred, Module, Unknown, Value, external
from agentme_tools.source import syntax
from agentme_tools.source.limits import allow_deep_recursion
from agentme_tools.source.project import Project

_RULES: dict[type, Callable[[Frame, Any], Any]] = {
    **expressions.RULES,
    **statements.RULES,
    syntax.Comprehension: loops.comprehension,
}
_Made = TypeVar("_Made", bound=LibraryObject)


class World:
    def __init__(self, project: Project, library: Library[Context]) -> None:
        allow_deep_recursion()
        self.project, self.library, self.rules = project, library, _RULES
        self.objects: list[Unknown] = []
        self.faults: list[Fault] = []
        self.cut_offs: dict[Place, str] = {}
        """Those of every run."""
        self.eager_files: set[Path] = set()
        """Importing one of these can change a library's object, so it is followed at once."""
        self.eager_names: set[str] = set(library.building_methods)
        """The functions and classes, by name, that a call to may lead to a library's object."""
        self.eager_functions: set[syntax.Function] = set()
        self.module_runs: dict[Path, Run] = {}
        self._scopes: dict[Path, Scope | None] = {}
        self._import_depth = 0
        self._leading_names: dict[tuple[Path, tuple[str, ...]], set[str]] = {}

    def new_context(self) -> Context:
        return Context(self, Run(limits.STEPS_PER_RUN))

    def made(self, kind: type[_Made]) -> Iterator[_Made]:
        """The objects of one kind in the order that they were made, those made during the iteration too."""
        return (made for made in self.objects if isinstance(made, kind))

    def is_eager(self, callee: Function | Class | Deferred) -> bool:
        if isinstance(callee, Function):
            return callee.facts in self.eager_functions or not self.eager_names.isdisjoint(callee.facts.calls)
        if callee.name in self.library.running_methods and isinstance(callee, Deferred):
            return (
                callee.cheap
                or callee.home is None
                or callee.home in self.eager_files
                or callee.home.name == "__init__.py"
            )
        return callee.name in self.eager_names

    def may_call(self, function: Function, words: tuple[str, ...]) -> bool:
        """Whether a function calls something with one of `words` in its name, itself or through its own file."""
        key = (function.place.path, words)
        if key not in self._leading_names:
            self._leading_names[key] = self._names_leading_to(*key)
        return not self._leading_names[key].isdisjoint(function.facts.calls)

    def _names_leading_to(self, path: Path, words: tuple[str, ...]) -> set[str]:
        module = self.project.module(path)
        statements_in_file = list(blocks.definitions_in(module.facts.body)) if module else []
        functions = [each.function for each, _ in statements_in_file if isinstance(each, syntax.FunctionDef)]
        imports = [each for each, _ in statements_in_file if isinstance(each, syntax.Import)]
        called = {name for each in functions for name in each.calls}
        names = {name for name in called if any(word.strip(".(") in name for word in words)}
        for each in imports:
            home = self.project.locate(path, each.module, each.level)
            is_named = any(word in f"{each.module} {each.name}{' as' if each.alias else ''}" for word in words)
            if is_named or (home and home.suffix == ".py" and self.project.mentions(home, words)):
                if each.name is None and is_named:
                    return called
                names.add(each.alias or each.name or "")
        while leading := {each.name for each in functions if not names.isdisjoint(each.calls)} - names:
            names |= leading
        return names

    def scope_of(self, path: Path) -> Scope | None:
        """A module's names, after its top level is evaluated. In an import cycle they are those so far."""
        module = self.project.module(path)
        if path in self._scopes or self._import_depth >= limits.IMPORT_DEPTH:
            return self._scopes.get(path)
        scope = self._scopes[path] = Scope(module.file) if module else None
        if module and scope:
            scope.rebound = frozenset(module.facts.rebound)
            frame = Frame(scope, self.new_context())
            self.module_runs[path] = frame.context.run
            self._import_depth += 1
            for index, statement in enumerate(module.facts.body):
                _run_top_level(frame, Moment(scope, index), statement)
            self._import_depth -= 1
        return scope

    def run_import(self, scope: Scope, statement: syntax.Import) -> None:
        place, dotted = Place(scope.file, 0, 0), statement.module
        if dotted == "__future__":
            scope.postpones_annotations |= statement.name == "annotations"
        elif statement.name is None:
            name = dotted if statement.alias else dotted.partition(".")[0]
            self._follow_if_eager(self._module(dotted, 0, place), place)
            scope.names[statement.alias or name] = self._module(name, 0, place)
        elif statement.name == "*":
            source = self._module(dotted, statement.level, place)
            self._follow_if_eager(source, place)
            scope.star_imports.append(source)
        else:
            source = self._module(dotted, statement.level, place)
            scope.names[statement.alias or statement.name] = self._imported(source, statement.name, place)
            scope.typing_only.discard(statement.alias or statement.name)

    def _module(self, dotted: str, level: int, place: Place) -> Module | Unknown:
        location = self.project.locate(place.path, dotted, level)
        return Module(location, place) if location else Unknown(place) if level else self._external(dotted, place)

    def _external(self, name: str, place: Place) -> Unknown:
        value = external(name, place)
        value.is_distinct = name.partition(".")[0] in self.library.packages
        return value

    def _imported(self, source: Module | Unknown, name: str, place: Place) -> Value:
        if isinstance(source, Module):
            return self.member_of(source, name, place)
        if source.name is None:
            return Unknown(place)
        return self.library.constant(f"{source.name}.{name}", place) or self._external(f"{source.name}.{name}", place)

    def _follow_if_eager(self, source: Module | Unknown, place: Place) -> None:
        if isinstance(source, Module) and source.location in self.eager_files:
            self.scope_of(source.location)

    def member_of(self, module: Module, name: str, place: Place) -> Value:
        location = module.location
        submodule = self.project.submodule(location, name)
        if submodule:
            self._follow_if_eager(Module(submodule, place), place)
            if location.suffix != ".py" or place.path == location or not self.project.mentions(location, [name]):
                return Module(submodule, place)

        def look_up() -> Value:
            scope = self.scope_of(location) if location.suffix == ".py" else None
            if location not in self._scopes and self._import_depth >= limits.IMPORT_DEPTH:
                return CutOff(place, "the imports go too deep")
            found = scope and (scope.names.get(name) or self._from_stars(scope, name, place, {location}))
            if not (found or submodule) and scope and isinstance(lazily := scope.names.get("__getattr__"), Function):
                found = functions.run_function(
                    self.new_context(), lazily, NO_ARGUMENTS.after(Const(name, place)), place
                )
            if found and scope and name in scope.rebound and not getattr(resolve(found), "is_built_in_steps", False):
                found = None
            return found or (Module(submodule, place) if submodule else Unknown(place))

        value = Deferred(look_up, place, cheap=name.isupper() or location in self.eager_files)
        value.name, value.home, value.identity = name, location, (str(location), name)
        return resolve(value) if location in self.eager_files and not self._is_loading(location, name) else value

    def _is_loading(self, location: Path, name: str) -> bool:
        scope = self._scopes.get(location)
        return scope is not None and name not in scope.names and not scope.star_imports

    def _from_stars(self, scope: Scope, name: str, place: Place, seen: set[Path]) -> Value | None:
        for source in reversed(scope.star_imports):
            if isinstance(source, Unknown):
                if self.library.star_exports.get(f"{source.name}.{name}"):
                    return self._imported(source, name, place)
            elif source.location not in seen and source.location.suffix == ".py":
                seen.add(source.location)
                if not self.project.mentions(source.location, [name, "import *"]):
                    continue
                inner = self.scope_of(source.location)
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


def _run_top_level(frame: Frame, moment: Moment, statement: syntax.Statement) -> None:
    scope = frame.scope
    for name in blocks.names_bound(statement):
        if name in scope.names:
            scope.replaced.setdefault(name, []).append((moment.statement, scope.names[name]))
    # An exit at the top level, such as for a missing key, doesn't hide the definitions after it.
    frame.alive, frame.context = True, frame.context._replace(moment=moment)
    context = frame.context
    try:
        frame.execute([statement])
    except Exception as error:
        frame.context = context
        spans = (part for part in syntax.walk(statement) if isinstance(part, syntax.Expr))
        context.note_fault(frame.place(min(spans, key=attrgetter("start"), default=syntax.Opaque(0, 0))), error)
