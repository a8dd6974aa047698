"""What was said and done during one call of the target, in order."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

StepKind = Literal["user", "reply", "tool", "pause", "answer"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    """One line of a transcript. Every value is plain JSON data."""

    kind: StepKind
    turn: int = 1
    content: Any = None
    """What the user sent, a reply's text, a tool's result, what a pause asks, or the answer to it."""
    name: str | None = None
    """The tool, or the model that replied."""
    arguments: Any = None
    status: Literal["ok", "error", "given", "unanswered"] = "ok"
    """Of a tool call. `given`: the row supplied the result. `unanswered`: the run paused or ended before any."""
    agent: str | None = None
    """The name of the agent or subagent that took the step, if it has one."""
    node: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    started: float = 0.0
    """Seconds from the start of the call."""
    duration: float | None = None
    steps: tuple["Step", ...] = ()
    """What happened inside a tool, such as the conversation of a subagent."""

    def to_json(self) -> dict[str, Any]:
        data = {name: value for name in self.__slots__ if (value := getattr(self, name)) is not None}
        return {**data, "steps": [step.to_json() for step in self.steps]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {**data, "steps": tuple(map(cls.from_json, data.get("steps", ())))}
        return cls(**values)


def walk(steps: Iterable[Step], depth: int = 0) -> Iterator[tuple[int, Step]]:
    """Every step, with the number of tool calls that it is inside."""
    for step in steps:
        yield depth, step
        yield from walk(step.steps, depth + 1)
