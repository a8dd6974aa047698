"""Checking edits before they are written: the graphs are recovered again, and must be the same up to the renaming."""

from collections.abc import Callable, Hashable, Mapping
from pathlib import Path

from agentme_tools.files.discovery import SUFFIXES
from agentme_tools.files.plain_text import shown_path
from agentme_tools.lint.fixes.change import Change, RefusalError, where
from agentme_tools.lint.fixes.editing import edited_contents
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.lint.fixes.string_uses import behaviours_of, returned_labels
from agentme_tools.workflow.diagrams.readme import redrawn
from agentme_tools.workflow.model.effects import spread_out
from agentme_tools.workflow.model.workflow import Behaviour, Branch, Workflow

_Rename = Callable[[str], str]


def verified_contents(snapshot: Snapshot, change: Change) -> dict[Path, bytes]:
    """The new bytes of the files that a change edits."""
    for path in {place.path for place in change.edits}:
        snapshot.check_editable(path)
    contents = edited_contents(change.edits, snapshot.content)
    after = Snapshot(snapshot.reopen, {**snapshot.overlay, **contents})
    for place, text in change.edits.items():
        is_source = place.path.suffix in SUFFIXES or place.path in after.project.named_files
        if is_source and not after.parses(place.path, text.strip().partition("\n")[0].strip()):
            raise RefusalError(f"{shown_path(place.path)} would no longer parse.")
    if change.keeps_graphs:
        _compare(snapshot.workflows, after.workflows, change)
    return contents | _redrawn(snapshot, after) if change.nodes else contents


def _redrawn(before: Snapshot, after: Snapshot) -> dict[Path, bytes]:
    """A generated diagram shows a path's label only if it differs from the target, so a rename can outdate it."""
    twins = dict(zip(before.workflows, after.workflows, strict=True))
    current = {twins[diagram.workflow] for diagram in before.diagrams if diagram.is_current}
    edits = dict(
        redrawn(diagram.comparison.chart, diagram.workflow)
        for diagram in after.diagrams
        if diagram.workflow in current
        and diagram.comparison
        and diagram.comparison.chart.drawn_for
        and not diagram.is_current
    )
    return edited_contents(edits, after.content)


def _compare(before: list[Workflow], after: list[Workflow], change: Change) -> None:
    if len(before) != len(after):
        raise RefusalError("the project would have a different number of graphs.")
    moves_lines = any("\n" in place.text + text for place, text in change.edits.items() if place.path.suffix == ".py")
    for old, new in zip(before, after, strict=True):
        expected = _summary(old, _renamer(change.nodes, old), _renamer(change.keys, old))
        actual = _summary(new, str, str)
        if not moves_lines:
            expected["the functions"], actual["the functions"] = _functions(old), _functions(new)
        if aspect := next((aspect for aspect in expected if expected[aspect] != actual[aspect]), None):
            raise RefusalError(f"it would change {aspect} of `{old.name}` ({where(old.place)}).")


def _renamer(names: Mapping[tuple[Workflow, str], str], workflow: Workflow) -> _Rename:
    return lambda name: names.get((workflow, name), name)


def _summary(workflow: Workflow, node: _Rename, key: _Rename) -> dict[str, object]:
    schemas = map(workflow.schema_of, workflow.schema_arguments)
    interrupts = [
        (option, [name.text and node(name.text) for name, _ in spread_out(given)])
        for compilation in workflow.compilations
        for option, given in compilation.options.items()
        if option.startswith("interrupt_")
    ]
    return {
        "the nodes": [node(added.name) for added in workflow.nodes],
        "the kinds of node": [behaviour.kind for behaviour in behaviours_of(workflow)],
        "the edges": {(node(edge.source), node(edge.target), edge.kind) for edge in workflow.edges},
        "a router's choice": [_choices(branch, node) for branch in workflow.branches],
        "the interrupts": interrupts,
        "the state": [
            schema and {(key(name), field.reducer) for name, field in schema.fields.items()} for schema in schemas
        ],
        "the state keys that are used by the nodes": [_keys(behaviour, key) for behaviour in behaviours_of(workflow)],
        "what is known": len(workflow.unresolved),
    }


def _functions(workflow: Workflow) -> list[object]:
    places = (behaviour.definition and behaviour.definition.place for behaviour in behaviours_of(workflow))
    return [place and (place.path, place.line) for place in places]


def _choices(branch: Branch, node: _Rename) -> list[Hashable]:
    """Where each of the router's returns leads."""
    if branch.path_map is None:
        return [label.text and node(label.text) for label in returned_labels(branch)]
    targets = {label.constant: target and node(target.name) for label, target in branch.path_map}
    return [targets.get(label.constant) for label in returned_labels(branch)]


def _keys(behaviour: Behaviour, key: _Rename) -> tuple[set[str], set[str]]:
    return {key(read.path[0]) for read in behaviour.reads if read.path}, {key(write.key) for write in behaviour.writes}
