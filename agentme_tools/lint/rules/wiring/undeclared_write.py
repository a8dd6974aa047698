from collections.abc import Iterator

from agentme_tools.conventions import verdict_keys
from agentme_tools.errors import did_you_mean
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import (
    PREAMBLE,
    behaviours,
    definition_of,
    likely_slip,
    probes_state,
    spelling,
    subject,
    where_to_declare,
)
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.analysis.records import is_plain_model
from agentme_tools.workflow.analysis.supersteps import Supersteps
from agentme_tools.workflow.model.workflow import Behaviour, Workflow


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A node writes a key that the state doesn't have.",
    explanation="""
        LangGraph drops such a key without a word, so a typo loses the value. A key that only another node's input
        hint declares counts as declared. Assigning such a key to a pydantic state raises ValueError.

        It is a warning where the node assigns the key to its state and returns that: it may be a scratch value. So it
        is where a node that can't be read might declare the key. Where a schema can't be read in full, only a key that
        is one slip from a declared one gets a warning.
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
    for name, behaviour in behaviours(workflow):
        refused = dict(_refused_assignments(name, behaviour, channels))
        yield from refused.values()
        for write in [] if behaviour.is_router else behaviour.writes:
            is_judges = behaviour.has_judge_decorator and write.key in verdict_keys(name) and not write.literals
            if is_judges or write.key in channels.fields or write.key in refused or write.key.startswith("__"):
                continue
            doing = f"{subject(name, behaviour)} writes"
            if not channels.knows_its_schemas:
                yield from likely_slip(doing, write.key, write.place, channels)
            elif not channels.never_holds(write.value.guard, behaviour, name):
                is_scratch = any(change.path == (write.key,) for change in behaviour.mutations)
                state = workflow.schema.name if workflow.schema else "the state"
                how = " with a reducer" if context.shared(Supersteps, workflow).runs_in_parallel(name) else ""
                yield Finding(
                    write.place,
                    f"{doing} `{write.key}`, which `{state}` doesn't declare. LangGraph drops it silently.",
                    f"Declare the key in {where_to_declare(workflow, workflow.schema)}{how}, or don't return it."
                    f"{did_you_mean(write.key, channels.fields)}",
                    [*spelling(write.literals, write.place), *definition_of(workflow.schema)],
                    "warning" if is_scratch or not channels.complete else None,
                )


def _refused_assignments(name: str, behaviour: Behaviour, channels: Channels) -> Iterator[tuple[str, Finding]]:
    changes = [change for change in behaviour.mutations if change.style == "assign" and not change.path[1:]]
    given = channels.input_of(behaviour, name) if changes and name not in channels.sent_to else None
    if not (given and is_plain_model(given)):
        return
    for change in changes:
        key = change.path[0]
        is_allowed = key in given.fields or key.startswith("_") or given.defines(key)
        if is_allowed or not change.place.text.endswith(f".{key}") or probes_state(behaviour):
            continue
        in_try = any(use.in_try for use in behaviour.log.named("store") if use.place == change.place)
        finding = Finding(
            change.place,
            f"{subject(name, behaviour)} assigns `{key}`, which `{given.name}` doesn't declare. "
            "That raises ValueError.",
            f"Declare the field, or use a local variable.{did_you_mean(key, given.fields)}",
            definition_of(given),
            "warning" if in_try else None,
        )
        yield key, finding
