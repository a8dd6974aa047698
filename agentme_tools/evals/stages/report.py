"""Writing the report files."""

from pathlib import Path

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.results import REPORT_NAME, EvalRun
from agentme_tools.evals.reports.junit import render_junit, render_unfinished_junit
from agentme_tools.evals.reports.markdown import render_markdown, render_unfinished
from agentme_tools.evals.stages.plan import Plan
from agentme_tools.files.writing import write_atomically


def withdraw_reports(plan: Plan, started: str) -> None:
    """From here on no report shows an earlier result, however the process ends. This also proves them writable."""
    settings, name = plan.settings, plan.folder.name
    if settings.junit:
        _write(settings.junit, render_unfinished_junit(name))
    if settings.html:
        _write(settings.html, b"<!doctype html><title>INCOMPLETE</title><p>INCOMPLETE: the eval has not finished.\n")
    _write(plan.folder / REPORT_NAME, render_unfinished(name, started, Path(settings.script).name).encode())


def write_reports(plan: Plan, run: EvalRun) -> None:
    _write(plan.folder / REPORT_NAME, render_markdown(run, plan.project_root).encode())
    if plan.settings.junit:
        _write(plan.settings.junit, render_junit(run))
    if plan.settings.html:
        from agentme_tools.evals.reports.html import render_run_page

        _write(plan.settings.html, render_run_page(run, plan.labels, plan.history.read(), plan.project_root))


def _write(path: str | Path, content: bytes) -> None:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(Path(path), content)
    except OSError as error:
        raise AgentmeError(f"{path} can't be written: {error.strerror}.") from error
