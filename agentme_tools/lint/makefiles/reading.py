"""A Makefile's rules. Both branches of a conditional are read, since either may be taken."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from agentme_tools.lint.makefiles.expansion import UNKNOWN, Expander, split_outside, stem_of

Reader = Callable[[str], str | None]
"""Gives the text at a path relative to the project's root, or None."""

_MODIFIERS = r"(?:(?:export|override|private)\s+)*"
_ASSIGNMENT = re.compile(rf"{_MODIFIERS}([^\s:=#]+?)\s*(:{{1,3}}|[?+!])?=\s*(.*)")
_DEFINE = re.compile(rf"{_MODIFIERS}define\s+([^\s:=?+]+)")
_INCLUDE = re.compile(r"(-|s)?include\s+(.*)")
_CONDITIONAL = re.compile(r"(ifn?eq|ifn?def|else|endif)(?:[\s(]|$)")


class MakeRule(NamedTuple):
    line: int | None
    """None in an included file."""
    targets: list[str]
    pattern: str | None
    """That of a static pattern rule."""
    prerequisites: list[str]
    recipe: list[str]
    double_colon: bool


class Makefile:
    def __init__(self, text: str, read: Reader, folder: str = ".", files: Sequence[str] = ()) -> None:
        self.folder = folder
        self.rules: list[MakeRule] = []
        self.complete = True
        """False if it includes or generates rules that can't be seen."""
        self.expander = Expander([posixpath.relpath(file, folder) for file in files])
        self._read = read
        self._included: set[str] = set()
        self._conditionals = 0
        self._parse(text, top=True)

    @property
    def default_goal(self) -> str:
        ordinary = (name for rule in self.rules for name in rule.targets if name[0] != "." and "%" not in name)
        return self.expander.expand(self.expander.variables.get(".DEFAULT_GOAL", "")).strip() or next(ordinary, "")

    @property
    def recipe_prefix(self) -> str:
        return self.expander.variables.get(".RECIPEPREFIX", "")[:1] or "\t"

    def rules_for(self, target: str) -> Iterator[tuple[MakeRule, str]]:
        """The rules that may make a target, each with what its `%` stands for."""
        for rule in self.rules:
            for name in rule.targets:
                if UNKNOWN in target and name == target:
                    yield rule, UNKNOWN
                elif (stem := stem_of(name, target)) is not None:
                    yield rule, (stem_of(rule.pattern, target) or "") if rule.pattern else stem

    def _parse(self, text: str, top: bool) -> None:
        lines = _joined_lines(text)
        recipe: list[str] | None = None
        for number, raw in lines:
            if recipe is not None and raw.startswith(self.recipe_prefix):
                recipe.append(raw[1:])
                continue
            line = re.sub(r"(?<!\\)#.*", "", raw).strip()
            if not line:
                continue
            if conditional := _CONDITIONAL.match(line):
                self._conditionals += conditional[1].startswith("if") - (conditional[1] == "endif")
                continue
            recipe = None
            if assignment := _ASSIGNMENT.fullmatch(line):
                self._assign(*assignment.groups())
            elif define := _DEFINE.match(line):
                self.expander.variables[define[1]] = "\n".join(_until_endef(lines))
            elif include := _INCLUDE.fullmatch(line):
                self._include(include[2], optional=bool(include[1]))
            elif rule := self._rule(line, number if top else None):
                self.rules.append(rule)
                recipe = rule.recipe
            elif re.search(r"\$[({]eval\s", line):
                self.complete = False

    def _assign(self, name: str, operator: str | None, value: str) -> None:
        variables = self.expander.variables
        if operator == "!":
            value = UNKNOWN
        elif operator and operator.startswith(":"):
            value = self.expander.expand(value).replace("$", "$$")
        if name in variables and (operator == "+" or self._conditionals):
            variables[name] += f" {value}"
        elif operator != "?" or name not in variables:
            variables[name] = value

    def _include(self, names: str, optional: bool) -> None:
        for name in self.expander.expand(names.replace("$(wildcard ", "$(strip ")).split():
            path = posixpath.normpath(posixpath.join(self.folder, name))
            if path in self._included:
                continue
            self._included.add(path)
            text = None if UNKNOWN in name else self._read(path)
            if text is not None:
                self._parse(text, top=False)
            elif UNKNOWN in name or not optional:
                self.complete = False

    def _rule(self, line: str, number: int | None) -> MakeRule | None:
        head, *inline = split_outside(line, ";")
        parts = split_outside(head.replace("::", ":").replace("&:", ":"), ":")
        if len(parts) < 2 or len(split_outside(head, "=")) > 1:  # the latter sets a variable for a target
            return None
        targets, *pattern, prerequisites = (self.expander.expand(part).replace("./", "").split() for part in parts)
        static = pattern[0][0] if pattern and pattern[0] else None
        return MakeRule(number, targets, static, prerequisites, [";".join(inline)] if inline else [], "::" in head)


def _joined_lines(text: str) -> Iterator[tuple[int, str]]:
    pending: list[str] = []
    for number, line in enumerate([*text.replace("\r\n", "\n").split("\n"), ""], 1):
        pending.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            yield number - len(pending) + 1, " ".join(pending)
            pending = []


def _until_endef(lines: Iterator[tuple[int, str]]) -> Iterator[str]:
    for _, line in lines:
        if line.strip().startswith("endef"):
            return
        yield line
