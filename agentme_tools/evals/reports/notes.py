"""What a reader should know beside the numbers, as plain sentences that each report escapes for itself."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from agentme_tools.evals.model.results import EvalRun, Summary
from agentme_tools.evals.model.row import is_unfilled
from agentme_tools.evals.wording.values import (
    format_interval,
    format_threshold,
    format_value,
    one_line,
    with_thresholds,
)
from agentme_tools.files.plain_text import counted
from agentme_tools.runtime.runs.store import sqlite_path, sqlite_uri

WIDE_INTERVAL = 0.2
_LISTED = 5
_LOCAL_UI = "http://127.0.0.1:5000"


def caveats(run: EvalRun) -> Iterator[str]:
    """Why the result says less than it seems to."""
    yield from circumstances(run)
    yield from doubts(run)


def circumstances(run: EvalRun) -> Iterator[str]:
    """How the run was made, where that is unusual."""
    summary = run.summary
    if run.stand_in:
        yield "This run used a stand-in model. It checks the plumbing and measures no model."
    if run.partial:
        limit = "it says nothing about the others" if run.only_narrowed else "it can't pass"
        yield f"This run was limited to {summary.samples:,} of {counted(run.dataset_size, 'case')}, so {limit}."
    if run.rescored:
        yield "The target was not called: the scorers were applied to the outputs of an earlier run."
    if run.reused:
        yield (
            f"Reused {run.reused.calls:,} of {counted(len(run.cases), 'result')} and "
            f"{counted(run.reused.scores, 'score')} from saved runs, which show no later change in the target's code."
        )
    if run.trial:
        yield f"This is a trial of the variant {run.variant}, which moves no baseline."


def doubts(run: EvalRun) -> Iterator[str]:
    """What makes its figures unsure. In a golden eval, each type's report says how wide its interval is."""
    summary = run.summary
    if empty := [part.name for part in run.types if not part.cases]:
        yield f"Nothing was measured of {', '.join(empty)}, so the run can't pass: no group has two entries."
    elif summary.accuracy.value is None:
        yield f"Nothing was measured{': every case is inconclusive' if summary.samples else ''}."
    elif run.result == "INCONCLUSIVE" and summary.inconclusive:
        # Filling a row in changes the dataset, which --resume refuses.
        flag = "--reuse" if any(is_unfilled(case.expected) for case in run.cases) else "--resume"
        yield (
            f"The result depends on {counted(summary.inconclusive, 'inconclusive case')}. "
            f"Cure the cause and run with {flag}, which repeats only what is missing."
        )
    if not run.types:
        yield from _interval_note(summary)


def _interval_note(summary: Summary) -> Iterator[str]:
    accuracy = summary.accuracy
    if accuracy.interval is None:
        return
    low, high = accuracy.interval
    traits = ["is wide"] if high - low > WIDE_INTERVAL else []
    if accuracy.threshold is not None and low < accuracy.threshold < high:
        traits.append(f"straddles the threshold of {format_threshold(accuracy.threshold)}")
    if traits:
        yield (
            f"The 95% interval of accuracy, {format_interval(accuracy)}, {' and '.join(traits)}. "
            "More cases would narrow it."
        )


def flips(run: EvalRun) -> Iterator[str]:
    if run.repeats == 1:
        return
    flipped = run.summary.flipped
    names = f": {one_line(', '.join(flipped), 2000)}" if flipped else ""
    yield f"Each case ran {run.repeats} times, and {len(flipped):,} flipped between passing and failing{names}."


def pass_rate_basis(run: EvalRun) -> Iterator[str]:
    if run.summary.pass_every:
        left_out = " Cases with an inconclusive repeat are left out of both." if run.summary.inconclusive else ""
        yield (
            f"pass^{run.repeats} is the share of cases that passed every time, "
            f"and pass@{run.repeats} of those that passed at least once.{left_out}"
        )


def missed_thresholds(summary: Summary) -> list[str]:
    return [
        f"{name[0].upper()}{name[1:]} is {format_value(metric)}, under its threshold of {format_threshold(least)}."
        for name, metric, least in with_thresholds(summary)
        if metric.status == "FAIL"
    ]


