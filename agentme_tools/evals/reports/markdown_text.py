"""Markdown in which users' text stays text."""

import re
from collections.abc import Sequence

from agentme_tools.evals.wording.values import one_line
from agentme_tools.files.plain_text import printable

_CELL_LENGTH = 60

# An underscore inside a word is no emphasis, and labels are full of them. A bracket needs a `(`, `[` or `:` to link.
_MARKUP = re.compile(r"[\\|`*~$]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [min(max(map(len, column)), _CELL_LENGTH) for column in zip(header, *rows, strict=True)]
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in (header, *rows)]
    lines.insert(1, "|" + "|".join("-" * (width + 2) for width in widths) + "|")
    return "\n".join(lines)


def cell(value: object) -> str:
    return escape(one_line(value, _CELL_LENGTH))


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split()))).translate(_ENTITIES)


def code(text: str) -> str:
    text = printable(text.replace("\n", " "), keep="\t")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
