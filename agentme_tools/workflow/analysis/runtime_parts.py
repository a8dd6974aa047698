"""Where a workflow's nodes, tools and hooks use the `context`, the `store` or the config that a run is given."""

import re
from collections.abc import Iterator
from typing import Literal

from agentme_tools.workflow.analysis.misreads import Misread, misreads_of
from agentme_tools.workflow.analysis.result_types import Type
from agentme_tools.workflow.libraries.langchain_core import CONFIG_KEYS
from agentme_tools.workflow.model.signature import Parameter
from agentme_tools.workflow.model.uses import Use
from agentme_tools.workflow.model.workflow import Behaviour, Workflow

Part = Literal["context", "store"]
ABSENT = Type("none", "`None`")
_MENTIONS = {
    "context": re.compile(r"\.context\b"),
    "store": re.compile(r"\.store\b|get_store|\bstore\."),
}
_READS_CONFIG = re.compile(r"""config(?:\[|\.get\()(?!["']configurable)|config\.(?!get\()""")
_READS_CONFIGURABLE = re.compile(r"""["']configurable["']""")
_CONFIG = Type("dict", "the config", (), dict.fromkeys(CONFIG_KEYS), is_closed=True)


def misreads_of_part(workflow: Workflow, part: Part, given: Type | None) -> Iterator[Misread]:
    """Those of a workflow, if the part has this type."""
    for behaviour in _behaviours_within(workflow) if part == "context" else workflow.callbacks:
        # Only what hooks and tools are handed is followed into their helpers.
        home = behaviour.definition if behaviour.part != "node" else None
        if not _MENTIONS[part].search(home.place.file.text if home else behaviour.text):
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


def misreads_of_config(behaviour: Behaviour, configurable: Type | None = None) -> list[Misread]:
    """Those of the `RunnableConfig` that a node or a tool is given, if its `configurable` has this type."""
    is_read = (_READS_CONFIGURABLE if configurable else _READS_CONFIG).search(behaviour.text)
    parameters = behaviour.signature.parameters if is_read and behaviour.signature and not behaviour.is_wrapped else []
    place = next((parameter.place for parameter in parameters if _is_config(parameter, behaviour)), None)
    reads = (use for style in ("item", "attribute") for use in behaviour.log.named(style)) if place else ()
    first = next((use for use in reads if place and use.is_on(place) and not use.functions[1:]), None)
    given = _CONFIG._replace(members={**_CONFIG.members, "configurable": configurable})
    return misreads_of(first, [first.subject], given) if first else []


def _is_config(parameter: Parameter, behaviour: Behaviour) -> bool:
    hint = parameter.annotation_place
    return "RunnableConfig" in hint.text if hint else parameter.name == "config" and behaviour.part == "node"


def _behaviours_within(workflow: Workflow) -> Iterator[Behaviour]:
    """Those of its subgraphs too, if it declares a context to pass on to them."""
    pending = [workflow]
    for graph in pending:
        for behaviour in graph.callbacks:
            yield behaviour
            if workflow.context_schema and (subgraph := behaviour.subgraph) and subgraph not in pending:
                pending.append(subgraph)


def _is_runtime(use: Use) -> bool:
    holder = use.subject
    is_parameter = holder.step == "runtime" and holder.is_parameter(holder.value) and not use.callers[1:]
    return is_parameter or holder.is_from("langgraph", "get_runtime()") or holder.kind == "handed"


def _is_store_parameter(use: Use, behaviour: Behaviour) -> bool:
    parameters = behaviour.signature.parameters if behaviour.signature else []
    return any(parameter.name == "store" and use.is_on(parameter.place) for parameter in parameters)
