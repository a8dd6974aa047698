from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, behaviours, subject
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.analysis.supersteps import Supersteps
from agentme_tools.workflow.model.effects import Mutation, Return
from agentme_tools.workflow.model.guards import exclusive, keys_missing
from agentme_tools.workflow.model.workflow import Behaviour, Workflow


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A node or router assigns to the state and doesn't return the change.",
    explanation="""
        Each node gets its own copy of the state, and only what it returns is kept. A router can't change the state at
        all.

        It is a warning where the value may be meant for this call alone: the function reads it again itself, or fills
        the key only when it is empty. So it is where it appends to a list of a pydantic state. The rule is
        silent where the state is passed to code that can't be followed.
    """,
    bad="""
        def approve_step(state):
            state["status"] = "approved"
            return {"total": 40}

        builder = StateGraph(order_state)
        builder.add_node(approve_step)
        builder.add_edge(START, "approve_step")
        assert builder.compile().invoke({"status": "new"})["status"] == "approved"
    """,
    good="""
        def approve_step(state):
            return {"total": 40, "status": "approved"}

        builder = StateGraph(order_state)
        builder.add_node(approve_step)
        builder.add_edge(START, "approve_step")
        assert builder.compile().invoke({"status": "new"})["status"] == "approved"
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    channels = context.shared(Channels, workflow)
    for name, behaviour in behaviours(workflow):
        assignments = [each for each in behaviour.mutations if _changes_own_copy(each, channels, behaviour, name)]
        if not assignments or any(not path for path, _ in behaviour.escapes):
            continue
        for mutation in assignments:
            key = mutation.path[0]
            returns = [each for each in behaviour.returns if not exclusive(each.shape.guard, mutation.guard)]
            is_state_key = key in channels.fields or behaviour.part != "node"
            if not is_state_key or not returns or any(_keeps(behaviour, each, key) for each in returns):
                continue
            # A tool that returns a `Command` knows how to write the state, so what it only reads back is its own.
            if behaviour.part == "tool" and behaviour.updates and behaviour.reads_back(key):
                continue
            is_shown = not (returns[0].implicit or behaviour.is_router)
            is_cache = behaviour.part == "tool" and any(read.path == (key,) for read in behaviour.reads)
            is_default = is_cache or key in keys_missing(mutation.guard)
            is_scratch = is_default or (behaviour.reads_back(key) and not behaviour.is_router)
            is_scratch |= behaviour.part == "wrapper"
            cure = _how_to_keep(key, name, behaviour, channels, context.shared(Supersteps, workflow))
            yield Finding(
                mutation.place,
                f"{subject(name, behaviour)} changes `{key}` in its own copy of the state, so the change is discarded.",
                f"Use a local variable if only this call needs it. Otherwise {cure}."
                if is_scratch
                else f"To keep it, {cure}.",
                [Related(returns[0].place, "returned without it")] if is_shown else [],
                "warning" if is_scratch or mutation.style != "assign" else None,
            )


def _how_to_keep(key: str, name: str, behaviour: Behaviour, channels: Channels, steps: Supersteps) -> str:
    if behaviour.is_router:
        return "move the assignment to a node, and return it there"
    if behaviour.part in ("wrapper", "tool"):
        return "return it in the `update` of a `Command`"
    if key in channels.fields and not channels.takes_one_value(key):
        return f'return only what its reducer is to add: `return {{"{key}": ...}}`'
    if steps.runs_in_parallel(name):
        return "return it from a node before the branches split, since parallel nodes can't both write it"
    return f'return it: `return {{"{key}": ...}}`'


def _changes_own_copy(mutation: Mutation, channels: Channels, behaviour: Behaviour, name: str) -> bool:
    if len(mutation.path) != 1 or mutation.style not in ("assign", "append", "extend"):
        return False
    if mutation.style == "assign":
        return True
    # Validation gives a model a new list, while a dict or a dataclass holds the channel's own.
    given = channels.input_of(behaviour, name) if name not in channels.sent_to else None
    field = given.fields.get(mutation.path[0]) if given and given.kind == "pydantic" else None
    return field is not None and field.type_name == "list"


def _keeps(behaviour: Behaviour, returned: Return, key: str) -> bool:
    payloads = [each.payload for each in behaviour.exits if each.returned is returned and each.payload]
    if any(each.carries_state or each.get(key) or each.kind != "dict" for each in payloads):
        return True
    if behaviour.is_router:
        return False
    updates = [each for each in behaviour.updates if each.returned is returned]
    leaves_graph = any(each.to_parent for each in behaviour.exits if each.returned is returned)
    return leaves_graph or any(
        each.carries_state or not each.complete or any(write.key == key for write in each.writes) for each in updates
    )
