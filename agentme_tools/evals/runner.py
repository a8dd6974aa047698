"""One run of an eval, as the list of its stages."""

import importlib.util
from pathlib import Path
from typing import Any

from agentme_tools.errors import needs_runtime_extra
from agentme_tools.evals.inputs.settings import Settings, read_settings, with_signature_of
from agentme_tools.evals.model.results import EvalRun
from agentme_tools.evals.running.exit_guard import no_silent_exit
from agentme_tools.evals.running.progress import tell
from agentme_tools.evals.stages.agreement import compare_outputs
from agentme_tools.evals.stages.by_type import add_types
from agentme_tools.evals.stages.load_target import load_target
from agentme_tools.evals.stages.measure import measure_cases
from agentme_tools.evals.stages.plan import make_plan
from agentme_tools.evals.stages.publish import open_run, publish_run
from agentme_tools.evals.stages.report import withdraw_reports, write_reports
from agentme_tools.evals.stages.start import choose_start
from agentme_tools.evals.stages.summarise import summarise_run
from agentme_tools.evals.storage.journal.folder import JournalFolder
from agentme_tools.evals.storage.mlflow.recorder import recording


@with_signature_of(Settings)
def run_eval(script: str | Path, target: object = None, **settings: Any) -> EvalRun:
    """Run the eval in the folder of `script`, write its reports, and return the run as MLflow holds it.

    Raises `AgentmeError` on bad input, before the first call, and when the finished run can't be logged.
    """
    chosen = read_settings(script, {"target": target, **settings})
    _require_runtime()
    journals = JournalFolder(chosen.folder)
    with no_silent_exit(), recording(tracing=chosen.tracing and not chosen.rescore, warn=tell) as recorder:
        plan = make_plan(chosen)
        with journals.locked():
            start = choose_start(plan, journals)
            called = load_target(plan, start.cases) if start.needs_target else None
            for notice in start.notices:
                tell(notice)
            withdraw_reports(plan, start.cases, start.header.started)
            with open_run(plan, start, journals, recorder) as journal:
                measured = measure_cases(plan, start.cases, called, journal, recorder)
                comparisons, duration = compare_outputs(plan, start.cases, measured, journal, recorder)
                run = summarise_run(plan, journal, measured.cases, duration)
                run = add_types(plan, run, start.cases, comparisons, journal)
                run = publish_run(plan, run, recorder, journal)
                write_reports(plan, run)
                journal.finish(run.duration)
            journals.prune()
    return run


def _require_runtime() -> None:
    with needs_runtime_extra("Running an eval"):
        for name in ("mlflow", "langchain_core", "langgraph"):
            if importlib.util.find_spec(name) is None:
                raise ModuleNotFoundError(name=name)
