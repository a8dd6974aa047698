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
    module: str | None = None
    """Set where the entry names a module, and not a file."""


def syntax_error(config: SourceFile) -> tuple[str, Place] | None:
    """Why a config isn't JSON, and where."""
    try:
        json.loads(config.text)
    except json.JSONDecodeError as error:
        return error.msg, Place(config, error.pos, min(error.pos + 1, len(config.text)))
    except (ValueError, RecursionError):
        return "It is too deep, or a number is too long", Place(config, 0, 0)
    return None


def served_graphs(config: SourceFile, project: Project) -> Iterator[ServedGraph]:
    """Those in a Python file, or in a module of the project. The server says what else is wrong with a config."""
    try:
        graphs = json.loads(config.text)["graphs"].items()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return
    for name, entry in graphs:
        spelled = str(entry.get("path") if isinstance(entry, dict) else entry)
        file, _, variable = spelled.rpartition(":")
        module = None if file.endswith(".py") or "/" in file else file
        if module:
            path = project.locate(config.path, module) or _where_it_would_be(module, config.path, project)
        else:
            is_relative_file = file.endswith(".py") and not file.startswith("/")
            path = Path(os.path.normpath(config.path.parent / file)) if is_relative_file else None
        if path and path.suffix == ".py":
            start = max(config.text.find(spelled), 0)
            yield ServedGraph(name, path, variable, Place(config, start, start + len(spelled)), module)


def served_near(project: Project, path: Path) -> list[ServedGraph]:
    """The entries of each config in a file's folder, or above it."""
    folders = [folder for folder in path.parents if folder.is_relative_to(project.root)]
    configs = (project.text_file(folder / CONFIG_NAME) for folder in folders)
    served = (graph for config in configs if config for graph in served_graphs(config, project))
    return [graph for graph in served if project.is_source(graph.path)]


def _where_it_would_be(module: str, config: Path, project: Project) -> Path | None:
    """For a missing module of one of the project's packages. Any other may be installed."""
    top, *below = module.split(".")
    package = (
        project.locate(config, top) if top.isidentifier() and below and all(map(str.isidentifier, below)) else None
    )
    return package.parent.joinpath(*below).with_suffix(".py") if package and package.name == "__init__.py" else None