def confusions(summary: Summary) -> Iterator[str]:
    wrong = [cell for cell in summary.confusion if cell.predicted != cell.expected][:_LISTED]
    if wrong:
        pairs = (
            f"{one_line(cell.expected, 60)} → {'no label' if cell.predicted is None else one_line(cell.predicted, 60)}"
            f" ({cell.count:,})"
            for cell in wrong
        )
        yield f"Commonest confusions (expected → actual): {', '.join(pairs)}."


def metric_basis(summary: Summary) -> str:
    if summary.positive_label is not None:
        return (
            f"Precision, recall and F1 are binary, with {one_line(summary.positive_label, 60)} as the positive label."
        )
    if summary.labels:
        return "Precision, recall and F1 are macro averages over the labels that occur."
    return (
        "The expected values are no labels, so every case is expected to pass: "
        "recall is accuracy, and there is no precision to measure. F1 takes it as 1."
    )


def score_means(summary: Summary) -> Iterator[str]:
    if summary.mean_score.value is not None:
        interval = f", 95% CI {format_interval(summary.mean_score)}" if summary.mean_score.interval else ""
        yield f"Mean score: {format_value(summary.mean_score)}{interval}."
    for entry in summary.scorers:
        scorer = entry.scorer
        mean = "no score" if entry.mean is None else f"mean {entry.mean:.2f} over {entry.judged:,} judged"
        unavailable = f", {entry.unavailable:,} unavailable" if entry.unavailable else ""
        description = f" {one_line(scorer.description, 500)}" if scorer.description else ""
        kind = f"{'gate' if scorer.gate else 'soft'}, weight {scorer.weight:g}"
        yield f"Scorer {scorer.name} ({kind}): {mean}{unavailable}.{description}"


def verdict_counts(summary: Summary) -> Iterator[str]:
    for node, counts in summary.verdicts.items():
        yield f"Verdicts of {node}: {', '.join(f'{count:,} {level}' for level, count in counts.items())}."


def usage(run: EvalRun) -> Iterator[str]:
    model = run.model or ("none" if run.stand_in else "not recorded")
    yield f"Model: {model}{' (a stand-in)' if run.stand_in else ''}."
    if run.params:
        yield f"Parameters: {', '.join(f'{name}={one_line(value, 200)}' for name, value in run.params.items())}."
    yield from _spending(run.summary)


def _spending(summary: Summary) -> Iterator[str]:
    for who, tokens, cost in (
        ("target", summary.tokens, summary.cost),
        ("judges", summary.judge_tokens, summary.judge_cost),
    ):
        if tokens is not None:
            yield f"The {who} used {counted(tokens, 'token')}{'' if cost is None else f', at a cost of {cost:,.4f}'}."
    if summary.cost is not None and summary.judge_cost:
        total = summary.cost + summary.judge_cost
        yield f"The judges' share of the whole cost, {total:,.4f}, is {summary.judge_cost / total:.0%}."


def trace_address(run: EvalRun, trace_id: str) -> str | None:
    """Where MLflow shows a trace: on its server or, for a local store, once `mlflow ui` serves that."""
    uri = _LOCAL_UI if sqlite_path(run.tracking_uri) else run.tracking_uri
    if not uri.startswith(("http://", "https://")):
        return None
    return f"{uri.rstrip('/')}/#/experiments/{quote(run.experiment_id)}/traces?selectedEvaluationId={quote(trace_id)}"


def how_to_open(run: EvalRun, folder: Path) -> str:
    """The run's address on a server, or the command that serves its store when run from `folder`."""
    uri = run.tracking_uri
    if uri.startswith(("http://", "https://")):
        return f"{uri.rstrip('/')}/#/experiments/{run.experiment_id}/runs/{run.run_id}"
    if store := sqlite_path(uri):
        uri = sqlite_uri(store.relative_to(folder) if store.is_relative_to(folder) else store)
    return shlex.join(["mlflow", "ui", "--backend-store-uri", uri])
