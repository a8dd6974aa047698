"""Comparing outputs with each other, once all calls are in: an entry's repeats, and the variants of a bias group.

A comparison is saved in the journal as a call whose output is the list of the outputs, and is scored like any other.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from agentme_tools.evals.model.golden import REPEATABILITY, bias_groups, entry_of
from agentme_tools.evals.model.observation import Observation, Stop
from agentme_tools.evals.model.results import CaseResult, group_by_case
from agentme_tools.evals.model.row import COMPARISON, Case, Key, Row
from agentme_tools.evals.running.progress import tell
from agentme_tools.evals.scorers.by_type import agreement_name
from agentme_tools.evals.stages.golden_plan import GoldenPlan
from agentme_tools.evals.stages.measure import Measured, measure_cases
from agentme_tools.evals.stages.plan import Plan
from agentme_tools.evals.stages.reuse import read_journals
from agentme_tools.evals.storage.journal.file import Journal, SavedCall
from agentme_tools.evals.storage.journal.folder import JournalFolder
from agentme_tools.evals.storage.mlflow.recorder import Recorder
from agentme_tools.evals.wording.messages import shown_input, shown_output


class Comparison(NamedTuple):
    test_type: str
    name: str
    """The entry's id, or the group's name."""
    members: tuple[Key, ...]
    result: CaseResult | None = None
    """None for a group that was skipped."""

    @property
    def why_skipped(self) -> str:
        return (
            f"The {self.test_type} group `{self.name}` was skipped: {self.members[0][0]} is its only entry in this run."
        )


def compare_outputs(
    plan: Plan, cases: Sequence[Case], measured: Measured, journal: Journal, recorder: Recorder
) -> tuple[list[Comparison], float]:
    """Each comparison that a golden eval asks for, and the duration of the run with them."""
    if plan.golden is None:
        return [], measured.duration
    results = {(result.id, result.repeat): result for result in measured.cases}
    comparisons = list(_comparisons(plan.golden, cases, measured.cases))
    reusable = _reusable(plan, journal) if plan.settings.reuse else {}
    asked: dict[int, Case] = {}
    for index, found in enumerate(comparisons):
        if len(found.members) < 2:
            tell(f"warning: {found.why_skipped}")
        else:
            members = [results[key] for key in found.members]
            asked[index] = _save(found, members, len(cases) + index + 1, journal, reusable, measured.duration)
    if not asked:
        return comparisons, measured.duration
    journal.elapsed = measured.duration
    scored, duration = measure_cases(plan, list(asked.values()), None, journal, recorder)
    for index, result in zip(asked, scored, strict=True):
        comparisons[index] = comparisons[index]._replace(result=replace(result, id=comparisons[index].name, repeat=1))
    return comparisons, duration


def _comparisons(golden: GoldenPlan, cases: Sequence[Case], results: Sequence[CaseResult]) -> Iterator[Comparison]:
    rows = [case.row for case in cases if case.repeat == 1]
    for test_type in golden.approaches:
        if test_type == REPEATABILITY:
            repeats = group_by_case(results)
            for row in rows:
                if test_type in entry_of(row).types:
                    yield Comparison(test_type, row.id, tuple((row.id, call.repeat) for call in repeats[row.id]))
        else:
            for name, members in bias_groups(rows, test_type).items():
                yield Comparison(test_type, name, tuple((row.id, 1) for row in members))


def _save(
    found: Comparison,
    members: list[CaseResult],
    position: int,
    journal: Journal,
    reusable: dict[tuple[Key, str], SavedCall],
    elapsed: float,
) -> Case:
    """The case that scores a comparison. A score that the journal has for these very outputs stays."""
    seen = _observe(members)
    digest = hashlib.sha256(json.dumps([seen.output, seen.error], sort_keys=True).encode()).hexdigest()[:16]
    given = shown_input(members[0]) if found.test_type == REPEATABILITY else [member.id for member in members]
    scorer = agreement_name(found.test_type)
    row = Row(id=f"{found.test_type}/{found.name}", input=given, expected=None, evaluators=(scorer,))
    case = Case(position, row, COMPARISON, digest)
    if case.key not in journal.calls or journal.calls[case.key].input_hash != digest:
        journal.add_call(case.key, digest, seen, elapsed)
        for key, score in reusable[case.key, digest].scores.items() if (case.key, digest) in reusable else ():
            journal.add_score(case.key, key, score)
    return case


def _observe(members: list[CaseResult]) -> Observation:
    """A call without an answer fails the comparison, however alike the others are, unless its provider was down."""
    outputs = _without_echoes(members)
    for member in sorted(members, key=lambda member: member.observation.stop == "unavailable"):
        if (problem := _why_no_answer(member.observation)) is not None:
            stop: Stop = "unavailable" if member.observation.stop == "unavailable" else "error"
            return Observation(output=outputs, stop=stop, error=f"{member.id}: {problem}")
    return Observation(output=outputs)


def _why_no_answer(seen: Observation) -> str | None:
    if seen.error is None and seen.stop == "limit":
        return "the target stopped at a limit"
    is_blank = seen.output is None or (isinstance(seen.output, str) and not seen.output.strip())
    return "the target's output is empty" if is_blank and seen.error is None else seen.error


def _without_echoes(members: list[CaseResult]) -> list[Any]:
    """A graph returns its input with the rest of its state. In a bias group that differs by design."""
    outputs = [member.observation.output for member in members]
    if all(isinstance(value, dict) for member in members for value in (member.input, member.observation.output)):
        echoed = [
            {key for key, value in member.input.items() if key in output and output[key] == value}
            for member, output in zip(members, outputs, strict=True)
        ]
        rest = [{key: output[key] for key in output if key not in set.intersection(*echoed)} for output in outputs]
        outputs = rest if any(rest) else outputs
    return [_said(output) for output in outputs]


def _said(output: Any) -> Any:
    """Messages hold the customer's own words, and ids that never repeat, so only the last reply of them counts."""
    if isinstance(output, dict) and "messages" in output:
        return {**output, "messages": shown_output(output["messages"], None)}
    return shown_output(output, None)


def _reusable(plan: Plan, journal: Journal) -> dict[tuple[Key, str], SavedCall]:
    """The comparisons that saved runs scored by today's means, by their key and the hash of their outputs."""
    header = journal.header
    paths = [path for path in JournalFolder(plan.folder).newest_first() if path != journal.path]
    return {
        (key, call.input_hash): call
        for earlier in read_journals(reversed(paths), header, [])
        for key, call in earlier.calls.items()
        if key[1] == COMPARISON and call.scores and not call.lacks_a_score
        if all(earlier.header.measures.get(name) == header.measures.get(name) for name, _ in call.scores)
    }
