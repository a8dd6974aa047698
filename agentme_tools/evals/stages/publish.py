"""Opening the run in MLflow, and at its end logging it there and in the metric history."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

from agentme_tools.evals.model.results import EvalRun
from agentme_tools.evals.running.progress import tell
from agentme_tools.evals.stages.plan import Plan
from agentme_tools.evals.stages.start import Start
from agentme_tools.evals.storage.journal.file import Header, Journal
from agentme_tools.evals.storage.journal.folder import JournalFolder
from agentme_tools.evals.storage.mlflow.recorder import Recorder
from agentme_tools.evals.storage.mlflow.run_log import RunRequest
from agentme_tools.evals.storage.mlflow.saved_runs import EVAL_TAG, FLAG_TAGS, VARIANT_TAG, experiment_name
from agentme_tools.files.plain_text import counted
from agentme_tools.runtime.runs.store import tracking_uri
from agentme_tools.runtime.verdicts.metrics import clean_name


@contextmanager
def open_run(plan: Plan, start: Start, journals: JournalFolder, recorder: Recorder) -> Iterator[Journal]:
    """Yields the run's journal, with its MLflow run open. An error marks that run as unfinished."""
    with closing(start.open_journal(journals, plan.setup.dataset)) as journal:
        try:
            recorder.open(_run_request(plan, start, journal), on_open=journal.set_run_id)
            yield journal
        except BaseException as error:
            interrupted = isinstance(error, KeyboardInterrupt)
            if interrupted:
                tell(f"Saved {counted(len(journal.calls), 'finished call')}. Run with --resume to go on.")
            recorder.abort(interrupted=interrupted)
            raise


def publish_run(plan: Plan, measured: EvalRun, recorder: Recorder, journal: Journal) -> EvalRun:
    """The run as it is read back from MLflow, with what the metric history makes of it."""
    logged = recorder.publish(measured)
    run = plan.history.apply(logged, plan.labels, journal.run_ids)
    if (run.result, run.notes) != (logged.result, logged.notes):
        run = recorder.publish(run)
    recorder.finish(run.result)
    return run


def _run_request(plan: Plan, start: Start, journal: Journal) -> RunRequest:
    header, earlier = journal.header, start.earlier
    terms = {**header.target, **header.criteria, "dataset_hash": header.dataset, "repeats": header.repeats}
    terms |= {"limit": header.limit, "only": header.only, "pass_threshold": plan.setup.scorers.pass_threshold}
    terms["tags"] = header.tags
    own = terms.pop("params", None) or {}
    terms |= {clean_name(f"params.{name}" if name in terms else name): value for name, value in own.items()}
    flags = {"partial": header.partial, "rescored": header.rescored, "stand_in": header.target["stand_in"]}
    flags |= {"reused": header.reused is not None, "trial": header.trial}
    return RunRequest(
        uri=tracking_uri(plan.project_root),
        experiment=plan.settings.experiment or experiment_name(plan.name),
        params={name: str(value) for name, value in terms.items() if value not in (None, [])},
        tags={
            EVAL_TAG: plan.name,
            "mlflow.runName": _run_name(plan, header, flags),
            **(plan.golden.mlflow_tags(start.cases) if plan.golden else {}),
            **({VARIANT_TAG: header.variant} if header.variant else {}),
            "mlflow.source.name": Path(plan.settings.script).name,
            **{FLAG_TAGS[name]: str(value).lower() for name, value in flags.items()},
        },
        run_id=journal.run_id,
        left_behind=earlier.run_id if earlier and earlier is not journal else None,
    )


def _run_name(plan: Plan, header: Header, flags: Mapping[str, object]) -> str:
    """Such as `eval-triage 2026-12-01 09:30:00 (gpt-5-mini, partial)`."""
    remarks = [header.variant, plan.settings.model_name, *(flag.replace("_", "-") for flag in flags if flags[flag])]
    name = f"{plan.name} {datetime.fromisoformat(header.started):%Y-%m-%d %H:%M:%S}"
    return f"{name} ({', '.join(filter(None, remarks))})" if any(remarks) else name
