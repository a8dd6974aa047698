"""The settings of `exact-diff`, and its paths."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from agentme_tools.evals.inputs.config.base import KeyFaultError, Model, NonNegative, ScorerConfig, Text, either
from agentme_tools.evals.model.faults import show

Step = str | int | None
"""A field's name, an index, or None for each element."""

_NAME = r"[^.\[\]]+"
_PATH = re.compile(rf"(?:\.{_NAME}|\[[0-9]{{0,9}}\])*")
_STEP = re.compile(rf"\.({_NAME})|\[([0-9]*)\]")
_IDENTITY = re.compile(r"[^.\[\],*]+(?:\.[^.\[\],*]+)*")
_ARRAY_KEYS = {"order": "order", "items": "items", "match_by": "matchBy"}


def parse_path(path: str, *, indexes: bool = False) -> tuple[Step, ...]:
    rooted = path == "$" or path.startswith(("$.", "$["))
    text = path[1:] if rooted else path if path.startswith("[") else f".{path}"
    if not _PATH.fullmatch(text) or "*" in text.split("."):
        raise ValueError(f"{show(path)} is no path. Write `$`, `a.b`, `a[]` or `a[].b`.")
    steps = tuple(name or (int(index) if index else None) for name, index in _STEP.findall(text))
    if not indexes and any(isinstance(step, int) for step in steps):
        raise ValueError(f"{show(path)} holds an index. Write `[]`, which stands for each element.")
    return steps


class PathRule(Model):
    """How one path, and what lies under it, is compared."""

    ignore: Literal[True] | None = Field(
        default=None, description="Drop the path from both sides. Stands alone in its rule."
    )
    numeric_tolerance: NonNegative | None = Field(
        default=None,
        description="The largest absolute difference, inclusive. Default: 0 for whole numbers, else a relative 1e-6.",
    )
    allow_extra_fields: bool | None = Field(
        default=None, description="False rejects keys that only the actual object has. Default: true."
    )
    order: Literal["ordered", "unordered"] | None = Field(default=None, description="Default: ordered.")
    items: Literal["at-least", "at-most", "exactly"] | None = Field(
        default=None,
        description="at-least (default): every expected item is there. at-most: every actual item is expected.",
    )
    match_by: Annotated[str | list[str] | None, either("a dotted path, or a list of them")] = Field(
        default=None, description="With `order: unordered`: the field, or fields, that identify an item."
    )

    @property
    def identity_paths(self) -> list[str]:
        return [self.match_by] if isinstance(self.match_by, str) else self.match_by or []

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.ignore and len(self.model_dump(exclude_none=True)) > 1:
            raise KeyFaultError("ignore", message="`ignore` stands alone in its rule. Remove the other settings.")
        if self.match_by is None:
            return self
        paths = self.identity_paths
        if self.order != "unordered":
            raise KeyFaultError("matchBy", message="`matchBy` needs `order: unordered` in the same rule. Add it.")
        if not paths or len(set(paths)) < len(paths):
            raise KeyFaultError("matchBy", message="`matchBy` needs at least one path, and none twice.")
        for path in paths:
            if not _IDENTITY.fullmatch(path):
                advice = "Write a dotted path without indexes, commas or wildcards, or a list of such paths."
                raise KeyFaultError("matchBy", message=f"{show(path)} can't identify an item. {advice}")
        return self


class ExactDiffConfig(ScorerConfig):
    rules: dict[str, PathRule] | None = Field(
        default=None,
        description="Settings by path: `$`, `a.b`, `a`, `a[]`, `a[].b`. Only the listed paths are compared.",
    )
    paths: list[Text] | None = Field(default=None, description="Legacy: the paths to compare. They may hold `[0]`.")
    unordered_paths: list[Text] | None = Field(
        default=None, description="Legacy: the arrays whose order doesn't matter."
    )
    numeric_tolerance: NonNegative | None = Field(default=None, description="Legacy: the tolerance of every number.")
    allow_extra_fields: bool | None = Field(
        default=None, description="Legacy: false rejects extra keys and extra items."
    )

    @field_validator("rules", mode="before")
    @classmethod
    def _bare_path_has_the_defaults(cls, rules: Any) -> Any:
        if not isinstance(rules, dict):
            return rules
        return {path: {} if rule is None else rule for path, rule in rules.items()}

    @model_validator(mode="after")
    def _check(self) -> Self:
        legacy = self.model_dump(by_alias=True, exclude_none=True, exclude={"rules", "pass_threshold"})
        if self.rules is not None and legacy:
            key = next(iter(legacy))
            message = f"`{key}` is a legacy key, and can't stand beside `rules`. Say it in a rule (`$` is the whole)."
            raise KeyFaultError(key, message=message)
        for key in ("paths", "unorderedPaths"):
            for index, path in enumerate(legacy.get(key, ())):
                _parse_at(path, key, index)
        seen: dict[tuple[Step, ...], str] = {}
        for path, rule in (self.rules or {}).items():
            steps = _parse_at(path, "rules", path)
            if seen.setdefault(steps, path) != path:
                raise KeyFaultError("rules", path, message=f"{show(path)} is {show(seen[steps])} again. Keep one.")
            for attribute, key in _ARRAY_KEYS.items():
                if path.endswith("[]") and getattr(rule, attribute) is not None:
                    message = f"`{key}` belongs on the array, not on its elements. Move it to {show(path[:-2] or '$')}."
                    raise KeyFaultError("rules", path, key, message=message)
        return self


def _parse_at(path: str, key: str, step: str | int) -> tuple[Step, ...]:
    try:
        return parse_path(path, indexes=key != "rules")
    except ValueError as error:
        raise KeyFaultError(key, step, message=str(error)) from None
