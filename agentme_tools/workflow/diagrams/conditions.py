"""Saying in a few words when a conditional edge is taken."""

from agentme_tools.interpret.guards import TRUTHY, Condition
from agentme_tools.workflow.model.workflow import END, Edge, Workflow

_LONGEST = 60


def condition_of(edge: Edge, workflow: Workflow) -> str:
    """The router's test, such as "verdict is ERROR", if it only compares state with constants. Else its answer."""
    routers = (branch.router for branch in workflow.branches if branch.source.name == edge.source)
    ways = [way for router in routers for way in router.exits if way.target.text == edge.target]
    tests = [_described(way.target.guard) for way in ways]
    text = " or ".join(dict.fromkeys(filter(None, tests)))
    return text if all(tests) and 0 < len(text) <= _LONGEST else "done" if edge.target == END else edge.target


def _described(guard: frozenset[Condition]) -> str | None:
    settled = {condition.subject for condition in guard if condition.holds and condition.value is not TRUTHY}
    parts = []
    for subject, value, holds in guard:
        match subject:
            case ("state", (*_, str(name))) if value is TRUTHY:
                parts += [] if subject in settled else [name if holds else f"not {name}"]
            case ("state", (*_, str(name))) if holds or subject not in settled:
                parts.append(f"{name} is {'' if holds else 'not '}{value[-1] if isinstance(value, tuple) else value}")
            case ("state", _):
                pass
            case _:
                return None
    return " and ".join(sorted(parts))
