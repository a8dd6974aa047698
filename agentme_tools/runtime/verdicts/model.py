"""What a judge returns."""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from agentme_tools.conventions import LEVELS, REQUIRED_UNLESS_OK, WORD_LIMITS, FindingLevel, count_words


def _is_unset(text: str | None) -> bool:
    return text is None


# The docstrings and descriptions of both classes are sent to models as part of the schema.
class JudgeFinding(BaseModel):
    """One observation about the work that was judged."""

    model_config = ConfigDict(frozen=True)

    level: FindingLevel = Field(description="OK, INFO, WARNING or ERROR, in rising severity.")
    title: str = Field(description=f"What was found, in under {WORD_LIMITS['title']} words.")
    reason: str | None = Field(
        default=None,
        exclude_if=_is_unset,
        description=f"Why it matters, in under {WORD_LIMITS['reason']} words. Required unless the level is OK.",
    )
    details: str | None = Field(
        default=None,
        exclude_if=_is_unset,
        description=(
            f"What the work MUST or SHOULD do, in under {WORD_LIMITS['details']} words. "
            "Required unless the level is OK."
        ),
    )
    fix: str | None = Field(
        default=None,
        exclude_if=_is_unset,
        description=f"How to put it right, in under {WORD_LIMITS['fix']} words. Optional.",
    )

    @field_validator(*WORD_LIMITS)
    @classmethod
    def _keep_to_word_limit(cls, text: str | None, info: ValidationInfo) -> str | None:
        name = str(info.field_name)
        words = count_words(text or "")
        if words >= WORD_LIMITS[name]:
            raise ValueError(f"{name} has {words} words and must have under {WORD_LIMITS[name]}")
        if not words and name == "title":
            raise ValueError("title must not be blank")
        return text if words else None

    @model_validator(mode="after")
    def _explain_unless_ok(self) -> Self:
        missing = [name for name in REQUIRED_UNLESS_OK if getattr(self, name) is None]
        if missing and self.level != "OK":
            raise ValueError(f"a finding of level {self.level} needs {' and '.join(missing)}")
        return self


class JudgeVerdict(BaseModel):
    """A judge's findings, and the highest level among them."""

    __slots__ = ("__weakref__", "_is_original")  # copying and pickling leave slots behind
    model_config = ConfigDict(frozen=True)

    verdict: FindingLevel = Field(description="The highest level among the findings.")
    findings: list[JudgeFinding] = Field(min_length=1, description="At least one. If all is well, one of level OK.")

    def model_post_init(self, context: object, /) -> None:
        object.__setattr__(self, "_is_original", True)

    @classmethod
    def from_findings(cls, findings: Iterable[JudgeFinding | Mapping[str, Any]]) -> Self:
        """The verdict that these findings add up to. There must be at least one."""
        checked = [JudgeFinding.model_validate(finding) for finding in findings]
        return cls(verdict=_highest_level(checked), findings=checked)

    @model_validator(mode="after")
    def _agree_with_findings(self) -> Self:
        highest = _highest_level(self.findings)
        if self.verdict != highest:
            raise ValueError(f"verdict is {self.verdict} and must be {highest}, the highest level among the findings")
        return self


# Checkpoints store a class's import path, so they get the public one, which outlives any move of this file.
JudgeFinding.__module__ = JudgeVerdict.__module__ = "agentme_tools"


def _highest_level(findings: Iterable[JudgeFinding]) -> FindingLevel:
    return max((finding.level for finding in findings), key=LEVELS.index, default="OK")


def is_copy(value: object) -> bool:
    """Whether this is a `JudgeVerdict` that came of copying another."""
    return isinstance(value, JudgeVerdict) and not getattr(value, "_is_original", False)


def as_verdict(value: object) -> JudgeVerdict | None:
    """Read anything that has a level in `verdict` and a list of `findings`: a project's own class, or its JSON.

    Only the levels are checked, because the project's class answers for its own texts.
    """
    if isinstance(value, JudgeVerdict):
        return value
    level, findings = _as_level(field_of(value, "verdict")), field_of(value, "findings")
    if level is None or not isinstance(findings, list | tuple):
        return None
    read = []
    for finding in findings:
        finding_level = _as_level(field_of(finding, "level"))
        if finding_level is None:
            return None
        texts = {name: str(text) for name in WORD_LIMITS if (text := field_of(finding, name))}
        fields: dict[str, Any] = {"level": finding_level, "title": "", **texts}
        read.append(JudgeFinding.model_construct(**fields))
    return JudgeVerdict.model_construct(verdict=level, findings=read)


def field_of(holder: object, name: str) -> object:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _as_level(value: object) -> FindingLevel | None:
    spellings = (value.value, value.name) if isinstance(value, Enum) else (value,)
    texts = [spelling.upper() for spelling in spellings if isinstance(spelling, str)]
    return next((level for level in LEVELS if level in texts), None)
