"""Which files and functions have to do with one file's graphs, judged by names alone, before anything is evaluated."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agentme_tools.interpret.blocks import definitions_in
from agentme_tools.source import syntax
from agentme_tools.source.modules import Module
from agentme_tools.source.project import Project
from agentme_tools.workflow.libraries.langgraph import WIRING_METHODS

_WIRING_CALL = rf"\.\s*(?:{'|'.join(sorted(WIRING_METHODS))})\s*\("
_WIRING_ON_SELF = rf"self(?:\.\w+)?{_WIRING_CALL}"
_OTHER_WIRING = rf"StateGraph\s*[(\[]|\n[ \t]*(?!self\b)[\w.]+{_WIRING_CALL}"
_OWN_NODE = r"""\.add_(?:node|sequence)\(\s*(?:["'A-Z\[]|self\.)"""
_OTHER_GRAPH_LIBRARIES = ("networkx", "pydot", "pyvis", "igraph")
_TELLING_NAME = re.compile(r"graph|workflow|flow|node|edge|build|wire", re.IGNORECASE)
"""A method so named is taken to be the graph method of that name in another file."""


class Routine(NamedTuple):
    """A top-level function or a method."""

    facts: syntax.Function
    path: Path
    owner: str | None


class GraphIndex:
    def __init__(self, project: Project, home: Path) -> None:
        self._project, self._home = project, home
        self.files: dict[Path, Module] = {}
        self.users: dict[Path, None] = {}
        """The home, and the files that import it and may add to its graphs. `files` has what they import too."""
        self.left_to_heirs: set[str] = set()
        """The home's classes that add no node, and whose subclasses' files answer for their graphs."""
        self.creators: set[syntax.Function] = set()
        """Functions that may make a builder, themselves or through a call."""
        self.wirers: set[syntax.Function] = set()
        """Functions that may add to one."""
        self.names: set[str] = set()
        self._adding_names: set[str] = set()
        self._routines: list[Routine] = []
        self._callers: dict[str, list[Routine]] = defaultdict(list)
        self._imported: dict[Path, dict[str, str]] = {}
        self._classes: list[tuple[syntax.ClassDef, Path]] = []
        self._searched: set[tuple[str, Path]] = set()
        self._add(home)
        self._spread()

    def add_users(self) -> None:
        found = [self._home]
        while found:
            self.users |= dict.fromkeys(found)
            for path in found:
                self._add(path)
            self._spread()
            heirs = self._independent_heirs()
            found = [path for path in dict.fromkeys(self._users()) if path not in self.users and path not in heirs]

    def _independent_heirs(self) -> set[Path]:
        """A base class that has nodes of its own may be only a part of a subclass's graph, so that is needed too."""
        heirs: set[Path] = set()
        for statement, path in () if self._project.matches(self._home, _OWN_NODE) else self._classes:
            if path == self._home and (name := statement.name.id) in self.names:
                subclassing = files_using(self._project, path, [name], _subclass_pattern(name))
                if found := [file for file in subclassing if holds_subclass_graphs(self._project, file)]:
                    self.left_to_heirs.add(name)
                    heirs.update(found)
        return {
            file
            for heir in heirs
            for file in (heir, *self._project.dependents(heir))
            if file != self._home and holds_subclass_graphs(self._project, file)
        }

    def _add(self, path: Path) -> None:
        if path in self._imported:
            return
        self._imported[path] = imported = {}
        if (module := self._project.module(path)) is None:
            return
        self.files[path] = module
        for statement, owner in definitions_in(module.facts.body):
            if isinstance(statement, syntax.Import) and statement.name:
                imported[statement.alias or statement.name] = statement.name
            elif isinstance(statement, syntax.ClassDef):
                self._classes.append((statement, path))
            elif isinstance(statement, syntax.FunctionDef):
                self._routines.append(routine := Routine(statement.function, path, owner))
                for name in routine.facts.calls:
                    self._callers[imported.get(name, name)].append(routine)
        for other in filter(partial(_wires, self._project), self._project.imports_passed_on(path)):
            self._add(other)

    def _spread(self) -> None:
        graph_classes = {"StateGraph"} | {
            each.name.id for each, path in self._classes if "StateGraph" in self._bases(each, path)
        }
        aliases = {alias for names in self._imported.values() for alias, name in names.items() if name == "StateGraph"}
        self.creators = self._reaching(graph_classes | aliases)
        self.wirers = self._reaching(set(WIRING_METHODS))
        related = [each for each in self._routines if each.facts in self.creators or each.facts in self.wirers]
        wrappers = {each.facts.name for each in related if each.facts not in self.creators}
        self._adding_names = {*WIRING_METHODS, "compile", *graph_classes, *aliases, *wrappers}
        self.names = {each.owner or each.facts.name for each in related} | graph_classes | aliases
        self.names |= {each.facts.name for each in related if has_telling_name(each.facts)}
        while (
            heirs := {each.name.id for each, path in self._classes if self.names & self._bases(each, path)} - self.names
        ):
            self.names |= heirs

    def adds_to_graph(self, function: syntax.Function) -> bool:
        """Whether it does more than ask another function for a finished graph."""
        is_related = function in self.creators or function in self.wirers
        return is_related and not self._adding_names.isdisjoint(function.calls)

    def _bases(self, statement: syntax.ClassDef, path: Path) -> set[str]:
        words = re.findall(
            r"\w+", " ".join(self.files[path].file.text[each.value.start : each.value.end] for each in statement.bases)
        )
        return {self._imported[path].get(word, word) for word in words}

    def _reaching(self, names: set[str]) -> set[syntax.Function]:
        pending = [routine for name in names for routine in self._callers.get(name, ())]
        reached: set[syntax.Function] = set()
        everywhere = set(names)
        while pending:
            routine = pending.pop()
            if routine.facts in reached:
                continue
            reached.add(routine.facts)
            name = routine.owner if routine.owner and routine.facts.name == "__init__" else routine.facts.name
            if name in everywhere:
                continue
            if name == routine.owner or routine.owner is None or _TELLING_NAME.search(name):
                everywhere.add(name)
            pending.extend(
                each for each in self._callers.get(name, ()) if name in everywhere or each.path == routine.path
            )
        return reached

    def _users(self) -> Iterator[Path]:
        """Files that may add to the users' builders: by a builder's method, by a subclass, or through a wrapper."""
        for path in self.users:
            yield from filter(partial(_wires, self._project), self._project.product_importers(path))
        for statement, path in self._classes:
            if path in self.users and (name := statement.name.id) in self.names:
                yield from self._search(name, path, [name], _subclass_pattern(name))
        for facts, path, owner in self._routines:
            if (
                path in self.users
                and facts in self.wirers
                and facts not in self.creators
                and facts.name not in WIRING_METHODS
                and needs_arguments(facts, bool(owner))
            ):
                yield from self._search(
                    facts.name, path, [facts.name, *filter(None, [owner])], rf"@[\w.]*\b{facts.name}\b|\b{facts.name}\("
                )

    def _search(self, name: str, home: Path, imported: list[str], pattern: str) -> list[Path]:
        if (name, home) in self._searched:
            return []
        self._searched.add((name, home))
        return files_using(self._project, home, imported, pattern)


def files_using(project: Project, home: Path, names: list[str], pattern: str) -> list[Path]:
    """The files that import one of `names`, or the module `home` and mention one, and that match `pattern`."""
    importers = project.importers(home, tuple(sorted(names))) if names else []
    return [path for path in importers if project.mentions(path, sorted(names)) and project.matches(path, pattern)]


def is_home(project: Project, path: Path) -> bool:
    """Whether a file may answer for a graph."""
    return (project.uses_name(path, ["StateGraph"]) or holds_subclass_graphs(project, path)) and project.is_source(path)


def holds_subclass_graphs(project: Project, path: Path) -> bool:
    """Whether all its wiring is done by subclasses, on a builder that a base class in another file makes.

    Such a file answers for those graphs, so that an edit of one of a dozen agents checks that one again.
    """
    is_candidate = _wires(project, path) and project.matches(path, _WIRING_ON_SELF)
    if not is_candidate or project.matches(path, _OTHER_WIRING):
        return False
    return project.matches(path, _subclass_pattern(r"\w+")) and project.is_source(path)


def _wires(project: Project, path: Path) -> bool:
    if project.uses_name(path, ["StateGraph"]):
        return True
    if not project.mentions(path, ("add_", "_point")) or not project.matches(path, _WIRING_CALL):
        return False
    return project.mentions(path, ["langgraph"]) or not project.mentions(path, _OTHER_GRAPH_LIBRARIES)


def _subclass_pattern(base: str) -> str:
    return rf"class\s+\w+\s*(?:\[.*\])?\([^:]*\b{base}\b"


def has_telling_name(function: syntax.Function) -> bool:
    return _TELLING_NAME.search(function.name) is not None


def needs_arguments(function: syntax.Function, is_method: bool) -> bool:
    return any(each.default is None for each in function.parameters[is_method:])
