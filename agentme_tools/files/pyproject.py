"""Reading a project's `[tool.agentme]` table."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from agentme_tools.errors import AgentmeError

_T = TypeVar("_T")
_FILES = ("pyproject.toml", "lib/pyproject.toml")


def read_settings(root: Path, parse: Callable[[Mapping[str, Any]], _T]) -> _T:
    """`parse` of the table in the root's `pyproject.toml`, else in `lib/pyproject.toml`, else of an empty one.

    An `AgentmeError`, also from `parse`, names the file.
    """
    for path in (root / name for name in _FILES):
        try:
            if (table := _read_table(path)) is not None:
                return parse(table)
        except AgentmeError as error:
            raise AgentmeError(f"{os.path.relpath(path)}: {error}") from error
    return parse({})


def has_settings(root: Path) -> bool:
    """Whether there is such a table, even an empty one."""
    return any(_read_table(root / name) is not None for name in _FILES)


def _read_table(path: Path) -> Mapping[str, Any] | None:
    content = path.read_bytes() if path.is_file() else b""
    if b"agentme" not in content.replace(b"\0", b""):
        return None
    import tomllib

    try:
        tools = tomllib.loads(content.decode("utf-8-sig")).get("tool")
    except UnicodeDecodeError as error:
        raise AgentmeError("it isn't valid UTF-8. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise AgentmeError(f"it isn't valid TOML: {error}.") from error
    if not isinstance(tools, dict):
        return None
    for misnamed in ("agentme-tools", "agentme_tools"):
        if misnamed in tools:
            raise AgentmeError(f"settings belong in [tool.agentme]. Rename [tool.{misnamed}].")
    table = tools.get("agentme")
    if table is not None and not isinstance(table, dict):
        raise AgentmeError("`tool.agentme` must be a table. Write [tool.agentme] above the settings.")
    return table
