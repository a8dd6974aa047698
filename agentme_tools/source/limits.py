"""Limits on what is parsed. Past them the native parser takes minutes or overflows its stack."""

import re
import sys

from agentme_tools.files.text import SourceError
from agentme_tools.files.tree import MAX_FILE_BYTES

MAX_STATEMENT_SIZE = 150_000
"""Characters of code in one statement, apart from strings and the bodies of functions and classes."""
MAX_BRACKET_DEPTH = 100
MAX_EXPRESSION_DEPTH = 250
MAX_CHAIN_LINKS = 3_000
"""Operators, attributes, calls and adjacent strings in one expression, or `elif`s in one file."""

_TOKEN = re.compile(
    r"""[()\[\]{},\n]|[-+*/%&|^~.@]|\#[^\n]*|\\\r?\n"""
    r'''|"""[^"\\]*+(?:(?:\\.|"(?!""))[^"\\]*+)*+"""|"[^"\\\n]*+(?:\\\r?.[^"\\\n]*+)*+"'''
    r"""|'''[^'\\]*+(?:(?:\\.|'(?!''))[^'\\]*+)*+'''|'[^'\\\n]*+(?:\\\r?.[^'\\\n]*+)*+'"""
    r"|<<|>>|\b(?:not|and|or|else|lambda|await|for)\b",
    re.DOTALL,
)
_FORMATTED_PREFIX = re.compile(r"(?i)(?:[ft]r?|r[ft])\Z")
_FIELD = re.compile(r"\{[^}]{100,}")


def allow_deep_recursion() -> None:
    """Code within these limits can be deeper than Python's default allows us to walk."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 10_000))


def check_size(size: int, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise SourceError(f"it is larger than the limit of {limit // 1_000_000} MB. Split it, or exclude it.")


def check_nesting(text: str) -> int:
    """Gives a bound on how deep the text's tree is."""
    if (branches := text.count("elif")) > MAX_CHAIN_LINKS:
        raise too_deep(f"more than {MAX_CHAIN_LINKS:,} `elif` branches", text, 0)
    is_far_indented = " " * 100 in text or "\t" * 25 in text
    return branches + _scan(text, 0, len(text), 0) + (MAX_CHAIN_LINKS if is_far_indented else 0)


def _scan(text: str, start: int, end: int, outer_depth: int) -> int:
    links = base = longest = 0
    enclosing: list[tuple[int, int]] = []
    for match in _TOKEN.finditer(text, start, end):
        first = text[match.start()]
        if first == "\n":
            links, base = (links, base) if enclosing else (0, 0)
        elif first == ",":
            links = base
        elif first in "([{":
            enclosing.append((links + 1, base))
            links = base = links + 1
            if len(enclosing) + outer_depth > MAX_BRACKET_DEPTH:
                raise too_deep(f"brackets nested more than {MAX_BRACKET_DEPTH} deep", text, match.start())
        elif first in ")]}":
            links, base = enclosing.pop() if enclosing else (0, 0)
        elif first != "#":
            links += 1
            base += first == "l"  # The commas between a lambda's parameters don't end its nesting.
            if first in "\"'" and _FORMATTED_PREFIX.search(text, max(0, match.start() - 2), match.start()):
                for field in _FIELD.finditer(text, match.start(), match.end()):
                    inner = _scan(text, field.start(), field.end(), len(enclosing) + outer_depth + 1)
                    longest = max(longest, links + inner)
        if links > longest:
            longest = links
            if links > MAX_CHAIN_LINKS:
                raise too_deep(f"an expression chained more than {MAX_CHAIN_LINKS:,} times", text, match.start())
    return longest


def too_deep(what: str, text: str, offset: int) -> SourceError:
    line = text.count("\n", 0, offset) + 1
    return SourceError(f"it has {what}, which is past the nesting limit. Simplify it, or exclude it.", line)
