"""Reading a Makefile's rules, and whether a target leads to an eval. Nothing is run.

Only plain variables are filled in. A function's result is unknown, and what is unknown may be anything.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

Reader = Callable[[str], str | None]
"""Gives the text at a path relative to the project's root, or None."""

MAKEFILE_NAMES = ("GNUmakefile", "makefile", "Makefile")
"""In the order in which make looks for them."""

UNKNOWN = "\0"
_LISTED = "\1"
"""Stands for what a listing such as `$(wildcard evals/eval-*)` finds, when that includes the eval asked about."""

_MAX_STEPS, _MAX_DEPTH, _MAX_LENGTH = 2_000, 20, 100_000
_ASSIGNMENT = re.compile(r"(?:(?:export|override|private)\s+)*([^\s:=#]+?)\s*(:{1,3}|[?+!])?=\s*(.*)")
_REFERENCE = re.compile(r"\$(?:\(([^$()]*)\)|\{([^${}]*)\}|([^({]))")
_SHELL_VALUE = re.compile(r"\$\([^()]*\)|`[^`]*`|\$\{[^}]*\}|\$\w+|\{\}")
_SETTINGS_FILE = re.compile(r"\.env(?:\.(?!mk$)[\w-]+)?$")
"""It holds no rules, and is missing from every fresh clone."""
_MAKE = re.compile(r"(?:.*/)?g?make")


class MakeRule(NamedTuple):
    line: int | None
    """None in an included file."""
    targets: list[str]
    prerequisites: list[str]
    recipe: list[str]
    double_colon: bool


