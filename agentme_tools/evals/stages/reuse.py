"""`--reuse`: taking from the saved runs every call and score that still holds for the rows as they are now."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.faults import show
from agentme_tools.evals.model.row import Case, Key
from agentme_tools.evals.running.case_results import score_key
from agentme_tools.evals.scorers.scorer_set import Check
from agentme_tools.evals.stages.setup import Setup
from agentme_tools.evals.storage.journal.file import Header, Journal, SavedCall, read_header


class _Saved(NamedTuple):
    age: int
    journal: Journal
    row_id: str
    call: SavedCall


def read_journals(paths: Iterable[Path], header: Header, notices: list[str]) -> Iterator[Journal]:
    """Those of the same target. If there is none, `notices` gets what sets the last run apart."""
    differences, found = [], False
    for path in paths:
        try:
            saved = read_header(path).target
        except AgentmeError as error:
            notices.append(f"{error} It was left out.")
            continue
        if name := next(
            (name for name in {**header.target, **saved} if saved.get(name) != header.target.get(name)), None
        ):
            differences.append(f"`{name}` was {show(saved.get(name))} and is now {show(header.target.get(name))}")
        else:
            found = True
            yield Journal.load(path)
    if differences and not found:
        notices.append(f"No saved run is of this target: {differences[0]}.")


def reusable_calls(
    journals: Iterable[Journal], cases: Sequence[Case], header: Header, setup: Setup
) -> dict[Key, SavedCall]:
    """For each case, the newest call that was sent the same, with its scores that still hold. Pass the newest first.

    Calls are found by what they were sent, since a row without an id gets another whenever a row is put before it.
    """
    by_input: dict[tuple[str, int], list[_Saved]] = {}
    for age, journal in enumerate(journals):
        for (row_id, repeat), call in journal.calls.items():
            if call.observation.stop != "unavailable":
                by_input.setdefault((call.input_hash, repeat), []).append(_Saved(age, journal, row_id, call))
    calls = {}
    for case in cases:
        # A target that takes `row` sees the id too.
        by_row = (saved for saved in by_input.get((case.row_hash, case.repeat), ()) if saved.row_id == case.row.id)
        found = [*by_input.get((case.input_hash, case.repeat), ()), *by_row]
        if found:
            found.sort(key=lambda saved: (saved.age, saved.row_id != case.row.id))
            calls[case.key] = _with_scores(case, found[0].call, found, header, setup)
    return calls


def _with_scores(case: Case, call: SavedCall, found: list[_Saved], header: Header, setup: Setup) -> SavedCall:
    """The call with each score that any saved run gave this very output, by the same scorer, for the same row."""
    digests = setup.dataset.scoring_digests(case.row)
    scores = {}
    for check in setup.scorers.checks(case.row, call.observation):
        key = score_key(check)
        for saved in found:
            score = saved.call.scores.get(key)
            if score is None or score.value is None or not _is_same_scorer(key.scorer, saved.journal.header, header):
                continue
            same_row = saved.journal.header.dataset == header.dataset and saved.row_id == case.row.id
            before = saved.journal.row_hashes.get(saved.row_id, [])
            if (same_row or _sees_the_same(check, before, digests)) and saved.call.observation == call.observation:
                scores[key] = score
                break
    return replace(call, scores=scores)


def _is_same_scorer(name: str, before: Header, now: Header) -> bool:
    tuning = now.tunings.get(name)
    return before.measures.get(name) == now.measures.get(name) and before.tunings.get(name, tuning) == tuning


def _sees_the_same(check: Check, before: list[str], now: list[str]) -> bool:
    """Of a row, a model's judge sees only the input and the `expected` of its turn. Others may read all of it."""
    if not check.scorer.uses_model:
        return before[:1] == now[:1]
    turns = slice(check.turn, check.turn + 1) if check.turn else slice(1, None)
    return before[turns] == now[turns]
