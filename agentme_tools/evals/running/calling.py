"""One case from start to finish: call the target, retry what is transient, score, and journal each step."""

import asyncio
import time
from collections.abc import Callable, Collection

from agentme_tools.evals.inputs.settings import Settings
from agentme_tools.evals.model.observation import Observation, Stop
from agentme_tools.evals.model.plain_data import plain_data
from agentme_tools.evals.model.results import CaseResult
from agentme_tools.evals.model.row import Case
from agentme_tools.evals.resilience.accounts import AccountError, account_problem
from agentme_tools.evals.resilience.transient import Backoff, is_transient
from agentme_tools.evals.running.caches import CacheUse, wrap_cache_classes
from agentme_tools.evals.running.capture import Capture
from agentme_tools.evals.running.case_results import missing_checks, result_of, score_key
from agentme_tools.evals.running.conversation import Conversation
from agentme_tools.evals.running.given_tools import GivenTools
from agentme_tools.evals.running.importing import describe_failure
from agentme_tools.evals.running.scheduler import Slot
from agentme_tools.evals.running.targets.base import NeedsAsyncError, Target
from agentme_tools.evals.running.usage import UsageMeter, cost_of
from agentme_tools.evals.scorers import Score, ScorerSet, Unavailable
from agentme_tools.evals.scorers.base import AccountRefused
from agentme_tools.evals.scorers.scorer_set import Check, apply_checks
from agentme_tools.evals.storage.journal.file import Journal, SavedScore
from agentme_tools.evals.storage.mlflow.tracing import CaseTrace, Tracing
from agentme_tools.files.plain_text import counted
from agentme_tools.runtime.runs.routing import capture_verdicts

_LIMIT_ERRORS = {"GraphRecursionError", "ModelCallLimitExceededError", "ToolCallLimitExceededError"}


class _Attempt:
    def __init__(self, case: Case, trace: CaseTrace, *, bypass_caches: bool = False) -> None:
        self.trace, self.capture, self.caches = trace, Capture(), CacheUse(bypass_caches)
        self.conversation = Conversation(case.row, self.capture)
        self.started = time.monotonic()
        self.ended: float | None = None
        """None for as long as the target hasn't come back."""
        self.raised: BaseException | None = None


