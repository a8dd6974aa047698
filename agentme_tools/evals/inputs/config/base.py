"""What the models of `evaluators.yaml` share."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic.alias_generators import to_camel

from agentme_tools.evals.model.faults import show

Share = Annotated[float, Field(ge=0, le=1)]
NonNegative = Annotated[float, Field(ge=0)]
Text = Annotated[str, Field(min_length=1)]


class Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        frozen=True,
        allow_inf_nan=False,
        alias_generator=to_camel,
        defer_build=True,
    )


class ScorerConfig(Model):
    pass_threshold: Share | None = Field(
        default=None,
        description="Legacy: the weighted mean of these stands in for a missing top-level `passThreshold`.",
    )


class KeyFaultError(ValueError):
    """Raised by a validator to blame one key below its model, so that the fault gets that key's line."""

    def __init__(self, *steps: str | int, message: str) -> None:
        super().__init__(message)
        self.steps = steps


def either(wanted: str) -> WrapValidator:
    """One message for a union, where pydantic would give one for each of its members."""

    def validate(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"{show(value)} can't be used here. Write {wanted}.") from None

    return WrapValidator(validate)
