"""Where a workflow can be imported from, and where its source leaves something open."""

from pathlib import Path
from typing import Literal, NamedTuple

from agentme_tools.files.text import Place


class Unresolved(NamedTuple):
    place: Place
    reason: str
    about: Literal["nodes", "edges", "routes"]
    """What may be missing: nodes (and their edges), edges that the builder declares, or where a node goes next."""
    source: str | None = None
    """The node that the missing edges leave from, if that is known."""


class Export(NamedTuple):
    path: Path
    name: str
