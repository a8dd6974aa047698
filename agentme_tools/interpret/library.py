"""How the interpreter is told about code outside the project.

A pattern such as `copy.deepcopy` names a package and the end of a dotted name, with any modules between them. `*`
stands for any letters and `()` for a call: `shop_*.Client.connect`, `shop.route()`.
"""

import re
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from agentme_tools.files.text import Place
from agentme_tools.interpret.values import Arguments, Const, Unknown, Value

_Context = TypeVar("_Context")
_T = TypeVar("_T")
_CallModel = Callable[[_Context, Unknown, Arguments, Place], Value | None]
"""Takes the callee and its arguments, and gives the result, or None to leave it unknown."""


class Patterns(Generic[_T]):
    """What each pattern stands for. The first that matches a name counts."""

    def __init__(self) -> None:
        self._entries: dict[str, _T] = {}
        self._found: dict[str, _T | None] = {}

    def add(self, patterns: Iterable[str], meaning: _T) -> _T:
        self._entries.update(dict.fromkeys(patterns, meaning))
        self._found.clear()
        return meaning

    def update(self, other: "Patterns[_T]") -> None:
        for pattern, meaning in other._entries.items():
            self.add([pattern], meaning)

    def get(self, name: str | None) -> _T | None:
        if name is None:
            return None
        if name not in self._found:
            matching = (meaning for pattern, meaning in self._entries.items() if _matches(pattern, name))
            self._found[name] = next(matching, None)
        return self._found[name]


def _matches(pattern: str, name: str) -> bool:
    if not name.endswith(pattern.rpartition("*")[2].rpartition(".")[2]):
        return False
    package, end = (re.escape(part).replace(r"\*", r"\w*") for part in pattern.split(".", 1))
    return re.fullmatch(rf"{package}\.(?:\w+\.)*{end}", name) is not None


class Library(Generic[_Context]):
    """What is known of one library, or of several."""

    def __init__(self) -> None:
        self.calls: Patterns[_CallModel[_Context]] = Patterns()
        self.bases: Patterns[_CallModel[_Context]] = Patterns()
        self.constants: Patterns[str] = Patterns()
        self.class_kinds: Patterns[str] = Patterns()
        """What a subclass is: a `typed dict`, a `record` whose annotated names are its arguments, or `settings`.

        The kind `field` is for what stands in a record's body as `dataclasses.field` does.
        """
        self.synonyms: dict[str, str] = {}
        """The members of a library's records, each with the standard library's name for the same thing."""
        self.star_exports: Patterns[bool] = Patterns()
        self.packages: set[str] = set()
        """Values from these are never merged with other unknown alternatives."""
        self.building_methods: set[str] = set()
        """A function that calls one of these is entered as soon as it is called."""
        self.running_methods: set[str] = set()
        """A call of one of these is made at once, even where its receiver has to be imported for that."""
        self.loop_carried: set[str] = set()
        """A `while` loop that assigns a call of one of these names is followed with that value too."""

    def call(self, *patterns: str) -> Callable[[_CallModel[_Context]], _CallModel[_Context]]:
        """Decorates the model of a function, class or decorator."""
        return lambda model: self.calls.add(patterns, model)

    def base(self, *patterns: str) -> Callable[[_CallModel[_Context]], _CallModel[_Context]]:
        """Decorates what makes the `LibraryObject` that an instance of a subclass falls back on."""
        return lambda model: self.bases.add(patterns, model)

    def update(self, other: "Library[_Context]") -> None:
        for name, table in vars(self).items():
            table.update(getattr(other, name))

    def constant(self, name: str, place: Place) -> Const | None:
        found = self.constants.get(name)
        return None if found is None else Const(found, place)
