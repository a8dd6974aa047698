"""A Jupyter notebook's code cells, read as one module."""

import json
import re
from pathlib import Path
from typing import Any

from agentme_tools.files.text import SourceError, SourceFile

_PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun", "%%debug")
_MAGIC = re.compile(r"(\s*)(?:[\w.]+\s*=\s*)?(?:%[a-zA-Z%]|![^=]|\?)|(\s*)[\w.]+\?\??\s*$")
_BARE_MAGIC = re.compile(r"(?:pip|conda|uv) (?:install|add|list|pip)\b|(?:cd|ls|cat) +[\w.~]")
_SOURCE_KEY = re.compile(r'(?<!\\)"source"\s*:')


class NotebookFile(SourceFile):
    """`text` is the code alone; line numbers are those of the notebook's JSON, where reviews show them."""

    is_notebook = True

    def __init__(self, path: Path, lines: list[tuple[str, int]]) -> None:
        super().__init__(path, "".join(f"{text}\n" for text, _ in lines))
        self._json_lines = [number for _, number in lines] or [1]

    def line_number(self, offset: int) -> int:
        return self._json_lines[min(self.line_index(offset), len(self._json_lines) - 1)]


def decode_notebook(path: Path, content: bytes) -> NotebookFile:
    try:
        raw = content.decode("utf-8-sig")
        notebook = json.loads(raw)
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        return NotebookFile(path, _code_lines(raw, notebook["cells"]) if language.lower() == "python" else [])
    except json.JSONDecodeError as error:
        raise SourceError(f"it isn't valid JSON: {error.msg}.", error.lineno, error.colno) from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise SourceError("it isn't a UTF-8 notebook in nbformat 4. Open it in Jupyter and save it again.") from error


def _code_lines(raw: str, cells: list[dict[str, Any]]) -> list[tuple[str, int]]:
    lines: list[tuple[str, int]] = []
    position, json_line = 0, 1
    for cell in cells:
        source = cell.get("source", [])
        if key := _SOURCE_KEY.search(raw, position):
            json_line += raw.count("\n", position, key.end())
            position = key.end()
        one_per_line = isinstance(source, list) and raw[position : position + 4].lstrip().startswith(("[\n", "[\r"))
        code = "".join(source).encode(errors="replace").decode()
        if cell.get("cell_type") != "code" or _is_other_language(code):
            continue
        continued = False
        for index, line in enumerate(re.split(r"\r\n|\r|\n", code)):
            magic = _MAGIC.match(line)
            is_magic = continued or bool(magic or _BARE_MAGIC.match(line))
            indent = (magic[1] or magic[2] or "") if magic else ""
            text = "" if continued else f"{indent}pass" if is_magic else line
            continued = is_magic and line.endswith("\\")
            lines.append((text, json_line + index + 1 if one_per_line else json_line))
    return lines


def _is_other_language(code: str) -> bool:
    first = code.lstrip()
    return first.startswith("%%") and not first.startswith(_PYTHON_CELL_MAGICS)
