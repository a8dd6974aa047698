"""Doing a project's jobs once, as the command line does: from the cache where it holds, and else on every core."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import chain

from agentme_tools.files.cache import CacheEntry
from agentme_tools.lint.engine.jobs import Job, JobResult, run_job, subjects_in
from agentme_tools.lint.engine.records import JobRecord, record_of, result_of
from agentme_tools.lint.settings import Settings
from agentme_tools.source.project import Project

_JOBS_WORTH_A_PROCESS = 4
_CHUNKS_PER_PROCESS = 8
_OBJECTS_BEFORE_COLLECTING = 2_000_000

_shared: tuple[list[list[Job]], Project, Settings]
"""What a worker inherits from the process that forks it."""


def run_batch(
    jobs: Sequence[Job], project: Project, settings: Settings, is_needed: Callable[[Job], bool], *, use_cache: bool
) -> dict[Job, JobResult]:
    """The results of the jobs that are cached or needed."""
    widest = max(len(job.groups) for job in jobs)
    cache = CacheEntry(project.root, f"findings-{widest}", repr(settings))
    stored: dict[str, JobRecord] = (use_cache and cache.load()) or {}
    records = {job: record for job in jobs if (record := stored.get(_name(job))) and project.confirms(record["reads"])}
    stale = [job for job in jobs if job not in records and is_needed(job)]
    records |= _run_in_workers(stale, project, settings)
    crashed: dict[Job, JobResult] = {}
    for job in (job for job in stale if job not in records):
        result, record = _run(job, project, settings)
        if record:
            records[job] = record
        else:
            crashed[job] = result
    if use_cache and stale:
        kept = {name: record for name, record in stored.items() if not name.startswith(str(project.root))}
        cache.save(kept | {_name(job): record for job, record in records.items()})
    with_results = (job for job in jobs if job in crashed or "result" in records.get(job, ()))
    return {job: crashed.get(job) or result_of(records[job], project) for job in with_results}


def _name(job: Job) -> str:
    return f"{job.path or ''}:{job.groups[0]}"


def _run(job: Job, project: Project, settings: Settings) -> tuple[JobResult, JobRecord | None]:
    """A crash has no record, so that it is reported each time."""
    if gc.get_count()[0] > _OBJECTS_BEFORE_COLLECTING:
        gc.collect()
        gc.freeze()  # What survives is parsed source, which the next collection need not look through again.
    result, context = run_job(job, project, settings)
    return result, None if result.crashes else record_of(result, context.project)


def _run_in_workers(jobs: Sequence[Job], project: Project, settings: Settings) -> dict[Job, JobRecord]:
    """Those that aren't in the result are left to this process."""
    global _shared
    # Only Linux forks safely, and starting Python anew costs more than most projects' jobs.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    heavy = [job for job in jobs if job.path and subjects_in(job, project)] if cores > 1 else []
    if (workers := min(cores, len(heavy) // _JOBS_WORTH_A_PROCESS)) < 2:
        return {}
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    # What every worker needs is loaded once, here.
    for module in ("source.lowering.statements", "source.modules", "workflow.recovery.project"):
        import_module(f"agentme_tools.{module}")
    project.importers(project.root)
    # Graphs cost most, so they go first and one by one. Other files that lie side by side import the same modules,
    # so a worker that takes them together parses less.
    graphs = [job for job in heavy if job.path and project.mentions(job.path, ["add_node"])]
    others = [job for job in heavy if job not in graphs]
    size = len(others) // (workers * _CHUNKS_PER_PROCESS) + 1
    chunks = [*([job] for job in graphs), *(others[start : start + size] for start in range(0, len(others), size))]
    _shared = chunks, project, settings
    with suppress(OSError, BrokenExecutor), ProcessPoolExecutor(workers, get_context("fork"), _start_worker) as pool:
        records = zip(chain(*chunks), chain(*pool.map(_work, range(len(chunks)))), strict=True)
        return {job: record for job, record in records if record}
    return {}


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The parent says that the run was interrupted.


def _work(index: int) -> list[JobRecord | None]:
    chunks, project, settings = _shared
    return [_run(job, project, settings)[1] for job in chunks[index]]
