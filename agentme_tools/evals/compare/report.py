"""A comparison as text and as JSON."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import click

from agentme_tools.evals.compare.pairing import Comparison, Pair, mcnemar_exact
from agentme_tools.evals.history.rules import deltas
from agentme_tools.evals.history.wording import change, number
from agentme_tools.evals.model.results import CaseResult, EvalRun, Metric
from agentme_tools.evals.wording.columns import align
from agentme_tools.evals.wording.messages import shown_actual, shown_input, shown_output
from agentme_tools.evals.wording.values import MISSING, format_interval, format_value, one_line
from agentme_tools.files.plain_text import counted

SIGNIFICANCE = 0.05
_LISTED = 20


def render_comparison(comparison: Comparison, *, every_case: bool = False) -> str:
    """Text with colour codes, which `click.echo` drops where they aren't wanted."""
    limit = None if every_case else _LISTED
    runs = [_run_row("Before", comparison.before), _run_row("After", comparison.after)]
    metrics = [(one_line(name, 80), number(a), number(b), change(b, a)) for name, a, b in comparison.telling_metrics]
    tags = [
        (one_line(tag, 60), _with_interval(before), _with_interval(after), f"{broke:,}", f"{fixed:,}")
        for tag, before, after, broke, fixed in comparison.tags
    ]
    blocks = [
        align((one_line(comparison.after.name, 80), "Run", "Started (UTC)", "Result", "Cases", "Model"), runs),
        "\n".join(_cases("Broke", "✗", "red", comparison.broke, limit)),
        "\n".join(_cases("Fixed", "✓", "green", comparison.fixed, limit)),
        align(("Metric", "Before", "After", "Change"), metrics),
        align(("Tag", "Accuracy before", "Accuracy after", "Broke", "Fixed"), tags) if tags else "",
        "\n".join(_counts(comparison)),
        "\n".join(caveats(comparison)),
        textwrap.fill(conclusion(comparison), 100),
    ]
    return "\n\n".join(filter(None, blocks))


def export_comparison(comparison: Comparison) -> dict[str, Any]:
    return {
        "version": 1,
        "eval": comparison.after.name,
        "before": _export_run(comparison.before),
        "after": _export_run(comparison.after),
        "broke": [_export_pair(pair) for pair in comparison.broke],
        "fixed": [_export_pair(pair) for pair in comparison.fixed],
        "paired": len(comparison.pairs),
        "still_passing": len(comparison.still_passing),
        "still_failing": len(comparison.still_failing),
        "inconclusive": comparison.inconclusive,
        "only_before": comparison.only_before,
        "only_after": comparison.only_after,
        "edited": comparison.edited,
        "metrics": [
            {"name": name, "before": a, "after": b, "delta": None if b is None else deltas(b, a)[0]}
            for name, a, b in comparison.metrics
        ],
        "tags": [
            entry._asdict() | {"before": _export_figure(entry.before), "after": _export_figure(entry.after)}
            for entry in comparison.tags
        ],
        "p_value": comparison.p_value,
        "caveats": list(caveats(comparison)),
        "conclusion": conclusion(comparison),
    }


def conclusion(comparison: Comparison) -> str:
    verdict, evidence = verdict_and_evidence(comparison)
    return f"{verdict}: {evidence}" if evidence else f"{verdict}, so there is nothing to test."


def verdict_and_evidence(comparison: Comparison) -> tuple[str, str]:
    broke, fixed, p = len(comparison.broke), len(comparison.fixed), comparison.p_value
    if p is None:
        return "No case was measured in both runs", ""
    test = f"exact McNemar test, {_format_p(p)}"
    if not broke + fixed:
        return "No difference", f"every paired case has the same outcome in both runs ({test})."
    often = "under 0.1%" if p < 0.001 else f"{p:.1%}" if p < 0.1 else f"{p:.0%}"
    evidence = (
        f"{broke:,} broke and {fixed:,} {'was' if fixed == 1 else 'were'} fixed. Were both runs equally good, "
        f"chance alone would give a split at least this uneven {often} of the time ({test})."
    )
    if p < SIGNIFICANCE:
        return f"{'Worse' if broke > fixed else 'Better'}, and unlikely to be noise", evidence
    too_few = mcnemar_exact(broke + fixed, 0) >= SIGNIFICANCE
    limit = "Fewer than 6 changed cases can never show a difference." if too_few else "More cases could tell."
    return "This could be noise", f"{evidence} That doesn't prove the runs equal. {limit}"


