"""eval-report.md, in the standard's form."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from agentme_tools.evals.model.results import CaseResult, EvalRun, group_by_case, worst_outcome
from agentme_tools.evals.reports import notes
from agentme_tools.evals.wording.values import (
    MARKS,
    MISSING,
    case_title,
    format_thresholds,
    metric_rows,
    one_line,
)
from agentme_tools.files.plain_text import printable

MAX_ITEMS = 5000
_CELL_LENGTH = 60
_REASON_LENGTH = 500

# An underscore inside a word is no emphasis, and labels are full of them. A bracket needs a `(`, `[` or `:` to link.
_MARKUP = re.compile(r"[\\|`*~$]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def render_markdown(run: EvalRun, project_root: Path) -> str:
    groups = group_by_case(run.cases)
    listed = list(groups.values())
    omission = []
    if len(listed) > MAX_ITEMS:
        listed = [repeats for repeats in listed if worst_outcome(repeats) != "passed"]
        omission = [
            f"There are more than {MAX_ITEMS:,} items, so only the {len(listed):,} that didn't pass are listed."
        ]
    blocks = [
        f"# Eval Report: {_escape(run.name)}",
        f"**Date:** {run.started[:10]}\n"
        f"**Dataset:** {_escape(run.dataset)}\n"
        f"**Script:** {_escape(run.script)}\n"
        f"**Thresholds:** {format_thresholds(run.summary)}",
        "## Overall Results",
        _table(("Metric", "Value", "95% CI", "Threshold", "Status"), metric_rows(run.summary)),
        f"**Overall: {run.result}**",
        *(f"> {_escape(caveat)}" for caveat in notes.caveats(run)),
        "## Per-item Results",
        *omission,
        _table(("ID", "Input Summary", "Expected", "Actual", "Correct"), [_item(repeats) for repeats in listed]),
        "## Notes",
        "\n".join([*(f"- {_escape(note)}" for note in _notes(run)), _mlflow_note(run, project_root)]),
    ]
    return "\n\n".join(blocks) + "\n"


def render_unfinished(name: str, started: str, script: str) -> str:
    """Stands in the report's place from the first call on, so that not even a kill leaves an old result there."""
    return (
        f"# Eval Report: {_escape(name)}\n\n"
        f"**Date:** {started[:10]}\n**Script:** {_escape(script)}\n\n"
        "**Overall: INCOMPLETE**\n\n"
        "This run is still going, or was interrupted. Finished calls are saved: run the script with `--resume`.\n"
    )


def _item(repeats: Sequence[CaseResult]) -> tuple[str, ...]:
    outcome = worst_outcome(repeats)
    case = next(case for case in repeats if case.outcome == outcome)
    actual = MISSING if case.observation.error is not None else _cell(case.observation.output)
    share = f" {sum(case.outcome == 'passed' for case in repeats)}/{len(repeats)}" if len(repeats) > 1 else ""
    return _escape(case.id), _cell(case.input), _cell(case.expected), actual, MARKS[outcome] + share


def _notes(run: EvalRun) -> Iterator[str]:
    yield from run.notes
    for case in run.cases:
        if case.outcome != "passed":
            verb = "failed" if case.outcome == "failed" else "is inconclusive"
            yield f"Case {case_title(case, run.repeats)} {verb}: {one_line(case.reason, _REASON_LENGTH)}"
    yield from notes.flips(run)
    yield from notes.confusions(run.summary)
    yield notes.metric_basis(run.summary)
    yield from notes.score_means(run.summary)
    yield from notes.verdict_counts(run.summary)
    yield from notes.usage(run)


def _mlflow_note(run: EvalRun, project_root: Path) -> str:
    opener = notes.how_to_open(run, project_root)
    how = "Open it at" if opener.startswith("http") else "To open it, run in the project's root:"
    return f"- MLflow experiment {_code(run.experiment)}, run {_code(run.run_id)}. {how} {_code(opener)}"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [min(max(map(len, column)), _CELL_LENGTH) for column in zip(header, *rows, strict=True)]
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in (header, *rows)]
    lines.insert(1, "|" + "|".join("-" * (width + 2) for width in widths) + "|")
    return "\n".join(lines)


def _cell(value: object) -> str:
    return _escape(one_line(value, _CELL_LENGTH))


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split()))).translate(_ENTITIES)


def _code(text: str) -> str:
    text = printable(text.replace("\n", " "), keep="\t")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
