"""The MLflow metrics of a case and of a run."""

from collections.abc import Iterator

from agentme_tools.evals.model.results import CaseResult, EvalRun
from agentme_tools.evals.storage.mlflow.saved_runs import COUNTS, FIGURES
from agentme_tools.runtime.verdicts.metrics import MetricRow, VerdictCounter, clean_name


def case_rows(position: int, case: CaseResult) -> Iterator[MetricRow]:
    """What wasn't measured has no row."""
    if case.outcome != "inconclusive":
        yield MetricRow("case.passed", float(case.outcome == "passed"), position)
    if case.mean is not None:
        yield MetricRow("case.score", case.mean, position)
    for score in case.scores:
        if score.value is not None:
            yield MetricRow(clean_name(f"case.scorer.{score.scorer.name}"), score.value, position)


def series_rows(run: EvalRun) -> Iterator[MetricRow]:
    counter = VerdictCounter()
    for position, case in enumerate(run.cases, 1):
        yield from case_rows(position, case)
        for verdict in case.observation.verdicts:
            findings = [finding["level"] for finding in verdict.findings]
            yield from counter.count(verdict.node, verdict.level, findings).rows()


def total_rows(run: EvalRun) -> list[MetricRow]:
    summary = run.summary
    totals = {name: getattr(summary, name) for name in (*COUNTS, "tokens", "cost", "judge_tokens", "judge_cost")}
    totals["duration"] = run.duration
    figures = {name: getattr(summary, name) for name in FIGURES}
    if summary.pass_every and summary.pass_any:
        figures |= {"pass_hat_k": summary.pass_every, "pass_at_k": summary.pass_any}
    figures |= {clean_name(f"tag.{tag}.accuracy"): part.accuracy for tag, part in summary.by_tag.items()}
    for part in run.types:
        own = summary.by_tag[part.name]
        figures |= {f"{part.name}_{name}": getattr(own, name) for name in ("accuracy", "f1", "precision", "recall")}
        totals |= {"repeat_count": part.repeat_count} if part.repeat_count else {}
    for name, metric in figures.items():
        totals[name] = metric.value
        totals[f"{name}.ci_low"], totals[f"{name}.ci_high"] = metric.interval or (None, None)
    totals |= {clean_name(f"scorer.{entry.scorer.name}"): entry.mean for entry in summary.scorers}
    return [MetricRow(name, value, 0) for name, value in totals.items() if value is not None]