def caveats(comparison: Comparison) -> Iterator[str]:
    """What else differs between the runs, and may be the cause of what changed."""
    before, after = comparison.before, comparison.after
    if edited := comparison.edited:
        yield (f"The input or expected value of {counted(len(edited), 'paired case')} has changed ({_ids(edited)}).")
    elif before.dataset_hash != after.dataset_hash:
        yield "The dataset has changed between the runs."
    if comparison.inconclusive or comparison.only_before or comparison.only_after:
        yield "Each run's metrics are over its own cases, the unpaired ones included."
    terms = [
        ({entry.scorer for entry in run.summary.scorers if entry.scorer.type != "unfilled"}, run.pass_threshold)
        for run in (before, after)
    ]
    if terms[0] != terms[1] and all(scorers for scorers, _ in terms):
        yield "The runs were scored by different scorers, weights or thresholds."
    if before.repeats != after.repeats:
        yield (
            f"The runs repeated each case {before.repeats} and {after.repeats} times. "
            "A case passes only if every repeat does, so more repeats are the harder test."
        )
    if [part.name for part in before.types] != [part.name for part in after.types]:
        yield "The runs scored different types, so a case may have been judged by different scorers."
    if before.stand_in or after.stand_in:
        yield "A run on a stand-in measures no model."
    for name in {**before.params, **after.params}:
        first, second = (one_line(run.params.get(name, "not given"), 80) for run in (before, after))
        if before.params.get(name) != after.params.get(name):
            yield f"The parameter {one_line(name, 80)} was {first}, and is now {second}."
    if after.reused and after.reused.calls:
        yield f"The run after reused {counted(after.reused.calls, 'result')}, in which no change can show."


def _format_p(p: float) -> str:
    if p < 0.0001:
        return "p < 0.0001"
    shown = (f"{p:.{digits}g}" for digits in range(3, 18))
    return f"p = {next(text for text in shown if (float(text) < SIGNIFICANCE) == (p < SIGNIFICANCE))}"


def run_flags(run: EvalRun) -> list[str]:
    """What kind of run it was, apart from what its result says."""
    flags = {"partial": run.partial, "rescored": run.rescored, "reused": run.reused, "stand-in": run.stand_in}
    return [name for name, holds in flags.items() if holds and name != run.result.lower()]


def _run_row(side: str, run: EvalRun) -> tuple[str, ...]:
    side += f" ({one_line(run.variant, 40)})" if run.variant else ""
    result, started = ", ".join([run.result, *run_flags(run)]), one_line(run.started[:19].replace("T", " "), 19)
    return side, run.run_id[:8], started, result, f"{run.summary.samples:,}", one_line(run.model or MISSING, 60)


def _cases(title: str, mark: str, colour: str, pairs: Sequence[Pair], limit: int | None) -> Iterator[str]:
    if pairs:
        yield click.style(f"{title} ({len(pairs):,})", bold=True)
    for before, after in pairs[:limit]:
        yield f"  {click.style(f'{mark} {one_line(after.id, 80)}', fg=colour)}  {one_line(shown_input(after), 80)}"
        turn = _first_changed_turn(before, after)
        for label, case in (("before:", before), ("after: ", after)):
            yield f"      {label} {_answer(case, turn)}"
            if case.outcome != "passed":
                yield f"              {click.style(one_line(case.reason, 200), dim=True)}"
    if limit and len(pairs) > limit:
        yield f"  … and {len(pairs) - limit:,} more, which --all lists"


def _first_changed_turn(before: CaseResult, after: CaseResult) -> int | None:
    """In a conversation, the first turn that passed in only one of the runs."""
    outcomes = {turn.number: turn.outcome for turn in before.turns}
    return next((turn.number for turn in after.turns if outcomes.get(turn.number, turn.outcome) != turn.outcome), None)


def _answer(case: CaseResult, number: int | None) -> str:
    if turn := next((turn for turn in case.turns if turn.number == number), None):
        return f"(turn {number}) {one_line(shown_output(turn.output, turn.expected), 200)}"
    return "(no answer)" if case.observation.error is not None else one_line(shown_actual(case), 200)


def _with_interval(metric: Metric) -> str:
    return format_value(metric) + (f" {format_interval(metric)}" if metric.interval else "")


def _counts(comparison: Comparison) -> Iterator[str]:
    yield (
        f"{counted(len(comparison.pairs), 'paired case')}: {len(comparison.broke):,} broke, "
        f"{len(comparison.fixed):,} fixed, {len(comparison.still_passing):,} passed in both runs, "
        f"{len(comparison.still_failing):,} failed in both."
    )
    yield from left_out(comparison)


def left_out(comparison: Comparison) -> Iterator[str]:
    apart = {
        "inconclusive in either run": comparison.inconclusive,
        "only in the run before": comparison.only_before,
        "only in the run after": comparison.only_after,
    }
    for cause, ids in apart.items():
        if ids:
            yield f"Left out: {len(ids):,} {cause} ({_ids(ids)})."


def _ids(ids: Sequence[str]) -> str:
    return ", ".join(one_line(name, 40) for name in ids[:8]) + (", …" if len(ids) > 8 else "")


def _export_run(run: EvalRun) -> dict[str, Any]:
    keys = ("run_id", "started", "result", "model", "dataset_hash", "repeats", "partial", "rescored", "stand_in")
    return {key: getattr(run, key) for key in (*keys, "variant", "params")} | {"reused": bool(run.reused)}


def _export_figure(metric: Metric) -> dict[str, Any]:
    return {"accuracy": metric.value, "interval": metric.interval}


def _export_pair(pair: Pair) -> dict[str, Any]:
    sides = {side: {"output": case.actual, "reason": case.reason} for side, case in pair._asdict().items()}
    return {"id": pair.after.id, "input": pair.after.input, "expected": pair.after.expected, **sides}
