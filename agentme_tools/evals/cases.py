"""A run's cases, and the result that the saved call and scores of each amount to."""

from collections.abc import Sequence
from typing import NamedTuple

from agentme_tools.evals.dataset import Dataset, Row
from agentme_tools.evals.journal.file import Key, SavedCall
from agentme_tools.evals.outcomes import decide, weighted_mean
from agentme_tools.evals.results import CaseResult, CaseScore, ScorerInfo
from agentme_tools.evals.scorers import Scorer, ScorerSet


class Case(NamedTuple):
    """One repeat of one row."""

    position: int
    row: Row
    repeat: int
    input_hash: str

    @property
    def key(self) -> Key:
        return self.row.id, self.repeat


def list_cases(dataset: Dataset, rows: Sequence[Row], repeats: int) -> list[Case]:
    pairs = ((row, repeat) for row in rows for repeat in range(1, repeats + 1))
    return [Case(position, row, repeat, dataset.input_digest(row)) for position, (row, repeat) in enumerate(pairs, 1)]


def missing_scorers(case: Case, call: SavedCall, scorers: ScorerSet) -> list[Scorer]:
    """Those that have yet to see this call. An error's text is never scored."""
    if call.observation.error is not None:
        return []
    return [scorer for scorer in scorers.for_row(case.row) if scorer.name not in call.scores]


def result_of(case: Case, call: SavedCall | None, scorers: ScorerSet) -> CaseResult | None:
    """None while the call or one of its scores is missing."""
    if call is None or missing_scorers(case, call, scorers):
        return None
    applied = scorers.for_row(case.row) if call.observation.error is None else ()
    scores = tuple(CaseScore(_describe(scorer), *call.scores[scorer.name]) for scorer in applied)
    decision = decide(call.observation, scores, scorers.pass_threshold)
    return CaseResult(
        id=case.row.id,
        repeat=case.repeat,
        input=case.row.input,
        expected=case.row.expected,
        observation=call.observation,
        scores=scores,
        mean=weighted_mean(scores),
        outcome=decision.outcome,
        reason=decision.reason,
        failed_gates=decision.failed_gates,
    )


def _describe(scorer: Scorer) -> ScorerInfo:
    return ScorerInfo(
        name=scorer.name,
        type=scorer.type,
        description=scorer.description,
        gate=scorer.gate,
        weight=scorer.weight,
        threshold=scorer.threshold,
    )
