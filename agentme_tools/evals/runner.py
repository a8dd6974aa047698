"""One run of an eval: dataset → target → scores → journal → MLflow → reports read back from MLflow."""

import gc
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from agentme_tools.errors import AgentmeError, needs_runtime_extra
from agentme_tools.evals.cases import Case, result_of
from agentme_tools.evals.journal.file import Journal
from agentme_tools.evals.journal.folder import JournalFolder
from agentme_tools.evals.journal.start import Start, choose_start
from agentme_tools.evals.plan import Plan, load_target, make_plan
from agentme_tools.evals.reports.junit import render_junit, render_unfinished_junit
from agentme_tools.evals.reports.markdown import REPORT_NAME, render_markdown, render_unfinished
from agentme_tools.evals.results import CaseResult, EvalRun
from agentme_tools.evals.running.progress import show_progress
from agentme_tools.evals.running.scheduler import run_cases
from agentme_tools.evals.running.target import Target
from agentme_tools.evals.settings import Settings, read_settings, with_signature_of
from agentme_tools.evals.summary import overall_result, summarise
from agentme_tools.evals.tracking.reading import EVAL_TAG, FLAG_TAGS, experiment_name
from agentme_tools.evals.tracking.recorder import Recorder, recording
from agentme_tools.evals.tracking.run_log import RunRequest
from agentme_tools.evals.tracking.tracing import MlflowTracing, Tracing
from agentme_tools.files.plain_text import counted, printable_lines
from agentme_tools.files.writing import write_atomically
from agentme_tools.runtime.store import in_project, tracking_uri

_TRACE_SECONDS_ON_ABORT = 3


@with_signature_of(Settings)
def run_eval(script: str | Path, **settings: Any) -> EvalRun:
    """Run the eval in the folder of `script`, write its reports, and return the run as MLflow holds it.

    Raises `AgentmeError` on bad input, before the first call, and when the finished run can't be logged.
    """
    chosen = read_settings(script, settings)
    _require_runtime()
    with recording(tracing=chosen.tracing and not chosen.rescore, warn=_tell) as recorder:
        plan = make_plan(chosen)
        journals = JournalFolder(plan.folder)
        with journals.locked():
            start = choose_start(plan, journals)
            target = load_target(plan) if start.needs_target else None
            for notice in start.notices:
                _tell(notice)
            _withdraw_reports(plan, start.header.started)
            with closing(start.open_journal(journals)) as journal, _marking_aborts(recorder, journal):
                recorder.open(_run_request(plan, start, journal), on_open=journal.set_run_id)
                run = _conclude(plan, _measure(plan, start.cases, target, journal, recorder), recorder, journal)
                journal.finish(run.duration)
            journals.prune()
    return run


def _measure(plan: Plan, cases: list[Case], target: Target | None, journal: Journal, recorder: Recorder) -> EvalRun:
    from agentme_tools.evals.running.calling import CaseRunner
    from agentme_tools.evals.running.capture import noticing_client_retries

    settings, scorers = plan.settings, plan.setup.scorers
    saved = ((case.position, result_of(case, journal.calls.get(case.key), scorers)) for case in cases)
    results = {position: result for position, result in saved if result}
    waiting = [case for case in cases if case.position not in results]
    with (
        _tracing(plan, recorder, wanted=settings.tracing and target is not None) as tracing,
        in_project(plan.project_root),
        noticing_client_retries(),
        _imports_frozen(),
        show_progress(len(cases), list(results.values())) as advance,
    ):
        runner = CaseRunner(settings, target, scorers, journal, tracing)
        with closing(run_cases(waiting, runner, settings.concurrency, settings.timeout)) as ticks:
            for finished in ticks:
                for case, result in finished:
                    results[case.position] = result
                    recorder.add_case(case.position, result)
                    advance(result)
                recorder.poll()
                journal.sync()
        duration = runner.elapsed if waiting else journal.elapsed
    return _assemble(plan, journal, [results[case.position] for case in cases], duration)


