import re
from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.workflow import END, START, Workflow

_RESERVED = frozenset(
    {"checkpoint_id", "checkpoint_map", "checkpoint_ns", "configurable", "langsmith:hidden", ":", "|"}
    | {
        "__error__",
        "__error_source_node__",
        "__input__",
        "__interrupt__",
        "__no_writes__",
        "__resume__",
        "__snapshot_bumps__",
    }
)


@workflow_rule(
    severity="error",
    summary="A node or a state key has a name that LangGraph keeps for itself.",
    explanation="""
        `:` and `|` separate the parts of a checkpoint's namespace, so no node's name may hold them. `START`, `END`
        and names such as `checkpoint_id` and `configurable` are taken too. Building the graph raises ValueError.
    """,
    bad="""
        builder = StateGraph(order_state)
        builder.add_node("order:load_step", load_step)
        builder.add_edge(START, "order:load_step")
        builder.compile().invoke({})
    """,
    good="""
        builder = StateGraph(order_state)
        builder.add_node("order_load_step", load_step)
        builder.add_edge(START, "order_load_step")
        builder.compile().invoke({})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for node in workflow.nodes:
        if character := next((each for each in ":|" if each in node.name), None):
            message = f"A node's name can't hold `{character}`, so `add_node` raises ValueError."
            yield Finding(node.place, message, f"Call it `{re.sub('[:|]+', '_', node.name)}`.")
        elif node.name in (START, END) or is_reserved(node.name):
            message = f"LangGraph reserves the name `{node.name}`, so building the graph raises ValueError."
            yield Finding(node.place, message, "Give the node another name.")
    for key, fields in context.shared(Channels, workflow).fields.items():
        if is_reserved(key):
            message = f"LangGraph reserves the key `{key}`, so `compile()` raises ValueError."
            yield Finding(
                fields[0].place, message, "Give the key another name.", [Related(workflow.place, "the graph")]
            )


def is_reserved(name: str) -> bool:
    return name in _RESERVED or name.startswith("__pregel_")