class Makefile:
    """Both branches of a conditional are read. `eval_path` is the eval that listings are compared with."""

    def __init__(self, text: str, read: Reader, folder: str = ".", eval_path: str = "") -> None:
        self.rules: list[MakeRule] = []
        self.variables = {"MAKE": "make", "CURDIR": ".", "PWD": "."}
        self.complete = not re.search(r"\$[({]eval\s", text)
        """False if it includes or generates rules that can't be seen."""
        self._read, self._folder, self._eval_path = read, folder, posixpath.relpath(eval_path or folder, folder)
        self.included: set[str] = set()
        """The paths, from the root, that it includes if they exist."""
        self._listings: dict[str, int] = {}
        self._assigned_at: dict[str, int | None] = {}
        self._parse(text, top=True)

    @property
    def recipe_prefix(self) -> str:
        return self.variables.get(".RECIPEPREFIX", "")[:1] or "\t"

    @property
    def default_goal(self) -> str:
        ordinary = (name for rule in self.rules for name in rule.targets if name[0] != "." and "%" not in name)
        return self.expand(self.variables.get(".DEFAULT_GOAL", "")) or next(ordinary, "")

    def line_of(self, target: str) -> int | None:
        """That of its first rule or, for a variable, of its assignment."""
        return next((rule.line for rule in self.rules if target in rule.targets), self._assigned_at.get(target))

    def made_with(self, target: str) -> dict[str, list[str]]:
        """The target and all its prerequisites, near and far, each with its commands."""
        commands: dict[str, list[str]] = {}
        pending = [target]
        while pending and len(commands) < _MAX_STEPS:
            if (name := pending.pop()) not in commands:
                steps = list(self.steps(name))
                commands[name] = [line for _, lines, _ in steps for line in lines]
                pending += [need for needs, _, _ in steps for need in needs]
        return commands

    def can_make(self, target: str) -> bool:
        """Whether a rule, a pattern or an unseen file may provide the target. `.PHONY` alone doesn't."""
        return not self.complete or any(self.steps(target))

    def steps(self, target: str) -> Iterator[tuple[list[str], list[str], bool]]:
        """For each rule that may make a target: its prerequisites, its commands, and whether it surely applies."""
        for rule in self.rules:
            for name in rule.targets:
                stem = re.fullmatch(re.escape(name).replace("%", "(.*)", 1), target)
                if stem or _may_equal(name.replace("%", UNKNOWN), target):
                    part = stem[1] if stem and stem.groups() else _LISTED if _LISTED in target else UNKNOWN
                    needs = [need.replace("%", part) for need in rule.prerequisites]
                    automatic = {"@": target, "*": part, "<": " ".join(needs[:1]), "^": " ".join(needs)}
                    automatic["@D"] = posixpath.dirname(target) or part
                    commands = [self.expand(command, automatic) for command in rule.recipe]
                    yield needs, commands, UNKNOWN not in target and bool(stem or (_LISTED in target and "%" in name))

    def expand(self, text: str, automatic: dict[str, str] | None = None) -> str:
        """The text with its variables filled in, innermost first."""

        def value(reference: re.Match[str]) -> str:
            name = reference[1] or reference[2] or reference[3] or ""
            if " " in name:
                return self._result_of(name)
            if ":" in name:
                return f"$(patsubst $({name.partition(':')[0]}))"
            return "\2" if name == "$" else (automatic or {}).get(name, self.variables.get(name, UNKNOWN))

        for _ in range(_MAX_DEPTH):
            if "$" not in text or len(text) > _MAX_LENGTH:
                break
            text = _REFERENCE.sub(value, text)
        return f"; {UNKNOWN} ;" if "$" in text else text.replace("\2", "$")

    def placeholder_for(self, text: str) -> str:
        """What to put for a value that is computed from the text."""
        words, path = set(re.split(r"[\s,;'\"`()]+", text)), self._eval_path
        globs = {posixpath.normpath(word).removesuffix("/Makefile") for word in words if "*" in word}
        matched = any(glob.count("/") == path.count("/") and fnmatchcase(path, glob) for glob in globs)
        listed = matched or _LISTED in text or ("evals" in words and not words.isdisjoint(("find", "ls")))
        return _LISTED if listed and words.isdisjoint(("filter", "filter-out")) else UNKNOWN

    def _result_of(self, function: str) -> str:
        result, words = self.placeholder_for(function), re.split(r"[\s,;&(]+", function.strip())
        if words[0] == "call" or "make" in words:  # it may hold whole commands
            return f"; {UNKNOWN} ; {function.replace(',', ';').replace(UNKNOWN, result)} ;"
        # Each listing has a length of its own, so that a prerequisite surely matches only the rule for the same one.
        return result if result == UNKNOWN else result * self._listings.setdefault(function, len(self._listings) + 1)

    def _parse(self, text: str, top: bool) -> None:
        recipe: list[str] | None = None
        for statement in re.finditer(r"(?ms)^ *(?:\w+ +)?define\s.*?^\s*endef|(?:\\\r?\n|[^\n])+", text):
            raw = re.sub(r"\\\r?\n", " ", statement[0]).rstrip("\r")
            line = re.sub(r"(?<!\\)#.*", "", raw).strip()
            number = text.count("\n", 0, statement.start()) + 1 if top else None
            if recipe is not None and raw.startswith(self.recipe_prefix):
                recipe.append(raw[1:])
            elif "\n" in raw:
                self.variables[re.findall(r"define\s+([^\s:=?+]*)", raw)[0]] = f"; {UNKNOWN} ;"
            elif assignment := _ASSIGNMENT.fullmatch(line):
                name, operator, value = assignment.groups()
                self._assigned_at.setdefault(name, number)
                if operator == "+":
                    value = f"{self.variables.get(name, '')} {value}"
                elif name in self.variables and name != "MAKE":  # which assignment counts depends on the conditionals
                    value = f"$(or {self.variables[name].replace(f'$({name})', '')},{value.replace(f'$({name})', '')})"
                self.variables[name] = f"$(shell {value})" if operator == "!" else value
            elif include := re.fullmatch(r"(-|s)?include\s+(.*)", line):
                # `ifneq (,$(wildcard FILE))` around an `include FILE` is how most Makefiles spell `-include`.
                self._include(include[2], optional=bool(include[1]) or f"$(wildcard {include[2]})" in text)
            elif line and not re.match(r"(ifn?eq|ifn?def|else|endif)\b(?!-)", line):
                recipe = self._add_rule(line, number)

    def _add_rule(self, line: str, number: int | None) -> list[str] | None:
        """Returns the rule's recipe, to be continued, or None if the line is no rule."""
        head, *inline = re.split(r";(?![^(]*\))", line, maxsplit=1)
        parts = re.split(r"&?::?", self.expand(head))
        if len(parts) < 2 or "=" in parts[1]:  # the latter sets a variable for a target
            return None
        targets, *_, needs = ([word.removeprefix("./") for word in re.findall(r"[^\s|;]+", part)] for part in parts)
        self.rules.append(MakeRule(number, targets, needs, inline, "::" in head))
        return inline

    def _include(self, names: str, optional: bool) -> None:
        for name in self.expand(re.sub(r"\$\(wildcard ([^()]*)\)", r"\1", names)).split():
            path = posixpath.normpath(posixpath.join(self._folder, name))
            is_plain = not re.search(f"[*{UNKNOWN}{_LISTED}]", name)
            if path not in self.included:
                self.included.add(path)
                if is_plain and (text := self._read(path)) is not None:
                    self._parse(text, top=False)
                    self.complete &= not re.search(r"\$[({]eval\s", text)
                elif not _SETTINGS_FILE.search(name):
                    self.complete &= is_plain and optional


