"""What one call of the target did. Scorers receive it, and the journal stores it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from agentme_tools.conventions import FindingLevel
from agentme_tools.evals.model.transcript import Step

Stop = Literal["completed", "interrupt", "limit", "error", "timeout", "unavailable"]
"""`limit` is a recursion, call or token limit; `unavailable` is a provider that stayed out of reach."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: Any = None
    by_subagent: bool = field(default=False, compare=False)
    """Whether it was made inside another tool call."""


@dataclass(frozen=True, slots=True)
class NodeVerdict:
    """One verdict of a judge node. Each finding is the JSON form of a `JudgeFinding`."""

    node: str
    level: FindingLevel
    findings: tuple[Mapping[str, Any], ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class TurnObservation:
    """How one turn of a conversation ended."""

    output: Any = None
    echoed: tuple[str, ...] = ()
    stop: Stop = "completed"
    duration: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Observation:
    """One call of the target, or all the turns of a conversation.

    Every value is plain JSON data, so a rescored run sees what the first one saw.
    """

    output: Any = None
    """In a conversation, that of the last turn."""
    echoed: tuple[str, ...] = ()
    """The keys of `output` that only repeat what the target was sent."""
    turns: tuple[TurnObservation, ...] = ()
    """Empty unless the row is a conversation. After an error, only the turns before it."""
    transcript: tuple[Step, ...] = ()
    nodes: tuple[str, ...] = ()
    """The nodes visited, in the order that they started, those of subgraphs and agents included."""
    tools: tuple[ToolCall, ...] = ()
    input_tokens: int | None = None
    """None when no model reported its usage."""
    output_tokens: int | None = None
    cost: float | None = None
    """None unless every model that was called has a price."""
    duration: float = 0.0
    """Seconds that the last attempt took."""
    stop: Stop = "completed"
    error: str | None = None
    """Set when the target gave no answer. Such a call is never scored."""
    refusal: str | None = None
    """Set when the last model that was called refused to reply."""
    verdicts: tuple[NodeVerdict, ...] = ()
    models: tuple[str, ...] = ()
    cached_replies: int | None = None
    """The replies of models, and results of nodes, that came from a cache. None if the target asked no cache."""
    attempts: int = 1
    trace_id: str | None = field(default=None, compare=False)

    @property
    def tool_names(self) -> tuple[str, ...]:
        return tuple(call.name for call in self.tools)

    @property
    def tokens(self) -> int | None:
        if self.input_tokens is None and self.output_tokens is None:
            return None
        return (self.input_tokens or 0) + (self.output_tokens or 0)

    def after_turn(self, number: int) -> Self:
        """What a scorer of one turn sees: that turn's output, and the transcript up to its end."""
        turn, so_far = self.turns[number - 1], tuple(step for step in self.transcript if step.turn <= number)
        return replace(
            self, output=turn.output, echoed=turn.echoed, stop=turn.stop, turns=self.turns[:number], transcript=so_far
        )

    def to_json(self) -> dict[str, Any]:
        return {
            **_fields(self),
            "turns": [_fields(turn) for turn in self.turns],
            "transcript": [step.to_json() for step in self.transcript],
            "tools": [_fields(call) for call in self.tools],
            "verdicts": [_fields(verdict) for verdict in self.verdicts],
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        values = {name: data[name] for name in cls.__slots__ if name in data}
        values["nodes"] = tuple(data.get("nodes", ()))
        values["models"] = tuple(data.get("models", ()))
        values["echoed"] = tuple(data.get("echoed", ()))
        values["turns"] = tuple(
            TurnObservation(**{**turn, "echoed": tuple(turn["echoed"])}) for turn in data.get("turns", ())
        )
        values["transcript"] = tuple(map(Step.from_json, data.get("transcript", ())))
        values["tools"] = tuple(ToolCall(**call) for call in data.get("tools", ()))
        values["verdicts"] = tuple(
            NodeVerdict(verdict["node"], verdict["level"], tuple(verdict["findings"]))
            for verdict in data.get("verdicts", ())
        )
        return cls(**values)


def _fields(record: Any) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__slots__}
