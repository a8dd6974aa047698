"""The conditions under which a node, an edge, a read or a write is there, as rules compare them."""

from collections.abc import Hashable, Iterable
from itertools import combinations

from agentme_tools.interpret import guards
from agentme_tools.workflow.libraries.langgraph import STATE

Guard = guards.Guard
ALWAYS = guards.ALWAYS
exclusive = guards.exclusive


def certainly_together(guards: Iterable[Guard]) -> bool:
    """Whether some run surely meets them all: one of them implies the rest.

    Two unrelated conditions don't count, since they may be exclusive in a way that the source doesn't show.
    """
    return all(first <= second or second <= first for first, second in combinations(set(guards), 2))


def keys_present(guard: Guard) -> set[str]:
    """The keys that the state must have for the conditions to hold: each was tested, and is there and not `None`."""
    return {
        path[0]
        for subject, value, holds in guard
        if (path := state_path(subject)) and (holds != (value is None)) and (value is None or bool(value))
    }


def keys_missing(guard: Guard) -> set[str]:
    """The keys that the conditions found missing or empty."""
    return {
        path[0]
        for subject, value, holds in guard
        if (path := state_path(subject))
        and not path[1:]
        and value in (None, guards.TRUTHY)
        and holds == (value is None)
    }


def state_path(subject: Hashable) -> tuple[str, ...] | None:
    """The part of the state whose value or presence a condition is about."""
    is_part = isinstance(subject, tuple) and subject[:-1] in ((STATE,), (guards.HAS_PART, STATE))
    return subject[-1] if isinstance(subject, tuple) and is_part else None
