"""What a run of a golden dataset selects, and how it scores each type of test."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.evals.inputs.dataset import Dataset
from agentme_tools.evals.inputs.golden.criteria import read_criteria
from agentme_tools.evals.inputs.settings import Settings
from agentme_tools.evals.model.faults import shorten, show
from agentme_tools.evals.model.golden import (
    ALL_TYPES,
    FAIRNESS,
    GOLDEN_FOLDER,
    HUMAN,
    REPEATABILITY,
    entry_of,
    is_golden,
)
from agentme_tools.evals.model.row import Case, Row
from agentme_tools.evals.scorers.by_type import ANSWERED, MATCHES, scorers_by_type
from agentme_tools.evals.scorers.implied import implied_gates
from agentme_tools.evals.stages.selection import list_cases, select_rows
from agentme_tools.evals.stages.setup import Setup
from agentme_tools.evals.storage.mlflow.saved_runs import TYPES_TAG
from agentme_tools.files.project_standard import project_standard
from agentme_tools.standard import NEWEST, Standard, standard_for

_FOR_GOLDEN_ONLY = ("type", "groups", "human_review", "embeddings", "min_similarity", "agreement")


@dataclass(frozen=True, kw_only=True)
class GoldenPlan:
    dataset: Dataset
    """The entries that `--type`, `--groups` and `--human-review` select."""
    types: tuple[str, ...]
    """Those that are scored."""
    selection: Mapping[str, Any]
    """The three flags."""
    is_narrowed: bool
    """Whether entries of the chosen types were left out."""
    has_every_type: bool
    thresholds: Mapping[str, tuple[float | None, float | None]]
    scorers: Mapping[str, tuple[str, ...]]
    """The names of the scorers of each type that scores single outputs."""
    approaches: Mapping[str, str]
    """For each type that compares outputs with each other, how."""
    repeat_count: int
    convergence_tolerance: float
    notes: tuple[str, ...]

    @property
    def terms(self) -> dict[str, Any]:
        """What the journal and MLflow keep of it."""
        least = {
            f"min_{metric}_{test_type}": value
            for test_type, pair in self.thresholds.items()
            for metric, value in zip(("accuracy", "f1"), pair, strict=True)
        }
        return {**self.selection, **least, "repeat_count": self.repeat_count if self.repeat_count > 1 else None}

    @property
    def labelled(self) -> Dataset:
        """The entries whose expected output may be a label. That of `fairness` describes an outcome."""
        types = [name for name in self.scorers if name != FAIRNESS]
        return replace(self.dataset, rows=tuple(row for row in self.dataset.rows if self.scorer_names(row.id, types)))

    def types_of(self, cases: Iterable[Case]) -> list[str]:
        present = {name for case in cases for name in entry_of(case.row).types}
        return [name for name in self.types if name in present]

    def mlflow_tags(self, cases: Iterable[Case]) -> dict[str, str]:
        return {TYPES_TAG: ",".join(sorted(self.types_of(cases))), "groups_filter": self.selection["groups"] or "all"}

    def scorer_names(self, row_id: str, types: Iterable[str]) -> tuple[str, ...]:
        """An entry's own `evaluators` stand in place of those of its types."""
        row = self._rows[row_id]
        scored = [name for name in types if name in self.scorers and name in entry_of(row).types]
        names = [name for test_type in scored for name in row.evaluators or self.scorers[test_type]]
        if MATCHES.name in names:  # with no scorers of the eval's own, each expectation has a gate
            names += [gate.name for gate in implied_gates([row]).values()]
        return tuple(dict.fromkeys(names))

    def is_only_compared(self, row: Row) -> bool:
        return not self.scorer_names(row.id, self.types)

    def list_cases(self, limit: int | None, only: Sequence[str], tags: Sequence[str]) -> list[Case]:
        """One call serves all of an entry's types. Only repeatability needs more, and no other type scores those."""
        cases: list[Case] = []
        for first in list_cases(self.dataset, select_rows(self.dataset, limit, only, tags), 1):
            types = entry_of(first.row).types
            kept = tuple(tag for tag in first.row.tags if tag in self.types or tag not in types)
            for repeat in range(1, (self.repeat_count if REPEATABILITY in types else 1) + 1):
                names = self.scorer_names(first.row.id, self.types) if repeat == 1 else ()
                row = replace(first.row, evaluators=names or (ANSWERED.name,), tags=kept)
                cases.append(first._replace(position=len(cases) + 1, row=row, repeat=repeat))
        return cases

    @cached_property
    def _rows(self) -> dict[str, Row]:
        return {row.id: row for row in self.dataset.rows}


