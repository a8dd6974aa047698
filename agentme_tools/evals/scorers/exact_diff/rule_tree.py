"""The rules as a tree that mirrors the data, with every inherited setting filled in."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from agentme_tools.evals.inputs.config.exact_diff import ExactDiffConfig, Step, parse_path

_Rules = list[tuple[tuple[Step, ...], dict[str, Any]]]


@dataclass(frozen=True)
class Plan:
    """How the value at one path is compared."""

    selected: bool = False
    """False on the way to a listed path: only `children` count there."""
    ignore: bool = False
    numeric_tolerance: float | None = None
    allow_extra_fields: bool = True
    order: str = "ordered"
    items: str = "at-least"
    match_by: tuple[str, ...] = ()
    unordered_here: bool = False
    """Set by the legacy `unorderedPaths`, which names each array by itself."""
    children: dict[Step, Plan] = field(default_factory=dict)

    @property
    def unordered(self) -> bool:
        return self.unordered_here or self.order == "unordered"

    @cached_property
    def inherited(self) -> Plan:
        """The plan of a child that has no rule of its own."""
        return replace(self, match_by=(), unordered_here=False, children={})

    @cached_property
    def matters(self) -> bool:
        """Whether anything at or under this path is compared."""
        return not self.ignore and (self.selected or any(child.matters for child in self.children.values()))

    def below(self, step: str | int | None) -> Plan:
        child = self.children.get(step)
        if child is None and isinstance(step, int):
            child = self.children.get(None)
        return self.inherited if child is None else child

    def searches_for_pairs(self) -> bool:
        return self.unordered or any(child.searches_for_pairs() for child in self.children.values())

    def selects(self, expected: Any) -> bool:
        """Whether comparing with `expected` would measure anything."""
        if not self.matters:
            return False
        if isinstance(expected, dict) and expected and (self.allow_extra_fields or not self.selected):
            return any(self.below(key).selects(value) for key, value in expected.items())
        if isinstance(expected, list) and expected:
            counted = self.selected and self.below(None).matters
            return counted or any(self.below(index).selects(item) for index, item in enumerate(expected))
        return self.selected


def plan_of(config: ExactDiffConfig) -> Plan:
    rules = _legacy_rules(config) if config.rules is None else _rules(config)
    everything = not any(settings.get("selected") for _, settings in rules)
    return _build(rules, Plan(selected=everything))


def _rules(config: ExactDiffConfig) -> _Rules:
    return [
        (
            parse_path(path),
            {**rule.model_dump(exclude_none=True), "match_by": tuple(rule.identity_paths), "selected": not rule.ignore},
        )
        for path, rule in (config.rules or {}).items()
    ]


def _legacy_rules(config: ExactDiffConfig) -> _Rules:
    whole: dict[str, Any] = {"numeric_tolerance": config.numeric_tolerance}
    if config.allow_extra_fields is False:
        whole |= {"allow_extra_fields": False, "items": "exactly"}
    rules: _Rules = [((), whole)]
    rules += [(parse_path(path, indexes=True), {"selected": True}) for path in config.paths or ()]
    for path in config.unordered_paths or ():
        rules.append((parse_path(path.removesuffix("[]") or "$", indexes=True), {"unordered_here": True}))
    return rules


def _build(rules: _Rules, inherited: Plan) -> Plan:
    plan = replace(inherited, **{key: value for steps, own in rules if not steps for key, value in own.items()})
    children = {}
    for step in dict.fromkeys(steps[0] for steps, _ in rules if steps):
        # What holds for each element holds for the one at an index too.
        applying = (step, None) if isinstance(step, int) else (step,)
        deeper = [(steps[1:], own) for steps, own in rules if steps and steps[0] in applying]
        children[step] = _build(deeper, plan.inherited)
    return replace(plan, children=children)