def _assemble(plan: Plan, journal: Journal, cases: list[CaseResult], duration: float) -> EvalRun:
    header, dataset = journal.header, plan.setup.dataset
    summary = summarise(cases, plan.labels, plan.min_accuracy, plan.min_f1)
    models_seen = sorted({model for case in cases for model in case.observation.models})
    return EvalRun(
        name=plan.folder.name,
        result=overall_result(summary, partial=header.partial),
        summary=summary,
        cases=tuple(cases),
        started=header.started,
        duration=duration,
        script=Path(plan.settings.script).name,
        dataset_hash=dataset.digest,
        dataset_size=len(dataset.rows),
        pass_threshold=plan.setup.scorers.pass_threshold,
        repeats=header.repeats,
        model=header.target["model_name"] or ", ".join(models_seen) or None,
        stand_in=header.target["stand_in"],
        partial=header.partial,
        rescored=header.rescored,
        experiment=experiment_name(plan.folder.name),
    )


def _conclude(plan: Plan, measured: EvalRun, recorder: Recorder, journal: Journal) -> EvalRun:
    logged = recorder.publish(measured)
    run = plan.history.apply(logged, plan.labels, journal.run_ids)
    if (run.result, run.notes) != (logged.result, logged.notes):
        run = recorder.publish(run)
    recorder.finish(run.result)
    _write(plan.folder / REPORT_NAME, render_markdown(run, plan.project_root).encode())
    if plan.settings.junit:
        _write(plan.settings.junit, render_junit(run))
    if plan.settings.html:
        from agentme_tools.evals.reports.html import render_run_page

        _write(plan.settings.html, render_run_page(run, plan.labels, plan.history.read(), plan.project_root))
    return run


def _withdraw_reports(plan: Plan, started: str) -> None:
    """From here on no report shows an earlier result, however the process ends. This also proves them writable."""
    settings, name = plan.settings, plan.folder.name
    if settings.junit:
        _write(settings.junit, render_unfinished_junit(name))
    if settings.html:
        _write(settings.html, b"<!doctype html><title>INCOMPLETE</title><p>INCOMPLETE: the eval has not finished.\n")
    _write(plan.folder / REPORT_NAME, render_unfinished(name, started, Path(settings.script).name).encode())


def _run_request(plan: Plan, start: Start, journal: Journal) -> RunRequest:
    header, earlier = journal.header, start.earlier
    terms = {**header.target, **header.criteria, "dataset_hash": header.dataset, "repeats": header.repeats}
    terms |= {"limit": header.limit, "only": header.only, "pass_threshold": plan.setup.scorers.pass_threshold}
    flags = {"partial": header.partial, "rescored": header.rescored, "stand_in": header.target["stand_in"]}
    return RunRequest(
        uri=tracking_uri(plan.project_root),
        experiment=experiment_name(plan.folder.name),
        params={name: str(value) for name, value in terms.items() if value not in (None, [])},
        tags={
            EVAL_TAG: plan.folder.name,
            "mlflow.source.name": Path(plan.settings.script).name,
            **{FLAG_TAGS[name]: str(value).lower() for name, value in flags.items()},
        },
        run_id=journal.run_id,
        left_behind=earlier.run_id if earlier and earlier is not journal else None,
    )


@contextmanager
def _tracing(plan: Plan, recorder: Recorder, *, wanted: bool) -> Iterator[Tracing]:
    tracing = MlflowTracing(tracking_uri(plan.project_root), *recorder.ids) if wanted and recorder.ids else Tracing()
    try:
        yield tracing
    except BaseException:
        tracing.flush(_TRACE_SECONDS_ON_ABORT)
        raise
    if not tracing.flush():
        _tell("MLflow did not take every trace in time. The results don't depend on them.")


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


@contextmanager
def _marking_aborts(recorder: Recorder, journal: Journal) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        interrupted = isinstance(error, KeyboardInterrupt)
        if interrupted:
            _tell(f"Saved {counted(len(journal.calls), 'finished call')}. Run with --resume to go on.")
        recorder.abort(interrupted=interrupted)
        raise


def _require_runtime() -> None:
    with needs_runtime_extra("Running an eval"):
        for name in ("mlflow", "langchain_core", "langgraph"):
            if importlib.util.find_spec(name) is None:
                raise ModuleNotFoundError(name=name)


def _write(path: str | Path, content: bytes) -> None:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(Path(path), content)
    except OSError as error:
        raise AgentmeError(f"{path} can't be written: {error.strerror}.") from error


def _tell(message: str) -> None:
    print(printable_lines(message), file=sys.stderr, flush=True)