def golden_standard(settings: Settings, project_root: Path) -> Standard | None:
    """The version that the eval's golden dataset is read by, or None if it has none. So evals can move one by one."""
    if is_golden(settings.folder):
        standard = project_standard(project_root)
        return standard if standard.golden_dataset else standard_for(NEWEST)
    by_type = [name for name in ("min_accuracy", "min_f1", "scorers") if isinstance(getattr(settings, name), Mapping)]
    for name in [*by_type, *(name for name in _FOR_GOLDEN_ONLY if getattr(settings, name))]:
        raise AgentmeError(
            f"`{name}`{' by type' if name in by_type else ''} is for an eval with a {GOLDEN_FOLDER}/ folder, "
            f"and {settings.folder} has none. Rows have `tags`, with `min_accuracy_by_tag` and --tag."
        )
    return None


def plan_golden(settings: Settings, standard: Standard, setup: Setup) -> tuple[GoldenPlan, Setup]:
    """The plan, and the setup with the scorers that the selected types need."""
    criteria, chosen = read_criteria(settings, standard), settings.type or ALL_TYPES
    every_type = _types_in(setup.dataset.rows, standard)
    groups = settings.groups.split(",") if isinstance(settings.groups, str) else list(map(str, settings.groups))
    unknown_groups = list(_unknown_groups(setup.dataset.rows, groups))
    if groups and len(unknown_groups) == len(groups):
        raise AgentmeError(unknown_groups[0])
    rows = _select(setup.dataset.rows, settings, groups, standard)
    types = tuple(name for name in _types_in(rows, standard) if chosen in (ALL_TYPES, name))
    compared = [name for name in types if name in (REPEATABILITY, *standard.grouped_types)]
    approaches = {name: criteria.approach(name) for name in compared}
    if unused := [name for name in compared if isinstance(settings.scorers, Mapping) and name in settings.scorers]:
        raise AgentmeError(f"`{unused[0]}` compares outputs with each other, and takes no `scorers`. Set `agreement`.")
    by_type, scorers = scorers_by_type(
        [name for name in types if name not in compared], approaches, criteria, setup.scorers, rows
    )
    whole = [row for row in setup.dataset.rows if chosen == ALL_TYPES or chosen in entry_of(row).types]
    plan = GoldenPlan(
        dataset=replace(setup.dataset, rows=tuple(_unwrapped(row, settings.output_key) for row in rows)),
        types=types,
        selection={"type": chosen, "groups": ",".join(groups) or None, "human_review": settings.human_review or None},
        is_narrowed=not {row.id for row in whole} <= {row.id for row in rows},
        has_every_type=list(types) == every_type,
        thresholds={name: criteria.thresholds(name) for name in types},
        scorers=by_type,
        approaches=approaches,
        repeat_count=criteria.repeat_count if REPEATABILITY in types else 1,
        convergence_tolerance=settings.convergence_tolerance,
        notes=(*unknown_groups, *criteria.idle_thresholds(standard, every_type)),
    )
    return plan, setup._replace(scorers=scorers)


def _types_in(rows: Iterable[Row], standard: Standard) -> list[str]:
    present = {name for row in rows for name in entry_of(row).types} - {HUMAN}
    return [name for name in standard.test_types if name in present]


def _unknown_groups(rows: Sequence[Row], groups: Sequence[str]) -> Iterator[str]:
    """One flag may serve several evals, so only a selection of nothing at all is an error."""
    known = sorted({group for row in rows if (group := entry_of(row).group) is not None})
    listed = f" The groups are {shorten(', '.join(known), 200)}." if known else ""
    for name in groups:
        if name not in known:
            yield f"--groups: no entry is in the group {show(name)}.{did_you_mean(name, known) or listed}"


def _select(rows: Sequence[Row], settings: Settings, groups: Sequence[str], standard: Standard) -> list[Row]:
    chosen, entries = settings.type or ALL_TYPES, {row.id: entry_of(row) for row in rows}
    present = sorted({name for entry in entries.values() for name in entry.types})
    if chosen not in (ALL_TYPES, *present):
        problem = "no entry has the type" if chosen in standard.test_types else "there is no test type"
        advice = did_you_mean(chosen, present) or f" The dataset has {', '.join(present)}."
        raise AgentmeError(f"--type: {problem} {show(chosen)}.{advice}")
    selected = [
        row
        for row, entry in zip(rows, entries.values(), strict=True)
        if (entry.instructions is not None if settings.human_review else chosen in (ALL_TYPES, *entry.types))
        if not groups or entry.group in groups
    ]
    if not selected:
        asked = "`human_review: true`" if settings.human_review else f"the type {show(chosen)}"
        raise AgentmeError(f"No entry{' of those groups' if groups else ''} has {asked}.")
    return selected


def _unwrapped(row: Row, output_key: str | None) -> Row:
    """With `output_key="queue"`, an `expected_output` of `{"queue": "billing"}` means what "billing" does."""
    if isinstance(row.expected, dict) and list(row.expected) == [output_key] and not row.turns:
        return replace(row, expected=row.expected[output_key])
    return row
