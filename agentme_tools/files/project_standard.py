"""Which version of the standard a project follows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agentme_tools.errors import AgentmeError
from agentme_tools.files.pyproject import read_settings
from agentme_tools.standard import (
    EARLY_RECORD_PREFIX,
    EARLY_RECORDS,
    NEWEST,
    RECORD_PREFIXES,
    Standard,
    standard_for,
)

_RECORDS = ".xdrs/agentme/edrs/application"


def project_standard(root: Path) -> Standard:
    """The version that `[tool.agentme]` sets, else that of the upstream records under `.xdrs/`, else 0.19."""
    return read_settings(root, lambda table: standard_of(root, table))


def standard_of(root: Path, table: Mapping[str, Any]) -> Standard:
    """`project_standard`, for a `[tool.agentme]` table that has been read."""
    if "standard" not in table:
        return _from_records(root / _RECORDS)
    try:
        return standard_for(table["standard"])
    except AgentmeError as error:
        raise AgentmeError(f"`standard` in [tool.agentme] is {table['standard']!r}, but {error}") from error


def _from_records(folder: Path) -> Standard:
    records = {path.name[:4]: path for path in folder.glob("*.md") if path.is_file()}
    version = next((version for prefix, version in RECORD_PREFIXES.items() if prefix in records), None)
    if version is None:
        return EARLY_RECORDS if EARLY_RECORD_PREFIX in records else Standard()
    if version == "0.32":  # 0.33 has the same file names
        taxonomy = records["152-"].read_bytes().strip() if "152-" in records else b""
        if not taxonomy or b"bias_group" in taxonomy:
            version = NEWEST
    return standard_for(version)
