from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, behaviours, definition_of, probes_state, subject
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.effects import Read
from agentme_tools.workflow.model.schema import Schema
from agentme_tools.workflow.model.workflow import Workflow


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A node or router reads an object's state as a dict, or a dict's as an object.",
    explanation="""
        A `TypedDict` state is a plain dict, read with `state["key"]`. A pydantic or dataclass state is an object, read
        with `state.key`. The hint on the first parameter decides which a node gets, and without one the graph's
        schema does.

        The rule is silent where the function first tests what it was given.
    """,
    bad="""
        def tax_step(state):
            return {"total": state.total + 8}

        builder = StateGraph(order_state)
        builder.add_node(tax_step)
        builder.add_edge(START, "tax_step")
        builder.compile().invoke({"total": 40})
    """,
    good="""
        def tax_step(state):
            return {"total": state["total"] + 8}

        builder = StateGraph(order_state)
        builder.add_node(tax_step)
        builder.add_edge(START, "tax_step")
        builder.compile().invoke({"total": 40})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    channels = context.shared(Channels, workflow)
    for name, behaviour in behaviours(workflow):
        reads = [each for each in behaviour.reads if each.direct and not each.in_try]
        given = channels.input_of(behaviour, name) if reads else None
        read = next((each for each in reads if given and _fails(each, given)), None)
        if given is None or read is None or probes_state(behaviour):
            continue
        if name in channels.sent_to and not behaviour.is_router:
            continue
        key = read.path[0]
        is_dict = read.style == "attribute"
        yield Finding(
            read.place,
            f"{subject(name, behaviour)} is given `{given.name}` as {'a dict' if is_dict else 'an object'}, "
            f"so this raises {'TypeError' if read.style == 'item' else 'AttributeError'}.",
            f'Write `state["{key}"]`.' if is_dict else f"Write `state.{key}`.",
            definition_of(given),
        )


def _fails(read: Read, given: Schema) -> bool:
    if given.kind in ("typed dict", "library"):
        return read.style == "attribute" and read.path[0] in given.fields
    if given.kind not in ("pydantic", "dataclass") or not given.complete:
        return False
    if read.style == "item":
        return not given.defines("__getitem__")
    return read.style == "get" and not given.defines("__getattr__")
