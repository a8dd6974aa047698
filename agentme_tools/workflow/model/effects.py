"""The records that describe what a node or a router does."""

from collections.abc import Iterator
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.interpret.guards import Guard
from agentme_tools.workflow.model.shapes import Shape

Slot = tuple[object, int]
"""A list and a position in it. Values in one slot are alternatives; those of one list come together."""


class Return(NamedTuple):
    """One value that can be returned; `shape.guard` says when."""

    shape: Shape
    place: Place
    implicit: bool = False
    """The function falls off its end; `place` is then its name."""


class Write(NamedTuple):
    key: str
    place: Place
    """Where the key is spelled."""
    value: Shape
    returned: Return
    literals: tuple[Place, ...] = ()


class Update(NamedTuple):
    """What one return does to the state."""

    returned: Return
    writes: list[Write]
    carries_state: bool = False
    """It also writes every other key, with its old value."""
    complete: bool = True


class Exit(NamedTuple):
    """Where a return sends the run: a router's `label`, a `goto` or a `send`."""

    kind: str
    target: Shape
    place: Place
    returned: Return
    many: bool = False
    slot: Slot | None = None
    payload: Shape | None = None
    to_parent: bool = False


class Handler(NamedTuple):
    place: Place
    caught: list[Shape] | None
    """None for a bare `except`."""
    reraises: bool


class Read(NamedTuple):
    path: tuple[str, ...]
    """The state's key, then the keys and attributes read below it."""
    style: str
    """`item`, `get`, `attribute` or `contains`."""
    place: Place
    guard: Guard
    in_try: bool
    literals: tuple[Place, ...]
    direct: bool
    """It is a read of the very state that was given, not of a copy or a part."""


class Mutation(NamedTuple):
    path: tuple[str, ...]
    style: str
    """`assign`, `delete`, or the name of a method that changes a value in place."""
    place: Place
    guard: Guard


class Comparison(NamedTuple):
    path: tuple[str, ...]
    other: Shape
    place: Place


class Call(NamedTuple):
    name: str
    place: Place
    callee: Shape
    receiver: Shape | None
    """What a method is called on."""
    positional: list[Shape]
    keywords: dict[str, Shape]
    result: Shape
    handlers: list[list[Handler]]
    """The clauses of each enclosing `try`, innermost first."""


def is_command(shape: Shape) -> bool:
    return shape.is_from("langgraph", "Command()", "Command[]()")


def is_send(shape: Shape) -> bool:
    return shape.is_from("langgraph", "Send()")


def is_overwrite(shape: Shape) -> bool:
    return shape.is_from("langgraph", "Overwrite()") or shape.get("__overwrite__") is not None


def spread_out(shape: Shape) -> Iterator[tuple[Shape, bool]]:
    """Each alternative of a value, or of its items if it is a list, and whether it stands for many."""
    return ((each, many) for each, many, _ in _slots(shape))


def _slots(shape: Shape) -> Iterator[tuple[Shape, bool, Slot | None]]:
    for option in shape.options:
        if option.kind not in ("list", "tuple"):
            yield option, False, None
        for index, element in enumerate(option.elements if option.kind in ("list", "tuple") else ()):
            yield from ((each, element.many or element.spread, (option.value, index)) for each in element.shape.options)


def exits_of(returned: Return, *, is_router: bool) -> Iterator[Exit]:
    for shape, many, slot in _slots(returned.shape):
        if is_send(shape):
            yield _send(shape, returned)._replace(many=many, slot=slot)
        elif is_router:
            yield Exit("label", shape, _within(returned.place, shape), returned, many, slot)
        elif is_command(shape):
            graph, goto = shape.argument(None, "graph"), shape.argument(None, "goto", "**")
            to_parent = graph is not None and graph.constant is not None
            for target, several, inner_slot in _slots(goto) if goto else ():
                place = _within(shape.argument_place(None, "goto") or shape.place, target)
                way = _send(target, returned) if is_send(target) else Exit("goto", target, place, returned)
                if target.constant is not None:
                    yield way._replace(many=many or several, slot=slot or inner_slot, to_parent=to_parent)


def _within(place: Place, shape: Shape) -> Place:
    return shape.place if place.contains(shape.place) else place


def _send(shape: Shape, returned: Return) -> Exit:
    place = shape.argument_place(0, "node") or shape.place
    return Exit("send", shape.argument(0, "node") or shape, place, returned, payload=shape.argument(1, "arg"))


def updates_of(returned: Return, verdict_key: str | None, state_class: str | None) -> Iterator[Update]:
    """`verdict_key` is where `@judge` stores the node's bare verdicts, if it is decorated."""
    for shape, _ in spread_out(returned.shape):
        if is_command(shape):
            update, graph = shape.argument(None, "update", "**"), shape.argument(None, "graph")
            if update and (graph is None or graph.constant is None):
                yield from (_update(each, returned, state_class) for each in update.options)
        elif verdict_key and shape.kind != "dict" and shape.constant is not None:
            write = Write(verdict_key, returned.place, shape, returned)
            yield Update(returned, [write], complete=shape.kind != "unknown")
        elif not is_send(shape):
            yield _update(shape, returned, state_class)


def _update(shape: Shape, returned: Return, state_class: str | None) -> Update:
    if shape.kind == "object" and shape.class_name == state_class:
        given = [Write(key, place, value, returned) for key, place, value in shape.given_fields]
        return Update(returned, given, complete=False)  # Its defaults are written too.
    if shape.kind != "dict":
        return Update(returned, [], complete=shape.kind in ("constant", "text", "number", "bool"))
    writes = [
        Write(key.text, key.place, value, returned, key.literals)
        for key, value in shape.entries
        if key.text is not None
    ]
    return Update(returned, writes, shape.carries_state, shape.complete)
