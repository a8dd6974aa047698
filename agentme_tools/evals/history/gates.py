"""Comparing a finished run with its baselines, and adding it to the history."""

from __future__ import annotations

import shlex
import subprocess
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.history import wording
from agentme_tools.evals.history.entry import Entry
from agentme_tools.evals.history.rules import Rule
from agentme_tools.evals.history.series import (
    Series,
    append,
    history_folder,
    merge_by_union,
    other_dataset,
    read_series,
    series_path,
)
from agentme_tools.evals.history.values import Measured, Unmeasured, measure, measure_type
from agentme_tools.evals.model.faults import InvalidFilesError
from agentme_tools.evals.model.golden import name_of_eval, report_name
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.model.results import REPORT_NAME, EvalRun, Result

if TYPE_CHECKING:
    from agentme_tools.evals.inputs.config.metrics import Metric

ALWAYS_RECORDED = ("accuracy", "f1")
_FIGURES = ("$accuracy", "$f1")
_UNDECIDED = "It is a gate, so the eval can't pass. Cure the cause and run it again."


@dataclass(frozen=True)
class _Tracked:
    name: str
    value: float | str
    rule: Rule
    unit: str | None = None
    description: str = ""
    test_type: str | None = None
    """In a golden eval, the type whose figure this is."""


class Coverage(NamedTuple):
    """The types of test that a run of a golden eval scores."""

    types: Sequence[str]
    is_every_type: bool


class _Check(NamedTuple):
    metric: _Tracked
    series: Series
    entry: Entry | None
    """None where the value is missing, or is too uncertain to record."""
    doubt: str | None = None
    """Why it is unknown whether the metric regressed."""


class EvalHistory:
    """The series of one eval."""

    def __init__(
        self, eval_folder: Path, project_root: Path, declared: Iterable[Metric], coverage: Coverage | None = None
    ) -> None:
        self._eval_folder, self._folder = eval_folder, history_folder(eval_folder, project_root)
        self._name, self._report = name_of_eval(eval_folder), report_name("*") if coverage else REPORT_NAME
        self._declared = [_tracked(metric) for metric in declared]
        taken = {metric.name.casefold() for metric in self._declared}
        implied = [_Tracked(name, f"${name}", Rule()) for name in ALWAYS_RECORDED if name not in taken]
        self._metrics = [*self._declared, *implied]
        self._unchecked = []
        if coverage:
            of_run = [metric for metric in self._metrics if metric.value not in _FIGURES]
            self._metrics = _by_type(self._metrics, coverage.types) + (of_run if coverage.is_every_type else [])
            self._unchecked = [] if coverage.is_every_type else [metric.name for metric in of_run]

    def read(self) -> list[Series]:
        return [read_series(series_path(self._folder, self._name, metric.name)) for metric in self._metrics]

    def require_sound_gates(self, *, has_prices: bool) -> None:
        """Refuse, before a call is paid for, a gate that can't be judged. A damaged line may be its very baseline."""
        for metric in self._declared:
            if metric.rule.gate and metric.value == "$cost" and not has_prices:
                raise AgentmeError(f"The metric `{metric.name}` gates `$cost`, so the script must pass `prices`.")
        pairs = zip(self._metrics, self.read(), strict=True)
        if faults := [fault for metric, series in pairs if metric.rule.gate for fault in series.damage]:
            raise InvalidFilesError(faults)

    def apply(self, run: EvalRun, labels: Labels, earlier_ids: Collection[str] = ()) -> EvalRun:
        """The run with the result and the notes that its history gives it. However often, it is appended once.

        `earlier_ids` are those that a resumed run had in other MLflow stores.
        """
        if cause := _why_not_compared(run):
            note = f"The metric history was neither checked nor extended, because the run {cause}."
            return replace(run, notes=(*run.notes, note) if self._declared else run.notes)
        ids, sha = {run.run_id, *earlier_ids}, _git_sha(self._eval_folder)
        pairs = zip(self._metrics, self.read(), strict=True)
        checks = [_check(metric, series, run, labels, ids, sha) for metric, series in pairs]
        types = tuple(
            replace(part, result=_result(part.result, [c for c in checks if c.metric.test_type in (part.name, None)]))
            for part in run.types
        )
        run = replace(run, result=_result(run.result, checks), types=types)
        if _is_recorded(run):
            self._record(checks)
        return replace(run, notes=(*run.notes, *self._notes(run, checks, ids)))

    def _record(self, checks: list[_Check]) -> None:
        try:
            for check in checks:
                if check.entry and check.entry not in check.series.runs:
                    append(check.series.path, check.entry)
            merge_by_union(self._eval_folder, self._report)
        except AgentmeError as error:
            raise AgentmeError(f"{error} Every result is saved. Cure that and run with --resume to finish.") from error

    def _notes(self, run: EvalRun, checks: list[_Check], ids: set[str]) -> Iterator[str]:
        for metric, series, entry, doubt in checks:
            if entry and entry.regressed:
                yield f"The metric {wording.describe_regression(entry)} {_consequence(run, metric, series, entry)}"
            elif doubt:
                yield f"The metric {metric.name} {doubt}. {_UNDECIDED if metric.rule.gate else 'It was not recorded.'}"
        if self._unchecked:
            yield f"Only a run of every type checks and records these metrics: {', '.join(self._unchecked)}."
        if any(_dataset_changed(check, run, ids) for check in checks):
            yield "The dataset has changed since earlier runs, so a change in a metric may come from the rows."
        if (kind := _kind_not_recorded(run)) and self._declared:
            yield f"{kind} is compared with the baselines, but is not added to the metric history."
        for check in checks:
            yield from (fault.text_from(self._folder.parent.parent) for fault in check.series.faults)


