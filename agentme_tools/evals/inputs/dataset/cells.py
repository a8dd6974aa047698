"""Turning a CSV row's text into the values that its schema asks for."""

import re
from typing import Any

from agentme_tools.evals.inputs.dataset.rows import EXPECTED_KEYS, NAME_LISTS
from agentme_tools.evals.inputs.dataset.schema import Column, RowSchema
from agentme_tools.evals.inputs.dataset.strict_json import JsonError, parse_json
from agentme_tools.evals.inputs.dataset.tables import column_name

_ANY_TEXT = Column(frozenset(), None)
_ANY_JSON = Column(frozenset({"array", "object"}), None)


class CellReader:
    def __init__(self, schema: RowSchema | None) -> None:
        self._columns = schema.columns if schema else {}
        self._keys = {column_name(key): key for key in self._columns}
        self._required = {"input", *(schema.required - set(EXPECTED_KEYS) if schema else ())}

    def values(self, cells: dict[str, str]) -> dict[str, Any]:
        """An empty cell is null where the schema allows that, and otherwise text only where a value is required."""
        fields = {}
        required = (
            self._required - {"input", *EXPECTED_KEYS} if cells.get("turns", "").strip()[:1] == "[" else self._required
        )
        for name, cell in cells.items():
            key = self._keys.get(name, name)
            column = self._columns.get(key, _ANY_TEXT)
            if key in ("turns", "given") and not column.types and cell.lstrip().startswith(("[", "{")):
                column = _ANY_JSON
            if cell.strip():
                fields[key] = _names(cell) if key in NAME_LISTS else _typed(cell, column)
            elif "null" in column.types:
                fields[key] = None
            elif key in required or "" in (column.choices or ()):
                fields[key] = [] if key in NAME_LISTS else cell
        return fields


def _typed(cell: str, column: Column) -> Any:
    """What doesn't convert stays text, for the schema to report."""
    if not column.types or "string" in column.types:
        return cell
    text = cell.strip()
    try:
        return parse_json(text.lower() if text.lower() in ("true", "false") else text)
    except JsonError:
        return cell


def _names(cell: str) -> Any:
    if cell.lstrip().startswith("["):
        return _typed(cell, Column(frozenset({"array"}), None))
    return [name.strip() for name in re.split(r"[,;\n]", cell) if name.strip()]