class CaseRunner:
    def __init__(
        self,
        settings: Settings,
        target: Target | None,
        scorers: ScorerSet,
        journal: Journal,
        tracing: Tracing,
        repeated: Collection[str],
    ) -> None:
        """`repeated` are the ids of the rows that run more than once, which no cache may answer."""
        self._repeated, self._given_tools = repeated, target.given_tools if target else GivenTools()
        self._settings, self._target, self._scorers = settings, target, scorers
        self._journal, self._tracing = journal, tracing
        self._clock_zero = time.monotonic() - journal.elapsed
        self._attempts: dict[int, list[_Attempt]] = {}
        wrap_cache_classes()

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
            await self._score(slot, missing, deadline())
        return self._result(case)

    async def _score(self, slot: Slot, checks: list[Check], deadline: float) -> None:
        case, meters = slot.case, {score_key(check): UsageMeter() for check in checks}
        refusals: list[AccountError] = []

        def save(check: Check, result: Score | Unavailable) -> None:
            _stop_if_abandoned(slot)
            if isinstance(result, AccountRefused):
                refusals.append(AccountError(f"the scorer `{check.scorer.name}`", result.reason))
                return
            meter = meters[score_key(check)]
            cost = cost_of(meter.usage, self._settings.prices or {})
            self._journal.add_score(case.key, score_key(check), _as_saved(result, meter.tokens, cost))

        with self._given_tools.answering(), CacheUse(case.row.id in self._repeated).watching():
            await apply_checks(checks, deadline, save, lambda check: meters[score_key(check)].watching())
        if refusals:
            raise refusals[0]

    def give_up(self, case: Case) -> CaseResult:
        cause = "blocked the event loop past the deadline; an async function must not make a blocking call"
        if case.key not in self._journal.calls:
            attempts = self._attempts.get(case.position) or [_Attempt(case, CaseTrace())]
            self._save_call(case, self._observe(attempts, "timeout", f"timed out: the target {cause}"))
        for check in missing_checks(case, self._journal.calls[case.key], self._scorers):
            self._journal.add_score(case.key, score_key(check), SavedScore(None, f"A scorer {cause}.", None))
        return self._result(case)

    def _save_call(self, case: Case, observation: Observation) -> None:
        seen = case.row_hash if self._target and self._target.takes_row else case.input_hash
        self._journal.add_call(case.key, seen, observation, self.elapsed)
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
            attempt = _Attempt(case, self._tracing.new_trace(case), bypass_caches=case.row.id in self._repeated)
            attempts.append(attempt)
            task = asyncio.create_task(self._attempt(attempt))
            try:
                # Not wait_for(), which would wait for a target that ignores its cancellation.
                while not task.done() and (left := deadline() - time.monotonic()) > 0:
                    await asyncio.wait([task], timeout=left)
            finally:
                attempt.capture.abandoned = task.cancel()
            outcome = attempt.raised
            if isinstance(outcome, KeyboardInterrupt):
                raise outcome
            if attempt.ended is None or attempt.ended > deadline():
                return self._timed_out(attempts)
            if outcome is None:
                return self._observe(attempts, attempt.conversation.stop)
            if isinstance(outcome, NeedsAsyncError):
                continue
            if problem := account_problem(outcome):
                raise AccountError("the target's model", problem) from outcome
            if not is_transient(outcome):
                stop: Stop = "limit" if type(outcome).__name__ in _LIMIT_ERRORS else "error"
                return self._observe(attempts, stop, error=f"the target raised {describe_failure(outcome)}")
            if (delay := backoff.delay_after(outcome)) is None:
                return self._unavailable(attempts, describe_failure(outcome))
            await asyncio.sleep(delay)

    async def _attempt(self, attempt: _Attempt) -> None:
        assert self._target is not None
        capture = attempt.capture
        try:
            with (
                attempt.trace.recording(),
                capture.watching(),
                attempt.caches.watching(),
                capture_verdicts(capture.note_verdict),
            ):
                await attempt.conversation.play(self._target)
                attempt.ended = time.monotonic()
                attempt.trace.set_output(attempt.conversation.last.output)
        except BaseException as error:  # sys.exit(0) in a target is a failed case, not a passed eval
            attempt.raised, attempt.ended = error, time.monotonic()

    def _timed_out(self, attempts: list[_Attempt]) -> Observation:
        limit = f"{self._settings.timeout:g} s"
        earlier = (attempt.raised for attempt in reversed(attempts[:-1]))
        if trouble := next((error for error in earlier if error and is_transient(error)), None):
            return self._unavailable(attempts, f"{limit} ran out after {describe_failure(trouble)}")
        if attempts[-1].capture.client_is_retrying:
            return self._unavailable(attempts, f"its client was still retrying a request after {limit}")
        return self._observe(attempts, "timeout", error=f"timed out after {limit}")

    def _unavailable(self, attempts: list[_Attempt], cause: str) -> Observation:
        error = f"the provider was unavailable in {counted(len(attempts), 'attempt')}: {cause}"
        return self._observe(attempts, "unavailable", error=error)

    def _observe(self, attempts: list[_Attempt], stop: Stop, error: str | None = None) -> Observation:
        """The last attempt, with the tokens of all: those were paid for too."""
        last = attempts[-1]
        last.trace.end_open_spans()
        usage = [entry for attempt in attempts for entry in attempt.capture.usage]
        conversation, transcriber = last.conversation, last.capture.transcriber
        error = conversation.in_turn(error) if error else conversation.error
        return Observation(
            output=None if error else conversation.last.output,
            echoed=conversation.last.echoed,
            turns=tuple(conversation.finished) if conversation.has_turns else (),
            transcript=transcriber.steps if conversation.has_turns or transcriber.has_events else (),
            nodes=last.capture.nodes,
            tools=transcriber.tool_calls,
            input_tokens=sum(entry.input_tokens for entry in usage) if usage else None,
            output_tokens=sum(entry.output_tokens for entry in usage) if usage else None,
            cost=cost_of(usage, self._settings.prices or {}),
            duration=(last.ended or time.monotonic()) - last.started,
            stop=stop,
            error=error,
            refusal=last.capture.refusal,
            verdicts=last.capture.verdicts,
            models=tuple(last.capture.models),
            cached_replies=last.caches.hits,
            attempts=len(attempts),
            trace_id=last.trace.trace_id,
        )


def _stop_if_abandoned(slot: Slot) -> None:
    if slot.abandoned.is_set():
        raise asyncio.CancelledError


def _as_saved(result: Score | Unavailable, tokens: int | None, cost: float | None) -> SavedScore:
    if isinstance(result, Unavailable):
        return SavedScore(None, str(result.reason), None, tokens, cost)
    try:
        details = plain_data(result.details)
    except Exception as error:
        details = {"error": f"The details can't be saved as JSON: {error}"}
    return SavedScore(result.value, result.reason, details, tokens, cost)
