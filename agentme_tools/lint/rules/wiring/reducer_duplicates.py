from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, declaration
from agentme_tools.workflow.channels import Channels
from agentme_tools.workflow.model import Node, Workflow
from agentme_tools.workflow.schema import Field
from agentme_tools.workflow.shapes import Shape


@workflow_rule(
    severity="error",
    summary="A node returns a key's old value to a reducer that adds it again.",
    explanation="""
        With `operator.add`, what a node returns is added to what is there. Returning the whole state, or the old list
        plus a new item, doubles the old entries. A subgraph returns its whole state, so it does the same to a key
        that it shares with its parent.

        `add_messages` merges by id and is fine. It is a warning where the key is only passed along and no node fills
        it.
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
            yield from _of_subgraph(workflow, node, subgraph, channels)
        given = channels.input_of(node.behaviour, node.name)
        for update in node.behaviour.updates:
            for write in update.writes:
                if _holds_old_value(write.value, write.key) and (field := _adding(channels, write.key)):
                    yield Finding(
                        write.place,
                        f"`{node.name}` returns the old `{write.key}` within the new one, "
                        f"and its reducer adds that to the old one again.",
                        "Return only what is to be added, or wrap the whole value in `Overwrite(...)`.",
                        declaration(field, "its reducer adds"),
                    )
            passed_on = (
                given.fields.keys() - {write.key for write in update.writes}
                if given and update.carries_state and update.complete
                else ()
            )
            if fields := [field for key in sorted(passed_on) if (field := _adding(channels, key))]:
                filled = [each for each in fields if each.name in context.shared(_written_keys, workflow)]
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


def _holds_old_value(shape: Shape, key: str) -> bool:
    for option in shape.options:
        parts = [each.shape for each in option.elements if each.spread]
        parts += [option.parent, *option.positional] if option.step == "Add" and option.parent else []
        if option.path == (key,) or any(_holds_old_value(part, key) for part in parts):
            return True
    return False


def _of_subgraph(workflow: Workflow, node: Node, subgraph: Workflow, channels: Channels) -> Iterator[Finding]:
    takes, gives = (subgraph.schema_of(name) or subgraph.schema for name in ("input_schema", "output_schema"))
    for key in sorted(takes.fields.keys() & gives.fields.keys()) if takes and gives else ():
        field, inner = _adding(channels, key), Channels(subgraph).field(key)
        if field is None or inner is None or (inner.reducer != "add" and key in _written_keys(subgraph)):
            continue
        writers = [each for each in workflow.nodes if _fills(each, key)]
        filler = next((each for each in writers if node.name in workflow.reachable_from(each.name)), None)
        if filler:
            yield Finding(
                node.place,
                f"The subgraph `{node.name}` is given `{key}` and returns all of it, "
                f"so the parent's reducer adds the old entries again.",
                f"Leave `{key}` out of the subgraph's state or `input_schema`, "
                f"or call it from a node that returns only what is new.",
                [Related(filler.place, "it is filled before, by this node"), *declaration(field, "its reducer adds")],
            )


def _fills(node: Node, key: str) -> bool:
    if subgraph := node.behaviour.subgraph:
        return key in _written_keys(subgraph)
    return any(
        write.key == key and (write.value.kind != "list" or write.value.elements) for write in node.behaviour.writes
    )
