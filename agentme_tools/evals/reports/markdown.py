"""eval-report.md, in the standard's form."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agentme_tools.evals.model.results import CaseResult, EvalRun, group_by_case, worst_outcome
from agentme_tools.evals.model.row import is_unfilled
from agentme_tools.evals.reports import notes
from agentme_tools.evals.reports.markdown_text import cell, code, escape, table
from agentme_tools.evals.wording.messages import shown_actual, shown_input
from agentme_tools.evals.wording.values import (
    MARKS,
    MISSING,
    TAG_COLUMNS,
    case_title,
    format_thresholds,
    metric_rows,
    one_line,
    tag_rows,
)

MAX_ITEMS = 5000
_REASON_LENGTH = 500


@dataclass(frozen=True, kw_only=True)
class Form:
    """The parts in which the reports of a golden eval differ from eval-report.md."""

    metrics: Sequence[tuple[str, ...]]
    caveats: Sequence[str]
    facts: Mapping[str, str] = field(default_factory=dict)
    """More lines for the heading."""
    analysis: Sequence[str] = ()
    """Blocks of Markdown, to go before the items."""
    columns: Sequence[str] = ("ID", "Input Summary", "Expected", "Actual", "Correct")
    item: Callable[[CaseResult], Sequence[str]] | None = None
    """The cells under those columns, if they aren't the usual ones."""


def render_markdown(run: EvalRun, project_root: Path, form: Form | None = None) -> str:
    form = form or Form(metrics=metric_rows(run.summary, run.repeats), caveats=list(notes.caveats(run)))
    groups = group_by_case(run.cases)
    listed = list(groups.values())
    omission = []
    if len(listed) > MAX_ITEMS:
        listed = [repeats for repeats in listed if worst_outcome(repeats) != "passed"]
        omission = [
            f"There are more than {MAX_ITEMS:,} items, so only the {len(listed):,} that didn't pass are listed."
        ]
    tags = [(escape(tag), *cells) for tag, *cells in tag_rows(run.summary)]
    blocks = [
        f"# Eval Report: {escape(run.name)}",
        f"**Date:** {run.started[:10]}\n"
        f"**Dataset:** {escape(run.dataset)}\n"
        f"**Script:** {escape(run.script)}\n"
        + (f"**Variant:** {escape(run.variant)}\n" if run.variant else "")
        + f"**Thresholds:** {escape(format_thresholds(run.summary))}"
        + "".join(f"\n**{name}:** {value}" for name, value in form.facts.items()),
        "## Overall Results",
        table(("Metric", "Value", "95% CI", "Threshold", "Status"), form.metrics),
        f"**Overall: {run.result}**",
        *(f"> {escape(caveat)}" for caveat in form.caveats),
        *(("## Results by Tag", table(TAG_COLUMNS, tags)) if tags else ()),
        *form.analysis,
        "## Per-item Results",
        *omission,
        table(form.columns, [form.item(repeats[0]) if form.item else _item(repeats) for repeats in listed]),
        "## Notes",
        "\n".join([*(f"- {escape(note)}" for note in _notes(run)), _mlflow_note(run, project_root)]),
    ]
    return "\n\n".join(blocks) + "\n"


def render_unfinished(name: str, started: str, script: str) -> str:
    """Stands in the report's place from the first call on, so that not even a kill leaves an old result there."""
    return (
        f"# Eval Report: {escape(name)}\n\n"
        f"**Date:** {started[:10]}\n**Script:** {escape(script)}\n\n"
        "**Overall: INCOMPLETE**\n\n"
        "This run is still going, or was interrupted. Finished calls are saved: run the script with `--resume`.\n"
    )


def _item(repeats: Sequence[CaseResult]) -> tuple[str, ...]:
    outcome = worst_outcome(repeats)
    case = next(case for case in repeats if case.outcome == outcome)
    actual = MISSING if case.observation.error is not None else cell(shown_actual(case))
    share = f" {sum(case.outcome == 'passed' for case in repeats)}/{len(repeats)}" if len(repeats) > 1 else ""
    return (
        escape(case.id),
        cell(shown_input(case)),
        cell("(not filled in)" if is_unfilled(case.expected) else case.expected),
        actual,
        MARKS[outcome] + share,
    )


def _notes(run: EvalRun) -> Iterator[str]:
    yield from run.notes
    for case in run.cases:
        if case.outcome != "passed":
            verb = "failed" if case.outcome == "failed" else "is inconclusive"
            yield f"Case {case_title(case, run.repeats)} {verb}: {one_line(case.reason, _REASON_LENGTH)}"
    yield from notes.flips(run)
    yield from notes.pass_rate_basis(run)
    yield from notes.confusions(run.summary)
    yield notes.metric_basis(run.summary)
    yield from notes.score_means(run.summary)
    yield from notes.verdict_counts(run.summary)
    yield from notes.usage(run)


def _mlflow_note(run: EvalRun, project_root: Path) -> str:
    opener = notes.how_to_open(run, project_root)
    how = "Open it at" if opener.startswith("http") else "To open it, run in the project's root:"
    return f"- MLflow experiment {code(run.experiment)}, run {code(run.run_id)}. {how} {code(opener)}"
