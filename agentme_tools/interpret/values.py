"""The plain values of abstract evaluation: constants, unknowns, alternatives and deferred computations."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret.guards import ALWAYS, Guard
from agentme_tools.source import syntax


class Value:
    place: Place
    is_distinct = False
    """Even while it is unknown or deferred, it is never merged with other such alternatives."""
    parts: tuple[Value, ...] = ()
    """For a text: the pieces that it is joined from, or the constant that it is edited from."""
    parameters: frozenset[syntax.Parameter] = frozenset()
    """The unknown parameters that it depends on; a caller could tell more."""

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
    name: str
    value: Value
    text: str | None
    """What `str` makes of it, unless its class has a `__str__`."""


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
        return [*map(_VALUE, [*self.positional, *self.keywords.values()] if self.keywords else self.positional)]

    def after(self, *first: Value) -> Arguments:
        return Arguments([Argument(each, each.place) for each in first] + self.positional, self.keywords, self.complete)


NO_ARGUMENTS = Arguments([], {})
_VALUE = itemgetter(0)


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
    annotation: Value | None = None
    identity: Hashable = None
    outcomes: tuple[Guard, Guard] | None = None
    """For a test: what holds when it is true, and when it is false."""

    def __init__(self, place: Place, *sources: Value, kind: str | None = None) -> None:
        self.place, self.kind = place, kind
        for source in sources:
            if found := source.parameters:
                self.parameters = self.parameters | found if self.parameters else found

    @property
    def subject(self) -> Hashable:
        return self.identity or self

    def is_from(self, package: str, *names: str) -> bool:
        """Whether it is one of `names`, from any module of `package`."""
        return bool(self.name and self.name.startswith(f"{package}.") and self.name.rpartition(".")[2] in names)


class CutOff(Unknown):
    """A value that is unknown only because a limit was reached."""

    is_distinct = True

    def __init__(self, place: Place, reason: str, *sources: Value) -> None:
        super().__init__(place, *sources)
        self.reason = reason


class NeverReturns(Unknown):
    """The result of a call that always raises or exits."""

    is_distinct = True


class Choice(Value):
    """One of several values, each with what must hold for it to be the one."""

    all_possible_under = ALWAYS
    """The latest guard that was found to rule none of them out."""

    def __init__(self, options: list[tuple[Guard, Value]], place: Place, identity: Hashable = None) -> None:
        self.options, self.place, self._identity = options, place, identity
        self.is_flat = True
        """No alternative is deferred, so none can turn out to have alternatives of its own."""
        for _, option in options:
            if type(option) in OPEN:
                self.is_flat = False
            if option.parameters:
                self.parameters |= option.parameters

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
    changes: tuple[Callable[[Value], object], ...] = ()
    """What code did to it in the meantime, to be done to its result."""

    def __init__(self, compute: Callable[[], Value], place: Place, *, cheap: bool) -> None:
        self.compute: Callable[[], Value] | None = compute
        self.place, self.cheap = place, cheap

    @property
    def subject(self) -> Hashable:
        return self.identity or self


OPEN = (Choice, Deferred)
"""The kinds of value that stand for others."""


class Module(Value):
    def __init__(self, location: Path, place: Place) -> None:
        self.location, self.place = location, place


class Method(Value):
    """A method of a built-in object, a stand-in or a `LibraryObject`."""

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


def external(name: str, place: Place) -> Unknown:
    value = Unknown(place)
    value.name = value.identity = name.replace("typing_extensions", "typing")
    return value


def derived(parent: Value, step: str, place: Place, arguments: Arguments = NO_ARGUMENTS) -> Unknown:
    value = Unknown(place, parent) if arguments is NO_ARGUMENTS else Unknown(place, parent, *arguments.values)
    value.parent, value.step, value.arguments = parent, step, arguments
    if isinstance(parent, Unknown) and parent.name:
        value.is_distinct = parent.is_distinct
    return value
