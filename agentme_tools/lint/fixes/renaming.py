"""`agentme rename`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from agentme_tools.errors import AgentmeError, did_you_mean
from agentme_tools.lint.context import Context, open_projects
from agentme_tools.lint.fixes.change import RefusalError, where
from agentme_tools.lint.fixes.nodes import check_node_name, rename_node
from agentme_tools.lint.fixes.nodes.spellings import Spellings
from agentme_tools.lint.fixes.plan import NODE_NAMES_LIVE_ON, Plan
from agentme_tools.lint.fixes.snapshot import Overlay, Snapshot, snapshot_of
from agentme_tools.lint.fixes.verification import verified_contents
from agentme_tools.workflow.model.workflow import Workflow


def plan_rename(old: str, new: str, paths: Sequence[Path] = (), *, force: bool = False) -> Plan:
    """Rename a node in every workflow under `paths` that has it. `fixed` counts those workflows.

    Raises `AgentmeError` if there is no such node, or if the result can't be shown to be the same graph.
    Without `force`, also if code that watches the graph run is likely to go on looking for the old name.
    """
    plan = Plan()
    with _explained(old, new):
        snapshots = [snapshot_of(context, {}) for context in open_projects(paths)]
        for snapshot in snapshots:
            if chosen := [
                workflow for workflow in snapshot.context.recovery.checked_workflows if old in workflow.by_name
            ]:
                _rename_in(plan, snapshot, chosen, old, new, force)
    if not plan.fixed:
        raise AgentmeError(
            _not_found([one for snapshot in snapshots for one in snapshot.context.recovery.checked_workflows], old, new)
        )
    plan.notes.append(NODE_NAMES_LIVE_ON)
    return plan


def plan_rename_of(context: Context, overlay: Overlay, workflows: list[Workflow], old: str, new: str) -> Plan:
    """The same for some workflows of a finished check, with the unsaved text that it was given."""
    plan = Plan()
    with _explained(old, new):
        _rename_in(plan, snapshot_of(context, overlay), workflows, old, new, force=False)
    plan.notes.append(NODE_NAMES_LIVE_ON)
    return plan


@contextmanager
def _explained(old: str, new: str) -> Iterator[None]:
    try:
        check_node_name(new)
        if old == new:
            raise RefusalError("the two names are the same.")
        yield
    except RefusalError as refusal:
        raise AgentmeError(f"can't rename `{old}` to `{new}`: {refusal} Nothing was changed.") from refusal


def _rename_in(plan: Plan, snapshot: Snapshot, chosen: list[Workflow], old: str, new: str, force: bool) -> None:
    spellings = Spellings(snapshot, chosen, old)
    change = rename_node(snapshot, spellings, new)
    if not force and (likely := [doubt for doubt in change.doubts if doubt.is_likely]):
        places = ", ".join(dict.fromkeys(where(doubt.place) for doubt in likely))
        raise RefusalError(f"at {places}, {likely[0].risk}. Pass --force, and change the strings that mean the node.")
    try:
        contents = verified_contents(snapshot, change)
    except RefusalError as refusal:
        with_function, change = change, rename_node(snapshot, spellings, new, with_function=False)
        if with_function.edits == change.edits:
            raise
        contents = verified_contents(snapshot, change)
        change.remarks.append(f"the function keeps its name: {refusal}")
    plan.record(contents, {path: snapshot.content(path) for path in contents})
    plan.describe(change)
    plan.fixed += len(spellings.workflows)


def _not_found(workflows: list[Workflow], old: str, new: str) -> str:
    names = {name for workflow in workflows for name in workflow.by_name}
    if not workflows:
        return "no LangGraph workflow was found here. Run this in the project, or pass its folder."
    hint = f" There is a `{new}` already." if new in names else did_you_mean(old, names)
    return f"no node is called `{old}`.{hint} `agentme graph` shows the nodes."
