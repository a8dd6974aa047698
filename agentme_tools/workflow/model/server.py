"""The graphs that a `langgraph.json` tells LangGraph's server to load."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agentme_tools.files.text import Place, SourceFile
from agentme_tools.source.project import Project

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


def served_near(project: Project, path: Path) -> list[ServedGraph]:
    """The entries of each config in a file's folder, or above it."""
    folders = [folder for folder in path.parents if folder.is_relative_to(project.root)]
    configs = (project.text_file(folder / CONFIG_NAME) for folder in folders)
    served = (graph for config in configs if config for graph in served_graphs(config))
    return [graph for graph in served if project.is_source(graph.path)]
