"""Calling the target on each case, and scoring what it did."""

import gc
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import NamedTuple

from agentme_tools.evals.model.results import CaseResult
from agentme_tools.evals.model.row import Case
from agentme_tools.evals.running.caches import bypassed_in_other_threads
from agentme_tools.evals.running.case_results import result_of
from agentme_tools.evals.running.progress import show_progress, tell
from agentme_tools.evals.running.scheduler import run_cases
from agentme_tools.evals.running.targets import Target
from agentme_tools.evals.stages.plan import Plan
from agentme_tools.evals.storage.journal.file import Journal
from agentme_tools.evals.storage.mlflow.recorder import Recorder
from agentme_tools.evals.storage.mlflow.tracing import MlflowTracing, Tracing
from agentme_tools.runtime.compat.langchain import noticing_client_retries
from agentme_tools.runtime.runs.store import in_project, tracking_uri

_TRACE_SECONDS_ON_ABORT = 3


class Measured(NamedTuple):
    cases: list[CaseResult]
    """In the order of the dataset."""
    duration: float


def measure_cases(
    plan: Plan, cases: list[Case], target: Target | None, journal: Journal, recorder: Recorder
) -> Measured:
    """Call the target and the scorers for whatever the journal lacks."""
    from agentme_tools.evals.running.calling import CaseRunner
    from agentme_tools.evals.running.capture import note_client_retry

    settings, scorers = plan.settings, plan.setup.scorers
    saved = ((case.position, result_of(case, journal.calls.get(case.key), scorers)) for case in cases)
    results = {position: result for position, result in saved if result}
    waiting = [case for case in cases if case.position not in results]
    repeated = {case.row.id for case in cases if case.repeat > 1}
    with (
        _tracing(plan, recorder, wanted=settings.tracing and target is not None) as tracing,
        in_project(plan.project_root),
        noticing_client_retries(note_client_retry),
        target.given_tools.guarding() if target else nullcontext(),
        bypassed_in_other_threads() if repeated else nullcontext(),
        _imports_frozen(),
        show_progress(len(cases), list(results.values())) as advance,
    ):
        runner = CaseRunner(settings, target, scorers, journal, tracing, repeated)
        with closing(run_cases(waiting, runner, settings.concurrency, settings.timeout)) as ticks:
            for finished in ticks:
                for case, result in finished:
                    results[case.position] = result
                    tracing.finish(case, result, is_decided=not plan.golden)
                    if not plan.golden:  # there, a comparison with other outputs may yet change the outcome
                        recorder.add_case(case.position, result)
                    advance(result)
                recorder.poll()
                journal.sync()
        duration = runner.elapsed if waiting else journal.elapsed
    return Measured([results[case.position] for case in cases], duration)


@contextmanager
def _tracing(plan: Plan, recorder: Recorder, *, wanted: bool) -> Iterator[Tracing]:
    tracing = MlflowTracing(tracking_uri(plan.project_root), *recorder.ids) if wanted and recorder.ids else Tracing()
    try:
        yield tracing
    except BaseException:
        tracing.close(_TRACE_SECONDS_ON_ABORT)
        raise
    if not tracing.close():
        tell("MLflow did not take every trace in time. The results don't depend on them.")


@contextmanager
def _imports_frozen() -> Iterator[None]:
    """Keeps the collector off all that the imports made: each pass over it would stall every case."""
    if gc.get_freeze_count():
        yield
        return
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
