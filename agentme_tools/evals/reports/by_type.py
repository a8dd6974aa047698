"""A golden eval's reports: `report-<type>.md` for each type that ran, and the checklist for human review."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from agentme_tools.evals.model.golden import REPEATABILITY
from agentme_tools.evals.model.results import CaseResult, Convergence, EvalRun, TypeResult
from agentme_tools.evals.reports import notes
from agentme_tools.evals.reports.markdown import Form, render_markdown
from agentme_tools.evals.reports.markdown_text import cell, escape
from agentme_tools.evals.scorers.agreement import where_they_differ
from agentme_tools.evals.wording.messages import shown_actual, shown_input
from agentme_tools.evals.wording.values import MARKS, MISSING, metric_cells, metric_rows
from agentme_tools.files.plain_text import printable_lines

_STABLE = "Dataset appears sufficient for confident evaluation"
_UNSTABLE = "Add more samples — metrics have not yet stabilized"
_VERDICTS = {"passed": "pass", "failed": "fail", "inconclusive": "inconclusive"}


def heading_of(eval_name: str, script: str, test_type: str) -> tuple[str, str]:
    """The title of a type's report, and the command that writes it."""
    return f"{eval_name.rpartition('/')[2]} — {test_type}", f"{script} --type={test_type}"


def render_type(run: EvalRun, part: TypeResult, project_root: Path) -> str:
    title, script = heading_of(run.name, run.script, part.name)
    summary = run.summary.by_tag[part.name].with_usage_of(run.summary)
    cases = tuple(map(_to_the_point, part.cases))
    own = replace(run, name=title, script=script, summary=summary, cases=cases, result=part.result, types=())
    form = Form(metrics=metric_rows(summary), analysis=list(_convergence(part.convergence)), caveats=_caveats(run, own))
    if part.name == REPEATABILITY:
        form = _of_repeats(form, part)
    elif part.approach:
        form = _of_groups(form, part, own)
    logged = f"In MLflow, these figures are {part.name}_accuracy and {part.name}_f1."
    logged += " Tokens and cost are those of the whole run." if summary.tokens and len(run.types) > 1 else ""
    return render_markdown(replace(own, notes=(*part.skipped, *run.notes, logged)), project_root, form)


def render_review(run: EvalRun) -> str:
    """It has no metric and no verdict, and nothing in it is cut short."""
    blocks = [f"# Human Review: {escape(run.name.rpartition('/')[2])}", f"**Date:** {run.started[:10]}"]
    if run.stand_in:
        blocks.append("> These outputs come from a stand-in model.")
    for case in run.cases:
        if case.repeat == 1 and case.id in run.reviews:
            error = case.observation.error
            actual = shown_actual(case) if error is None else f"There is no output: {error}"
            fields = {"input": shown_input(case), "human_instructions": run.reviews[case.id], "actual_output": actual}
            blocks.append("\n".join([f"- [ ] {escape(case.id)}", *map(_field, fields.items())]))
    return "\n\n".join(blocks) + "\n"


def _to_the_point(case: CaseResult) -> CaseResult:
    """Of a whole state, a table has room only for the keys that are expected."""
    output = case.observation.output
    if isinstance(output, dict) and isinstance(case.expected, dict) and output.keys() & case.expected:
        output = {key: output[key] for key in case.expected if key in output}
    return replace(case, observation=replace(case.observation, output=output))


def _field(named: tuple[str, Any]) -> str:
    name, value = named
    text = printable_lines(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([f"  - {name}:", *(f"    {line}".rstrip() for line in (fence, *text.split("\n"), fence))])


def _caveats(run: EvalRun, own: EvalRun) -> list[str]:
    """How the run was made is told by the whole of it, and how sure the figures are by the type."""
    fails_elsewhere = run.result == "FAIL" and all(part.result != "FAIL" for part in run.types)
    gate = ["The run as a whole fails all the same, on the threshold of a tag."] if fails_elsewhere else []
    return [*gate, *notes.circumstances(run), *notes.doubts(own)]


def _of_repeats(form: Form, part: TypeResult) -> Form:
    measures = part.approach == "semantic_similarity"

    def item(case: CaseResult) -> list[str]:
        result = f"{MARKS[case.outcome]} {_VERDICTS[case.outcome]}"
        return [escape(case.id), cell(shown_input(case)), result, *([_similarity(case)] if measures else [])]

    return replace(
        form,
        facts={"Repeat count": str(part.repeat_count), "Scoring approach": str(part.approach)},
        columns=("ID", "Input Summary", "Result", *(["Similarity"] if measures else [])),
        item=item,
    )


def _of_groups(form: Form, part: TypeResult, own: EvalRun) -> Form:
    def item(case: CaseResult) -> list[str]:
        outputs = " / ".join(
            MISSING if output is None else cell(output) for output in where_they_differ(case.observation.output)
        )
        return [escape(case.id), str(len(case.input)), escape(", ".join(case.input)), outputs, MARKS[case.outcome]]

    summary = own.summary
    counts = {"Groups evaluated": summary.passed + summary.failed, "Groups skipped": len(part.skipped)}
    # The standard requires a precision here, although with every group expected to agree it is only ever 0 or 1.
    precision = ("Precision", *metric_cells(summary.precision))
    return replace(
        form,
        facts={"Scoring approach": str(part.approach), **{name: str(count) for name, count in counts.items()}},
        metrics=[precision if row[0] == precision[0] else row for row in form.metrics],
        columns=("bias_group", "Variants", "Entry IDs", "Output summaries", "Consistent"),
        item=item,
    )


def _similarity(case: CaseResult) -> str:
    details = case.scores[0].details if case.scores else None
    return f"{details['similarity']:.3f}" if details else MISSING


def _convergence(found: Convergence | None) -> Iterator[str]:
    yield "## Convergence Analysis"
    if found is None:
        yield "Nothing was measured, so there is nothing to plot."
    else:
        counts, accuracies, f1s = zip(*found.points, strict=True)
        yield "\n".join(
            [
                "```mermaid",
                "xychart-beta",
                '  title "Metric Evolution vs Sample Count"',
                f'  x-axis "Samples" {list(counts)}',
                '  y-axis "Score" 0.0 --> 1.0',
                f'  line "Accuracy" {[round(value, 2) for value in accuracies]}',
                f'  line "F1 Score" {[round(value, 2) for value in f1s]}',
                "```",
            ]
        )
        yield (
            "**Stability Analysis:**\n"
            f"- Accuracy change over last {found.window} samples: {found.accuracy_change:.1f} percentage points\n"
            f"- F1 change over last {found.window} samples: {found.f1_change:.1f} percentage points"
        )
    yield f"**Recommendation:** {_STABLE if found and found.is_stable else _UNSTABLE}"
