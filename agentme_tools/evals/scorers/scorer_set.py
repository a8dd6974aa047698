"""Applying an eval's scorers to one case."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import NamedTuple

from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row, is_unfilled
from agentme_tools.evals.scorers.base import (
    DEFAULT_PASS_THRESHOLD,
    Result,
    Score,
    Scorer,
    Unavailable,
    unavailable_after,
)
from agentme_tools.evals.scorers.equals import EQUALS
from agentme_tools.evals.scorers.implied import implied_gates

_LATE = Unavailable("The case's time ran out before this scorer finished.")
_NO_EXPECTED = Unavailable("No turn has an `expected`, so nothing says what a right answer is.")
_CANCELLED = Unavailable("The scorer was cancelled.")
_UNFILLED = Scorer(
    name="expected",
    type="unfilled",
    measure=lambda *_: Unavailable("Nobody has filled it in. Write the right answer in the row, and run with --reuse."),
    description="Rows whose right answer is still to be filled in.",
    threshold=1,
    gate=True,
    weight=0,
)


class Check(NamedTuple):
    """One score to take. For one turn of a conversation, the row and the observation are those of that turn."""

    scorer: Scorer
    row: Row
    observation: Observation
    turn: int | None = None


class ScorerSet:
    def __init__(
        self, scorers: Sequence[Scorer] = (), pass_threshold: float = DEFAULT_PASS_THRESHOLD, rows: Sequence[Row] = ()
    ) -> None:
        self.configured = tuple(scorers)
        self._implied = implied_gates([row for row in rows if not scorers or row.evaluators == ()])
        self.all = (*(scorers or [EQUALS]), *self._implied.values())
        self.pass_threshold = pass_threshold
        self._by_name = {scorer.name: scorer for scorer in self.all}

    @property
    def digest(self) -> str:
        """A hash that changes when a scorer or a threshold does."""
        parts = [
            (scorer.name, scorer.type, scorer.weight, scorer.gate, scorer.threshold, scorer.definition)
            for scorer in self.all
        ]
        return _hash((self.pass_threshold, parts))

    @property
    def measures(self) -> dict[str, str]:
        """For each scorer, a hash of what decides its scores. How much they count is no part of that."""
        return {scorer.name: _hash((scorer.type, scorer.definition)) for scorer in self.all}

    @property
    def tunings(self) -> dict[str, str]:
        return {scorer.name: _hash(scorer.tuning) for scorer in self.all}

    def for_row(self, row: Row) -> tuple[Scorer, ...]:
        if self.configured and row.evaluators is None:
            return self.configured
        if self.configured and row.evaluators:
            return tuple(self._by_name[name] for name in dict.fromkeys(row.evaluators))
        return EQUALS, *(gate for key, gate in self._implied.items() if getattr(row, key) is not None)

    def checks(self, row: Row, observation: Observation) -> list[Check]:
        """The scores that a call needs. An error's text is never scored."""
        if observation.error is not None:
            return []
        if any(is_unfilled(expected) for _, expected in row.expectations):
            return [Check(_UNFILLED, row, observation)]
        scorers = self.for_row(row)
        if not row.turns:
            return [Check(scorer, row, observation) for scorer in scorers]
        numbers = [number for number, turn in enumerate(row.turns, 1) if turn.has_expected]
        if not numbers:
            numbers, scorers = [len(row.turns)], _without_expected(scorers, row)
        turns = {number: (_row_of_turn(row, number), observation.after_turn(number)) for number in numbers}
        checks = []
        for scorer in scorers:
            if scorer.reads == "run":
                checks.append(Check(scorer, row, observation))
            else:
                checks += [Check(scorer, *seen, number) for number, seen in turns.items()]
        return checks


def _row_of_turn(row: Row, number: int) -> Row:
    turn = row.turns[number - 1]
    return replace(row, input=turn.sent, expected=turn.expected)


def _without_expected(scorers: tuple[Scorer, ...], row: Row) -> tuple[Scorer, ...]:
    """Those that compare with `expected` stand aside, but only if the conversation is judged in some other way."""
    has_path = row.expected_tools is not None or row.expected_nodes is not None
    if any(scorer.reads == "output" or (has_path and scorer.reads == "run") for scorer in scorers):
        return tuple(scorer for scorer in scorers if scorer.reads != "expected")
    return tuple(
        replace(scorer, measure=lambda *_: _NO_EXPECTED) if scorer.reads == "expected" else scorer for scorer in scorers
    )


async def apply_checks(
    checks: Sequence[Check],
    deadline: float | None,
    on_result: Callable[[Check, Result], None],
    context_for: Callable[[Check], AbstractContextManager[object]] = nullcontext,
) -> None:
    """Pass on each result as it comes. A scorer that raises or outlasts `deadline` (monotonic) is unavailable."""
    pending: dict[asyncio.Task[Result], Check] = {}
    try:
        for check in checks:
            with context_for(check):  # a task takes it along
                started = _start(check, deadline)
            if isinstance(started, asyncio.Task):
                pending[started] = check
            else:
                on_result(check, started)
        while pending:
            left = None if deadline is None else max(deadline - time.monotonic(), 0)
            done, _ = await asyncio.wait(pending, timeout=left, return_when=asyncio.FIRST_COMPLETED)
            if not done and not left:
                break
            for task in done:
                on_result(pending.pop(task), _CANCELLED if task.cancelled() else task.result())
    finally:
        # Not awaited: a scorer that ignores its cancellation must not hold the case.
        for task in pending:
            task.cancel()
    for check in pending.values():
        on_result(check, _LATE)


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _start(check: Check, deadline: float | None) -> Result | asyncio.Task[Result]:
    try:
        result = check.scorer.measure(check.row, check.observation, deadline)
    except Exception as error:
        return unavailable_after(error, "The scorer")
    return result if isinstance(result, Score | Unavailable) else asyncio.create_task(_finish(result))


async def _finish(pending: Awaitable[Result]) -> Result:
    try:
        return await pending
    except (asyncio.CancelledError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # sys.exit() and pytest.fail() are no Exception
        return unavailable_after(error, "The scorer")
