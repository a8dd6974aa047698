"""What is known about a value in the checked code, as rules see it."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret import classes
from agentme_tools.interpret.choices import options, resolved_so_far
from agentme_tools.interpret.conditions import filled_elsewhere
from agentme_tools.interpret.context import Class, Function
from agentme_tools.interpret.guards import ALWAYS, Guard
from agentme_tools.interpret.objects import Instance, LibraryObject, Mapping, Sequence, StandIn
from agentme_tools.interpret.values import (
    NO_ARGUMENTS,
    OPEN,
    Arguments,
    Choice,
    Const,
    Deferred,
    Method,
    Partial,
    Pending,
    Unknown,
    Value,
)
from agentme_tools.workflow.libraries.langgraph import STATE

_SLICE = re.compile(r"\[[^\[\]\"']*:[^\[\]]*\]$")
_KINDS: dict[type, str] = {
    Const: "constant",
    Mapping: "dict",
    Instance: "object",
    Class: "class",
    Function: "function",
    Partial: "function",
    Choice: "choice",
}


class Element(NamedTuple):
    shape: Shape
    many: bool
    """It stands for any number of items like it."""
    spread: bool
    """`shape` is an unknown collection whose items stand here."""


class Shape:
    """Nothing is computed, and no file is read, until it is asked for."""

    def __init__(self, value: Value, guard: Guard = ALWAYS) -> None:
        self.raw = value
        self.guard = guard
        """What holds when this is the value."""
        if type(value) not in OPEN:
            self.value = value

    @cached_property
    def options(self) -> list[Shape]:
        """Each value that it can be; none of them is a `choice`."""
        return [Shape(option, self.guard | guard) for guard, option in options(self.raw, self.guard)]

    @cached_property
    def value(self) -> Value:
        found = options(self.raw, self.guard)
        return found[0][1] if len(found) == 1 else Choice(found, self.raw.place)

    @property
    def so_far(self) -> Shape:
        """Itself if telling what it is takes no more evaluation, and else an unknown value."""
        is_waiting = any(isinstance(option, Deferred) for _, option in options(self.raw, self.guard, resolved_so_far))
        return Shape(Unknown(self.raw.place), self.guard) if is_waiting else self

    @property
    def kind(self) -> str:
        """One of these, where the first three stand for a value of which only the type is known:

        `text`, `number`, `bool`, `constant`, `dict`, `list`, `tuple`, `set`, `generator`, `state` (a part of the
        state), `object` (of a project's class), `class`, `function`, `builder`, `graph`, `coroutine`,
        `context manager`, a `LibraryObject`'s noun,
        `external` (from outside the project, with a `name`), `choice`, `unknown`.
        """
        value = self.value
        if type(value) in _KINDS:
            return _KINDS[type(value)]
        if isinstance(value, Sequence):
            return {"copy": "unknown", "frozenset": "set"}.get(value.kind, value.kind)
        if isinstance(value, Pending):
            return "coroutine" if value.keyword == "await" else "context manager"
        if isinstance(value, LibraryObject) and value.noun:
            return value.noun
        if self.path is not None:
            return "state"
        return (value.kind or ("external" if value.name else "unknown")) if isinstance(value, Unknown) else "unknown"

    @property
    def place(self) -> Place:
        """Where the value is made. That of an imported name from outside the project is the file's start."""
        return self.value.place

    @property
    def constant(self) -> Hashable:
        """The constant's value (a pair of names for a plain Enum member), else `...`."""
        return self.value.value if isinstance(self.value, Const) else ...

    @property
    def text(self) -> str | None:
        return self.constant if isinstance(self.constant, str) else None

    @property
    def literals(self) -> tuple[Place, ...]:
        return self.value.literals if isinstance(self.value, Const) else ()

    @property
    def name(self) -> str | None:
        """The dotted name of an `external`, with `()` for calls: `langchain_openai.ChatOpenAI().bind_tools()`."""
        return self.value.name if isinstance(self.value, Unknown) else None

    def is_from(self, package: str, *names: str) -> bool:
        """Whether it is one of `names` (`Send`, or `Send()` for a call of it) from any module of `package`."""
        return isinstance(self.value, Unknown) and self.value.is_from(package, *names)

    @property
    def class_name(self) -> str | None:
        """The name of a project's class, or of the class of its `object` or `TypedDict`."""
        owner = self.owner
        return owner.name if owner else None

    @property
    def owner(self) -> Class | None:
        """A `class` itself, or that of an `object` or a `TypedDict`."""
        value = self.value
        if isinstance(value, Instance | Mapping):
            return value.owner
        return value if isinstance(value, Class) else None

    @property
    def base_names(self) -> list[str]:
        """The dotted names of a `class`'s, or an `object`'s, ancestors from outside the project."""
        lineage = classes.lineage(self.owner) if self.owner else []
        return [base.name for base in lineage if isinstance(base, Unknown) and base.name]

    def extends(self, package: str, *names: str) -> bool:
        """Whether a `class`, or an `object`'s, has one of these ancestors from outside the project."""
        return self.owner is not None and classes.extends(self.owner, package, *names)

    def _child(self, value: Value, guard: Guard = ALWAYS) -> Shape:
        return Shape(value, self.guard | guard)

    @property
    def _arguments(self) -> Arguments:
        return self.value.arguments if isinstance(self.value, Unknown | Instance) else NO_ARGUMENTS

    def argument(self, position: int | None, *names: str) -> Shape | None:
        """An argument of the call (or the subscript, or the operator) that made it."""
        found = self._arguments.value(position, *names)
        return found and self._child(found)

    def argument_place(self, position: int | None, *names: str) -> Place | None:
        found = self._arguments.get(position, *names)
        return found.place if found else None

    @property
    def positional(self) -> list[Shape]:
        return [self._child(each.value) for each in self._arguments.positional]

    @property
    def keywords(self) -> dict[str, Shape]:
        return {name: self._child(each.value) for name, each in self._arguments.keywords.items()}

    @property
    def given_fields(self) -> list[tuple[str, Place, Shape]]:
        """The attributes that an `object` was made with by keyword, each with its place and its present value."""
        value = self.value
        if not isinstance(value, Instance):
            return []
        return [
            (name, given.place, self._child(value.attributes[name]))
            for name, given in value.arguments.keywords.items()
            if name in value.attributes and name.isidentifier()
        ]

    @property
    def graph_invoked(self) -> Shape | None:
        """The compiled graph, if this is what its `invoke` or `ainvoke` gives."""
        method = self.parent.value if self.step == "()" and self.parent else None
        if isinstance(method, Method) and method.name in ("invoke", "ainvoke"):
            return self._child(method.receiver)
        return None

    @property
    def is_slice(self) -> bool:
        """It is what a subscript with a colon gives."""
        return self.step == "[]" and _SLICE.search(self.place.text) is not None

    @property
    def awaited(self) -> Shape:
        """The `x` of an unknown `await x`; any other value is itself."""
        return self.parent if self.step == "await" and self.parent else self

    @property
    def entries(self) -> list[tuple[Shape, Shape]]:
        """A `dict`'s keys and values."""
        entries = self.value.entries.values() if isinstance(self.value, Mapping) else ()
        return [(self._child(entry.key, entry.guard), self._child(entry.value, entry.guard)) for entry in entries]

    def get(self, key: str) -> Shape | None:
        entry = self.value.entries.get(key) if isinstance(self.value, Mapping) else None
        return self._child(entry.value, entry.guard) if entry else None

    @property
    def elements(self) -> list[Element]:
        items = self.value.items if isinstance(self.value, Sequence) else []
        return [Element(self._child(item.value, item.guard), item.many, item.spread) for item in items]

    @property
    def complete(self) -> bool:
        """Whether a collection's entries or elements, or a call's arguments, are all known."""
        value = self.value
        if isinstance(value, Mapping):
            return not value.unknown
        return value.complete if isinstance(value, Sequence) else self._arguments.complete

    @property
    def is_pending_call(self) -> bool:
        """It is the result of a call or an operation that nothing has needed yet."""
        return isinstance(self.raw, Deferred) and self.raw.result is None and not self.raw.name

    @property
    def pieces(self) -> list[Shape]:
        """What a text is joined from."""
        return [self._child(part) for part in self.value.parts]

    @property
    def is_decorated(self) -> bool:
        """It is a `function` with a decorator from outside the project, which may have made anything of it."""
        return isinstance(self.value, Function) and bool(self.value.decorators)

    @property
    def has_outside_base(self) -> bool:
        """Whether a `class`, or an `object`'s, has an ancestor that isn't the project's."""
        return self.owner is not None and len(classes.lineage(self.owner)) > len(classes.own_classes(self.owner))

    @property
    def is_filled_elsewhere(self) -> bool:
        """It is an empty list or dict of a module or class, to which code that wasn't followed may add."""
        return isinstance(self.value, Sequence | Mapping) and filled_elsewhere(self.value)

    @property
    def is_state(self) -> bool:
        """It is the very state that the node was given."""
        return isinstance(self.value, Mapping) and self.value.is_stand_in and self.carries_state

    @property
    def carries_state(self) -> bool:
        """It is the state or a copy, so it holds every key of it beside its `entries`."""
        return isinstance(self.value, Mapping) and self.value.covers is not None and self.value.covers.label == STATE

    @property
    def path(self) -> tuple[str, ...] | None:
        """The keys and attributes that lead to a part of the `state`."""
        return self.value.path if isinstance(self.value, StandIn) and self.value.usage.label == STATE else None

    @property
    def step(self) -> str:
        """What was done to `parent`: an attribute's name, `()`, `[]`, `await`, `with`, or an operator such as `Add`.

        For an unknown parameter or name, that name.
        """
        return self.value.step if isinstance(self.value, Unknown) else ""

    @property
    def parent(self) -> Shape | None:
        value = self.value
        if isinstance(value, Method):
            return self._child(value.receiver)
        return self._child(value.parent) if isinstance(value, Unknown) and value.parent else None

    def ancestry(self) -> Iterator[Shape]:
        """Itself, and each value that it was derived from."""
        shape: Shape | None = self
        while shape is not None:
            yield shape
            shape = shape.parent

    def ingredients(self) -> Iterator[Shape]:
        """Itself, and all that it is made from: what it was derived from, arguments, items, entries and pieces."""
        pending, seen = [self], set[Value]()
        while pending:
            for shape in pending.pop().options:
                if shape.value not in seen:
                    seen.add(shape.value)
                    yield shape
                    pending += [
                        *filter(None, [shape.parent]),
                        *shape.positional,
                        *shape.keywords.values(),
                        *shape.pieces,
                    ]
                    pending += [*(item.shape for item in shape.elements), *(value for _, value in shape.entries)]

    @property
    def annotation(self) -> Shape | None:
        """The declared type of an unknown parameter."""
        declared = self.value.annotation if isinstance(self.value, Unknown) else None
        return declared and Shape(declared)

    @staticmethod
    def is_parameter(subject: Hashable) -> bool:
        """Whether a condition's subject is an unknown parameter itself."""
        return (
            isinstance(subject, Unknown) and bool(subject.parameters) and subject.parent is None and bool(subject.step)
        )

    @property
    def made_at(self) -> str | None:
        """Where a call's result was made: at a `module`'s top level, in a `node`, or in another `function`."""
        context = getattr(self.value, "made_in", None)
        if context is None:
            return None
        if context.trace is not None:
            return "node"
        return "module" if context.run in context.world.module_runs.values() else "function"

    @property
    def is_made_for_script(self) -> bool:
        """It is made under `if __name__ == "__main__":`, so importing its module doesn't make it."""
        context = getattr(self.value, "made_in", None)
        return context is not None and any(tested.value == "__main__" and tested.holds for tested in context.guard)

    def __repr__(self) -> str:
        detail = self.name or self.class_name or self.path or (self.constant if self.kind == "constant" else "")
        return f"Shape({self.kind} {detail!r})"
