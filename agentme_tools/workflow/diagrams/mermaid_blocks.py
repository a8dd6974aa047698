"""The fenced code blocks of a Markdown file."""

import re
from typing import NamedTuple

from agentme_tools.files.text import Place, SourceFile

_OPENING = re.compile(
    r"^(?:(?P<indent>[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]+)?)(?P<fence>`{3,}(?![^\n]*`)|~{3,})(?P<info>[^\n]*)\n?"
    r"|[ \t]*<!--(?s:.*?)-->)",
    re.MULTILINE,
)


class Block(NamedTuple):
    language: str
    whole: Place
    body: Place
    """The lines between the fences, with the last one's end."""
    indent: str


def with_line_feeds(file: SourceFile) -> str:
    """The text with each lone CR as a line feed, for patterns to match. Offsets stay the same."""
    return re.sub(r"\r(?!\n)", "\n", file.text)


def fenced_blocks(file: SourceFile) -> list[Block]:
    """Those that a reader sees: not the ones inside another block or an HTML comment."""
    blocks, position, text = [], 0, with_line_feeds(file)
    while opening := _OPENING.search(text, position):
        position = opening.end()
        if fence := opening["fence"]:
            closing = re.compile(rf"^[ \t]*{fence}{fence[0]}*[ \t]*(?=\r?$)", re.MULTILINE).search(text, position)
            body_end, position = closing.span() if closing else (len(text), len(text))
            language = re.search(r"\w+|$", opening["info"].lower())
            whole, body = Place(file, opening.start(), position), Place(file, opening.end(), body_end)
            blocks.append(Block(language[0] if language else "", whole, body, re.sub(r"\S", " ", opening["indent"])))
    return blocks
