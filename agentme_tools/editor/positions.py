"""Between our places and the client's positions, which count UTF-16 units unless it has agreed to others."""

import difflib
import os
import re
from collections.abc import Callable
from pathlib import Path

from lsprotocol import types

from agentme_tools.files.text import Place, SourceFile


class Positions:
    def __init__(self, units_in: Callable[[str], int], uri_of: Callable[[Path], str]) -> None:
        self._units_in, self.uri_of = units_in, uri_of

    def offset(self, file: SourceFile, position: types.Position) -> int:
        """One past the end of its line or of the file means that end."""
        if position.line >= len(file.line_starts):
            return len(file.text)
        offset, units = file.line_starts[position.line], 0
        for char in file.line_text(offset):
            if units >= position.character:
                break
            offset, units = offset + 1, units + self._units_in(char)
        return offset

    def range(self, place: Place) -> types.Range:
        return types.Range(self._position(place.file, place.start), self._position(place.file, place.end))

    def location(self, place: Place) -> types.Location:
        return types.Location(self.uri_of(place.path), self.range(place))

    def edits(self, file: SourceFile, text: str) -> list[types.TextEdit]:
        """Small edits that give a file this text, so that the client keeps its cursor and marks."""
        before, after = (re.findall(r"[^\r\n]*(?:\r\n?|\n)|.+", one, re.DOTALL) for one in (file.text, text))
        starts, edits = [*file.line_starts, len(file.text)], []
        for kind, first, end, new_first, new_end in difflib.SequenceMatcher(None, before, after).get_opcodes():
            old, new = "".join(before[first:end]), "".join(after[new_first:new_end])
            if kind != "equal":
                head = len(_common_start(old, new).removesuffix("\r"))
                tail = len(_common_start(old[head:][::-1], new[head:][::-1]).removesuffix("\n"))
                span = Place(file, starts[first] + head, starts[first] + len(old) - tail)
                edits.append(types.TextEdit(self.range(span), new[head : len(new) - tail]))
        return edits

    def _position(self, file: SourceFile, offset: int) -> types.Position:
        if file.is_notebook:  # The client shows its JSON, of which only the line is known.
            return types.Position(file.line_number(offset) - 1, 0)
        line = file.line_index(offset)
        before = file.text[file.line_starts[line] : offset]
        return types.Position(line, len(before) if before.isascii() else self._units_in(before))


def _common_start(one: str, other: str) -> str:
    return os.path.commonprefix([one, other])  # noqa: RUF071 - these are no paths
