"""Where a run starts from: nothing, an earlier run (`--resume`), its calls (`--rescore`), or any run (`--reuse`)."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from agentme_tools.errors import AgentmeError
from agentme_tools.evals.inputs.dataset import Dataset
from agentme_tools.evals.model.faults import shorten, show
from agentme_tools.evals.model.plain_data import plain_data
from agentme_tools.evals.model.row import COMPARISON, Case, Key
from agentme_tools.evals.running.case_results import result_of
from agentme_tools.evals.running.targets import name_of
from agentme_tools.evals.stages.plan import Plan
from agentme_tools.evals.stages.reuse import read_journals, reusable_calls
from agentme_tools.evals.stages.selection import list_cases, read_tags, select_rows
from agentme_tools.evals.storage.journal.file import Header, Journal, SavedCall, is_finished
from agentme_tools.evals.storage.journal.folder import JournalFolder
from agentme_tools.evals.wording.values import as_text
from agentme_tools.files.plain_text import counted


@dataclass
class Start:
    """Deciding on a start writes nothing, so that a run can still be refused."""

    header: Header
    cases: list[Case]
    calls: dict[Key, SavedCall] = field(default_factory=dict)
    earlier: Journal | None = None
    """The journal that this run draws on or, for a fresh run, an unfinished one that it leaves behind."""
    continues_earlier: bool = False
    elapsed: float = 0.0
    notices: list[str] = field(default_factory=list)

    @property
    def needs_target(self) -> bool:
        return any(case.key not in self.calls for case in self.cases)

    def open_journal(self, folder: JournalFolder, dataset: Dataset) -> Journal:
        if self.earlier and self.continues_earlier:
            journal = self.earlier
            journal.calls = self.calls
        else:
            hashes = {case.row.id: dataset.scoring_digests(case.row) for case in self.cases if case.repeat == 1}
            journal = Journal.create(folder.next_path(), self.header, self.calls, self.elapsed, hashes)
        journal.open()
        return journal


def choose_start(plan: Plan, folder: JournalFolder) -> Start:
    settings = plan.settings
    if settings.reuse:
        return _reusing(plan, folder)
    if not (settings.resume or settings.rescore):
        return _fresh(plan, folder)
    path = settings.journal or (folder.to_resume if settings.resume else folder.to_rescore)(settings.chosen_variant)
    if path is None and settings.rescore:
        raise AgentmeError("There are no saved outputs to rescore. Run the eval once without --rescore.")
    if path is None:
        return replace(_fresh(plan, folder), notices=["There is no run to resume, so this one starts afresh."])
    earlier = Journal.load(Path(path))
    start = _resumed(plan, earlier) if settings.resume else _rescored(plan, earlier)
    start.notices[:0] = [f"{path}:{line}: this line is damaged and was left out." for line in earlier.damaged_lines]
    return start


def _fresh(plan: Plan, folder: JournalFolder) -> Start:
    start = _empty_start(plan, _header(plan))
    with suppress(AgentmeError):
        if (last := next(iter(folder.newest_first()), None)) and not is_finished(last):
            start.earlier = Journal.load(last)
    if start.earlier and start.earlier.calls:
        start.notices.append(
            f"Starting afresh. The {counted(len(start.earlier.calls), 'call')} of an unfinished run are kept; "
            f"to go on with that run, use: --resume --journal {start.earlier.path}"
        )
    return start


def _reusing(plan: Plan, folder: JournalFolder) -> Start:
    start = replace(_fresh(plan, folder), notices=[])
    paths = [Path(plan.settings.journal)] if plan.settings.journal else folder.newest_first()
    journals = read_journals(paths, start.header, start.notices)
    start.calls = reusable_calls(journals, start.cases, start.header, plan.setup)
    scores = sum(len(call.scores) for call in start.calls.values())
    start.header = replace(start.header, reused=[len(start.calls), scores])
    start.notices.append(f"Reusing {len(start.calls):,} of {counted(len(start.cases), 'call')}.")
    return start


def _resumed(plan: Plan, earlier: Journal) -> Start:
    saved, scorers = earlier.header, plan.setup.scorers
    header = _header(plan, saved, keep_selection=not earlier.finished)
    if header.dataset != saved.dataset:
        raise AgentmeError(
            f"{earlier.path} is the journal of another dataset: rows or files in data/ have changed since that run. "
            "Restore them, run without --resume, or use --reuse to keep the calls that still hold."
        )
    _require_same_target(earlier, header, *(("input_key", "output_key") if saved.rescored else header.target))
    start = _empty_start(
        plan, replace(header, target=saved.target, rescored=saved.rescored, reused=saved.reused), earlier
    )
    unchanged = {name for name, digest in header.measures.items() if saved.measures.get(name) == digest}
    start.calls = {
        key: replace(
            call, scores={scored: score for scored, score in call.scores.items() if scored.scorer in unchanged}
        )
        for key, call in earlier.calls.items()
    }
    results = [result_of(case, start.calls.get(case.key), scorers) for case in start.cases]
    inconclusive = [(result.id, result.repeat) for result in results if result and result.outcome == "inconclusive"]
    inconclusive += [key for key, call in start.calls.items() if key[1] == COMPARISON and call.lacks_a_score]
    for key in inconclusive:
        call = start.calls[key]
        if call.observation.stop == "unavailable" and not saved.rescored:
            del start.calls[key]
        else:
            kept = {scored: score for scored, score in call.scores.items() if score.value is not None}
            start.calls[key] = replace(call, scores=kept)

    # Once all its cases are in, a run may be in MLflow and in the history, so anything new makes it another run.
    start.continues_earlier = start.header == saved and not (inconclusive and all(results))
    start.elapsed = earlier.elapsed
    if start.continues_earlier:
        start.header = saved
    elif earlier.finished and not inconclusive and not start.needs_target:
        start.header = replace(start.header, rescored=True)
    if saved.rescored:
        _require_outputs(start, earlier)

    called = sum(case.key in start.calls for case in start.cases)
    start.notices.append(f"Resuming: {called:,} of {counted(len(start.cases), 'call')} are saved.")
    if earlier.finished and start.continues_earlier:
        start.notices.append(f"The run of {saved.started[:10]} had finished, so its result is only reported again.")
    if changed := [name for name in header.measures if name not in unchanged]:
        start.notices.append(f"These scorers have changed, and score the saved outputs again: {', '.join(changed)}.")
    return start


def _rescored(plan: Plan, earlier: Journal) -> Start:
    header = _header(plan, earlier.header, keep_selection=True)
    _require_same_target(earlier, header, "input_key", "output_key")
    # The outputs are those of the earlier target and model, whatever the script names now.
    start = _empty_start(plan, replace(header, target=earlier.header.target, rescored=True), earlier)
    for case in start.cases:
        if (call := earlier.calls.get(case.key)) and case.matches(call.input_hash):
            start.calls[case.key] = replace(call, scores={})
    _require_outputs(start, earlier)
    return start


def _empty_start(plan: Plan, header: Header, earlier: Journal | None = None) -> Start:
    if plan.golden:
        return Start(header, plan.golden.list_cases(header.limit, header.only, header.tags), earlier=earlier)
    rows = select_rows(plan.setup.dataset, header.limit, header.only, header.tags)
    return Start(header, list_cases(plan.setup.dataset, rows, header.repeats), earlier=earlier)


def _header(plan: Plan, saved: Header | None = None, keep_selection: bool = False) -> Header:
    """The terms that the settings ask for. What they leave open stays as the saved run had it."""
    settings = plan.settings
    limit, only = settings.limit, sorted({str(name) for name in settings.only})
    tags = read_tags(plan.setup.dataset, settings.tag, "--tag")
    if saved and keep_selection and limit is None and not (only or tags):
        limit, only, tags = saved.limit, saved.only, saved.tags
    by_tag = {"min_accuracy_by_tag": dict(settings.min_accuracy_by_tag)} if settings.min_accuracy_by_tag else {}
    return Header(
        dataset=plan.setup.dataset.digest,
        target={
            "variant": settings.chosen_variant,
            "target": name_of(settings.chosen_target),
            "params": {name: as_text(plain_data(value)) for name, value in (settings.params or {}).items()} or None,
            "given": settings.given_digest,
            "input_key": settings.input_key,
            "output_key": settings.output_key,
            "model_name": settings.model_name,
            "stand_in": bool(settings.stand_in),
        },
        scorers=plan.setup.scorers.digest,
        measures=plan.setup.scorers.measures,
        tunings=plan.setup.scorers.tunings,
        criteria={
            "min_accuracy": plan.min_accuracy,
            "min_f1": plan.min_f1,
            "labels": sorted(plan.labels.names),
            "positive_label": plan.labels.positive,
            **by_tag,
            **(plan.golden.terms if plan.golden else {}),
        },
        repeats=1 if plan.golden else settings.repeats or (saved.repeats if saved else 1),
        limit=limit,
        only=only,
        tags=tags,
        narrowed=bool(plan.golden and plan.golden.is_narrowed),
        trial=settings.variant is not None or bool(saved and saved.trial),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def _require_same_target(earlier: Journal, header: Header, *names: str) -> None:
    for name in names:
        if (before := earlier.header.target.get(name)) != header.target[name]:
            raise AgentmeError(
                f"{earlier.path} is the journal of another target: `{name}` was {show(before)} "
                f"and is now {show(header.target[name])}. Change it back, or start a fresh run."
            )


def _require_outputs(start: Start, earlier: Journal) -> None:
    if missing := list(dict.fromkeys(case.row.id for case in start.cases if case.key not in start.calls)):
        unfinished = not earlier.finished and not earlier.header.rescored
        cure = "Finish that run with --resume" if unfinished else "Run it with --reuse"
        raise AgentmeError(
            f"{earlier.path} has no output for the present input of {counted(len(missing), 'case')} "
            f"({shorten(', '.join(missing))}), so there is nothing to rescore. {cure}, or choose cases with --only."
        )
