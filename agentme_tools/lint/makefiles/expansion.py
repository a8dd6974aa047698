"""Expanding make's variables and functions without running anything. What can't be known expands to `*`."""

import re
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase

UNKNOWN = "*"
_MAX_EXPANSIONS = 20_000
_MAX_DEPTH = 30
_MAX_LENGTH = 200_000


class Expander:
    """`wildcard` sees only `files`."""

    def __init__(self, files: Sequence[str]) -> None:
        self.variables: dict[str, str] = {"MAKE": "make", "CURDIR": ".", "PWD": ".", "MAKEFLAGS": ""}
        self._files = files
        self._count = 0

    def expand(self, text: str, local: Mapping[str, str] | None = None, depth: int = 0) -> str:
        if "$" not in text:
            return text
        self._count += 1
        if depth > _MAX_DEPTH or self._count > _MAX_EXPANSIONS:
            return UNKNOWN
        parts, position = [], 0
        while (start := text.find("$", position)) >= 0:
            parts.append(text[position:start])
            opener = text[start + 1 : start + 2]
            position = _closing(text, start + 1) + 1 if opener in ("(", "{") else start + 2
            inside = text[start + 2 : position - 1] if opener in ("(", "{") else opener
            parts.append("$" if opener == "$" else self._reference(inside, local or {}, depth + 1))
        return UNKNOWN if sum(map(len, parts)) > _MAX_LENGTH else "".join(parts) + text[position:]

    def _reference(self, inside: str, local: Mapping[str, str], depth: int) -> str:
        if call := re.match(r"([a-z-]+)\s+(.*)", inside, re.DOTALL):
            return self._call(call[1], split_outside(call[2], ","), local, depth)
        name, colon, change = self.expand(inside, local, depth).partition(":")
        value = local[name] if name in local else self.expand(self.variables.get(name, UNKNOWN), local, depth)
        if not colon:
            return value
        old, _, new = change.partition("=")
        return _patsubst(old, new, value) if "%" in old else _patsubst(f"%{old}", f"%{new}", value)

    def _call(self, name: str, arguments: list[str], local: Mapping[str, str], depth: int) -> str:
        if name == "foreach" and len(arguments) >= 3:
            variable, body = arguments[0].strip(), ",".join(arguments[2:])
            words = self.expand(arguments[1], local, depth).split()
            return " ".join(self.expand(body, {**local, variable: word}, depth) for word in words)
        values = [self.expand(argument, local, depth) for argument in arguments]
        if name == "call":
            numbered = {str(index): value for index, value in enumerate(values)}
            return self.expand(self.variables.get(values[0].strip(), UNKNOWN), {**local, **numbered}, depth)
        if name == "wildcard":
            return " ".join(found for pattern in values[0].split() for found in self._glob(pattern))
        if name in ("if", "or"):  # either branch may be taken
            return " ".join(values[name == "if" :])
        function = _FUNCTIONS.get(name)
        return function(*values) if function and function.__code__.co_argcount == len(values) else UNKNOWN

    def _glob(self, pattern: str) -> list[str]:
        bare = pattern.removeprefix("./").removesuffix("/.").rstrip("/")
        suffix = "/" if pattern.endswith(("/", "/.")) else ""
        matching = (file for file in self._files if file.count("/") == bare.count("/") and fnmatchcase(file, bare))
        return [file + suffix for file in matching]


def split_outside(text: str, separator: str) -> list[str]:
    """Split at a character, except inside `$(...)` and `${...}`."""
    parts, start, position = [], 0, 0
    while position < len(text):
        if text.startswith(("$(", "${"), position):
            position = _closing(text, position + 1)
        elif text[position] == separator:
            parts.append(text[start:position])
            start = position + 1
        position += 1
    return [*parts, text[start:]]


def stem_of(pattern: str, word: str) -> str | None:
    """What the `%` of a pattern stands for in a word, or None if the word doesn't match."""
    prefix, percent, suffix = pattern.partition("%")
    if not percent:
        return "" if word == pattern else None
    fits = word.startswith(prefix) and word.endswith(suffix) and len(word) >= len(prefix) + len(suffix)
    return word[len(prefix) : len(word) - len(suffix)] if fits else None


def _closing(text: str, opening: int) -> int:
    opener = text[opening]
    closer, level = ")" if opener == "(" else "}", 0
    for position in range(opening, len(text)):
        level += (text[position] == opener) - (text[position] == closer)
        if not level:
            return position
    return len(text)


def _patsubst(old: str, new: str, text: str) -> str:
    stems = ((word, stem_of(old.strip(), word)) for word in text.split())
    return " ".join(word if stem is None else new.strip().replace("%", stem, 1) for word, stem in stems)


def _filter(patterns: str, text: str, keep: bool) -> str:
    def matches(word: str) -> bool:
        return any(stem_of(pattern, word) is not None for pattern in patterns.split())

    return " ".join(word for word in text.split() if UNKNOWN in word or matches(word) == keep)


_FUNCTIONS: dict[str, Callable[..., str]] = {
    "addprefix": lambda prefix, text: " ".join(prefix.strip() + word for word in text.split()),
    "addsuffix": lambda suffix, text: " ".join(word + suffix.strip() for word in text.split()),
    "basename": lambda text: " ".join(re.sub(r"\.[^./]*$", "", word) for word in text.split()),
    "dir": lambda text: " ".join(word if word == UNKNOWN else word[: word.rfind("/") + 1] for word in text.split()),
    "filter": lambda patterns, text: _filter(patterns, text, keep=True),
    "filter-out": lambda patterns, text: _filter(patterns, text, keep=False),
    "notdir": lambda text: " ".join(word.rpartition("/")[2] for word in text.split()),
    "patsubst": _patsubst,
    "sort": lambda text: text,
    "strip": lambda text: " ".join(text.split()),
    "subst": lambda old, new, text: text.replace(old, new) if old else text + new,
}
