"""Where a workflow's nodes, tools and hooks use the `context` or the `store` that a run is given."""

from collections.abc import Iterator
from typing import Literal

from agentme_tools.workflow.analysis.misreads import Misread, misreads_of
from agentme_tools.workflow.analysis.result_types import Type
from agentme_tools.workflow.model.uses import Use
from agentme_tools.workflow.model.workflow import Behaviour, Workflow

Part = Literal["context", "store"]
ABSENT = Type("none", "`None`")


def misreads_of_part(workflow: Workflow, part: Part, given: Type | None) -> Iterator[Misread]:
    """Those of a workflow and its subgraphs, if the part has this type."""
    for behaviour in _behaviours_within(workflow):
        definition = behaviour.definition
        if definition is None or part not in definition.place.file.text:
            continue
        uses = [use for use in behaviour.log.named("attribute", [part]) if _is_runtime(use)]
        values = [use.result for use in uses]
        if part == "store":
            getters = list(behaviour.log.named("call", ["get_store"]))
            values += [call.result for call in getters if call.subject.is_from("langgraph", "get_store")]
            on_parameter = [use for use in behaviour.log.named("attribute") if _is_store_parameter(use, behaviour)]
            values += [use.subject for use in on_parameter]
            uses += [*getters, *on_parameter]
        if uses:
            yield from misreads_of(uses[0], values, given)


def _behaviours_within(workflow: Workflow) -> Iterator[Behaviour]:
    pending = [workflow]
    for graph in pending:
        for behaviour in (*(node.behaviour for node in graph.nodes), *(branch.router for branch in graph.branches)):
            yield behaviour
            subgraph = behaviour.subgraph
            if (
                subgraph
                and subgraph not in pending
                and not any("store" in made.options for made in subgraph.compilations)
            ):
                pending.append(subgraph)


def _is_runtime(use: Use) -> bool:
    holder = use.subject
    is_parameter = holder.step == "runtime" and holder.is_parameter(holder.value) and not use.callers[1:]
    return is_parameter or holder.is_from("langgraph", "get_runtime()") or holder.kind == "handed"


def _is_store_parameter(use: Use, behaviour: Behaviour) -> bool:
    parameters = behaviour.signature.parameters if behaviour.signature else []
    return any(parameter.name == "store" and use.is_on(parameter.place) for parameter in parameters)