def reaches(read: Reader, target: str, eval_path: str, goal: str) -> Literal["yes", "maybe", "no"]:
    """Whether `make <target>` at the root makes `goal`, a name or a glob, in `eval_path`, which needn't exist yet."""
    makefiles: dict[str, Makefile] = {}

    def makefile_in(folder: str) -> Makefile:
        if folder not in makefiles:
            text = next(filter(None, (read(posixpath.normpath(f"{folder}/{name}")) for name in MAKEFILE_NAMES)), "")
            makefiles[folder] = Makefile(text, read, folder, eval_path)
        return makefiles[folder]

    answer: Literal["maybe", "no"] = "no"
    calls = [(".", target, True)]
    seen: set[tuple[str, str, bool]] = set()
    while calls and len(seen) < _MAX_STEPS:
        seen.add(call := calls.pop())
        folder, name, sure = call
        if _may_equal(folder, eval_path):
            name = name or makefile_in(eval_path).default_goal or goal
            is_exact = _LISTED in folder or (UNKNOWN not in folder and folder.count("/") == eval_path.count("/"))
            if sure and is_exact and fnmatchcase(name, goal):
                return "yes"
            answer = "maybe" if _may_equal(name, goal) else answer
        if re.search(rf"^\.\.|^/|[*{UNKNOWN}{_LISTED}]", folder):
            continue
        makefile = makefile_in(folder)
        answer = answer if makefile.complete or folder == eval_path else "maybe"
        for needs, commands, applies in makefile.steps(name or makefile.default_goal):
            found = [(".", need) for need in needs] + [c for line in commands for c in _make_calls(line, makefile)]
            steps = {(posixpath.normpath(posixpath.join(folder, to)), made, sure and applies) for to, made in found}
            calls += sorted(steps - seen)
    return "maybe" if calls else answer


def _make_calls(line: str, makefile: Makefile) -> Iterator[tuple[str, str]]:
    """The folder and goal of each call of make in a shell line. The default goal is empty."""
    line = re.sub(r"(?:^|\s)#.*", "", re.sub(r"\$\{?MAKE\b\}?", "make", line.lstrip("@-+ \t")))
    loop = re.search(r"\bfor (\w+) in ([^;$`]*);", line)
    for word in (loop and loop[2].split()) or [UNKNOWN]:
        filled = re.sub(rf"\$(?:{loop[1]}\b|\{{{loop[1]}\}})", word.replace("\\", ""), line) if loop else line
        folder = "."
        for command, end in re.findall(
            r"([^;&|()]*)([;&|()]*)", _SHELL_VALUE.sub(makefile.placeholder_for(line), filled)
        ):
            words = re.sub(r"^(?:\s*(?:do|then|else|if|!|\{)\s)+|['\"]|[<>].*", "", command).split() or ["echo"]
            start = next((index for index, word in enumerate(words) if _MAKE.fullmatch(word)), None)
            if words[0] in ("cd", "pushd"):
                folder = posixpath.join(folder, *words[1:2])
            elif start is not None and words[0] not in ("echo", "printf"):
                arguments = " " + " ".join(words[start + 1 :])
                option = r" (?:-[a-z]*C ?|--directory[= ])(\S+)"
                goals = re.sub(rf"{option}| (?:-[fIoW]|--file) \S+| (?:-\S*|\S*=\S*|\d+\b)", "", arguments).split()
                # Beside a goal that is spelled out, an unset variable such as $(ARGS) is taken for options.
                for goal in [goal for goal in goals if goal != UNKNOWN] or goals or [""]:
                    yield posixpath.join(folder, *re.findall(option, arguments)), goal
            elif words[0] in (UNKNOWN, _LISTED) or any(word.endswith(".sh") for word in words[:2]):
                yield UNKNOWN, UNKNOWN
            folder = "." if ")" in end else folder


def _may_equal(first: str, second: str) -> bool:
    """Whether two names, each of which may have globs and unknown parts, can be the same."""
    globs = [re.sub(f"[{UNKNOWN}{_LISTED}]+", "*", name) for name in (first, second)]
    return fnmatchcase(globs[0], globs[1]) or fnmatchcase(globs[1], globs[0])
