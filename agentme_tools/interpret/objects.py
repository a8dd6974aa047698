"""The values that remember where they were made: collections, instances, stand-ins and libraries' objects."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import ClassVar, NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret.context import Class, Context
from agentme_tools.interpret.guards import ALWAYS, Guard
from agentme_tools.interpret.values import Arguments, Method, Unknown, Value
from agentme_tools.source import syntax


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


class Access(NamedTuple):
    """A read or a change of a part of a stand-in."""

    path: tuple[str, ...]
    style: str
    """A read is an `item`, `get`, `attribute` or `contains`; a change an `assign`, `delete` or a method's name."""
    place: Place
    context: Context
    key: Value | None = None
    direct: bool = False
    """It goes to the stand-in itself, not to a copy or a part."""


class Usage:
    """What code does with a stand-in: a value that a library hands to it, whose contents aren't known.

    Conditions on the same path of two stand-ins with one `label` are conditions on the same thing.
    """

    def __init__(self, label: Hashable, follows: Callable[[tuple[str, ...]], bool] = lambda path: not path) -> None:
        self.label = label
        self.follows = follows
        """Whether a helper that is given the part at a path is entered at once."""
        self.known: dict[tuple[str, ...], Value] = {}
        """The parts whose value is known after all."""
        self.reads: list[Access] = []
        self.mutations: list[Access] = []
        self.read_back: set[Hashable] = set()
        """The keys that are read after they were assigned."""
        self.comparisons: list[tuple[tuple[str, ...], Value, Place]] = []
        self.escapes: list[tuple[tuple[str, ...], Place]] = []
        """The parts that go where evaluation can't follow; `()` is the whole."""


class StandIn(Unknown):
    """What a stand-in holds at a path of keys and attributes."""

    is_distinct = True

    def __init__(self, usage: Usage, path: tuple[str, ...], place: Place) -> None:
        super().__init__(place)
        self.usage, self.path, self.identity = usage, path, (usage.label, path)


class Mapping(Mutable):
    is_stand_in = False
    """It is the very stand-in that the code was given, and no copy."""
    covers: Usage | None = None
    """The stand-in whose every key it has as well: it is that stand-in, or a copy."""
    owner: Class | None = None
    """The `TypedDict` that was called to make it, or the stand-in's class."""

    def __init__(self, place: Place, context: Context) -> None:
        super().__init__(place, context)
        self.entries: dict[Hashable, Entry] = {}
        self.unknown: list[Value] = []
        """Whatever may have added keys that aren't in `entries`."""


class Instance(Mutable):
    base: LibraryObject | None = None
    """Its part that a library's class makes: see `Library.base`."""

    def __init__(self, owner: Class, arguments: Arguments, place: Place, context: Context) -> None:
        super().__init__(place, context)
        self.owner, self.arguments = owner, arguments
        self.attributes: dict[str, Value] = {}
        self.methods_run: set[syntax.Function] = set()


class Super(Value):
    def __init__(self, after: Class, receiver: Value, place: Place) -> None:
        self.after, self.receiver, self.place = after, receiver, place


class CallResult(Unknown):
    """What a call that isn't followed gives."""

    def __init__(self, context: Context, callee: Value | None, arguments: Arguments, place: Place) -> None:
        super().__init__(place, *([callee, *arguments.values] if callee else []))
        self.made_in, self.arguments = context, arguments
        if callee:
            self.parent, self.step = callee, "()"
        if isinstance(callee, Unknown) and callee.name:
            self.name, self.is_distinct = f"{callee.name}()", callee.is_distinct


class RecordedCall(NamedTuple):
    method: str
    arguments: Arguments
    place: Place
    context: Context


class LibraryObject(CallResult):
    """Something that a library makes. A subclass says how it behaves; a hook that gives None leaves it unknown."""

    noun: ClassVar[str | None] = None
    """What the model calls its kind."""
    recorded_methods: ClassVar[frozenset[str]] = frozenset()
    """Calls of these are kept in `calls`."""
    chained_methods: ClassVar[frozenset[str]] = frozenset()
    """These give the object itself."""
    is_built_in_steps: ClassVar[bool] = False
    """Code goes on changing it, so every function that it is passed to is entered at once."""
    variable: tuple[str, Place] | None = None
    """The first name that it is assigned to."""

    def __init__(self, context: Context, callee: Value | None, arguments: Arguments, place: Place) -> None:
        super().__init__(context, callee, arguments, place)
        self.is_distinct = True
        self.calls: list[RecordedCall] = []
        context.world.objects.append(self)

    def attribute(self, context: Context, name: str, place: Place) -> Value | None:
        return Method(self, name, place) if name in self.recorded_methods or name in self.chained_methods else None

    def call_method(self, context: Context, name: str, arguments: Arguments, place: Place) -> Value | None:
        """A call of a `Method` that `attribute` gave."""
        if name in self.recorded_methods:
            self.calls.append(RecordedCall(name, arguments, place, context))
        return self if name in self.chained_methods else None

    def call(self, context: Context, arguments: Arguments, place: Place) -> Value | None:
        """`self(...)`, or `@self`."""
        return None

    def operate(self, context: Context, operator: str, left: Value, right: Value, place: Place) -> Value | None:
        """An operator such as `BitOr`, with the object on either side."""
        return None

    def subscript(self, context: Context, index: Value, place: Place) -> Value | None:
        return None

    def items(self, context: Context) -> list[Item] | None:
        """What iterating gives."""
        return None

    def finish(self, context: Context, keyword: str, place: Place) -> Value:
        """What `await` gives, or `with` binds."""
        return self

    def store_attribute(self, context: Context, name: str, value: Value, place: Place) -> None:
        """`self.name = value`."""

    def escape(self, context: Context, callee: Value, passed: Value, place: Place) -> None:
        """It goes to a call that can't be followed, as `passed` or held by it."""


def library_object(value: Value) -> LibraryObject | None:
    """The library's object that a value is, or that its class extends."""
    return value if isinstance(value, LibraryObject) else value.base if isinstance(value, Instance) else None
