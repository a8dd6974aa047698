"""Calls anywhere in a file, each seen on its own: an argument that depends on how the code is run is unknown."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path

from agentme_tools.files.text import Place
from agentme_tools.interpret import expressions
from agentme_tools.interpret.choices import options
from agentme_tools.interpret.context import Frame, Scope, Trace, Use
from agentme_tools.interpret.objects import Mapping, Sequence
from agentme_tools.interpret.values import Deferred, Unknown, Value
from agentme_tools.interpret.world import World
from agentme_tools.source import syntax
from agentme_tools.workflow.model.body import Definition
from agentme_tools.workflow.model.shapes import Shape

_EXPECTS_AN_ERROR = re.compile(r"[\w.]*(?:raises|assertRaises\w*)\(")


class Block:
    """A module's top level, or the body of a class or function."""

    def __init__(
        self,
        world: World,
        module: Scope,
        body: list[syntax.Statement],
        facts: syntax.Function | syntax.ClassDef | None = None,
        outer: "Block | None" = None,
    ) -> None:
        self._world, self._module, self._body, self._facts, self.outer = world, module, body, facts, outer
        self.is_class = isinstance(facts, syntax.ClassDef)
        self.path = module.file.path

    @property
    def definition(self) -> Definition | None:
        if isinstance(self._facts, syntax.ClassDef):
            return Definition(self._facts.name.id, self.place(self._facts.name))
        return self._facts and Definition(self._facts.name, self.place(self._facts))

    @property
    def owner(self) -> "Block | None":
        """The class that it is, or is in."""
        return self if self.is_class else self.outer and self.outer.owner

    @property
    def bases(self) -> list[Shape]:
        given = self._facts.bases if isinstance(self._facts, syntax.ClassDef) else []
        return [Shape(self.frame().evaluate(each.value)) for each in given if not each.keyword]

    @property
    def functions(self) -> list[syntax.Function]:
        return [part for part in self.parts if isinstance(part, syntax.Function)]

    @property
    def stores(self) -> list[str]:
        """The attributes that a function assigns."""
        return self._facts.stores if isinstance(self._facts, syntax.Function) else []

    @cached_property
    def words(self) -> set[str]:
        """The names, attributes and strings in it, but not those of its own functions and classes."""
        spelled = (vars(part).get(key) for part in self.parts for key in ("id", "name", "value"))
        formatted = (each for part in self.parts if isinstance(part, syntax.FString) for each in part.parts)
        return {word for word in (*spelled, *formatted) if isinstance(word, str)}

    @cached_property
    def parts(self) -> list[syntax.Record]:
        found: list[syntax.Record] = []
        pending: list[object] = [self._body]
        while pending:
            part = pending.pop()
            if isinstance(part, list):
                pending.extend(reversed(part))
            elif isinstance(part, syntax.Record) and not self._is_meant_to_fail(part):
                found.append(part)
                if not isinstance(part, syntax.Function | syntax.ClassDef):
                    pending.append(list(vars(part).values()))
        return found

    def _is_meant_to_fail(self, part: syntax.Record) -> bool:
        managers = part.managers if isinstance(part, syntax.With) else []
        return any(_EXPECTS_AN_ERROR.match(self.place(each).text) for each in managers)

    def place(self, span: syntax.Expr) -> Place:
        return Place(self._module.file, span.start, span.end)

    def inner(self, facts: syntax.Function | syntax.ClassDef) -> "Block":
        return Block(self._world, self._module, facts.body, facts, self)

    def frame(self) -> Frame:
        # With a trace, as in a node, nothing that is evaluated can add to a graph.
        return Frame(self._scope, self._world.new_context()._replace(trace=Trace()))

    @cached_property
    def _scope(self) -> Scope:
        outer = self.outer.outer if self.outer and self.outer.is_class else self.outer
        scope = Scope(self._module.file, outer._scope if outer else self._module)
        parameters = self._facts.parameters if isinstance(self._facts, syntax.Function) else []
        bound = Counter(
            [*(each.name.id for each in parameters), *(name for part in self.parts for name in _bound(part))]
        )
        nowhere = Place(scope.file, 0, 0)
        scope.names = {name: Unknown(nowhere) for name, count in bound.items() if count > 1 or outer}
        for part in self.parts if outer else ():
            if isinstance(part, syntax.Import):
                self._world.run_import(scope, part)
            elif isinstance(part, syntax.Assign) and part.value:
                for name in (each.id for each in part.targets if isinstance(each, syntax.Name) and bound[each.id] == 1):
                    scope.names[name] = Deferred(partial(self._local, name, part.value), nowhere, cheap=False)
        return scope

    def _local(self, name: str, written: syntax.Expr) -> Value:
        """A variable that is assigned once. A list or dict that is used more than once may have been changed."""
        value = self.frame().evaluate(written)
        if any(isinstance(option, Sequence | Mapping) for _, option in options(value)):
            uses = sum(isinstance(part, syntax.Name) and part.id == name for part in self.parts)
            if uses > 2 or self.functions:
                return Unknown(self.place(written))
        return value


