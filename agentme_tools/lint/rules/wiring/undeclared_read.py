from collections.abc import Iterator

from agentme_tools.errors import did_you_mean, typo_of
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related, Severity
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import (
    PREAMBLE,
    behaviours,
    declaration,
    definition_of,
    key_of_tools,
    likely_slip,
    subject,
    where_to_declare,
)
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.agents import Host
from agentme_tools.workflow.model.effects import Read
from agentme_tools.workflow.model.schema import Schema
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Behaviour, Workflow


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A node or router reads a key that it is never given.",
    explanation="""
        A node gets only the keys of its input schema. That is the graph's state, unless the hint on its first
        parameter names another class, which then hides every key that it lacks. A router without a hint gets what its
        node got.

        `.get()` raises nothing but always gives its default: that is a warning where the key is hidden, is written by
        a node, looks like a typo, or is read by a function that is hinted with the state's class, or by a hook or a
        tool with no default. A node that runs only for a `Send` is checked against its payloads. Where the state's keys
        aren't all known, a key that is one slip from a declared one gets a warning.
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
    yield from _of_tool_nodes(workflow, channels)
    for name, behaviour in behaviours(workflow):
        reads = [each for each in behaviour.reads if len(each.path) == 1]
        tested = {each.path for each in reads if each.style in ("contains", "get")}
        tested |= {each.path for each in behaviour.mutations}
        is_sent_to = name in channels.sent_to and not behaviour.is_router
        payloads = channels.payloads_of(name) if reads and is_sent_to else []
        if payloads and all(each.kind == "dict" and each.complete and not each.carries_state for each in payloads):
            strict = [
                each
                for each in reads
                if each.style == "item" and each.path not in tested and not _is_caught_elsewhere(each, behaviour)
            ]
            yield from _missing_from_payloads(name, strict, payloads)
            continue
        given = channels.input_of(behaviour, name) if reads and not is_sent_to else None
        if not (given and given.complete and given.fields):
            hinted, sent = behaviour.hinted_input, {key.text for payload in payloads for key, _ in payload.entries}
            for read in {each.path: each for each in reversed(reads) if each.style != "contains"}.values():
                if read.path[0] not in sent and not (hinted and hinted.defines(read.path[0])):
                    yield from likely_slip(f"{subject(name, behaviour)} reads", read.path[0], read.place, channels)
            continue
        strict_style = "item" if given.kind in ("typed dict", "library") else "attribute"
        for read in {each.path: each for each in reversed(reads) if each.style in (strict_style, "get")}.values():
            key = read.path[0]
            if key in given.fields or given.defines(key):
                continue
            is_provided_for = read.path in tested or _is_caught_elsewhere(read, behaviour)
            is_provided_for |= channels.never_holds(read.guard, behaviour, name)
            if _is_suspect(read, behaviour, given, workflow, channels) if read.style == "get" else not is_provided_for:
                found = _finding(subject(name, behaviour), read, given, channels, where_to_declare(workflow, given))
                yield found if workflow.nodes_known else found._replace(severity="warning")


def _of_tool_nodes(workflow: Workflow, channels: Channels) -> Iterator[Finding]:
    for node in workflow.nodes:
        key, schema = key_of_tools(node), workflow.schema
        if key and schema and channels.complete and key not in channels.fields and node.name not in channels.sent_to:
            yield Finding(
                node.behaviour.place,
                f"The `ToolNode` reads `{key}`, which `{schema.name}` doesn't declare. That raises ValueError.",
                "Give it the key of the conversation as `messages_key`.",
                definition_of(schema),
            )


def _missing_from_payloads(name: str, reads: list[Read], payloads: list[Shape]) -> Iterator[Finding]:
    keys = {key.text for payload in payloads for key, _ in payload.entries if key.text}
    for key, read in {each.path[0]: each for each in reversed(reads) if each.path[0] not in keys}.items():
        yield Finding(
            read.place,
            f"`{name}` reads `{key}`, but is given only the payload of a `Send`, which lacks it. That raises KeyError.",
            f"Add the key to the payload.{did_you_mean(key, keys)}",
            [Related(payloads[0].place, "the payload")],
            "warning" if read.in_try else None,
        )


def _is_caught_elsewhere(read: Read, behaviour: Behaviour) -> bool:
    """A helper of another file that catches the error is meant to serve states without the key."""
    return read.in_try and not _is_own(read, behaviour)


def _is_own(read: Read, behaviour: Behaviour) -> bool:
    return behaviour.definition is not None and read.place.path == behaviour.definition.place.path


def _is_suspect(read: Read, behaviour: Behaviour, given: Schema, workflow: Workflow, channels: Channels) -> bool:
    key, is_relied_on = read.path[0], isinstance(workflow, Host) and "," not in read.place.text
    # A function that is hinted with the class is written for it, unlike a helper that serves several states.
    is_for_this_state = behaviour.hinted_input is given and ".get(" in read.place.text and _is_own(read, behaviour)
    is_relied_on |= is_for_this_state and not isinstance(workflow, Host)
    is_written = any(write.key == key for node in workflow.nodes for write in node.behaviour.writes)
    return key in channels.fields or is_written or typo_of(key, given.fields) is not None or is_relied_on


def _finding(who: str, read: Read, given: Schema, channels: Channels, home: str) -> Finding:
    key, field = read.path[0], channels.field(read.path[0])
    effect = {"get": "It always gets the default.", "item": "That raises KeyError."}.get(
        read.style, "That raises AttributeError."
    )
    severity: Severity | None = "warning" if read.style == "get" or read.in_try else None
    if field is None:
        cure = f"Declare the key in {home}.{did_you_mean(key, given.fields)}"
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
