from collections.abc import Iterator

from agentme_tools.errors import closest, did_you_mean
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Severity
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import (
    PREAMBLE,
    behaviours,
    declaration,
    definition_of,
    subject,
)
from agentme_tools.workflow.behaviour import Behaviour
from agentme_tools.workflow.channels import Channels
from agentme_tools.workflow.effects import Read
from agentme_tools.workflow.model import Workflow
from agentme_tools.workflow.schema import Schema


@workflow_rule(
    severity="error",
    summary="A node or router reads a key that it is never given.",
    explanation="""
        A node gets only the keys of its input schema. That is the graph's state, unless the hint on its first
        parameter names another class, which then hides every key that it lacks. A router without a hint gets what its
        node got.

        `.get()` raises nothing but always gives its default: that is a warning where the key is hidden, is written by
        a node, or looks like a typo. Nodes that get a `Send` payload aren't checked.
    """,
    bad="""
        class total_state(TypedDict):
            total: int

        def quote_step(state: total_state):
            return {"log": [state["status"]]}

        builder = StateGraph(order_state)
        builder.add_node(quote_step)
        builder.add_edge(START, "quote_step")
        builder.compile().invoke({"total": 40, "status": "new"})
    """,
    good="""
        def quote_step(state: order_state):
            return {"log": [state["status"]]}

        builder = StateGraph(order_state)
        builder.add_node(quote_step)
        builder.add_edge(START, "quote_step")
        builder.compile().invoke({"total": 40, "status": "new"})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    channels = context.shared(Channels, workflow)
    for name, behaviour in behaviours(workflow):
        reads = [each for each in behaviour.reads if len(each.path) == 1]
        given = channels.input_of(behaviour, name) if reads else None
        if not (given and given.complete and given.fields) or (name in channels.sent_to and not behaviour.is_router):
            continue
        tested = {each.path for each in reads if each.style in ("contains", "get")} | {
            each.path for each in behaviour.mutations
        }
        strict_style = "item" if given.kind in ("typed dict", "library") else "attribute"
        for read in {each.path: each for each in reversed(reads) if each.style in (strict_style, "get")}.values():
            key = read.path[0]
            if key in given.fields or (
                read.style != "get" and (read.path in tested or (read.in_try and not _is_own(read, behaviour)))
            ):
                continue
            if read.style != "get" or _is_suspect(key, given, workflow, channels):
                yield _finding(subject(name, behaviour), read, given, channels)


def _is_own(read: Read, behaviour: Behaviour) -> bool:
    return behaviour.definition is not None and read.place.path == behaviour.definition.place.path


def _is_suspect(key: str, given: Schema, workflow: Workflow, channels: Channels) -> bool:
    is_written = any(write.key == key for node in workflow.nodes for write in node.behaviour.writes)
    guess = closest(key, given.fields)
    is_typo = guess is not None and abs(len(guess) - len(key)) <= 1 and len(set(guess) ^ set(key)) <= 2
    return key in channels.fields or is_written or is_typo


def _finding(who: str, read: Read, given: Schema, channels: Channels) -> Finding:
    key, field = read.path[0], channels.field(read.path[0])
    effect = {"get": "It always gets the default.", "item": "That raises KeyError."}.get(
        read.style, "That raises AttributeError."
    )
    severity: Severity | None = "warning" if read.style == "get" or read.in_try else None
    if field is None:
        cure = f"Declare the key in `{given.name}`.{did_you_mean(key, given.fields)}"
        return Finding(
            read.place,
            f"{who} reads `{key}`, which `{given.name}` doesn't declare. {effect}",
            cure,
            definition_of(given),
            severity,
        )
    return Finding(
        read.place,
        f"{who} reads `{key}`, but is given only the keys of `{given.name}`, which lacks it. {effect}",
        f"Add the key to `{given.name}`, or hint the first parameter with a class that has it.",
        [*definition_of(given), *declaration(field, "the key is declared here")],
        severity,
    )
