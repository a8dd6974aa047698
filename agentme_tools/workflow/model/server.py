"""The graphs that a `langgraph.json` tells LangGraph's server to load."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agentme_tools.files.text import Place, SourceFile

CONFIG_NAME = "langgraph.json"


class ServedGraph(NamedTuple):
    name: str
    path: Path
    variable: str
    place: Place
    """Its entry in the config."""


def served_graphs(config: SourceFile) -> Iterator[ServedGraph]:
    """Those that are given as the path of a Python file. The server itself says what else is wrong with a config."""
    try:
        graphs = json.loads(config.text)["graphs"].items()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return
    for name, entry in graphs:
        spelled = entry.get("path") if isinstance(entry, dict) else entry
        file, _, variable = spelled.rpartition(":") if isinstance(spelled, str) else ("", "", "")
        if file.endswith(".py") and not file.startswith("/"):
            start = max(config.text.find(spelled), 0)
            path = Path(os.path.normpath(config.path.parent / file))
            yield ServedGraph(name, path, variable, Place(config, start, start + len(spelled)))
