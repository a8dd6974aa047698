"""What rows expect and no scorer checks. It stops no run, but is said in the report and by the linter."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from agentme_tools.evals.inputs.dataset import Dataset
from agentme_tools.evals.model.faults import Fault
from agentme_tools.evals.model.row import Row

if TYPE_CHECKING:
    from agentme_tools.evals.inputs.config.models import Entry

_ARGUMENTS = "`args` in `expected_tools`"
_CURES = {
    "`expected`": "Add a scorer that compares with it, such as `exact-diff` or `contains`, or write null.",
    "`expected_tools`": "Add a `tool-calls` scorer to evaluators.yaml.",
    _ARGUMENTS: "`trajectory` compares names only. Add a `tool-calls` scorer to evaluators.yaml.",
    "`expected_nodes`": "Add a `trajectory` scorer with `of: nodes` to evaluators.yaml.",
}
_MISSPELT = re.compile(r"expect(?:ed)?[ _-]?(tool|node)s?(?:[ _-]?(?:call|name)s?)?", re.IGNORECASE)


def unread_expectations(
    dataset: Dataset, entries: Collection[Entry], function_names: Collection[str], taking_row: Collection[str]
) -> Iterator[Fault]:
    """One notice for each kind, at the first row that has it. A function that takes `row` may read anything."""
    reads = {name: {"`expected`"} for name in function_names} | {entry.name: _read_by(entry) for entry in entries}
    unread: dict[tuple[str, str], list[Row]] = {}
    for row in dataset.rows:
        scorers = reads if row.evaluators is None else row.evaluators
        if any(name in taking_row for name in scorers):
            continue
        for key in row.fields:
            if match := _MISSPELT.fullmatch(key):
                cure = f"If `expected_{match[1].lower()}s` is meant, rename it."
                unread.setdefault((f"`{key}`", cure), []).append(row)
        if reads and scorers:  # with no scorers, each expectation has a gate of its own
            read = {what for name in scorers for what in reads.get(name, _CURES)}
            for what in _written_in(row, has_labels=bool(dataset.labels)):
                if what not in read and (what != _ARGUMENTS or "`expected_tools`" in read):
                    unread.setdefault((what, _CURES[what]), []).append(row)
    for (what, cure), rows in unread.items():
        where = "this row" if len(rows) == 1 else f"this row and {len(rows) - 1:,} more"
        yield Fault(rows[0].path, rows[0].line, f"No scorer checks {what} of {where}. {cure}")


def _written_in(row: Row, *, has_labels: bool) -> Iterator[str]:
    if not has_labels and any(expected is not None for _, expected in row.expectations):
        yield "`expected`"
    if row.expected_tools is not None:
        yield "`expected_tools`"
    if row.expected_arguments:
        yield _ARGUMENTS
    if row.expected_nodes is not None:
        yield "`expected_nodes`"


def _read_by(entry: Entry) -> set[str]:
    if entry.type == "tool-calls":
        return {"`expected_tools`", _ARGUMENTS}
    if entry.type == "trajectory":
        return {f"`expected_{entry.config.of}`"}
    if entry.type == "contains":
        return set() if entry.config.phrases else {"`expected`"}
    return {"`expected`"} if entry.type in ("exact-diff", "llm-judge", "custom-script") else set()
