"""Checking a verdict or a finding that is written out in the source against the standard's table."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentme_tools.conventions import LEVELS, REQUIRED_UNLESS_OK, WORD_LIMITS, count_words
from agentme_tools.files.text import Place
from agentme_tools.interpret import classes
from agentme_tools.interpret.objects import Instance
from agentme_tools.interpret.values import Const
from agentme_tools.workflow.analysis.verdicts import FINDING, VERDICT, is_class, level_advice, level_named
from agentme_tools.workflow.model.shapes import Shape

_F_STRING = re.compile(r"""f(["'])((?:(?!\1)[^\\{}]|\{[^{}]*\})*)\1""")


class Fault(NamedTuple):
    place: Place
    message: str
    help: str


class _Fields(NamedTuple):
    place: Place
    given: dict[str, tuple[Shape, Place]]
    complete: bool
    """Whatever isn't given is unset."""
    defaults: dict[str, Shape]

    def lacks(self, name: str) -> bool:
        value = self.given[name][0] if name in self.given else self.defaults.get(name)
        if value is None:
            return self.complete
        return _is_fixed(value) and (value.constant is None or (value.text is not None and not value.text.strip()))


def faults_of(made: Shape, *, findings_only: bool = False) -> Iterator[Fault]:
    """Nothing unless `made` is a call of either class, or of `from_findings`."""
    if _is_made_by(made, FINDING):
        yield from _finding_faults(_fields_of(made))
    elif findings_only:
        return
    elif _is_made_by(made, VERDICT):
        yield from verdict_faults(made)
    elif (method := made.parent) and method.parent and made.step == "()" and is_class(method.parent):
        if method.step == "from_findings" and (findings := made.argument(0, "findings")):
            yield from _list_faults(findings)
        elif method.step == "model_validate" and (given := made.argument(0)) and given.kind == "dict":
            yield from verdict_faults(given)


def _is_made_by(made: Shape, name: str) -> bool:
    return made.is_from("agentme_tools", f"{name}()") or (made.kind in ("object", "dict") and is_class(made, name))


def _fields_of(made: Shape) -> _Fields:
    if made.kind == "dict":
        given = {key.text: (value, value.place) for key, value in made.entries if key.text}
        inside = {key: (value, at if made.place.contains(at) else made.place) for key, (value, at) in given.items()}
        return _Fields(made.place, inside, made.complete, {})
    given = {key: (value, made.argument_place(None, key) or made.place) for key, value in made.keywords.items()}
    instance = made.value
    if not isinstance(instance, Instance):
        return _Fields(made.place, given, made.complete and not made.positional, {})
    initialiser = classes.method_facts(instance.owner).get("__init__")
    declared = classes.declared_fields(instance.owner)
    order = [each.name.id for each in initialiser.parameters[1:]] if initialiser else list(declared)
    for position, (name, value) in enumerate(zip(order, made.positional, strict=False)):
        given[name] = (value, made.argument_place(position) or made.place)
    defaults = {
        name: Shape(value)
        for name, value in instance.attributes.items()
        if initialiser or name not in declared or classes.find_member(instance.owner, name)
    }
    return _Fields(made.place, given, made.complete, defaults)


def _is_fixed(value: Shape) -> bool:
    return isinstance(value.value, Const) and value.value.firm


def _level_faults(value: Shape, place: Place) -> Iterator[Fault]:
    for option in value.options:
        if option.constant not in (..., None) and level_named(option) is None:
            written = option.constant[1] if isinstance(option.constant, tuple) else option.constant
            yield Fault(place, f"`{written!r}` is no level.".replace("'", '"'), level_advice(str(written)))


def _level_of(fields: _Fields, name: str) -> str | None:
    return level_named(fields.given[name][0]) if name in fields.given and _is_fixed(fields.given[name][0]) else None


def _levels_written(fields: _Fields) -> list[str]:
    """Both of `"OK" if fine else "ERROR"`. A variable's alternatives may have been told apart before the call."""
    value, place = fields.given.get("level", (None, fields.place))
    written = [each for each in value.options if place.contains(each.place)] if value else []
    return [each for each in (_level_of(fields, "level"), *map(level_named, written)) if each]


def _finding_faults(fields: _Fields) -> Iterator[Fault]:
    if "level" in fields.given:
        yield from _level_faults(*fields.given["level"])
    if fields.lacks("level"):
        yield Fault(fields.place, "This finding has no `level`.", level_advice(""))
    if fields.lacks("title"):
        advice = f"Say what was found, in under {WORD_LIMITS['title']} words."
        yield Fault(fields.place, "This finding has no `title`.", advice)
    level = next((each for each in _levels_written(fields) if each != "OK"), None)
    if level and (missing := [name for name in REQUIRED_UNLESS_OK if fields.lacks(name)]):
        names = " and no ".join(f"`{name}`" for name in missing)
        advice = "Unless the level is OK, `reason` says why it matters and `details` what MUST or SHOULD be done."
        yield Fault(fields.place, f"This {level} finding has no {names}.", advice)
    for name, limit in WORD_LIMITS.items():
        value, place = fields.given.get(name, (None, fields.place))
        if value and (words := max(map(_least_words, value.options))) >= limit:
            rest = ", and move the rest to `details`" if name in ("title", "reason") else ""
            count = words if value.text is not None else f"at least {words}"
            yield Fault(place, f"This `{name}` has {count} words.", f"Keep it under {limit} words{rest}.")


def _least_words(value: Shape) -> int:
    """An f-string has at least those that stand outside its fields."""
    formatted = _F_STRING.fullmatch(value.place.text) if value.kind == "text" else None
    return count_words(re.sub(r"\{[^{}]*\}", "", formatted[2]) if formatted else value.text or "")


def _list_faults(findings: Shape) -> Iterator[Fault]:
    # An empty list from elsewhere may be filled before it is used.
    if findings.kind in ("list", "tuple") and not findings.elements and findings.made_at != "module":
        yield _no_findings(findings.place)
    for element in findings.elements:
        if element.shape.kind == "dict" and not element.spread:
            yield from _finding_faults(_fields_of(element.shape))


def _no_findings(place: Place) -> Fault:
    advice = 'Give it at least one. If all is well, that is `JudgeFinding(level="OK", title=...)`.'
    return Fault(place, "This verdict has no findings.", advice)


def verdict_faults(made: Shape) -> Iterator[Fault]:
    fields = _fields_of(made)
    if "verdict" in fields.given:
        yield from _level_faults(*fields.given["verdict"])
    elif made.kind == "external" and fields.complete:
        advice = "Write `JudgeVerdict.from_findings(...)`, which derives it from the findings."
        yield Fault(made.place, "This verdict has no `verdict` level.", advice)
    if "findings" not in fields.given:
        default = fields.defaults.get("findings")
        is_empty = default is not None and default.kind in ("list", "tuple") and not default.elements
        if fields.complete and (default is None or is_empty):
            yield _no_findings(made.place)
        return
    findings, _ = fields.given["findings"]
    yield from _list_faults(findings)
    if stated := _level_of(fields, "verdict"):
        yield from _disagreement(stated, fields.given["verdict"][1], findings)


def _disagreement(stated: str, place: Place, findings: Shape) -> Iterator[Fault]:
    levels = [
        _level_of(_fields_of(each.shape), "level")
        if not (each.many or each.spread) and each.shape.guard <= findings.guard and _is_finding(each.shape)
        else None
        for each in findings.elements
    ]
    ranks = [rank for rank, level in enumerate(LEVELS) if level in levels]
    own = next(rank for rank, level in enumerate(LEVELS) if level == stated)
    if ranks and (own < ranks[-1] or (own > ranks[-1] and None not in levels)):
        highest = LEVELS[ranks[-1]]
        message = f"The verdict is {stated}, but the highest level among its findings is {highest}."
        yield Fault(place, message, f'Write `"{highest}"`, or derive it with `JudgeVerdict.from_findings(...)`.')


def _is_finding(shape: Shape) -> bool:
    return shape.kind == "dict" or _is_made_by(shape, FINDING)
