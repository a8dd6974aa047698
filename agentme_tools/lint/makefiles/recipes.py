"""Finding the calls of make in a recipe's shell commands."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from agentme_tools.lint.makefiles.expansion import UNKNOWN

_SUBSTITUTION = re.compile(r"\$\([^()]*\)|`[^`]*`")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\}|\{[^}]*\})")
_KEYWORDS = ("do", "then", "else", "if", "!", "{")
_OPTIONS_WITH_VALUE = ("-f", "--file", "-I", "-o", "-W")


class MakeCall(NamedTuple):
    folder: str
    """A glob, relative to where the recipe runs."""
    goals: list[str]
    is_guess: bool = False
    """It is a script or an unknown command, which might do anything."""


def make_calls(line: str) -> Iterator[MakeCall]:
    loops: dict[str, list[str]] = {}
    folders = ["."]
    for words, ends_subshell in _commands(_SUBSTITUTION.sub(UNKNOWN, line.lstrip("@-+ \t"))):
        if words[0] == "for" and len(words) > 2:
            loops[words[1]] = words[3:]
        elif words[0] in ("cd", "pushd") and len(words) > 1:
            folders = [posixpath.join(base, each) for base in folders[:100] for each in _values(words[1], loops)]
        elif words[0] in ("echo", "printf"):
            pass
        elif (start := next((index for index, word in enumerate(words) if _is_make(word)), None)) is not None:
            folder, goals = _arguments(words[start + 1 :])
            goals = [value for goal in goals for value in _values(goal, loops)]
            for base in folders:
                yield from (MakeCall(posixpath.join(base, each), goals) for each in _values(folder, loops))
        elif words[0] == UNKNOWN or any(word.endswith(".sh") for word in words[:2]):
            yield MakeCall(UNKNOWN, [UNKNOWN], is_guess=True)
        if ends_subshell:
            folders = ["."]


def _commands(line: str) -> Iterator[tuple[list[str], bool]]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        tokens = [*lexer, ";"]
    except ValueError:  # a quote that isn't closed
        tokens = [*line.split(), ";"]
    words: list[str] = []
    for token in tokens:
        if token.strip("();|&<>"):
            if words or token not in _KEYWORDS:
                words.append(token)
        elif token and words:
            yield words, ")" in token
            words = []


def _is_make(word: str) -> bool:
    return posixpath.basename(word) in ("make", "gmake", "$MAKE", "${MAKE}")


def _arguments(words: list[str]) -> tuple[str, list[str]]:
    folder, goals = ".", []
    remaining = iter(words)
    for word in remaining:
        if option := re.fullmatch(r"(?:-[a-z]*C|--directory=?)(.*)", word):
            folder = posixpath.join(folder, option[1] or next(remaining, "."))
        elif word in _OPTIONS_WITH_VALUE:
            next(remaining, None)
        elif not word.startswith("-") and "=" not in word and not word.isdigit():
            goals.append(word)
    # Beside a goal that is spelled out, an unset variable such as $(ARGS) is taken for options.
    return folder, [goal for goal in goals if goal != UNKNOWN] or goals


def _values(word: str, loops: dict[str, list[str]]) -> list[str]:
    """What a word may stand for, given the loops around it."""
    variable = _VARIABLE.search(word)
    if variable is None:
        return [word.replace("{}", UNKNOWN)]  # find and xargs
    values = loops.get(variable[1] or variable[2], [UNKNOWN])
    return [_VARIABLE.sub(UNKNOWN, word.replace(variable[0], value)) for value in values]
