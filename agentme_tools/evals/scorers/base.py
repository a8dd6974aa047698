"""What a scorer is, and the two things that it can give."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from agentme_tools.evals.model.faults import describe_error
from agentme_tools.evals.resilience.accounts import account_problem

if TYPE_CHECKING:
    from agentme_tools.evals.model.observation import Observation
    from agentme_tools.evals.model.row import Row

Severity = Literal["soft", "gate"]
Reads = Literal["expected", "output", "run"]
DEFAULT_PASS_THRESHOLD = 0.7


@dataclass(frozen=True, slots=True)
class Score:
    """A value from 0 to 1, and why. `details` is any JSON object that helps to see what happened."""

    value: float
    reason: str
    details: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.value, str | bytes) or not 0 <= (value := float(self.value)) <= 1:
            raise ValueError(f"A score is a number from 0 to 1, not {self.value!r}.")
        if not isinstance(self.reason, str) or not self.reason.strip():
            raise ValueError("A score needs a reason.")
        object.__setattr__(self, "value", value)


@dataclass(frozen=True, slots=True)
class Unavailable:
    """A measurement that failed. It says nothing about the answer, so it is never counted as 0."""

    reason: str


@dataclass(frozen=True, slots=True)
class AccountRefused(Unavailable):
    """The provider of a scorer's model takes no request of this account, so the run must stop."""


def unavailable_after(error: BaseException, raiser: str) -> Unavailable:
    if problem := account_problem(error):
        return AccountRefused(problem)
    return Unavailable(f"{raiser} raised {describe_error(error)}")


Result = Score | Unavailable
Measure = Callable[["Row", "Observation", float | None], Result | Awaitable[Result]]
"""Called with a row, what the target did, and the deadline. Only what is sure to be quick answers at once."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Scorer:
    """A way to measure a case, with every default resolved."""

    name: str
    type: str
    measure: Measure = field(compare=False, repr=False)
    description: str = ""
    weight: float = 1.0
    gate: bool = False
    threshold: float = DEFAULT_PASS_THRESHOLD
    reads: Reads = "expected"
    """`expected`: it compares an output with that. `output`: it judges one by itself. `run`: it checks the call."""
    definition: str = field(default="", repr=False)
    """Its settings or source: text that changes when the scorer does."""
    tuning: str = field(default="", repr=False)
    """Its model's settings, or the constants that it reads. `--reuse` keeps no score from before a change in them."""

    @property
    def uses_model(self) -> bool:
        return self.type == "llm-judge"


def default_threshold(*, gate: bool, uses_model: bool, pass_threshold: float) -> float:
    return 1.0 if gate and not uses_model else pass_threshold
