"""Text files that aren't Python, and users' text on a terminal."""

import json
import os
import re
from pathlib import Path

from agentme_tools.files.text import Place, SourceFile

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def decode_text(path: Path, content: bytes) -> SourceFile:
    """Never fails and loses nothing: what isn't Unicode is read byte for byte, as Latin-1."""
    encoding = json.detect_encoding(content)
    try:
        return SourceFile(path, content.decode(encoding), encoding)
    except UnicodeDecodeError:
        return SourceFile(path, content.decode("latin-1"), "latin-1")


def printable(text: str, *, keep: str = "") -> str:
    """One line, with anything that a terminal would obey, or that XML can't hold, spelled out."""
    return _CONTROLS.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)


def printable_lines(text: str) -> str:
    return printable(text, keep="\n\t")


def shown_path(path: Path) -> str:
    """Relative to the working folder, with forward slashes."""
    try:
        return os.path.relpath(path).replace(os.sep, "/")
    except ValueError:  # on another drive
        return path.as_posix()


def place_fields(place: Place) -> dict[str, object]:
    return {"path": shown_path(place.path), "line": place.line, "column": place.column}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
