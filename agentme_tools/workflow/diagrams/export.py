"""Workflows and agents as plain data, for `agentme graph --format json`."""

from collections.abc import Iterable

from agentme_tools.files.plain_text import place_fields
from agentme_tools.workflow.model.agents import Agent
from agentme_tools.workflow.model.workflow import Workflow


def export_workflows(workflows: Iterable[Workflow], agents: Iterable[Agent]) -> dict[str, object]:
    return {"version": 1, "workflows": list(map(_workflow, workflows)), "agents": list(map(_agent, agents))}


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


def _agent(agent: Agent) -> dict[str, object]:
    tools = {tool.label: tool.place for tool, _, _ in agent.tools}
    middleware = [entry.part for entry in agent.middleware]
    return {
        "name": agent.name,
        **place_fields(agent.place),
        "made_by": agent.factory,
        "complete": agent.complete,
        "tools": [{"name": name, **place_fields(place)} for name, place in tools.items()],
        "middleware": [
            {"name": part.label, "hooks": [hook.name for hook in part.hooks], **place_fields(part.place)}
            for part in middleware
        ],
        "subagents": [
            _agent(subagent.agent) if subagent.agent else {"name": subagent.name, **place_fields(subagent.spec.place)}
            for subagent in agent.subagents
        ],
        "state": [key for key, field in agent.state.fields.items() if field.is_written_out],
        "unresolved": [{**place_fields(gap.place), "reason": gap.reason} for gap in agent.unresolved],
    }
