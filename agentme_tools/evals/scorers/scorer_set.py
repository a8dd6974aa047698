"""Applying an eval's scorers to one case."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Sequence

from agentme_tools.evals.dataset import Row
from agentme_tools.evals.faults import describe_error
from agentme_tools.evals.observation import Observation
from agentme_tools.evals.scorers.base import DEFAULT_PASS_THRESHOLD, Result, Score, Scorer, Unavailable
from agentme_tools.evals.scorers.equals import EQUALS

_LATE = Unavailable("The case's time ran out before this scorer finished.")


class ScorerSet:
    def __init__(self, scorers: Sequence[Scorer] = (), pass_threshold: float = DEFAULT_PASS_THRESHOLD) -> None:
        self.all = tuple(scorers) or (EQUALS,)
        self.pass_threshold = pass_threshold
        self._by_name = {scorer.name: scorer for scorer in self.all}

    @property
    def digest(self) -> str:
        """A hash that changes when a scorer or a threshold does."""
        parts = [(each.name, each.type, each.weight, each.gate, each.threshold, each.definition) for each in self.all]
        return hashlib.sha256(ascii((self.pass_threshold, parts)).encode()).hexdigest()[:16]

    def for_row(self, row: Row) -> tuple[Scorer, ...]:
        if row.evaluators is None:
            return self.all
        return tuple(self._by_name[name] for name in dict.fromkeys(row.evaluators)) or (EQUALS,)

    async def score(
        self, row: Row, observation: Observation, deadline: float | None = None
    ) -> list[tuple[Scorer, Result]]:
        """Each scorer's result. One that raises or outlasts `deadline`, a `time.monotonic()`, is unavailable."""
        scorers = self.for_row(row)
        started = [_start(scorer, row, observation, deadline) for scorer in scorers]
        if tasks := [each for each in started if isinstance(each, asyncio.Task)]:
            try:
                await asyncio.wait(tasks, timeout=None if deadline is None else max(deadline - time.monotonic(), 0))
            finally:
                # Not awaited: a scorer that ignores its cancellation must not hold the case.
                for task in tasks:
                    task.cancel()
        return [(scorer, _result(each)) for scorer, each in zip(scorers, started, strict=True)]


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


def _result(started: Result | asyncio.Task[Result]) -> Result:
    if not isinstance(started, asyncio.Task):
        return started
    if not started.done():
        return _LATE
    return Unavailable("The scorer was cancelled.") if started.cancelled() else started.result()


def _crashed(error: BaseException) -> Unavailable:
    return Unavailable(f"The scorer raised {describe_error(error)}")
