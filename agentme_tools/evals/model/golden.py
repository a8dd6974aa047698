"""What an entry of a golden dataset says beyond an ordinary row."""

from collections.abc import Iterable
from typing import NamedTuple

from agentme_tools.evals.model.row import Row

GOLDEN_FOLDER = "golden_dataset"
BIAS, FAIRNESS, REPEATABILITY = "bias", "fairness", "repeatability"
HUMAN = "human"
"""Before 0.33, the type of an entry that a person reviews. It is never scored."""


class GoldenEntry(NamedTuple):
    types: tuple[str, ...]
    group: str | None
    bias_group: str | None
    instructions: str | None
    """For the person who reviews the entry. None if it asks for no review."""


def entry_of(row: Row) -> GoldenEntry:
    """The loader has checked these fields, and given those of older versions their newest names."""
    fields = row.fields
    return GoldenEntry(
        types=tuple(dict.fromkeys(fields["test_types"])),
        group=fields.get("group"),
        bias_group=str(fields["bias_group"]) if "bias_group" in fields else None,
        instructions=fields["human_instructions"] if fields.get("human_review") is True else None,
    )


def bias_groups(rows: Iterable[Row], test_type: str) -> dict[str, list[Row]]:
    """The entries of one type, by the group that they are compared in."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        entry = entry_of(row)
        if test_type in entry.types and entry.bias_group is not None:
            groups.setdefault(entry.bias_group, []).append(row)
    return groups
