"""A file's text, and places in it."""

import codecs
import io
import re
import tokenize
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

_LINE_END = re.compile(r"\r\n|\r|\n")


class SourceError(Exception):
    """A file can't be read, decoded or parsed, or is past a limit."""

    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message)
        self.message, self.line, self.column = message, line, column


class SourceFile:
    """Decoded text with its line ends untouched: `text.encode(encoding)` gives the bytes of a file back."""

    is_notebook = False

    def __init__(self, path: Path, text: str, encoding: str = "utf-8") -> None:
        self.path, self.text, self.encoding = path, text, encoding

    def __repr__(self) -> str:
        return f"SourceFile({self.path})"

    @cached_property
    def line_starts(self) -> list[int]:
        if "\r" in self.text:
            return [0, *(match.end() for match in _LINE_END.finditer(self.text))]
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n")[:-1])]

    def line_index(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset) - 1

    def line_number(self, offset: int) -> int:
        """The line, from 1, as an editor that opens the file counts it."""
        return self.line_index(offset) + 1

    def line_text(self, offset: int) -> str:
        start = self.line_starts[self.line_index(offset)]
        end = _LINE_END.search(self.text, start)
        return self.text[start : end.start() if end else None]

    def place_at(self, line: int, column: int = 1) -> "Place":
        """The place of a line and column of `text`, both from 1 and kept within the file."""
        start = self.line_starts[max(0, min(line, len(self.line_starts)) - 1)]
        offset = start + max(0, min(column - 1, len(self.line_text(start))))
        return Place(self, offset, offset)


class Place(NamedTuple):
    """A span of characters in `file.text`."""

    file: SourceFile
    start: int
    end: int

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def line(self) -> int:
        return self.file.line_number(self.start)

    @property
    def column(self) -> int:
        return self.start - self.file.line_starts[self.file.line_index(self.start)] + 1

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    @property
    def line_text(self) -> str:
        return self.file.line_text(self.start)

    def contains(self, other: "Place") -> bool:
        return self.file is other.file and self.start <= other.start and other.end <= self.end

    def moved_to(self, edited: SourceFile) -> "Place | None":
        """Where it is in a later text of its file. With edits on both sides, the nearest line like its own counts."""
        text, lead = self.file.text, self.column - 1
        if edited.text.startswith(text[: self.end]):
            starts = [self.start]
        elif edited.text.endswith(text[self.start :]):
            starts = [self.start + len(edited.text) - len(text)]
        else:
            starts = [like.start() + lead for like in re.finditer(re.escape(self.line_text), edited.text)]
        start = min(starts, key=lambda start: abs(start - self.start), default=None)
        return None if start is None else Place(edited, start, start + self.end - self.start)

    def __repr__(self) -> str:
        return f"{self.path.name}:{self.line}:{self.column}"


def _ascii_head(content: bytes) -> bytes:
    """Python accepts any bytes beside a coding line; `detect_encoding` insists on UTF-8."""
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    return bom + content[len(bom) : 2000].decode("ascii", "ignore").encode()


def decode_python(path: Path, content: bytes) -> SourceFile:
    """Decode as Python does: a BOM or a coding line, else UTF-8."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(_ascii_head(content)).readline)
    except SyntaxError as error:
        if "unknown encoding" in error.msg or "encoding problem" in error.msg:
            raise SourceError(f"its coding line can't be used ({error.msg}). Save it as UTF-8.") from error
        encoding = "utf-8"
    try:
        text = content.decode(encoding)
    except (UnicodeError, LookupError) as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise SourceError(f"it isn't valid {encoding}. Save it as UTF-8, or add a coding line.", line) from error
    if "\0" in text:
        raise SourceError("it holds NUL bytes, as UTF-16 and binary files do. Save it as UTF-8.")
    return SourceFile(path, text, encoding)
