"""One case from start to finish: call the target, retry what is transient, score, and journal each step."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from agentme_tools.evals.inputs.settings import Settings
from agentme_tools.evals.model.observation import Observation, Stop
from agentme_tools.evals.model.plain_data import plain_data
from agentme_tools.evals.model.results import CaseResult
from agentme_tools.evals.model.row import Case
from agentme_tools.evals.resilience.transient import Backoff, is_transient
from agentme_tools.evals.running.capture import Capture, cost_of
from agentme_tools.evals.running.case_results import missing_checks, result_of, score_key
from agentme_tools.evals.running.importing import describe_failure
from agentme_tools.evals.running.scheduler import Slot
from agentme_tools.evals.running.target import Answer, NeedsAsyncError, Target
from agentme_tools.evals.scorers import Score, ScorerSet, Unavailable
from agentme_tools.evals.scorers.scorer_set import Check, apply_checks
from agentme_tools.evals.storage.journal.file import Journal, SavedScore
from agentme_tools.evals.storage.mlflow.tracing import CaseTrace, Tracing
from agentme_tools.files.plain_text import counted
from agentme_tools.runtime.runs.routing import capture_verdicts

_LIMIT_ERRORS = {"GraphRecursionError", "ModelCallLimitExceededError", "ToolCallLimitExceededError"}


@dataclass
class _Attempt:
    trace: CaseTrace
    capture: Capture = field(default_factory=Capture)
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    outcome: Answer | BaseException | None = None
    """None for as long as the target hasn't come back."""