def _bound(part: syntax.Record) -> Iterator[str]:
    """The names that a statement or an expression binds, imports aside."""
    if isinstance(part, syntax.Assign | syntax.With):
        targets = list(part.targets) if isinstance(part, syntax.With) or part.value else []
    elif isinstance(part, syntax.AugmentedAssign | syntax.Loop | syntax.Clause):
        targets = [part.target]
    elif isinstance(part, syntax.ClassDef):
        targets = [part.name]
    else:
        targets = []
        if isinstance(part, syntax.Walrus | syntax.Handler | syntax.Function) and part.name:
            yield part.name
        yield from part.captures if isinstance(part, syntax.Case) else ()
        yield from part.names if isinstance(part, syntax.Declare) else ()
    while targets:
        target = targets.pop()
        if isinstance(target, syntax.Name):
            yield target.id
        elif isinstance(target, syntax.Display | syntax.Starred):
            targets.extend(target.items if isinstance(target, syntax.Display) else [target.value])


class CallSite:
    def __init__(self, name: str, block: Block, chain: syntax.Chain, links: int) -> None:
        self.name, self.block, self._chain, self._links = name, block, chain, links

    @cached_property
    def _made(self) -> Use:
        frame = self.block.frame()
        expressions.chain(frame, self._chain, stop=self._links)
        assert frame.context.trace is not None
        return frame.context.trace.calls[-1]

    @property
    def place(self) -> Place:
        return self._made.place

    @property
    def callee(self) -> Shape:
        return Shape(self._made.subject)

    @property
    def result(self) -> Shape:
        return Shape(self._made.result)

    def argument(self, position: int | None, *names: str) -> tuple[Shape, Place] | None:
        found = self._made.arguments.get(position, *names)
        return found and (Shape(found.value), found.place)


def find_calls(world: World, paths: Iterable[Path], names: Collection[str], keyword: str = "") -> Iterator[CallSite]:
    """In some files: the calls of one of `names`, or with that keyword."""
    project = world.project
    for path in paths:
        if not project.mentions(path, sorted(filter(None, [*names, keyword]))) or not (module := project.module(path)):
            continue
        aliases = {alias for name, alias in re.findall(r"(\w+) as (\w+)", module.file.text) if name in names}
        if scope := world.scope_of(path):
            yield from _calls_in(Block(world, scope, module.facts.body), {*names, *aliases}, keyword)


def _calls_in(block: Block, names: set[str], keyword: str) -> Iterator[CallSite]:
    for part in block.parts:
        if isinstance(part, syntax.ClassDef | syntax.Function):
            if not names.isdisjoint(part.lazy_body.calls) or (keyword and keyword in part.lazy_body.text):
                yield from _calls_in(block.inner(part), names, keyword)
        elif isinstance(part, syntax.Chain):
            name = part.base.id if isinstance(part.base, syntax.Name) else ""
            for count, link in enumerate(part.links, 1):
                if isinstance(link, syntax.Call) and (
                    name in names or any(each.keyword == keyword for each in link.arguments)
                ):
                    yield CallSite(name, block, part, count)
                name = link.name if isinstance(link, syntax.Attribute) else ""
