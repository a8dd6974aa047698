"""The values of abstract evaluation."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Literal, NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret.guards import ALWAYS, Guard
from agentme_tools.source import syntax

if TYPE_CHECKING:
    from pathlib import Path

    from agentme_tools.interpret.context import Context, Run, Scope


class Value:
    place: Place

    if TYPE_CHECKING:

        def __bool__(self) -> Literal[True]: ...

    @property
    def subject(self) -> Hashable:
        """Equal for two values that are surely the same, so that conditions on them can be related."""
        return self


class Const(Value):
    firm = True
    """False where a loop may have changed it: no branch is decided by it."""
    member: EnumMember | None = None

    def __init__(self, value: Hashable, place: Place, literals: tuple[Place, ...] = ()) -> None:
        self.value, self.place, self.literals = value, place, literals

    @property
    def subject(self) -> Hashable:
        return ("constant", self.value) if self.firm else self


class EnumMember(NamedTuple):
    owner: Class
    name: str
    value: Value


class Argument(NamedTuple):
    value: Value
    place: Place


class Arguments(NamedTuple):
    positional: list[Argument]
    keywords: dict[str, Argument]
    complete: bool = True
    """False after a `*` or `**` of something unknown."""

    def get(self, position: int | None, *names: str) -> Argument | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return next((self.keywords[name] for name in names if name in self.keywords), None)

    def value(self, position: int | None, *names: str) -> Value | None:
        found = self.get(position, *names)
        return found.value if found else None

    @property
    def values(self) -> list[Value]:
        return [each.value for each in (*self.positional, *self.keywords.values())]

    def after(self, *first: Value) -> Arguments:
        return self._replace(positional=[*(Argument(each, each.place) for each in first), *self.positional])


NO_ARGUMENTS = Arguments([], {})


class Unknown(Value):
    """Anything that isn't modelled, with what is known of where it came from."""

    name: str | None = None
    """The dotted name of something imported from outside the project; `()` stands for a call."""
    kind: str | None = None
    """`text`, `number` or `bool`."""
    parent: Value | None = None
    step: str = ""
    """What was done to `parent`: an attribute's name, `()`, `[]`, `await`, `with`, or an operator."""
    arguments = NO_ARGUMENTS
    parameters: frozenset[syntax.Parameter] = frozenset()
    """The unknown parameters that it depends on; a caller could tell more."""
    annotation: Value | None = None
    made_in: Context | None = None
    identity: Hashable = None
    outcomes: tuple[Guard, Guard] | None = None
    """For a test: what holds when it is true, and when it is false."""

    def __init__(self, place: Place, *sources: Value, kind: str | None = None) -> None:
        self.place, self.kind = place, kind
        if sources:
            self.parameters = frozenset().union(*map(parameters_of, sources))

    @property
    def subject(self) -> Hashable:
        return self.identity or self

    def is_from(self, package: str, *names: str) -> bool:
        """Whether it is one of `names`, from any module of `package`."""
        return bool(self.name and self.name.startswith(f"{package}.") and self.name.rpartition(".")[2] in names)


class StateField(Unknown):
    """What a node's state holds at a path of keys and attributes."""

    def __init__(self, path: tuple[str, ...], place: Place) -> None:
        super().__init__(place)
        self.path, self.identity = path, ("state", path)


class Choice(Value):
    """One of several values, each with what must hold for it to be the one."""

    def __init__(self, options: list[tuple[Guard, Value]], place: Place, identity: Hashable = None) -> None:
        self.options, self.place, self._identity = options, place, identity
        self.parameters: frozenset[syntax.Parameter] = frozenset().union(*(parameters_of(each) for _, each in options))

    @property
    def subject(self) -> Hashable:
        return self._identity or self


class Deferred(Value):
    """A value that is computed when first needed. A `cheap` one needs no file that isn't loaded yet."""

    result: Value | None = None
    name = ""
    """The name that it is imported or looked up by."""
    home: Path | None = None
    """The file that it is imported from, or that its receiver is."""
    identity: Hashable = None

    def __init__(self, compute: Callable[[], Value], place: Place, *, cheap: bool) -> None:
        self.compute: Callable[[], Value] | None = compute
        self.place, self.cheap = place, cheap

    @property
    def subject(self) -> Hashable:
        return self.identity or self


class Item(NamedTuple):
    value: Value
    guard: Guard = ALWAYS
    many: bool = False
    """Stands for any number of items like it."""
    spread: bool = False
    """`value` is an unknown collection whose items stand here."""


class Mutable(Value):
    may_have_grown = False
    is_global = False
    """A module or a class holds it by name."""

    def __init__(self, place: Place, context: Context) -> None:
        self.place, self.made_in = place, context


