"""Between our places and the client's positions, which count UTF-16 units unless it has agreed to others."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from pathlib import Path

from lsprotocol import types

from agentme_tools.files.text import Place, SourceFile

BOM = "\ufeff"
"""Most clients leave it out of a document's text."""
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|.+", re.DOTALL)
_WORD = re.compile(r"\w+|\r\n|.", re.DOTALL)


class Positions:
    def __init__(
        self, units_in: Callable[[str], int], uri_of: Callable[[Path], str], documents: Mapping[Path, SourceFile]
    ) -> None:
        self._units_in, self.uri_of, self._documents = units_in, uri_of, documents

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
        file = SourceFile(file.path, file.text.removeprefix(BOM))
        return [
            types.TextEdit(self.range(Place(file, first + start, first + end)), words)
            for first, last, lines in _differences(file.text, text, _LINE)
            for start, end, words in _differences(file.text[first:last], lines, _WORD)
        ]

    def _position(self, file: SourceFile, offset: int) -> types.Position:
        if file.is_notebook:  # The client shows its JSON, of which only the line is known.
            return types.Position(file.line_number(offset) - 1, 0)
        line = file.line_index(offset)
        before = file.text[file.line_starts[line] : offset]
        if line == 0 and self._documents.get(file.path, file).text.startswith(BOM):
            before = BOM + before
        return types.Position(line, len(before) if before.isascii() else self._units_in(before))


def _differences(old: str, new: str, unit: re.Pattern[str]) -> Iterator[tuple[int, int, str]]:
    """Each span of `old` that differs, in whole units, with what takes its place."""
    before, after = unit.findall(old), unit.findall(new)
    starts = [0, *accumulate(map(len, before))]
    for kind, first, end, new_first, new_end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            yield starts[first], starts[end], "".join(after[new_first:new_end])
