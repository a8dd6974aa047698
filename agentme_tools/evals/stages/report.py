"""Writing the report files."""

from collections.abc import Sequence
from pathlib import Path

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.model.golden import HUMAN_REVIEW, entry_of, report_name
from agentme_tools.evals.model.results import REPORT_NAME, EvalRun
from agentme_tools.evals.model.row import Case
from agentme_tools.evals.reports.by_type import heading_of, render_review, render_type
from agentme_tools.evals.reports.junit import render_junit, render_unfinished_junit
from agentme_tools.evals.reports.markdown import render_markdown, render_unfinished
from agentme_tools.evals.stages.plan import Plan
from agentme_tools.files.writing import write_atomically


def withdraw_reports(plan: Plan, cases: Sequence[Case], started: str) -> None:
    """From here on no report shows an earlier result, however the process ends. This also proves them writable."""
    settings, name = plan.settings, plan.name
    if settings.junit:
        _write(settings.junit, render_unfinished_junit(name))
    if settings.html:
        _write(settings.html, b"<!doctype html><title>INCOMPLETE</title><p>INCOMPLETE: the eval has not finished.\n")
    script = Path(settings.script).name
    headings = {REPORT_NAME: (name, script)}
    if plan.golden:
        headings = {report_name(kind): heading_of(name, script, kind) for kind in plan.golden.types_of(cases)}
        if any(entry_of(case.row).instructions is not None for case in cases):
            headings[report_name(HUMAN_REVIEW)] = f"{plan.folder.name} — {HUMAN_REVIEW}", script
    for file, (title, command) in headings.items():
        _write(plan.folder / file, render_unfinished(title, started, command).encode())


def write_reports(plan: Plan, run: EvalRun) -> None:
    if not plan.golden:
        _write(plan.folder / REPORT_NAME, render_markdown(run, plan.project_root).encode())
    for part in run.types:
        _write(plan.folder / report_name(part.name), render_type(run, part, plan.project_root).encode())
    if run.reviews:
        _write(plan.folder / report_name(HUMAN_REVIEW), render_review(run).encode())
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