class CaseRunner:
    def __init__(
        self, settings: Settings, target: Target | None, scorers: ScorerSet, journal: Journal, tracing: Tracing
    ) -> None:
        self._settings, self._target, self._scorers = settings, target, scorers
        self._journal, self._tracing = journal, tracing
        self._clock_zero = time.monotonic() - journal.elapsed
        self._attempts: dict[int, list[_Attempt]] = {}

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._clock_zero

    async def run(self, slot: Slot) -> CaseResult:
        await self._tracing.keep_pace()
        case, started = slot.case, time.monotonic() - slot.lost

        def deadline() -> float:
            return started + slot.lost + self._settings.timeout

        if case.key not in self._journal.calls:
            observation = await self._call(case, deadline)
            _stop_if_abandoned(slot)
            self._save_call(case, observation)
        call = self._journal.calls[case.key]
        if missing := missing_checks(case, call, self._scorers):

            def save(check: Check, result: Score | Unavailable) -> None:
                _stop_if_abandoned(slot)
                self._journal.add_score(case.key, score_key(check), _as_saved(result))

            await apply_checks(missing, deadline(), save)
        return self._result(case)

    def give_up(self, case: Case) -> CaseResult:
        cause = "blocked the event loop past the deadline; an async function must not make a blocking call"
        if case.key not in self._journal.calls:
            attempts = self._attempts.get(case.position) or [_Attempt(CaseTrace())]
            self._save_call(case, self._observe(attempts, "timeout", error=f"timed out: the target {cause}"))
        for check in missing_checks(case, self._journal.calls[case.key], self._scorers):
            self._journal.add_score(case.key, score_key(check), SavedScore(None, f"A scorer {cause}.", None))
        return self._result(case)

    def _save_call(self, case: Case, observation: Observation) -> None:
        self._journal.add_call(case.key, case.input_hash, observation, self.elapsed)
        self._attempts.pop(case.position, None)

    def _result(self, case: Case) -> CaseResult:
        result = result_of(case, self._journal.calls[case.key], self._scorers)
        assert result is not None
        return result

    async def _call(self, case: Case, deadline: Callable[[], float]) -> Observation:
        attempts: list[_Attempt] = []
        self._attempts[case.position] = attempts
        backoff = Backoff(deadline(), self._settings.retries)
        while True:
            attempt = _Attempt(self._tracing.new_trace(case))
            attempts.append(attempt)
            task = asyncio.create_task(self._attempt(case, attempt))
            try:
                # Not wait_for(), which would wait for a target that ignores its cancellation.
                while not task.done() and (left := deadline() - time.monotonic()) > 0:
                    await asyncio.wait([task], timeout=left)
            finally:
                attempt.capture.abandoned = task.cancel()
            outcome = attempt.outcome
            if isinstance(outcome, KeyboardInterrupt):
                raise outcome
            if outcome is None or (attempt.ended or 0) > deadline():
                return self._timed_out(attempts)
            if isinstance(outcome, Answer):
                return self._observe(attempts, _how_it_stopped(outcome, attempt.capture), outcome)
            if isinstance(outcome, NeedsAsyncError):
                continue
            if not is_transient(outcome):
                stop: Stop = "limit" if type(outcome).__name__ in _LIMIT_ERRORS else "error"
                return self._observe(attempts, stop, error=f"the target raised {describe_failure(outcome)}")
            if (delay := backoff.delay_after(outcome)) is None:
                return self._unavailable(attempts, describe_failure(outcome))
            await asyncio.sleep(delay)

    async def _attempt(self, case: Case, attempt: _Attempt) -> None:
        assert self._target is not None
        try:
            with attempt.trace.recording(), attempt.capture.watching(), capture_verdicts(attempt.capture.note_verdict):
                attempt.outcome = await self._target.answer(case.row.input, attempt.capture)
                attempt.ended = time.monotonic()
                attempt.trace.set_output(attempt.outcome.output)
        except BaseException as error:  # sys.exit(0) in a target is a failed case, not a passed eval
            attempt.outcome, attempt.ended = error, time.monotonic()

    def _timed_out(self, attempts: list[_Attempt]) -> Observation:
        limit = f"{self._settings.timeout:g} s"
        earlier = (attempt.outcome for attempt in reversed(attempts[:-1]))
        if trouble := next((each for each in earlier if isinstance(each, BaseException) and is_transient(each)), None):
            return self._unavailable(attempts, f"{limit} ran out after {describe_failure(trouble)}")
        if attempts[-1].capture.client_is_retrying:
            return self._unavailable(attempts, f"its client was still retrying a request after {limit}")
        return self._observe(attempts, "timeout", error=f"timed out after {limit}")

    def _unavailable(self, attempts: list[_Attempt], cause: str) -> Observation:
        error = f"the provider was unavailable in {counted(len(attempts), 'attempt')}: {cause}"
        return self._observe(attempts, "unavailable", error=error)

    def _observe(
        self, attempts: list[_Attempt], stop: Stop, answer: Answer | None = None, error: str | None = None
    ) -> Observation:
        """The last attempt, with the tokens of all: those were paid for too."""
        last = attempts[-1]
        last.trace.end_open_spans()
        usage = [entry for attempt in attempts for entry in attempt.capture.usage]
        return Observation(
            output=answer.output if answer else None,
            nodes=last.capture.nodes,
            tools=last.capture.tools,
            input_tokens=sum(entry.input_tokens for entry in usage) if usage else None,
            output_tokens=sum(entry.output_tokens for entry in usage) if usage else None,
            cost=cost_of(usage, self._settings.prices or {}),
            duration=(last.ended or time.monotonic()) - last.started,
            stop=stop,
            error=answer.error if answer else error,
            verdicts=last.capture.verdicts,
            models=tuple(last.capture.models),
            attempts=len(attempts),
            trace_id=last.trace.trace_id,
        )


def _how_it_stopped(answer: Answer, capture: Capture) -> Stop:
    if answer.interrupted or capture.interrupted:
        return "interrupt"
    return "limit" if capture.ended_at_limit else "error" if answer.error else "completed"


def _stop_if_abandoned(slot: Slot) -> None:
    if slot.abandoned.is_set():
        raise asyncio.CancelledError


def _as_saved(result: Score | Unavailable) -> SavedScore:
    if isinstance(result, Unavailable):
        return SavedScore(None, str(result.reason), None)
    try:
        details = plain_data(result.details)
    except Exception as error:
        details = {"error": f"The details can't be saved as JSON: {error}"}
    return SavedScore(result.value, result.reason, details)
