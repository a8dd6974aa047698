"""The result of a case and of a whole run: all that reports, history and comparisons need."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from agentme_tools.conventions import FindingLevel
from agentme_tools.errors import ExitStatus
from agentme_tools.evals.model.observation import Observation

REPORT_NAME = "eval-report.md"

Outcome = Literal["passed", "failed", "inconclusive"]
Status = Literal["PASS", "FAIL", "INCONCLUSIVE"]
Result = Literal["PASS", "FAIL", "INCONCLUSIVE", "PARTIAL"]


@dataclass(frozen=True, slots=True, kw_only=True)
class ScorerInfo:
    """How one scorer counts towards a case's outcome."""

    name: str
    type: str
    description: str = ""
    gate: bool = False
    weight: float = 1.0
    threshold: float = 1.0


@dataclass(frozen=True, slots=True)
class CaseScore:
    scorer: ScorerInfo
    value: float | None
    """None when the score is unavailable; `reason` then says why."""
    reason: str
    details: Any = None


@dataclass(frozen=True, slots=True, kw_only=True)
class TurnResult:
    """One turn of a conversation that the scorers of output judged."""

    number: int
    """From 1, as in the transcript."""
    expected: Any
    output: Any
    scores: tuple[CaseScore, ...]
    outcome: Outcome


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseResult:
    """One call of the target on one row. With repeats, several results share an `id`."""

    id: str
    repeat: int = 1
    input: Any
    expected: Any
    tags: tuple[str, ...] = ()
    observation: Observation
    scores: tuple[CaseScore, ...] = ()
    """One for each scorer. Of a scorer that judged several turns, its worst."""
    turns: tuple[TurnResult, ...] = ()
    mean: float | None = None
    """The weighted mean of the available scores."""
    outcome: Outcome
    reason: str = ""
    """Why the case did not pass."""
    failed_gates: tuple[str, ...] = ()

    @property
    def actual(self) -> Any:
        """The output that `expected` is about: in a conversation, that of the last turn that was judged."""
        return self.turns[-1].output if self.turns else self.observation.output


@dataclass(frozen=True, slots=True)
class Metric:
    value: float | None
    """None when nothing was measured."""
    interval: tuple[float, float] | None = None
    threshold: float | None = None
    status: Status | None = None
    """None without a threshold."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ScorerSummary:
    scorer: ScorerInfo
    mean: float | None
    judged: int
    """The results that it scored, which `mean` is over."""
    reached: int
    """Those of them at or above its threshold."""
    unavailable: int


@dataclass(frozen=True, slots=True)
class Confusion:
    expected: str
    predicted: str | None
    """None for a case with no output, or with one that is no label."""
    count: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    samples: int
    """Distinct cases. The three counts below are of results, so with repeats they add up to more."""
    passed: int
    failed: int
    inconclusive: int
    accuracy: Metric
    f1: Metric
    precision: Metric
    recall: Metric
    mean_score: Metric
    labels: tuple[str, ...] = ()
    """Empty when `expected` values are no labels, so that every case is expected to pass."""
    positive_label: str | None = None
    confusion: tuple[Confusion, ...] = ()
    """Every cell that occurs, the diagonal included, the commonest first."""
    scorers: tuple[ScorerSummary, ...] = ()
    verdicts: Mapping[str, Mapping[FindingLevel, int]] = field(default_factory=dict)
    """For each judge node, its count of verdicts at each level."""
    flipped: tuple[str, ...] = ()
    """The cases that passed in one repeat and failed in another."""
    pass_every: Metric | None = None
    """With k repeats, pass^k: the share of cases that passed in all of them."""
    pass_any: Metric | None = None
    """With k repeats, pass@k: the share of cases that passed in at least one."""
    by_tag: Mapping[str, "Summary"] = field(default_factory=dict)
    """The same figures for the cases of each tag. Their statuses count towards the run's result."""
    tokens: int | None = None
    cost: float | None = None
    """With `tokens`, the target's."""
    judge_tokens: int | None = None
    judge_cost: float | None = None
    """With `judge_tokens`, that of the models which the scorers called."""

    def with_usage_of(self, whole: "Summary") -> "Summary":
        """These figures, with the tokens and cost of all the calls that they are a part of."""
        used = ("tokens", "cost", "judge_tokens", "judge_cost")
        return replace(self, **{name: getattr(whole, name) for name in used})


