"""`agentme lint --fix`: rounds of fixes, each planned on what the round before left, until none is left."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

from agentme_tools.errors import AgentmeError
from agentme_tools.files.text import Place
from agentme_tools.lint.engine import ProjectResult
from agentme_tools.lint.finding import EditFix, Finding, Fix, RenameDefinition, RenameNode
from agentme_tools.lint.fixes.change import Change, RefusalError, where
from agentme_tools.lint.fixes.definitions import rename_definition
from agentme_tools.lint.fixes.editing import edited_contents
from agentme_tools.lint.fixes.nodes import rename_node
from agentme_tools.lint.fixes.nodes.spellings import Spellings
from agentme_tools.lint.fixes.plan import NODE_NAMES_LIVE_ON, Plan
from agentme_tools.lint.fixes.snapshot import Overlay, Snapshot, snapshot_of
from agentme_tools.lint.fixes.verification import verified_contents

_MAX_ROUNDS = 50
_DOUBTS_SHOWN = 5


class _Candidate(NamedTuple):
    finding: Finding
    change: Change


def plan_fixes(relint: Callable[[Overlay], ProjectResult], *, unsafe: bool) -> Plan:
    """`relint` lints one project with some files' bytes replaced. `fixed` counts the findings that were mended."""
    plan, linter, renamed_nodes = Plan(), _Linter(relint), False
    seen: list[dict[Path, bytes]] = []
    refusals: list[str] = []
    while plan.contents not in seen and len(seen) < _MAX_ROUNDS:
        seen.append(dict(plan.contents))
        snapshot = Snapshot(lambda edited: linter.result(edited).context, seen[-1])
        attempt = _Round(snapshot, linter.result(seen[-1]).findings, unsafe)
        applied, contents = attempt.run()
        plan.record(contents, {path: snapshot.content(path) for path in contents})
        plan.fixed += len(applied)
        for change in {frozenset(candidate.change.edits.items()): candidate.change for candidate in applied}.values():
            plan.describe(change, _DOUBTS_SHOWN)
            renamed_nodes |= bool(change.nodes)
        refusals = attempt.refusals
    plan.notes += dict.fromkeys(refusals)
    plan.notes += [NODE_NAMES_LIVE_ON] if renamed_nodes else []
    return plan


def plan_chosen_fixes(result: ProjectResult, overlay: Overlay, findings: Sequence[Finding]) -> Plan:
    """The fixes of some findings, safe or not, for an editor. Raises `AgentmeError` if none can be made.

    A rename is checked as `--fix` checks it. Plain edits are not: the user sees them, and the next check follows.
    """
    plan, content = Plan(), result.context.project.content
    plain = [_Candidate(finding, _edits_of(finding.fix)) for finding in findings if isinstance(finding.fix, EditFix)]
    if plain:
        edits = {place: text for _, change in _compatible(plain)[0] for place, text in change.edits.items()}
        try:
            contents = edited_contents(edits, content)
        except RefusalError as refusal:
            raise AgentmeError(f"This can't be fixed: {refusal}") from refusal
    else:
        is_unsafe = not all(finding.fix and finding.fix.safe for finding in findings)
        attempt = _Round(snapshot_of(result.context, overlay), findings, is_unsafe)
        applied, contents = attempt.run()
        if not applied:
            raise AgentmeError(" ".join(attempt.refusals))
        plan.describe(applied[0].change, _DOUBTS_SHOWN)
        plan.notes += [NODE_NAMES_LIVE_ON] if applied[0].change.nodes else []
    plan.record(contents, {path: content(path) for path in contents})
    return plan


class _Linter:
    """Remembers its last run: the one that checks a round's edits is the one that the next round starts from."""

    def __init__(self, relint: Callable[[Overlay], ProjectResult]) -> None:
        self._relint = relint
        self._last: tuple[Overlay, ProjectResult] | None = None

    def result(self, overlay: Overlay) -> ProjectResult:
        if self._last is None or self._last[0] != overlay:
            self._last = overlay, self._relint(overlay)
        return self._last[1]


