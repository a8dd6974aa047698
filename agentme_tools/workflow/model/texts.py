"""A text as far as the source shows it, whether it is written out, joined from pieces or read from a file."""

import inspect
import os
import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from agentme_tools.files.text import Place, SourceFile
from agentme_tools.interpret import limits
from agentme_tools.workflow.model.shapes import Shape

HOLE = "\0"
"""Stands for a piece that isn't known."""

ReadFile = Callable[[Path], SourceFile | None]

_BRACE = re.compile(r"[{}]")
_TRIMMING: dict[str, Callable[[str], str]] = {
    "textwrap.dedent()": textwrap.dedent,
    "inspect.cleandoc()": inspect.cleandoc,
}
_PATH_MAKERS = ("pathlib.Path()", "builtins.open()", "os.path.join()", "os.path.abspath()", "os.path.realpath()")
_STRIPPING = ("strip", "lstrip", "rstrip")


class Text(NamedTuple):
    content: str
    place: Place
    braces: list[Place | None]
    """Where each brace of `content` is written, if it is written as itself."""
    inserted: tuple[Shape, ...] = ()
    """What stands behind the holes."""

    def place_of(self, offset: int) -> Place | None:
        """Where the brace at an offset of `content` is written."""
        return self.braces[self.content.count("{", 0, offset) + self.content.count("}", 0, offset)]


def text_of(shape: Shape, read: ReadFile) -> Text:
    """What is known of one alternative of a value. A piece that has several alternatives is a hole."""
    parts = shape.pieces
    if shape.kind == "constant" and shape.text is not None:
        written = [place for literal in shape.literals[:1] for place in _braces_in(literal)]
        return _located(shape.text, shape.place, written or [at for part in parts for at in text_of(part, read).braces])
    if shape.step == "Add" and shape.parent:
        parts = [shape.parent, *shape.positional]
    if parts and shape.kind != "constant":
        pieces = [text_of(part, read) for part in parts]
        braces = [place for piece in pieces for place in piece.braces]
        inserted = tuple(value for piece in pieces for value in piece.inserted)
        return Text("".join(piece.content for piece in pieces), shape.place, braces, inserted)
    method = shape.parent if shape.step == "()" else None
    if (trim := _TRIMMING.get(shape.name or "")) and (given := shape.argument(0)):
        whole = text_of(given, read)
        return whole._replace(content=trim(whole.content))
    if method and method.parent and method.step in _STRIPPING and not shape.positional:
        return text_of(method.parent, read)
    if method and method.parent and method.step in ("read_text", "read") and (text := file_text(method.parent, read)):
        return text
    return Text(HOLE, shape.place, [], (shape,))


def file_text(path: Shape, read: ReadFile) -> Text | None:
    """The text of the file that a path, or a file opened at one, names."""
    located = _path(path)
    file = read(Path(os.path.normpath(located))) if located and located.is_absolute() else None
    if file is None or len(file.text) > limits.TEXT_LENGTH:
        return None
    whole = Place(file, 0, len(file.text))
    return Text(file.text, whole, [*_braces_in(whole)])


def _braces_in(literal: Place) -> list[Place]:
    return [
        Place(literal.file, *found.span()) for found in _BRACE.finditer(literal.file.text, literal.start, literal.end)
    ]


def _located(content: str, place: Place, braces: list[Place] | list[Place | None]) -> Text:
    """Escapes and edits can add or remove braces, and then none of their places is certain."""
    count = len(_BRACE.findall(content))
    return Text(content, place, [*braces] if len(braces) == count else [None] * count)


def _path(shape: Shape) -> Path | None:
    """A path that is spelled from `__file__` on, with `pathlib` or `os.path`, is absolute."""
    if shape.text is not None:
        return Path(shape.text)
    if shape.step == "__file__":
        return shape.place.path
    if (parent := shape.parent) is None:
        return None
    if shape.name in _PATH_MAKERS:
        return _joined(shape.positional[:1] if shape.name == "builtins.open()" else shape.positional)
    if shape.name == "os.path.dirname()":
        return _above(_joined(shape.positional), 0)
    if shape.step in ("with", "Divide"):
        return _joined([parent, *shape.positional])
    if shape.step == "parent":
        return _above(_path(parent), 0)
    return _of_method(shape, parent.step, parent.parent) if parent.parent else None


def _of_method(shape: Shape, method: str, receiver: Shape) -> Path | None:
    if method == "parents" and shape.positional:
        return _above(_path(receiver), shape.positional[0].constant)
    if method == "joinpath":
        return _joined([receiver, *shape.positional])
    if method == "with_name":
        folder, name = _above(_path(receiver), 0), _joined(shape.positional)
        return folder / name if folder and name else None
    return _path(receiver) if method in ("resolve", "absolute", "open") else None


def _above(path: Path | None, level: object) -> Path | None:
    return path.parents[level] if path and isinstance(level, int) and 0 <= level < len(path.parents) else None


def _joined(parts: list[Shape]) -> Path | None:
    paths = [path for part in parts if (path := _path(part))]
    return Path(*paths) if paths and len(paths) == len(parts) else None
