"""The placeholders of a text that `str.format` or a prompt template fills, and the braces that are none."""

import re
from typing import NamedTuple

from agentme_tools.workflow.model.texts import HOLE

_FIELD = re.compile(
    r"\{(?P<name>\w[\w -]*|)(?:[.\[][^{}:!\s]*)?(?:![rsa])?(?::(?:(?:[^{}\s\"']|\{\w*\})*| [\w.,]*|[^{}%]*%[^{}]*))?\}"
)
_BRACE = re.compile(r"[{}]")


class Placeholder(NamedTuple):
    name: str
    start: int
    end: int


class Braces(NamedTuple):
    """The braces of one literal passage, such as a JSON example, by their offsets."""

    offsets: list[int]
    is_balanced: bool


def scan(text: str, *, takes_positional: bool = False) -> tuple[list[Placeholder], list[Braces]]:
    """A text's named placeholders, and its literal passages. Nothing is told after a brace that a hole may close."""
    placeholders: list[Placeholder] = []
    passages: list[Braces] = []
    position = depth = 0
    while found := _BRACE.search(text, position):
        start, position = found.span()
        field = _FIELD.match(text, start)
        if not depth and text.startswith(found[0] * 2, start):
            position += 1
        elif field and _is_named(field["name"]):
            placeholders.append(Placeholder(field["name"], *field.span()))
            position = field.end()
        elif field and takes_positional:
            position = field.end()
        elif not depth and HOLE in text[max(0, start - 1) : start + 2]:
            break
        else:
            passages += [] if depth else [Braces([], is_balanced=False)]
            passages[-1].offsets.append(start)
            is_closing = found[0] == "}" and depth > 0
            depth += -1 if is_closing else found[0] == "{"
            passages[-1] = passages[-1]._replace(is_balanced=is_closing and not depth)
    return placeholders, [passage for passage in passages if passage.is_balanced or HOLE not in text]


def _is_named(name: str) -> bool:
    return bool(name) and not name.isdigit()