class _Round:
    def __init__(self, snapshot: Snapshot, findings: Sequence[Finding], unsafe: bool) -> None:
        self.snapshot, self._unsafe = snapshot, unsafe
        self._wanted = [(finding, finding.fix) for finding in findings if finding.fix and (unsafe or finding.fix.safe)]
        self.refusals = [
            f"{where(finding.place)}: `{finding.rule}` has no fix here. {finding.full_message}"
            for finding in findings
            if unsafe and finding.fix is None and finding.rule in ("node-role", "state-name")
        ]

    def run(self) -> tuple[list[_Candidate], dict[Path, bytes]]:
        """Applies one kind of fix. Tidying comes last: a suppression or a diagram may be right again by then."""
        for kind in (0, 1, 2):
            candidates = self._planned([(finding, fix) for finding, fix in self._wanted if _kind(fix) == kind])
            while candidates:
                batch, candidates = _compatible(candidates)
                applied, contents = self._verified([], {}, batch)
                if applied:
                    return applied, contents
        return [], {}

    def _planned(self, wanted: list[tuple[Finding, Fix]]) -> list[_Candidate]:
        candidates = []
        for finding, fix in wanted:
            try:
                candidates.append(_Candidate(finding, self._change(fix)))
            except RefusalError as refusal:
                self._refuse(finding, refusal)
        return [
            candidate
            for candidate in candidates
            if any(place.text != text for place, text in candidate.change.edits.items())
        ]

    def _change(self, fix: Fix) -> Change:
        if isinstance(fix, RenameDefinition):
            return rename_definition(self.snapshot, fix.place, fix.new, unobservable=not self._unsafe)
        if isinstance(fix, RenameNode):
            spellings = Spellings(self.snapshot, [fix.workflow], fix.old)
            self._check_agreement(fix, spellings)
            change = rename_node(self.snapshot, spellings, fix.new)
            if risky := next((doubt for doubt in change.doubts if doubt.risk), None):
                raise RefusalError(f"at {where(risky.place)}, {risky.risk}. Check that, then use `agentme rename`.")
            return change
        return _edits_of(fix)

    def _check_agreement(self, fix: RenameNode, spellings: Spellings) -> None:
        """Another workflow that shares the string may have a node of another role behind it."""
        asked = [other for _, other in self._wanted if isinstance(other, RenameNode) and other[1:] == fix[1:]]
        nodes = [node for other in asked for node in other.workflow.by_name[other.old]]
        places, functions = {node.place for node in nodes}, {node.behaviour.definition for node in nodes} - {None}
        for node in spellings.nodes:
            if node.place not in places and node.behaviour.definition not in functions:
                raise RefusalError(
                    f"the node at {where(node.place)} shares the string, and `{fix.new}` may not suit it."
                )

    def _verified(
        self, accepted: list[_Candidate], contents: dict[Path, bytes], trial: list[_Candidate]
    ) -> tuple[list[_Candidate], dict[Path, bytes]]:
        """All at once, since recovering the graphs is the slow part; only a batch that fails is halved."""
        whole = Change("")
        for candidate in (*accepted, *trial):
            whole.include(candidate.change)
            whole.keeps_graphs &= candidate.change.keeps_graphs
        try:
            return [*accepted, *trial], verified_contents(self.snapshot, whole)
        except RefusalError as refusal:
            if len(trial) == 1:
                self._refuse(trial[0].finding, refusal)
                return accepted, contents
        half = len(trial) // 2
        return self._verified(*self._verified(accepted, contents, trial[:half]), trial[half:])

    def _refuse(self, finding: Finding, refusal: RefusalError) -> None:
        fix = finding.fix
        subject = finding.rule if fix is None or isinstance(fix, EditFix) else fix.old
        verb = "fixed" if isinstance(fix, EditFix) else "renamed"
        self.refusals.append(f"{where(finding.place)}: `{subject}` isn't {verb}: {refusal}")


def _edits_of(fix: EditFix) -> Change:
    change = Change(fix.title)
    change.edits, change.keeps_graphs = dict(fix.edits), fix.safe
    return change


def _kind(fix: Fix) -> int:
    """Edits that change a graph on purpose, then renames, then edits that change nothing that runs."""
    return 1 if not isinstance(fix, EditFix) else 2 if fix.safe else 0


def _compatible(candidates: list[_Candidate]) -> tuple[list[_Candidate], list[_Candidate]]:
    """Those that can be applied together, and those that have to wait for the next round."""
    batch: list[_Candidate] = []
    waiting: list[_Candidate] = []
    claims: set[Hashable] = set()
    covered: dict[tuple[Path, int], tuple[Place, str]] = {}
    accepted: set[frozenset[tuple[Place, str]]] = set()
    for candidate in candidates:
        change, edits = candidate.change, frozenset(candidate.change.edits.items())
        own = {(place.path, at): (place, text) for place, text in edits for at in range(place.start, place.end + 1)}
        overlaps = any(covered.get(position, edit) != edit for position, edit in own.items())
        if edits not in accepted and (overlaps or claims & change.claims):
            waiting.append(candidate)
            continue
        batch.append(candidate)
        accepted.add(edits)
        claims |= change.claims
        covered |= own
    return batch, waiting
