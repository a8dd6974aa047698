"""Positions without libcst's `PositionProvider`, which costs more than the parse and recurses on long chains.

The lowering visits every word, string and bracket in source order, so the next one is always a short search away.
"""

import re

_LINE_END = re.compile(r"[\r\n]")


class Cursor:
    def __init__(self, text: str, position: int) -> None:
        self.text, self.position = text, position

    def take(self, token: str) -> int:
        """Move past the next `token`, and give its start. Only punctuation and comments can lie before it."""
        text, position = self.text, self.position
        start = text.index(token, position)
        while start > position and (comment := text.find("#", position, start)) >= 0:
            line_end = _LINE_END.search(text, comment)
            position = line_end.end() if line_end else len(text)
            start = text.index(token, position)
        self.position = start + len(token)
        return start
