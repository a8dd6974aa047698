"""A metric whose history is kept, and the references that its value may be."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from agentme_tools.errors import did_you_mean
from agentme_tools.evals.inputs.config.base import KeyFaultError, Model, NonNegative, either
from agentme_tools.evals.model.faults import show

REFERENCES = (
    "$accuracy",
    "$f1",
    "$judge.score",
    "$assertions.pass_rate",
    "$checks.pass_rate",
    "$duration",
    "$tokens",
    "$cost",
    "$stdout.words",
    "$stdout.chars",
    "$stdout.lines",
)
SCORER_REFERENCE = re.compile(r"\$(?P<kind>judge|scorer)\.(?P<name>[\w-]+)\.score")
_FORMS = (*REFERENCES, "$judge.<name>.score", "$scorer.<name>.score")


class Metric(Model):
    """A number that is recorded after each complete run, and compared with its baseline."""

    model_config = ConfigDict(alias_generator=None)

    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=64, description="Names its history folder.")
    value: Annotated[float | str, either("a number, or a reference such as `$accuracy`")] = Field(
        description="A number, or a reference.", examples=list(_FORMS)
    )
    unit: str | None = Field(default=None, max_length=32, description="Shown after the value.")
    description: str = Field(default="", max_length=500)
    direction: Literal["higher_is_better", "lower_is_better", "neutral"] = "higher_is_better"
    baseline: Annotated[
        Literal["last", "rolling_mean", "best"] | float, either("`last`, `rolling_mean`, `best` or a number")
    ] = Field(default="last", description="What a run is compared with.")
    baseline_value: float | None = Field(default=None, description="Another way to write a number as the baseline.")
    window: int = Field(default=5, ge=1, description="How many values `rolling_mean` takes.")
    tolerance: NonNegative = Field(default=0.0, description="The worsening that is no regression yet.")
    tolerance_pct: NonNegative = Field(default=0.0, description="The same as a fraction of the baseline: 0.05 is 5%.")
    gate: bool = Field(default=False, description="Whether a regression turns the result to FAIL.")

    @property
    def pinned(self) -> float | None:
        """The baseline, if it is a fixed number."""
        return self.baseline_value if isinstance(self.baseline, str) else self.baseline

    @field_validator("value")
    @classmethod
    def _known_reference(cls, value: float | str) -> float | str:
        if isinstance(value, str) and value not in REFERENCES and not SCORER_REFERENCE.fullmatch(value):
            completed = [f"{value}.score"] if SCORER_REFERENCE.fullmatch(f"{value}.score") else []
            advice = did_you_mean(value, [*REFERENCES, *completed]) or f" Write a number or one of {', '.join(_FORMS)}."
            raise ValueError(f"{show(value)} is no known reference.{advice}")
        return value

    @model_validator(mode="after")
    def _one_baseline(self) -> Self:
        if self.baseline_value is not None and self.baseline not in ("last", self.baseline_value):
            raise KeyFaultError("baseline_value", message="`baseline` and `baseline_value` disagree. Keep one.")
        return self


def reference_problem(metric: Metric, scorer_types: Mapping[str, str], *, complete: bool = True) -> str | None:
    """Why a metric's value can't be had from these scorers. Unless `complete`, there may be more functions."""
    judges = [name for name, kind in scorer_types.items() if kind == "llm-judge"]
    if metric.value == "$judge.score" and not judges:
        return f"The metric `{metric.name}` is `$judge.score`, but no scorer is an `llm-judge`. Add one."
    match = SCORER_REFERENCE.fullmatch(str(metric.value))
    if match is None:
        return None
    name, of_judge = match["name"], match["kind"] == "judge"
    if name in (judges if of_judge else scorer_types) or not (of_judge or complete):
        return None
    if name in scorer_types:
        return f"The metric `{metric.name}` refers to `{name}`, which is no `llm-judge`. Write `$scorer.{name}.score`."
    return f"The metric `{metric.name}` refers to `{name}`, which is no scorer.{did_you_mean(name, scorer_types)}"
