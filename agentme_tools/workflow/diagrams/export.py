"""Workflows as plain data, for `agentme graph --format json`."""

from collections.abc import Iterable

from agentme_tools.files.plain_text import shown_path
from agentme_tools.files.text import Place
from agentme_tools.workflow.model.workflow import Workflow


def export_workflows(workflows: Iterable[Workflow]) -> dict[str, object]:
    return {"version": 1, "workflows": [_workflow(workflow) for workflow in workflows]}


def place_fields(place: Place) -> dict[str, object]:
    return {"path": shown_path(place.path), "line": place.line, "column": place.column}


def _workflow(workflow: Workflow) -> dict[str, object]:
    edges = dict.fromkeys((edge.source, edge.target, edge.kind, edge.label) for edge in workflow.edges)
    gaps = dict.fromkeys((gap.place, gap.reason) for gap in workflow.unresolved)
    return {
        "name": workflow.name,
        **place_fields(workflow.place),
        "complete": workflow.complete,
        "nodes": [
            {"name": name, "role": nodes[0].role, **place_fields(nodes[0].place)}
            for name, nodes in workflow.by_name.items()
        ],
        "edges": [dict(zip(("source", "target", "kind", "label"), edge, strict=True)) for edge in edges],
        "unresolved": [{**place_fields(place), "reason": reason} for place, reason in gaps],
    }
