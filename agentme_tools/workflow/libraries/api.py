"""The record that describes one function or class of a library, by what it accepts and what it adds to an agent."""

from collections.abc import Mapping
from typing import NamedTuple

Version = tuple[int, ...]

DESCRIBED_RELEASES: dict[str, tuple[Version, Version]] = {
    "deepagents": ((0, 7), (0, 7, 32)),
    "langchain": ((), (1, 7, 1)),
    "langchain-anthropic": ((1,), (1, 9, 3)),
    "langchain-core": ((), (1, 9, 6)),
    "langgraph": ((), (1, 3, 6)),
}
"""The first and the last release whose keywords the tables list in full."""


class Api(NamedTuple):
    path: str
    """Where it is imported from."""
    distribution: str
    """The package whose version decides what it accepts."""
    parameters: str
    """The names, as in a signature: `*` or `*rest` ends the positional ones, and `**` takes any other keyword."""
    required: int = 0
    """How many of the first parameters have no default."""
    removed: Mapping[str, Version] = {}
    """Keywords of earlier releases, each with the first release that refuses it."""
    added: Mapping[str, Version] = {}
    renamed: Mapping[str, str] = {}
    """For a keyword of an earlier release or of a similar function, its name here."""
    instead: Mapping[str, str] = {}
    """For a keyword with no equal here, what to write."""
    choices: Mapping[str, tuple[str, ...]] = {}
    """The strings that an option may be."""
    state: str = ""
    """The keys that a middleware adds to the state."""
    tools: str = ""
    """The tools that a middleware adds."""
    names_tools: str = ""
    """The option by which a middleware refers to the agent's tools."""
    named_by: str = ""
    """The option that a middleware's `name` includes, so that an agent can have several."""

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2] if "from_" not in self.path else ".".join(self.path.split(".")[-2:])

    @property
    def pattern(self) -> str:
        """Matches it in any module of its package. `langchain` exports much of `langchain_core` again."""
        return f"{self.path.partition('.')[0].replace('_core', '*')}.{self.name}"

    @property
    def positional(self) -> list[str]:
        return self.parameters.partition("*")[0].split()

    @property
    def keywords(self) -> list[str]:
        return [word for word in self.parameters.split() if not word.startswith("*")]

    @property
    def takes_more_positional(self) -> bool:
        return "*rest" in self.parameters.split()

    @property
    def takes_any_keyword(self) -> bool:
        return "**" in self.parameters.split()
