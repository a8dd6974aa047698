"""One line of a history file."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self, get_args

from agentme_tools.evals.history.rules import Direction, Rule, Strategy, deltas

VERSION = 1
_A_TIME = "a time, such as 2026-12-01T10:00:00Z"


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    ts: datetime
    run_id: str
    git_sha: str | None = None
    eval_id: str
    name: str
    value: float
    unit: str | None = None
    rule: Rule
    baseline: float | None = None
    regressed: bool = False
    dataset_hash: str | None = None
    description: str = ""
    bounds: tuple[float, float] | None = None
    """Where the value would lie had every case been measured. None if every case was."""
    accepted: bool = False
    """Baselines start again from this run."""

    @property
    def failing(self) -> bool:
        return self.regressed and not self.accepted

    @property
    def assured_value(self) -> float:
        """What later runs are held to. Luck with the cases that weren't measured must not raise the bar."""
        if self.bounds is None or self.rule.direction == "neutral":
            return self.value
        return self.rule.worst_and_best(self.bounds)[0]

    def to_json(self) -> dict[str, Any]:
        rule = self.rule
        delta, pct_delta = deltas(self.value, self.baseline)
        optional = {"description": self.description, "bounds": self.bounds, "accepted": self.accepted}
        return {
            "version": VERSION,
            "ts": self.ts.isoformat(timespec="microseconds"),
            "run_id": self.run_id,
            "git_sha": self.git_sha,
            "eval_id": self.eval_id,
            "name": self.name,
            "value": self.value,
            "unit": self.unit,
            "direction": rule.direction,
            "baseline": self.baseline,
            "baseline_strategy": rule.strategy,
            "delta": delta,
            "pct_delta": pct_delta,
            "regressed": self.regressed,
            "tolerance": rule.tolerance,
            "tolerance_pct": rule.tolerance_pct,
            "window": rule.window,
            "gate": rule.gate,
            "dataset_hash": self.dataset_hash,
            **{key: value for key, value in optional.items() if value},
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """Raises ValueError with the cause. Unknown keys are passed over, so that later releases can add some."""

        def read(key: str, wanted: str, holds: Callable[[Any], bool], *default: Any) -> Any:
            if data.get(key) is None and default:
                return default[0]
            if not holds(data.get(key)):
                raise ValueError(f"`{key}` must be {wanted}" if key in data else f"`{key}` is missing")
            return data[key]

        def text(key: str, *default: Any) -> Any:
            return read(key, "text", lambda value: isinstance(value, str), *default)

        def number(key: str, *default: Any) -> Any:
            return None if (found := read(key, "a number", _is_number, *default)) is None else float(found)

        def flag(key: str, *default: Any) -> Any:
            return read(key, "true or false", lambda value: isinstance(value, bool), *default)

        directions = get_args(Direction)
        direction = read("direction", f"one of {', '.join(directions)}", directions.__contains__, "higher_is_better")
        baseline, written = number("baseline", None), data.get("baseline_strategy")
        # Other writers call a pinned baseline `fixed`, or give its number.
        strategy: Strategy = (written or "last") if written in (None, *get_args(Strategy)) else "pinned"
        bounds = read("bounds", "two numbers", _is_pair, None)
        return cls(
            ts=_parse_time(read("ts", _A_TIME, lambda value: isinstance(value, str) or _is_number(value))),
            run_id=text("run_id", ""),
            git_sha=text("git_sha", None),
            eval_id=text("eval_id", ""),
            name=text("name", ""),
            value=number("value"),
            unit=text("unit", None),
            rule=Rule(
                direction=direction,
                strategy=strategy,
                pinned=baseline if strategy == "pinned" else None,
                window=int(read("window", "1 or more", lambda value: _is_number(value) and value >= 1, 5)),
                tolerance=number("tolerance", 0.0),
                tolerance_pct=number("tolerance_pct", 0.0),
                gate=flag("gate", False),
            ),
            baseline=baseline,
            regressed=flag("regressed", False) if baseline is None else flag("regressed"),
            dataset_hash=text("dataset_hash", None),
            description=text("description", ""),
            bounds=bounds and tuple(bounds),
            accepted=flag("accepted", False),
        )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 2**1023 and math.isfinite(value)


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(map(_is_number, value))


def _parse_time(written: str | float) -> datetime:
    try:
        time = datetime.fromisoformat(written) if isinstance(written, str) else datetime.fromtimestamp(written, UTC)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        raise ValueError(f"`ts` must be {_A_TIME}") from None
