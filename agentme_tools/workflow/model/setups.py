"""A call that sets up a graph, an agent, a tool or a middleware, with its arguments by name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret.guards import Guard
from agentme_tools.interpret.values import Argument, Arguments
from agentme_tools.workflow.libraries.agent_objects import (
    Configured,
    Decorating,
    HookObject,
    MiddlewareObject,
    ToolObject,
)
from agentme_tools.workflow.libraries.api import Api
from agentme_tools.workflow.model.effects import Slot
from agentme_tools.workflow.model.shapes import Shape

_ADAPTS = re.compile(r"TypeError\b(?:(?<=except TypeError)|(?<=except \(TypeError))|\((?<=\bsignature\()|__version__")


class Given(NamedTuple):
    """A value, and where it is passed."""

    shape: Shape
    place: Place
    slot: Slot | None = None
    """For an entry of a list: the alternatives at one position have the same."""

    @property
    def is_none(self) -> bool:
        return self.shape.constant is None

    def alternatives(self) -> Iterator["Given"]:
        return (self.part(option) for option in self.shape.options)

    def part(self, shape: Shape) -> "Given":
        """One of its items or alternatives, at the place where that is made if it is a call or a literal."""
        is_written_out = shape.place.end > 0 and shape.kind not in ("function", "class")
        is_near = shape.place.path == self.place.path and not isinstance(shape.value, Decorating)
        return Given(shape, shape.place if is_written_out and is_near else self.place)

    def entries(self) -> tuple[list["Given"], bool]:
        """All that a list may hold, and whether nothing else can be in it. `None` counts as an empty list."""
        found: list[Given] = []
        complete = True
        for option in self.shape.options:
            is_list = option.kind in ("list", "tuple")
            complete &= (is_list and not option.is_filled_elsewhere) or option.constant is None
            for index, element in enumerate(option.elements if is_list else ()):
                complete &= not element.spread
                shapes = [] if element.spread else element.shape.options
                found += (self.part(shape)._replace(slot=(option.value, index)) for shape in shapes)
        # A class's empty list is mostly there for its subclasses to fill.
        return found, complete and (bool(found) or not self.place.text.startswith(("self.", "cls.")))


class Setup(NamedTuple):
    api: Api
    place: Place
    guard: Guard
    options: dict[str, Given]
    surplus: list[Given]
    """The positional arguments that it has no parameter for."""
    complete: bool
    """False after a `*` or `**` of something unknown."""
    adapts: bool = False
    """The code around it finds out what the installed release takes."""


def given(argument: Argument, guard: Guard) -> Given:
    return Given(Shape(argument.value, guard), argument.place)


def is_made_part(shape: Shape) -> bool:
    """Whether a value is a tool or a middleware that a library's function or class made."""
    return isinstance(shape.value, ToolObject | HookObject | MiddlewareObject)


def setup_of(made: Configured) -> Setup:
    arguments, stack = made.arguments._replace(keywords=made.options), made.made_in.stack
    adapts = _ADAPTS.search(stack[-1].function.facts.lazy_body.text if stack else made.place.file.text) is not None
    return setup_of_call(made.api, arguments, made.place, made.made_in.guard)._replace(adapts=adapts)


def setup_of_call(api: Api, arguments: Arguments, place: Place, guard: Guard) -> Setup:
    named = {**dict(zip(api.positional, arguments.positional, strict=False)), **arguments.keywords}
    options = {name: given(argument, guard) for name, argument in named.items() if name != "**"}
    surplus = [] if api.takes_more_positional else arguments.positional[len(api.positional) :]
    return Setup(api, place, guard, options, [given(extra, guard) for extra in surplus], arguments.complete)
