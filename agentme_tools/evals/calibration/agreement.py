"""The figures of a judge's agreement with a person."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.calibration.judged import JudgedRun, judge_passes, judged_run
from agentme_tools.evals.calibration.sheet import Label, labels_on, read_sheet
from agentme_tools.evals.compare.finding import read_one_run
from agentme_tools.evals.grading.statistics import Interval, cohens_kappa, wilson_interval
from agentme_tools.evals.model.results import CaseResult, CaseScore, ScorerInfo
from agentme_tools.files.plain_text import shown_path


class Share(NamedTuple):
    cases: int
    out_of: int

    @property
    def value(self) -> float | None:
        return self.cases / self.out_of if self.out_of else None

    @property
    def interval(self) -> Interval | None:
        return wilson_interval(self.cases / self.out_of, self.out_of) if self.out_of else None


class Disagreement(NamedTuple):
    case: CaseResult
    score: CaseScore
    person_passes: bool


@dataclass(frozen=True, kw_only=True)
class JudgeAgreement:
    judge: ScorerInfo
    agreement: Share
    kappa: float | None
    false_passes: Share
    """Of the cases that the person failed, those that the judge passed."""
    false_fails: Share
    disagreements: list[Disagreement]
    unscored: list[str]
    """The ids of the cases that have a label, but no score of this judge."""


@dataclass(frozen=True, kw_only=True)
class Calibration:
    judged: JudgedRun
    judges: list[JudgeAgreement]
    unlabelled: list[str]
    stale: list[str]
    """The ids of the cases whose label is about another output, and so is left out."""


def calibrate(name: str, sheet: Path, choice: str | None, folder: Path) -> Calibration:
    """Compare the judges of an eval's run, by default its last whole one, with the labels on a sheet."""
    records = read_sheet(sheet)
    judged = judged_run(read_one_run(name, choice, folder))
    filled = [label for label in labels_on(sheet, records, judged) if label.passes]
    if not filled:
        raise AgentmeError(f"{shown_path(sheet)} has no labels yet. Write pass or fail in its column `label`.")
    if not (current := [label for label in filled if not label.is_stale]):
        raise AgentmeError(
            f"The labels in {shown_path(sheet)} are about other outputs than those of run {judged.run.run_id}. "
            "Name the run that the sheet was written from with --run, or write a new sheet."
        )
    labelled = {label.case.id for label in filled}
    return Calibration(
        judged=judged,
        judges=[_agreement_of(judge, current) for judge in judged.judges],
        unlabelled=[case_id for case_id in judged.cases if case_id not in labelled],
        stale=[label.case.id for label in filled if label.is_stale],
    )


def _agreement_of(judge: ScorerInfo, labels: Sequence[Label]) -> JudgeAgreement:
    pairs: Counter[tuple[bool, bool]] = Counter()
    disagreements, unscored = [], []
    for case, passes, _ in labels:
        if (person := passes.get(judge.name)) is None:
            continue
        score = next((score for score in case.scores if score.scorer.name == judge.name), None)
        if score is None or (verdict := judge_passes(score)) is None:
            unscored.append(case.id)
            continue
        pairs[person, verdict] += 1
        if person != verdict:
            disagreements.append(Disagreement(case, score, person))
    return JudgeAgreement(
        judge=judge,
        agreement=Share(pairs[True, True] + pairs[False, False], pairs.total()),
        kappa=cohens_kappa(pairs),
        false_passes=Share(pairs[False, True], pairs[False, True] + pairs[False, False]),
        false_fails=Share(pairs[True, False], pairs[True, False] + pairs[True, True]),
        disagreements=disagreements,
        unscored=unscored,
    )
