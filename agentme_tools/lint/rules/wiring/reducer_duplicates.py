from collections.abc import Iterator

from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import (
    PREAMBLE,
    checkpointer_of,
    declaration,
    holds_old_value,
)
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.schema import Field
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Node, Workflow


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A node returns a key's old value to a reducer that adds it again.",
    explanation="""
        With `operator.add`, what a node returns is added to what is there. Returning the whole state, or the old list
        plus a new item, doubles the old entries. A subgraph returns its whole state, so it does the same to a key
        that it shares with its parent, also where a node returns what its `invoke` gives.

        `add_messages` merges by id and is fine. It is a warning where nothing is seen to fill the key before the node
        runs.
    """,
    bad="""
        def tax_step(state):
            return {"log": state["log"] + ["taxed"]}

        builder = StateGraph(order_state)
        builder.add_sequence([load_step, tax_step])
        builder.add_edge(START, "load_step")
        assert builder.compile().invoke({})["log"] == ["loaded", "taxed"]
    """,
    good="""
        def tax_step(state):
            return {"log": ["taxed"]}

        builder = StateGraph(order_state)
        builder.add_sequence([load_step, tax_step])
        builder.add_edge(START, "load_step")
        assert builder.compile().invoke({})["log"] == ["loaded", "taxed"]
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    channels = context.shared(Channels, workflow)
    for node in workflow.nodes:
        if node.name in channels.sent_to:
            continue
        if subgraph := node.behaviour.subgraph:
            for key in sorted(subgraph.schema.fields if subgraph.schema else ()):
                yield from _of_subgraph(workflow, node, subgraph, key, node.place, channels)
        for result, key, place in _subgraph_results(node, channels):
            inner = node.behaviour.workflow_behind(result.graph_invoked) if result.graph_invoked else None
            if inner and _is_given_old_value(result, key):
                yield from _of_subgraph(workflow, node, inner, key, place, channels)
        given = channels.input_of(node.behaviour, node.name)
        for update in node.behaviour.updates:
            for write in update.writes:
                if (field := _adding(channels, write.key)) and holds_old_value(write.value, write.key):
                    yield Finding(
                        write.place,
                        f"`{node.name}` returns the old `{write.key}` within the new one, "
                        f"and its reducer adds that to the old one again.",
                        "Return only what is to be added, or wrap the whole value in `Overwrite(...)`.",
                        declaration(field, "its reducer adds"),
                        None if _has_entries(workflow, node, write.key) else "warning",
                    )
            if not (given and update.carries_state and update.complete):
                continue
            passed_on = given.fields.keys() - {write.key for write in update.writes}
            if fields := [field for key in sorted(passed_on) if (field := _adding(channels, key))]:
                filled = [field for field in fields if _has_entries(workflow, node, field.name)]
                field = (filled or fields)[0]
                yield Finding(
                    update.returned.place,
                    f"`{node.name}` returns the whole state, "
                    f"so the reducer of `{field.name}` adds its old entries again.",
                    "Return only the keys that changed.",
                    declaration(field, "its reducer adds"),
                    None if filled else "warning",
                )


def _adding(channels: Channels, key: str) -> Field | None:
    field = channels.field(key)
    return field if field and field.reducer == "add" else None


def _written_keys(workflow: Workflow) -> set[str]:
    return {write.key for node in workflow.nodes for write in node.behaviour.writes}


def _subgraph_results(node: Node, channels: Channels) -> Iterator[tuple[Shape, str, Place]]:
    """Each value that may be a subgraph's result, with an adding key that the node takes from it."""
    for returned in node.behaviour.returns:
        if (result := returned.shape.awaited).graph_invoked:
            yield from ((result, key, returned.place) for key in channels.fields if _adding(channels, key))
    for write in node.behaviour.writes:
        if not _adding(channels, write.key):
            continue
        value = write.value
        look_up = value.parent if value.step == "()" and value.parent and value.parent.step == "get" else value
        key = value.argument(0) if look_up.step in ("[]", "get") else None
        if key and key.text == write.key and look_up.parent:
            yield look_up.parent.awaited, write.key, write.place


def _is_given_old_value(result: Shape, key: str) -> bool:
    given = result.argument(0, "input")
    if given is None:
        return False
    entry = given.get(key)
    return holds_old_value(entry, key) if entry else given.carries_state


def _of_subgraph(
    workflow: Workflow, node: Node, subgraph: Workflow, key: str, place: Place, channels: Channels
) -> Iterator[Finding]:
    field = _adding(channels, key)
    filled = _filled_before(workflow, node, key) if field and _passes_through(subgraph, key) else None
    if field and filled:
        who = f"The subgraph `{node.name}`" if node.behaviour.subgraph else f"The subgraph that `{node.name}` invokes"
        yield Finding(
            place,
            f"{who} is given `{key}` and returns all of it, so the parent's reducer adds the old entries again.",
            f"Leave `{key}` out of the subgraph's input, or let a node return only what is new.",
            [Related(filled, "it is filled before, here"), *declaration(field, "its reducer adds")],
        )


def _passes_through(subgraph: Workflow, key: str) -> bool:
    ends = (subgraph.schema_of(name) or subgraph.schema for name in ("input_schema", "output_schema"))
    inner = Channels(subgraph).field(key)
    if inner is None or not all(each and key in each.fields for each in ends):
        return False
    return inner.reducer in ("add", "add_messages") or key not in _written_keys(subgraph)


def _has_entries(workflow: Workflow, node: Node, key: str) -> bool:
    """Whether the key can hold something when the node returns. A conversation starts with a message."""
    is_changed_in_place = any(change.path == (key,) and change.style != "assign" for change in node.behaviour.mutations)
    outlasts_run = any(map(checkpointer_of, workflow.compilations)) and key in _written_keys(workflow)
    return key == "messages" or is_changed_in_place or outlasts_run or bool(_filled_before(workflow, node, key))


def _filled_before(workflow: Workflow, node: Node, key: str) -> Place | None:
    for each in workflow.nodes:
        if _fills(each, key) and node.name in workflow.reachable_from(each.name):
            return each.place
    return _filled_by_input(workflow, key)


def _filled_by_input(workflow: Workflow, key: str) -> Place | None:
    given = (each.input.get(key) for each in workflow.invocations if each.input)
    return next((value.place for value in given if value and not _is_empty(value)), None)


def _fills(node: Node, key: str) -> bool:
    if subgraph := node.behaviour.subgraph:
        return key in _written_keys(subgraph)
    return any(write.key == key and not _is_empty(write.value) for write in node.behaviour.writes)


def _is_empty(value: Shape) -> bool:
    return not value.constant or (value.kind == "list" and not value.elements)
