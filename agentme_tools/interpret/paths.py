"""Following several paths through a body, and joining their names again."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from agentme_tools.interpret.choices import choose, narrow_for_good
from agentme_tools.interpret.context import Frame, fresh_condition
from agentme_tools.interpret.guards import Guard
from agentme_tools.interpret.values import Choice, Deferred, Value


class Path(NamedTuple):
    """Where one path has got to."""

    guard: Guard
    names: dict[str, Value]


def here(frame: Frame) -> list[Path]:
    return [Path(frame.context.guard, frame.scope.names)] if frame.alive else []


def follow(frame: Frame, start: Path, guard: Guard, body: Callable[[], object]) -> list[Path]:
    """Evaluate `body` from `start` under one more condition. Gives the path that comes out, if one does."""
    frame.scope.names, frame.alive = dict(start.names), True
    frame.context = frame.context.guarded_by(start.guard | guard)
    body()
    return here(frame)


def join(frame: Frame, start: Path, paths: Iterable[Path], returns_before: int) -> None:
    """Go on from all of `paths`, which forked at `start`."""
    ends = list(paths)
    frame.alive = bool(ends)
    if not ends:
        return
    guard = frozenset.intersection(*(path.guard for path in ends))
    left_early = len(frame.returns) > returns_before or bool(frame.loop_exits)
    if not left_early:
        # What only rules out a `raise` holds in every run that matters.
        guard &= start.guard
        for index, (own, names) in enumerate(ends):
            if narrowed := narrowed_names(names, own - guard):
                ends[index] = Path(own, names | narrowed)
    elif len(ends) > 1 and guard <= start.guard and len(frame.returns) > returns_before:
        guard |= {fresh_condition()}
    frame.context = frame.context.guarded_by(guard)
    frame.scope.names = merged_names(ends, guard)


def narrowed_names(names: dict[str, Value], known: Guard) -> dict[str, Value]:
    """The names that were tested, without the alternatives that the tests rule out from here on."""
    tested = {condition.subject for condition in known}
    return {
        name: narrow_for_good(value, known)
        for name, value in (names.items() if tested else ())
        if isinstance(value, (Choice, Deferred)) and value.subject in tested
    }


def merged_names(paths: list[Path], common: Guard) -> dict[str, Value]:
    names = paths[0].names
    if len(paths) == 1:
        return names
    changed = {name: None for path in paths[1:] for name, value in path.names.items() if names.get(name) is not value}
    merged = dict(names)
    for name in changed:
        values = [(path.guard - common, path.names[name]) for path in paths if name in path.names]
        merged[name] = choose(values, values[0][1].place)
    return merged