def _tracked(metric: Metric) -> _Tracked:
    rule = Rule(
        direction=metric.direction,
        strategy=metric.baseline if isinstance(metric.baseline, str) and metric.pinned is None else "pinned",
        pinned=metric.pinned,
        window=metric.window,
        tolerance=metric.tolerance,
        tolerance_pct=metric.tolerance_pct,
        gate=metric.gate and metric.direction != "neutral",
    )
    return _Tracked(metric.name, metric.value, rule, metric.unit, metric.description)


def _by_type(metrics: Iterable[_Tracked], types: Sequence[str]) -> list[_Tracked]:
    """Each type has its own series of accuracy and F1, so that a run of one is compared with its like."""
    figures = [metric for metric in metrics if metric.value in _FIGURES]
    return [replace(metric, name=f"{name}_{metric.name}", test_type=name) for name in types for metric in figures]


def _why_not_compared(run: EvalRun) -> str | None:
    if run.stand_in:
        return "used a stand-in model"
    return "is partial" if run.partial else "is inconclusive" if run.result == "INCONCLUSIVE" else None


def _kind_not_recorded(run: EvalRun) -> str | None:
    kinds = {"A rescored run": run.rescored, "A run with --reuse": run.reused, "A trial of a variant": run.trial}
    return next((kind for kind, holds in kinds.items() if holds), None)


def _is_recorded(run: EvalRun) -> bool:
    return run.result != "INCONCLUSIVE" and not _kind_not_recorded(run)


def _check(metric: _Tracked, series: Series, run: EvalRun, labels: Labels, ids: set[str], sha: str | None) -> _Check:
    if recorded := next((entry for entry in series.runs if entry.run_id in ids), None):
        return _Check(metric, series, recorded)
    if metric.value == "$duration" and (run.rescored or run.reused):  # such a run's time says nothing about the target
        if not series.runs:
            return _Check(metric, series, None)
        found: Measured | Unmeasured = Measured(series.runs[-1].value)
    elif metric.test_type:
        found = measure_type(str(metric.value), run, metric.test_type)
    else:
        found = measure(metric.value, run, labels)
    if isinstance(found, Unmeasured):
        return _Check(metric, series, None, f"was not measured: {found.reason}")

    rule, baseline = metric.rule, series.baseline(metric.rule)
    worst, best = rule.worst_and_best(found.bounds or (found.value, found.value))
    regressed = rule.regresses(best, baseline)
    if not regressed and rule.regresses(worst if rule.gate else found.value, baseline):
        low, high = (wording.number(bound, metric.unit) for bound in sorted((worst, best)))
        doubt = (
            f"may or may not have regressed from {wording.number(baseline, metric.unit)}: "
            f"with the scores that are missing, it lies between {low} and {high}"
        )
        return _Check(metric, series, None, doubt)
    entry = Entry(
        ts=series.next_time(),
        run_id=run.run_id,
        git_sha=sha,
        eval_id=run.name,
        name=metric.name,
        value=found.value,
        unit=metric.unit,
        rule=rule,
        baseline=baseline,
        regressed=regressed,
        dataset_hash=run.dataset_hash,
        description=metric.description,
        bounds=found.bounds,
    )
    return _Check(metric, series, entry)


def _result(measured: Result, checks: list[_Check]) -> Result:
    gates = [check for check in checks if check.metric.rule.gate]
    if measured == "FAIL" or any(check.entry and check.entry.failing for check in gates):
        return "FAIL"
    return "INCONCLUSIVE" if any(check.doubt for check in gates) else measured


def _consequence(run: EvalRun, metric: _Tracked, series: Series, entry: Entry) -> str:
    if entry.accepted:
        return "That has been accepted."
    effect = "It is a gate, so the eval fails." if metric.rule.gate else "It is no gate, so the result stands."
    if metric.rule.strategy == "pinned":
        return f"{effect} If that is intended, change the pinned baseline."
    first = "run" if _is_recorded(run) else "run the eval afresh and then"
    return f"{effect} If that is intended, {first}: agentme metrics --accept {shlex.quote(series.title)}"


def _dataset_changed(check: _Check, run: EvalRun, ids: set[str]) -> bool:
    """Since the run before, or since a run that the baseline of a regression is made of."""
    series, rule = check.series, check.metric.rule
    position = next((index for index, entry in enumerate(series.runs) if entry.run_id in ids), len(series.runs))
    before = replace(series, runs=series.runs[:position])
    sources = before.standing if check.entry and check.entry.failing and rule.strategy != "pinned" else []
    if rule.strategy == "best":
        sources = [entry for entry in sources if check.entry and entry.assured_value == check.entry.baseline]
    sources = sources[-rule.window :] if rule.strategy == "rolling_mean" else sources[-1:]
    return any(other_dataset(entry, run.dataset_hash) for entry in (*before.runs[-1:], *sources))


def _git_sha(folder: Path) -> str | None:
    try:
        git = subprocess.run(
            ["git", "rev-parse", "--verify", "HEAD"], cwd=folder, capture_output=True, timeout=10, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return git.stdout.decode().strip()
