from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, behaviours
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.agents import Host
from agentme_tools.workflow.model.effects import Read
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import START, Behaviour, Workflow


@subject_rule(
    WITH_NODES,
    severity="warning",
    summary="A `TypedDict` state has a default, which Python ignores.",
    explanation="""
        A `TypedDict` is a plain dict at run time, so the key is simply missing until something writes it.

        The rule fires where a node can read the key before any node writes it. It is an error where the source also
        invokes the graph without that key and no router or condition stands before the read, and silent where
        every call passes it.
    """,
    bad="""
        class price_state(TypedDict):
            total: int
            shipping: int = 5

        def price_step(state):
            return {"total": state["total"] + state["shipping"]}

        builder = StateGraph(price_state)
        builder.add_node(price_step)
        builder.add_edge(START, "price_step")
        builder.compile().invoke({"total": 40})
    """,
    good="""
        class price_state(TypedDict):
            total: int
            shipping: int

        def price_step(state):
            return {"total": state["total"] + state.get("shipping", 5)}

        builder = StateGraph(price_state)
        builder.add_node(price_step)
        builder.add_edge(START, "price_step")
        builder.compile().invoke({"total": 40})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    channels = context.shared(Channels, workflow)
    for schema in channels.schemas:
        for key, field in schema.fields.items():
            if schema.kind != "typed dict" or field.default is None:
                continue
            is_empty = field.default.constant in (None, 0, "") or (
                field.default.kind in ("list", "dict") and not (field.default.elements or field.default.entries)
            )
            found = None if is_empty and field.reducer else _early_read(workflow, key, only_strict=is_empty)
            if found is None:
                continue
            read, always_happens = found
            inputs = [each.input for each in workflow.invocations]
            if inputs and all(each and each.get(key) for each in inputs):
                continue
            raises = read.style == "item" and not field.reducer
            is_sure = raises and always_happens and any(each and _lacks(each, key) for each in inputs)
            effect = "reading it raises KeyError" if raises else "the default is never used"
            yield Finding(
                field.place,
                f"A `TypedDict` ignores defaults, so unless the input has `{key}`, {effect}.",
                f'Read it with `state.get("{key}", default)`, or pass it in the input.',
                [Related(read.place, "it is read here")],
                "error" if is_sure else None,
            )


def _lacks(given: Shape, key: str) -> bool:
    return given.kind == "dict" and given.complete and not given.carries_state and not given.get(key)


def _early_read(workflow: Workflow, key: str, only_strict: bool) -> tuple[Read, bool] | None:
    """A read that can come before any write, and whether every run makes it."""
    writers = frozenset(
        node.name
        for node in workflow.nodes
        if any(not each.complete or any(write.key == key for write in each.writes) for each in node.behaviour.updates)
    )
    before = {START} | workflow.reachable_from(START, avoiding=writers)
    first_writers = {edge.target for name in before for edge in workflow.outgoing.get(name, ())}
    runs_in_any_order = isinstance(workflow, Host) and not any(_starts(node.behaviour, key) for node in workflow.nodes)
    for name, behaviour in behaviours(workflow):
        if name in (before if behaviour.is_router else before | first_writers) or runs_in_any_order:
            reads = [each for each in behaviour.reads if each.path == (key,)]
            has_own_default = any(
                each.style == "contains" or (each.style == "get" and (only_strict or "," in each.place.text))
                for each in reads
            )
            if reads and not has_own_default:
                is_plain = reads[0].guard <= behaviour.shape.guard and not reads[0].in_try
                return reads[0], is_plain and name in _always_run(workflow)
    return None


def _starts(hook: Behaviour, key: str) -> bool:
    """Whether a hook gives a key its first value."""
    is_needed = any(read.path == (key,) and read.style == "item" for read in hook.reads)
    return hook.part == "hook" and not is_needed and any(write.key == key for write in hook.writes)


def _always_run(workflow: Workflow) -> list[str]:
    names = [START]
    for name in names:
        names += {edge.target for edge in workflow.outgoing.get(name, ()) if edge.kind == "static"} - set(names)
    return names
