from collections.abc import Iterator

from agentme_tools.conventions import verdict_keys
from agentme_tools.errors import did_you_mean
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, definition_of, spelling, where_to_declare
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.analysis.supersteps import Supersteps
from agentme_tools.workflow.model.workflow import Workflow


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A node writes a key that the state doesn't have.",
    explanation="""
        LangGraph drops such a key without a word, so a typo loses the value. A key that only another node's input
        hint declares counts as declared.

        It is a warning where the node assigns the key to its state and returns that: it may be a scratch value.
    """,
    bad="""
        def approve_step(state):
            return {"staus": "approved"}

        builder = StateGraph(order_state)
        builder.add_node(approve_step)
        builder.add_edge(START, "approve_step")
        assert builder.compile().invoke({"total": 40}).get("status") == "approved"
    """,
    good="""
        def approve_step(state):
            return {"status": "approved"}

        builder = StateGraph(order_state)
        builder.add_node(approve_step)
        builder.add_edge(START, "approve_step")
        assert builder.compile().invoke({"total": 40}).get("status") == "approved"
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    channels = context.shared(Channels, workflow)
    for node in workflow.nodes:
        for update in node.behaviour.updates:
            for write in update.writes:
                is_judges = (
                    node.behaviour.has_judge_decorator and write.key in verdict_keys(node.name) and not write.literals
                )
                if is_judges or write.key in channels.fields or write.key.startswith("__") or not channels.complete:
                    continue
                if channels.never_holds(write.value.guard, node.behaviour, node.name):
                    continue
                name = workflow.schema.name if workflow.schema else "the state"
                is_parallel = context.shared(Supersteps, workflow).runs_in_parallel(node.name)
                declare = f"Declare the key in {where_to_declare(workflow, workflow.schema)}{' with a reducer' if is_parallel else ''}"
                yield Finding(
                    write.place,
                    f"`{node.name}` writes `{write.key}`, which `{name}` doesn't declare. LangGraph drops it silently.",
                    f"{declare}, or don't return it.{did_you_mean(write.key, channels.fields)}",
                    [*spelling(write.literals, write.place), *definition_of(workflow.schema)],
                    "warning" if any(each.path == (write.key,) for each in node.behaviour.mutations) else None,
                )
