"""The value that a metric's reference has in a run."""

from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

from agentme_tools.evals.grading.outcomes import reaches
from agentme_tools.evals.grading.summary import f1_bounds
from agentme_tools.evals.model.labels import Labels
from agentme_tools.evals.model.results import EvalRun, ScorerInfo
from agentme_tools.evals.wording.values import as_text
from agentme_tools.files.plain_text import counted

_SIZES: dict[str, Callable[[str], int]] = {
    "words": lambda text: len(text.split()),
    "chars": len,
    "lines": lambda text: len(text.splitlines()),
}


class Measured(NamedTuple):
    value: float
    bounds: tuple[float, float] | None = None
    """Where the value would lie had every case been measured. None if every case was."""


class Unmeasured(NamedTuple):
    reason: str


def measure(reference: float | str, run: EvalRun, labels: Labels) -> Measured | Unmeasured:
    if not isinstance(reference, str):
        return Measured(reference)
    match reference.removeprefix("$").split("."):
        case ["accuracy" | "f1" as figure]:
            return _figure(figure, run, labels)
        case ["duration" | "tokens" | "cost" as total]:
            return _total(total, run)
        case ["stdout", unit]:
            outputs = [case.observation.output for case in run.cases if case.observation.error is None]
            sizes = [_SIZES[unit](as_text(output)) for output in outputs]
            return Measured(fmean(sizes)) if sizes else Unmeasured("no case gave an output")
        case ["judge", "score"]:
            return _mean(run, lambda scorer: scorer.type == "llm-judge")
        case ["judge" | "scorer", name, "score"]:
            return _mean(run, lambda scorer: scorer.name == name)
        case ["assertions" | "checks" as kind, "pass_rate"]:
            return _mean(run, lambda scorer: scorer.gate or kind == "checks", of_passes=True)
    raise ValueError(f"{reference} is no known reference")


def measure_type(reference: str, run: EvalRun, test_type: str) -> Measured | Unmeasured:
    """`$accuracy` or `$f1` of one type of a golden eval."""
    figure, (part,) = reference.removeprefix("$"), (part for part in run.types if part.name == test_type)
    value = getattr(run.summary.by_tag[test_type], figure).value
    return Unmeasured("nothing of its type was") if value is None else Measured(value, part.bounds.get(figure))


def _figure(name: str, run: EvalRun, labels: Labels) -> Measured | Unmeasured:
    summary, total = run.summary, len(run.cases)
    if (value := getattr(summary, name).value) is None:
        return Unmeasured("every case is inconclusive")
    if not summary.inconclusive:
        return Measured(value)
    accuracy_bounds = (summary.passed / total, (total - summary.failed) / total)
    return Measured(value, f1_bounds(run.cases, labels) if name == "f1" else accuracy_bounds)


def _total(name: str, run: EvalRun) -> Measured | Unmeasured:
    if lost := _lost_calls(run):
        return Unmeasured(f"the provider was unavailable for {counted(lost, 'call')}")
    if name == "duration":
        return Measured(run.duration)
    if any(case.observation.cached_replies for case in run.cases):  # or every uncached run after it would regress
        return Unmeasured("replies came from a cache, which costs nothing")
    if run.summary.tokens is None:
        return Unmeasured("no model reported its token usage")
    if (total := getattr(run.summary, name)) is None:
        return Unmeasured("the script's `prices` lack a model that was called")
    return Measured(total / run.repeats)  # or --repeats alone would be a regression


def _mean(run: EvalRun, counts: Callable[[ScorerInfo], bool], *, of_passes: bool = False) -> Measured | Unmeasured:
    scores = [score for case in run.cases for score in case.scores if counts(score.scorer)]
    values = [
        float(reaches(score.value, score.scorer.threshold)) if of_passes else score.value
        for score in scores
        if score.value is not None
    ]
    if not values:
        return Unmeasured("no scorer that it refers to gave a score")
    unknown = len(scores) - len(values) + _lost_calls(run) * len({score.scorer for score in scores})
    mean, known = fmean(values), len(values) / (len(values) + unknown)
    return Measured(mean, (mean * known, mean * known + 1 - known) if unknown else None)


def _lost_calls(run: EvalRun) -> int:
    return sum(case.observation.stop == "unavailable" for case in run.cases)
