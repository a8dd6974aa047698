"""What one call of the target did. Scorers receive it, and the journal stores it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from agentme_tools.conventions import FindingLevel

Stop = Literal["completed", "interrupt", "limit", "error", "timeout", "unavailable"]
"""`limit` is a recursion, call or token limit; `unavailable` is a provider that stayed out of reach."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: Any = None


@dataclass(frozen=True, slots=True)
class NodeVerdict:
    """One verdict of a judge node. Each finding is the JSON form of a `JudgeFinding`."""

    node: str
    level: FindingLevel
    findings: tuple[Mapping[str, Any], ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Observation:
    """One call of the target. Every value is plain JSON data, so a rescored run sees what the first one saw."""

    output: Any = None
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
    verdicts: tuple[NodeVerdict, ...] = ()
    models: tuple[str, ...] = ()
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

    def to_json(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in self.__slots__},
            "tools": [{"name": call.name, "arguments": call.arguments} for call in self.tools],
            "verdicts": [
                {"node": verdict.node, "level": verdict.level, "findings": verdict.findings}
                for verdict in self.verdicts
            ],
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        values = {name: data[name] for name in cls.__slots__ if name in data}
        values["nodes"] = tuple(data.get("nodes", ()))
        values["models"] = tuple(data.get("models", ()))
        values["tools"] = tuple(ToolCall(call["name"], call["arguments"]) for call in data.get("tools", ()))
        values["verdicts"] = tuple(
            NodeVerdict(verdict["node"], verdict["level"], tuple(verdict["findings"]))
            for verdict in data.get("verdicts", ())
        )
        return cls(**values)
