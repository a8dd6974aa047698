"""One planned change: its edits, what it renames, and what it couldn't prove."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from agentme_tools.files.plain_text import shown_path
from agentme_tools.files.text import Place
from agentme_tools.workflow.model.workflow import Workflow


def where(place: Place) -> str:
    return f"{shown_path(place.path)}:{place.line}"


class RefusalError(Exception):
    """A change can't be made safely. The message completes "Can't rename ...: "."""


class Doubt(NamedTuple):
    """A mention that is left as it is, though it may mean what was renamed."""

    place: Place
    risk: str = ""
    """Why the program may break on it; empty for a mention that is merely worth a look."""
    is_likely: bool = False
    """The risk is such that even `agentme rename` stops, unless it is forced."""


class Change:
    def __init__(self, title: str) -> None:
        self.title = title
        self.edits: dict[Place, str] = {}
        self.nodes: dict[tuple[Workflow, str], str] = {}
        """The new name of each renamed node."""
        self.keys: dict[tuple[Workflow, str], str] = {}
        """The new name of each renamed state key."""
        self.claims: set[Hashable] = set()
        """The new names that it takes, so that two changes planned side by side can't take the same."""
        self.doubts: list[Doubt] = []
        self.remarks: list[str] = []
        self.keeps_graphs = True

    def include(self, other: "Change") -> None:
        self.edits |= other.edits
        self.nodes |= other.nodes
        self.keys |= other.keys
        self.claims |= other.claims
        self.doubts += other.doubts
        self.remarks += other.remarks

    def respell(self, places: Iterable[Place], old: str, new: str) -> None:
        """Give string literals a new value, in the quotes that they have. A `StrEnum`'s `auto()` counts as one."""
        for place in places:
            text = f'"{old}"' if place.text.endswith("auto()") else place.text
            prefix = text[: len(text) - len(text.lstrip("rRuUfF"))]
            quote = text[len(prefix) : len(prefix) + 1]
            quote *= 3 if text.startswith(quote * 3, len(prefix)) else 1
            if text != f"{prefix}{quote}{old}{quote}" and ("\n" in text or "\r" in text or quote.strip("\"'")):
                raise RefusalError(f"the string at {where(place)} is written in pieces. Join them first.")
            self.edits[place] = f"{prefix}{quote}{new}{quote}"
