"""What an entry of a golden dataset says beyond an ordinary row."""

import copy
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from agentme_tools.evals.model.row import Row

GOLDEN_FOLDER = "golden_dataset"
BIAS, FAIRNESS, REPEATABILITY = "bias", "fairness", "repeatability"
HUMAN = "human"
"""Before 0.33, the type of an entry that a person reviews. It is never scored."""
HUMAN_REVIEW = "human-review"
ALL_TYPES = "all"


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


class Fixtures(dict[str, Any]):
    """A connector's folder may have hyphens where its module can't, so a key is found by either spelling."""

    def __missing__(self, key: str) -> Any:
        if (spelled := self._spelling(key)) is None:
            raise KeyError(key)
        return self[spelled]

    def __contains__(self, key: object) -> bool:
        return self._spelling(key) is not None

    def get(self, key: str, default: Any = None, /) -> Any:
        return super().get(self._spelling(key) or key, default)

    def _spelling(self, key: object) -> str | None:
        return next((name for name in self if name.replace("-", "_") == str(key).replace("-", "_")), None)


def fresh_fixtures(row: Row) -> Fixtures:
    return Fixtures(copy.deepcopy(row.fields.get("mock_fixtures") or {}))


def is_golden(eval_folder: Path) -> bool:
    """An eval in the layout of 0.19 stays one of rows, whatever else its folder holds."""
    is_older = (eval_folder / "dataset").is_dir() and not (eval_folder / "eval.py").exists()
    return (eval_folder / GOLDEN_FOLDER).is_dir() and not is_older


def name_of_eval(folder: Path) -> str:
    """Two components may each have an `eval-basic`, so that of a golden eval is part of its name."""
    has_component = is_golden(folder) and folder.parent.name != "evals"
    return f"{folder.parent.name}/{folder.name}" if has_component else folder.name


def report_name(test_type: str) -> str:
    return f"report-{test_type}.md"