class Sequence(Mutable):
    def __init__(self, kind: str, items: list[Item], place: Place, context: Context) -> None:
        super().__init__(place, context)
        self.kind, self.items = kind, items

    @property
    def complete(self) -> bool:
        return not any(item.many or item.spread for item in self.items)

    def fixed(self, guard: Guard) -> list[Value] | None:
        """The items, if their number and order are certain."""
        certain = self.complete and all(item.guard <= guard for item in self.items)
        return [item.value for item in self.items] if certain else None


class Entry(NamedTuple):
    key: Value
    value: Value
    guard: Guard = ALWAYS


class Mapping(Mutable):
    is_state = False
    """It is the very state that a node was given."""
    over_state = False
    """It has every key of the state as well: it is the state, or a copy."""
    owner: Class | None = None
    """The `TypedDict` that was called to make it, or the state's class."""

    def __init__(self, place: Place, context: Context) -> None:
        super().__init__(place, context)
        self.entries: dict[Hashable, Entry] = {}
        self.unknown: list[Value] = []
        """Whatever may have added keys that aren't in `entries`."""


class Function(Value):
    binding = "method"
    """`method`, `static`, `class` or `property`."""
    wraps: Value | None = None
    renamed: Value | None = None
    decorators: tuple[Unknown, ...] = ()
    """Those from outside the project."""
    receiver: Value | None = None
    owner: Class | None = None

    def __init__(self, facts: syntax.Function, scope: Scope, defaults: dict[str, Value]) -> None:
        self.facts, self.scope, self.defaults = facts, scope, defaults
        self.place = Place(scope.file, facts.start, facts.end)

    def changed(self, **fields: object) -> Function:
        twin = object.__new__(Function)
        twin.__dict__.update(self.__dict__, **fields)
        return twin


class Declared(NamedTuple):
    """An annotated name in a class's body."""

    place: Place
    annotation: Value


class Class(Value):
    members: Scope | None = None
    """Its body's names; the body is evaluated on first use."""
    lineage: list[Value] | None = None

    def __init__(self, name: str, place: Place, body: list[syntax.Statement], scope: Scope, context: Context) -> None:
        self.name, self.place, self.body, self.scope, self.made_in = name, place, body, scope, context
        self.bases = NO_ARGUMENTS
        self.decorators: list[Value] = []
        self.declared: dict[str, Declared] = {}


class Instance(Mutable):
    builder: Builder | None = None
    """Set where the class extends `StateGraph`."""

    def __init__(self, owner: Class, arguments: Arguments, place: Place, context: Context) -> None:
        super().__init__(place, context)
        self.owner, self.arguments = owner, arguments
        self.attributes: dict[str, Value] = {}
        self.methods_run: set[syntax.Function] = set()


class Super(Value):
    def __init__(self, after: Class, receiver: Value, place: Place) -> None:
        self.after, self.receiver, self.place = after, receiver, place


class Module(Value):
    def __init__(self, location: Path, place: Place) -> None:
        self.location, self.place = location, place


class Method(Value):
    """A method of a built-in or LangGraph object."""

    def __init__(self, receiver: Value, name: str, place: Place) -> None:
        self.receiver, self.name, self.place = receiver, name, place


class Partial(Value):
    wraps: Value | None = None

    def __init__(self, function: Value, arguments: Arguments, place: Place) -> None:
        self.function, self.arguments, self.place = function, arguments, place


class Pending(Value):
    """A coroutine to `await`, or a context manager to enter with `with`."""

    def __init__(self, keyword: str, result: Value, place: Place) -> None:
        self.keyword, self.result, self.place = keyword, result, place


class BuilderCall(NamedTuple):
    method: str
    arguments: Arguments
    place: Place
    context: Context


class Builder(Mutable):
    variable: tuple[str, Place] | None = None
    is_fragment = False

    def __init__(self, arguments: Arguments, place: Place, context: Context) -> None:
        super().__init__(place, context)
        self.arguments = arguments
        self.calls: list[BuilderCall] = []
        self.first_run: dict[Place, Run] = {}
        """Which run first made each call, so that no other run repeats it on this builder."""
        self.escapes: list[tuple[Place, str, Value | None]] = []
        self.invocations: list[tuple[Compiled, BuilderCall]] = []


class Compiled(Value):
    def __init__(self, builder: Builder, call: BuilderCall, configs: tuple[Value, ...] = ()) -> None:
        self.builder, self.call, self.configs, self.place = builder, call, configs, call.place


def parameters_of(value: Value) -> frozenset[syntax.Parameter]:
    if isinstance(value, Deferred) and value.result is not None:
        value = value.result
    return value.parameters if isinstance(value, Unknown | Choice) else frozenset()


def external(name: str, place: Place) -> Unknown:
    value = Unknown(place)
    value.name = value.identity = name.replace("typing_extensions", "typing")
    return value


def derived(parent: Value, step: str, place: Place, arguments: Arguments = NO_ARGUMENTS) -> Unknown:
    value = Unknown(place, parent, *arguments.values)
    value.parent, value.step, value.arguments = parent, step, arguments
    return value
