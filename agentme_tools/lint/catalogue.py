"""Finding rules by their files, so that only the selected ones are imported."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from agentme_tools.errors import did_you_mean

ALL = "all"
BUGS = "bugs"
META = "meta"
GROUPS = {
    "wiring": "Bugs that `compile()` lets through, or that only show when the graph is built.",
    "agents": "Bugs in agents, their tools and their middleware.",
    "prompts": "Bugs in prompts, in calls of chat models, and in the use of messages.",
    "naming": "Names that tell what a node, a state, a workflow or an agent is.",
    "judge": "Nodes that assess earlier output: their verdicts, routes and logging.",
    "structure": "Layout, verification, diagrams, and how models and agents are set up.",
    "evals": "The folders under `evals/`.",
    META: "Files that can't be read, and suppression comments. On whatever is selected, unless ignored.",
}
BUG_GROUPS = ("wiring", "agents", "prompts")
"""What `bugs` selects. These hold for any code, whatever its style."""
CONVENTION_GROUPS = ("naming", "judge", "structure", "evals")


@cache
def rule_groups() -> dict[str, str]:
    """Each rule's name, with its group."""
    folder = Path(__file__).with_name("rules")
    return {
        file.removesuffix(".py").replace("_", "-"): group
        for group in GROUPS
        for file in sorted(os.listdir(folder / group))  # noqa: PTH208 - names alone are needed
        if file.endswith(".py") and not file.startswith(("_", "."))
    }


def is_bug(rule: str) -> bool:
    return rule_groups().get(rule) in BUG_GROUPS


def is_convention(rule: str) -> bool:
    return rule_groups().get(rule) in CONVENTION_GROUPS


def is_selector(word: str) -> bool:
    return bool(groups_of(word)) or word in rule_groups()


def groups_of(selector: str) -> list[str]:
    """The groups that `all`, `bugs` or a group's name stands for; none for any other word."""
    return [group for group in GROUPS if selector in (ALL, group) or (selector == BUGS and group in BUG_GROUPS)]


def expand(selectors: Iterable[str]) -> set[str]:
    """The rules that some names of rules and groups stand for."""
    wanted = {word for selector in selectors for word in groups_of(selector) or [selector]}
    return {name for name, group in rule_groups().items() if name in wanted or group in wanted}


def describe_unknown(word: str) -> str:
    hint = did_you_mean(word, [*rule_groups(), *GROUPS, BUGS, ALL]) or " `agentme rule` lists them."
    return f"`{word}` is no rule or group.{hint}"