@dataclass(frozen=True, slots=True)
class Reused:
    """How much a run took from the saved runs."""

    calls: int
    scores: int


@dataclass(frozen=True, slots=True)
class Convergence:
    points: tuple[tuple[int, float, float], ...]
    """A number of samples, with the accuracy and the F1 of that many."""
    window: int
    accuracy_change: float
    """In percentage points, over the last `window` samples."""
    f1_change: float
    is_stable: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class TypeResult:
    """One type of test of a golden eval. Its figures are in the summary's `by_tag`, under its name."""

    name: str
    result: Result
    cases: tuple[CaseResult, ...]
    """What it counts: entries, or groups. Where outputs were compared, `observation.output` lists them."""
    convergence: Convergence | None = None
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """With inconclusive cases, how low and how high `accuracy` and `f1` could be."""
    approach: str | None = None
    """How outputs were compared with each other, if they were."""
    repeat_count: int | None = None
    skipped: tuple[str, ...] = ()
    """A sentence on each group that had too few entries."""


@dataclass(frozen=True, slots=True, kw_only=True)
class EvalRun:
    """A finished run of an eval."""

    name: str
    """The eval's folder name, such as `eval-basic`. That of a golden eval starts with its component and a slash."""
    result: Result
    summary: Summary
    cases: tuple[CaseResult, ...]
    started: str
    """ISO 8601, in UTC."""
    duration: float
    """Wall seconds spent on the cases, over all sittings of a resumed run."""
    script: str
    dataset: str = "dataset/"
    dataset_hash: str = ""
    dataset_size: int = 0
    pass_threshold: float = 0.7
    repeats: int = 1
    model: str | None = None
    stand_in: bool = False
    partial: bool = False
    only_narrowed: bool = False
    """It is partial through `--groups` or `--human-review` alone. The standard counts such a run as a success."""
    rescored: bool = False
    reused: Reused | None = None
    """Set in a run with `--reuse`."""
    variant: str | None = None
    trial: bool = False
    """Whether the variant was asked for by name. Such a run never moves a baseline."""
    params: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """Plain sentences about the files that were read and from the metric history, such as a regression."""
    types: tuple[TypeResult, ...] = ()
    reviews: Mapping[str, str] = field(default_factory=dict)
    """For each entry of a golden dataset that a person reviews, the instructions."""
    run_id: str = ""
    experiment: str = ""
    experiment_id: str = ""
    tracking_uri: str = ""
    """Without any password."""

    @property
    def exit_status(self) -> ExitStatus:
        """The status of a run that enforces its thresholds."""
        if self.result == "PARTIAL" and self.only_narrowed:
            return ExitStatus.OK
        return {"PASS": ExitStatus.OK, "FAIL": ExitStatus.FAILED}.get(self.result, ExitStatus.INCONCLUSIVE)


def group_by_case(results: Iterable[CaseResult]) -> dict[str, list[CaseResult]]:
    """The repeats of each case, in dataset order."""
    groups: dict[str, list[CaseResult]] = {}
    for result in results:
        groups.setdefault(result.id, []).append(result)
    return groups


def worst_outcome(repeats: Iterable[CaseResult]) -> Outcome:
    """One outcome for the repeats of a case: it passed only if every one of them did."""
    outcomes = {result.outcome for result in repeats}
    return "failed" if "failed" in outcomes else "inconclusive" if "inconclusive" in outcomes else "passed"
