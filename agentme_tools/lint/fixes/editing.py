"""From edits to bytes. All that no edit covers stays as it is: comments, layout, encoding and line ends."""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from agentme_tools.files.plain_text import shown_path
from agentme_tools.files.text import Place, SourceFile
from agentme_tools.lint.fixes.change import RefusalError, where
from agentme_tools.source.notebook import decode_notebook

_LINE_END = re.compile(r"\r\n|\r|\n")
_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]:]')
_JSON_CHARACTER = re.compile(r"(?i:\\ud[89ab]..\\ud[c-f]..)|\\u....|\\.|.", re.DOTALL)

_Span = tuple[int, int, str]


def edited_contents(edits: Mapping[Place, str], read: Callable[[Path], bytes]) -> dict[Path, bytes]:
    by_path: dict[Path, list[Place]] = defaultdict(list)
    for place in edits:
        by_path[place.path].append(place)
    contents = {}
    for path, places in by_path.items():
        file, spans = places[0].file, sorted({(place.start, place.end, edits[place]) for place in places})
        if any(after[0] < before[1] for before, after in itertools.pairwise(spans)):
            raise RefusalError(f"two of its edits to {shown_path(path)} overlap.")
        contents[path] = (_edit_notebook if file.is_notebook else _edit_text)(file, spans, read(path))
    return contents


def _spliced(text: str, spans: list[_Span]) -> str:
    pieces, position = [], 0
    for start, end, replacement in spans:
        pieces += [text[position:start], replacement]
        position = end
    return "".join([*pieces, text[position:]])


def _edit_text(file: SourceFile, spans: list[_Span], content: bytes) -> bytes:
    def line_end(offset: int) -> str:
        found = _LINE_END.search(file.text, offset) or _LINE_END.search(file.text)
        return found[0] if found else "\n"

    try:
        if file.text.encode(file.encoding) != content:
            raise RefusalError(f"{shown_path(file.path)} wouldn't keep its bytes in {file.encoding}. Save it as UTF-8.")
        spans = [(start, end, _LINE_END.sub(line_end(start), text)) for start, end, text in spans]
        return _spliced(file.text, spans).encode(file.encoding)
    except UnicodeError as error:
        raise RefusalError(
            f"the new text can't be written in {file.encoding}, as {shown_path(file.path)} is."
        ) from error


def _edit_notebook(file: SourceFile, spans: list[_Span], content: bytes) -> bytes:
    """Edits the JSON where it stands, since writing it anew would change its layout."""
    raw = content.decode()
    lines = list(_code_lines(file.path, raw))
    moved = []
    for start, end, text in spans:
        index = file.line_index(start)
        first, (line, offsets) = file.line_starts[index], lines[index]
        if line != file.line_text(start) or end > first + len(line) or "\n" in text:
            raise RefusalError(f"the notebook's line at {where(Place(file, start, end))} has to be changed by hand.")
        raw_start = offsets[start - first][0] if start - first < len(line) else offsets[-1][1]
        raw_end = offsets[end - first - 1][1] if end > start else raw_start
        if json.loads(f'"{_unbroken(raw[raw_start:raw_end])}"') != file.text[start:end]:
            raise RefusalError(f"the notebook's line at {where(Place(file, start, end))} is stored in pieces.")
        moved.append((raw_start, raw_end, json.dumps(text, ensure_ascii=False)[1:-1]))
    return _spliced(raw, moved).encode()


def _unbroken(inside: str) -> str:
    return inside if _JSON_TOKEN.fullmatch(f'"{inside}"') else ""


def _code_lines(path: Path, raw: str) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    """Each line that the notebook's module has, with the span of each of its characters in the JSON."""
    for cell, strings in zip(json.loads(raw.removeprefix("\ufeff"))["cells"], _source_strings(raw), strict=True):
        if not decode_notebook(path, json.dumps({"cells": [cell]}).encode()).text:
            continue
        offsets = [
            found.span() for start, end in strings for found in _JSON_CHARACTER.finditer(raw, start + 1, end - 1)
        ]
        code, position = "".join(cell.get("source", [])), 0
        for ending in _LINE_END.finditer(f"{code} \n"):
            end = min(ending.start(), len(code))
            yield code[position:end], offsets[position:end]
            position = ending.end()


def _source_strings(raw: str) -> list[list[tuple[int, int]]]:
    """For each cell, the spans of the JSON strings that make up its source."""
    cells: list[list[tuple[int, int]]] = []
    keys: list[str] = []
    tokens = list(_JSON_TOKEN.finditer(raw))
    for token, following in itertools.pairwise(tokens):
        first = raw[token.start()]
        if first in "{[":
            cells.extend([[]] if keys == ['"cells"', ""] else [])
            keys.append("")
        elif first in "}]":
            keys.pop()
        elif first == '"' and following[0] == ":":
            keys[-1] = token[0]
        elif first == '"' and keys[:3] == ['"cells"', "", '"source"']:
            cells[-1].append(token.span())
    return cells
