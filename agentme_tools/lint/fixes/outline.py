"""Where a file's strings, names and attributes stand."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from agentme_tools.files.text import Place
from agentme_tools.source import syntax
from agentme_tools.source.modules import Module

_COLLECTIONS = (syntax.Display, syntax.Starred, syntax.Quoted)
_NESTED = (syntax.Record, list)


class Site:
    """A record of the facts, with those that it lies in."""

    def __init__(self, record: syntax.Record, parent: Site | None, outline: Outline, scope: Site | None) -> None:
        self.record, self.parent, self.outline = record, parent, outline
        self.scope = scope
        """The function or class whose body it is in; None at the top level."""

    @cached_property
    def place(self) -> Place:
        spanned = self.record.name if isinstance(self.record, syntax.ClassDef | syntax.Parameter) else self.record
        return Place(self.outline.file, getattr(spanned, "start", 0), getattr(spanned, "end", 0))

    def ancestry(self) -> Iterator[Site]:
        site: Site | None = self
        while site is not None:
            yield site
            site = site.parent

    def child(self, record: syntax.Record) -> Site:
        return self.outline.sites[record]

    @property
    def expression(self) -> Site:
        """For an attribute or a name, the whole of `a.b.c` if it ends with it, or with only `.value` after it."""
        if self.parent is None or not isinstance(self.parent.record, syntax.Chain):
            return self
        return self.parent if [getattr(link, "name", None) for link in self._neighbours[1]] in ([], ["value"]) else self

    @property
    def outermost(self) -> Site:
        """Itself, or the list or conditional that it is a part of."""
        site = self.expression
        while (parent := site.parent) and (
            isinstance(parent.record, (*_COLLECTIONS, syntax.Boolean))
            or (isinstance(parent.record, syntax.Conditional) and parent.record.test is not site.record)
        ):
            site = parent
        return site

    @property
    def callee(self) -> str:
        """For a call or a subscript, the last name before its brackets."""
        before = next(reversed(self._neighbours[0]), None)
        return before.name if isinstance(before, syntax.Attribute) else getattr(before, "id", "")

    @property
    def passed_as(self) -> tuple[Site, str | int] | None:
        """The call that it is an argument of, and its keyword or position."""
        argument = self.parent
        if not (argument and argument.parent and isinstance(argument.record, syntax.Argument)):
            return None
        call = argument.parent
        if not isinstance(call.record, syntax.Call):
            return None
        return call, argument.record.keyword or call.record.arguments.index(argument.record)

    @property
    def call(self) -> Site | None:
        """For a name or an attribute that is called, the call."""
        following = self._neighbours[1][:1]
        return self.child(following[0]) if following and isinstance(following[0], syntax.Call) else None

    @property
    def _neighbours(self) -> tuple[list[syntax.Record], list[syntax.Record]]:
        """The parts of its chain that stand before it, and those after it."""
        chain = self.parent.record if self.parent else None
        if not isinstance(chain, syntax.Chain):
            return [], []
        parts: list[syntax.Record] = [chain.base, *chain.links]
        index = parts.index(self.record)
        return parts[:index], parts[index + 1 :]

    @property
    def is_key(self) -> bool:
        """It is a subscript, a key in a dict, the key of a `get`, or looked for with `in`."""
        site = self.expression
        holder, passed = site.parent and site.parent.record, site.passed_as
        if isinstance(holder, syntax.DictDisplay):
            return site.record in holder.keys
        if isinstance(holder, syntax.Comparison):
            return holder.operands[0] is site.record and holder.operators[0] in ("In", "NotIn")
        if passed:
            return (passed[0].callee, passed[1]) in (("get", 0), ("pop", 0), ("setdefault", 0))
        return isinstance(holder, syntax.Subscript) and site.parent is not None and site.parent.callee != "Literal"


class _Index:
    """Sites by a word. Asking for a word first reads the bodies that hold it."""

    def __init__(self, unfold: Callable[[str], None]) -> None:
        self._unfold = unfold
        self.found: dict[str, list[Site]] = defaultdict(list)

    def __getitem__(self, word: str) -> list[Site]:
        self._unfold(word)
        return self.found.get(word, [])


class Outline:
    """Parsing is the slow part, so a function's body is read only once a word in it is asked for."""

    def __init__(self, module: Module) -> None:
        self.file, self.structure, self.is_scanned_right = module.file, module.structure, module.is_lazy
        self.sites: dict[syntax.Record, Site] = {}
        self.strings, self.names, self.attributes, self.keywords = (_Index(self.unfold) for _ in range(4))
        self.bindings: dict[tuple[Site | None, str], list[Site]] = defaultdict(list)
        """The imports, definitions, parameters and assigned names of each scope. Star imports are under `*`."""
        self.imports: list[Site] = []
        self.classes: list[Site] = []
        self._starting: dict[int, list[Site]] = defaultdict(list)
        self._folded: dict[Site, syntax.Function] = {}
        self._unfolded: set[str] = set()
        self._read(module.facts.body, None)

    def unfold(self, word: str) -> None:
        if word not in self._unfolded:
            self._unfolded.add(word)
            while holding := [site for site, function in self._folded.items() if word in function.lazy_body.text]:
                for site in holding:
                    self._read(self._folded.pop(site).body, site)

    def strings_holding(self, word: str) -> list[tuple[str, Site]]:
        self.unfold(word)
        return [(text, site) for text, sites in self.strings.found.items() if word in text for site in sites]

    def bindings_named(self, name: str) -> list[Site]:
        """In any scope."""
        self.unfold(name)
        return [site for (_, bound), sites in self.bindings.items() if bound == name for site in sites]

    def at(self, place: Place) -> Site | None:
        """The expression or definition that has exactly this span."""
        self.unfold(place.text)
        return next((site for site in self._starting.get(place.start, ()) if site.place.end == place.end), None)

    def _read(self, body: list[syntax.Statement], owner: Site | None) -> None:
        pending: list[tuple[object, Site | None, Site | None]] = [(body, owner, owner)]
        while pending:
            part, parent, scope = pending.pop()
            if isinstance(part, list):
                pending += [(item, parent, scope) for item in reversed(part) if isinstance(item, _NESTED)]
            elif isinstance(part, syntax.Record):
                site = self._add(part, parent, scope)
                if isinstance(part, syntax.Function):
                    self._folded[site] = part
                    pending.append(([part.parameters, part.returns, part.decorators], site, scope))
                elif isinstance(part, syntax.ClassDef):
                    pending += [(part.body, site, site), ([part.bases, part.decorators], site, scope)]
                else:
                    pending.append((list(vars(part).values()), site, scope))

    def _add(self, record: syntax.Record, parent: Site | None, scope: Site | None) -> Site:
        site = self.sites[record] = Site(record, parent, self, scope)
        if isinstance(record, (syntax.Expr, syntax.ClassDef)):
            self._starting[record.start if isinstance(record, syntax.Expr) else record.name.start].append(site)
        match record:
            case syntax.Constant(value=str(text)):
                self.strings.found[text].append(site)
            case syntax.Attribute():
                self.attributes.found[record.name].append(site)
            case syntax.Argument(keyword=str(keyword)):
                self.keywords.found[keyword].append(site)
            case syntax.Import():
                self.imports.append(site)
                self.bindings[scope, record.alias or record.name or record.module.partition(".")[0]].append(site)
            case syntax.Function():
                self.bindings[scope, record.name].append(site)
            case syntax.ClassDef():
                self.classes.append(site)
                self.bindings[scope, record.name.id].append(site)
            case syntax.Parameter():
                self.bindings[parent, record.name.id].append(site)
            case syntax.Walrus(name=name) | syntax.Handler(name=str(name)):
                self.bindings[scope, name].append(site)
            case syntax.Name() if _is_target(site):
                self.bindings[scope, record.id].append(site)
            case syntax.Name() if not (parent and getattr(parent.record, "name", None) is record):
                self.names.found[record.id].append(site)
        return site


def targets_of(record: syntax.Record) -> list[syntax.Expr]:
    """What a statement or a comprehension's clause assigns to."""
    if isinstance(record, syntax.Assign | syntax.With):
        return [target for target in record.targets if target]
    is_loop = isinstance(record, syntax.Loop | syntax.Clause | syntax.AugmentedAssign)
    return [record.target] if is_loop and record.target else []  # type: ignore[attr-defined]


def _is_target(site: Site) -> bool:
    while site.parent and isinstance(site.parent.record, _COLLECTIONS):
        site = site.parent
    return site.parent is not None and site.record in targets_of(site.parent.record)
