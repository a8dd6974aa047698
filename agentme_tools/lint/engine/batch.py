"""Doing a project's jobs once, as the command line does: from the cache where it holds, and else on every core."""

import gc
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib import import_module
from time import process_time

from agentme_tools.files.cache import CacheEntry
from agentme_tools.files.stored_reads import EarlierReads, Ground, grounds_of
from agentme_tools.files.tracking import Answers
from agentme_tools.lint.engine.jobs import Job, JobResult, run_job
from agentme_tools.lint.engine.records import JobRecord, packed, record_of, result_of, unpacked
from agentme_tools.lint.engine.workers import processes_for, shared_out
from agentme_tools.lint.rule import all_rules
from agentme_tools.lint.settings import Settings
from agentme_tools.source.project import Project

_OBJECTS_BEFORE_COLLECTING = 2_000_000


def run_batch(
    jobs: Sequence[Job], project: Project, settings: Settings, is_needed: Callable[[Job], bool], *, use_cache: bool
) -> dict[Job, JobResult]:
    """The results of the jobs that are cached or needed."""
    widest = max(len(job.groups) for job in jobs)
    cache = CacheEntry(project.root, f"findings-{widest}", repr(settings))
    stored, reads, stored_grounds = unpacked(cache.load() if use_cache else None)
    earlier = EarlierReads(project, reads, stored_grounds)
    records = {name: record for name, record in stored.items() if all(map(earlier.holds, record.reads))}
    stale = [job for job in jobs if _name(job) not in records and is_needed(job)]
    crashed: dict[Job, JobResult] = {}

    def work(taken: Iterable[Job]) -> dict[str, JobRecord]:
        """A crash has no record, so that it is reported each time."""
        done = {}
        for job in taken:
            _collect_if_due()
            started = process_time()
            result, context = run_job(job, project, settings)
            if result.crashes:
                crashed[job] = result
            else:
                done[_name(job)] = record_of(result, context.project, process_time() - started, is_stored=use_cache)
            del result, context  # Or else the next collection would keep all that they hold.
        return done

    def work_apart(inherited: Answers, taken: Iterable[Job]) -> tuple[dict[str, JobRecord], list[Ground]]:
        return work(taken), list(grounds_of(project, besides=inherited)) if use_cache else []

    seconds = {job: stored[name].seconds if (name := _name(job)) in stored else _guess(job, project) for job in stale}
    grounds = earlier.grounds
    if (processes := processes_for(seconds)) > 1:
        _load_what_all_need(project)
        for done, more_grounds in shared_out(seconds, processes, partial(work_apart, project.answered())):
            records |= done
            grounds += more_grounds
    records |= work(job for job in stale if _name(job) not in records)
    if use_cache and stale:
        cache.save(packed(records, [*grounds, *grounds_of(project)]))
    with_results = (job for job in jobs if job in crashed or (_name(job) in records and records[_name(job)].result))
    return {job: crashed.get(job) or result_of(records[_name(job)], project) for job in with_results}


def _name(job: Job) -> str:
    return f"{job.path or ''}:{job.groups[0]}"


def _guess(job: Job, project: Project) -> float:
    """The seconds that a job may take. Graphs cost most."""
    content = project.content(job.path) if job.path else b""
    weight = 10 if b"add_node" in content else 1 if b"invoke(" in content or b"tool" in content else 0
    return weight * (0.01 + len(content) / 2_000_000) + len(content) / 30_000_000


def _load_what_all_need(project: Project) -> None:
    for module in ("source.lowering.statements", "source.modules", "workflow.recovery.project"):
        import_module(f"agentme_tools.{module}")
    all_rules()
    if not project.recall:  # Who imports whom, unless the cache still knows.
        project.importers(project.root)


def _collect_if_due() -> None:
    if gc.get_count()[0] > _OBJECTS_BEFORE_COLLECTING:
        gc.collect()
        gc.freeze()  # What survives is parsed source, which the next collection need not look through again.
