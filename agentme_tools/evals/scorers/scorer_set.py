"""Applying an eval's scorers to one case."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Sequence

from agentme_tools.evals.model.faults import describe_error
from agentme_tools.evals.model.observation import Observation
from agentme_tools.evals.model.row import Row
from agentme_tools.evals.scorers.base import DEFAULT_PASS_THRESHOLD, Result, Score, Scorer, Unavailable
from agentme_tools.evals.scorers.equals import EQUALS

_LATE = Unavailable("The case's time ran out before this scorer finished.")
_CANCELLED = Unavailable("The scorer was cancelled.")


class ScorerSet:
    def __init__(self, scorers: Sequence[Scorer] = (), pass_threshold: float = DEFAULT_PASS_THRESHOLD) -> None:
        self.all = tuple(scorers) or (EQUALS,)
        self.pass_threshold = pass_threshold
        self._by_name = {scorer.name: scorer for scorer in self.all}

    @property
    def digest(self) -> str:
        """A hash that changes when a scorer or a threshold does."""
        parts = [(each.name, each.type, each.weight, each.gate, each.threshold, each.definition) for each in self.all]
        return _hash((self.pass_threshold, parts))

    @property
    def measures(self) -> dict[str, str]:
        """For each scorer, a hash of what decides its scores. How much they count is no part of that."""
        return {each.name: _hash((each.type, each.definition)) for each in self.all}

    def for_row(self, row: Row) -> tuple[Scorer, ...]:
        if row.evaluators is None:
            return self.all
        return tuple(self._by_name[name] for name in dict.fromkeys(row.evaluators)) or (EQUALS,)


async def apply_scorers(
    scorers: Sequence[Scorer],
    row: Row,
    observation: Observation,
    deadline: float | None,
    on_result: Callable[[Scorer, Result], None],
) -> None:
    """Pass on each result as it comes. A scorer that raises or outlasts `deadline` (monotonic) is unavailable."""
    pending: dict[asyncio.Task[Result], Scorer] = {}
    try:
        for scorer in scorers:
            started = _start(scorer, row, observation, deadline)
            if isinstance(started, asyncio.Task):
                pending[started] = scorer
            else:
                on_result(scorer, started)
        while pending:
            left = None if deadline is None else max(deadline - time.monotonic(), 0)
            done, _ = await asyncio.wait(pending, timeout=left, return_when=asyncio.FIRST_COMPLETED)
            if not done:
                break
            for task in done:
                on_result(pending.pop(task), _CANCELLED if task.cancelled() else task.result())
    finally:
        # Not awaited: a scorer that ignores its cancellation must not hold the case.
        for task in pending:
            task.cancel()
    for scorer in pending.values():
        on_result(scorer, _LATE)


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _start(scorer: Scorer, row: Row, observation: Observation, deadline: float | None) -> Result | asyncio.Task[Result]:
    try:
        result = scorer.measure(row, observation, deadline)
    except Exception as error:
        return _crashed(error)
    return result if isinstance(result, Score | Unavailable) else asyncio.create_task(_finish(result))


async def _finish(pending: Awaitable[Result]) -> Result:
    try:
        return await pending
    except (asyncio.CancelledError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # sys.exit() and pytest.fail() are no Exception
        return _crashed(error)


def _crashed(error: BaseException) -> Unavailable:
    return Unavailable(f"The scorer raised {describe_error(error)}")
