from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, declaration
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.analysis.supersteps import Running, Supersteps
from agentme_tools.workflow.model.effects import Write, is_overwrite
from agentme_tools.workflow.model.guards import Guard, certainly_together, exclusive
from agentme_tools.workflow.model.workflow import Node, Workflow


class _Writing(NamedTuple):
    key: str
    node: Node
    place: Place
    guard: Guard
    always: bool
    spelled: bool
    """False where the key is only passed on with the rest of the state."""


@workflow_rule(
    severity="error",
    summary="Nodes that run in the same step write a key that has no reducer, or both overwrite it.",
    explanation="""
        A key without a reducer takes one value per step. Two parallel branches that write it, or one node that gets
        several `Send`s, raise InvalidUpdateError. Returning the whole state writes every key, and so does a subgraph.
        A key with a reducer takes any number of values, but only one `Overwrite`.

        It is a warning where a node writes the key only on some of its paths.
    """,
    bad="""
        def check_stock_step(state):
            return {"status": "in stock"}

        def check_address_step(state):
            return {"status": "address found"}

        builder = StateGraph(order_state)
        builder.add_node(check_stock_step).add_node(check_address_step)
        builder.add_edge(START, "check_stock_step")
        builder.add_edge(START, "check_address_step")
        builder.compile().invoke({})
    """,
    good="""
        def check_stock_step(state):
            return {"log": ["in stock"]}

        def check_address_step(state):
            return {"log": ["address found"]}

        builder = StateGraph(order_state)
        builder.add_node(check_stock_step).add_node(check_address_step)
        builder.add_edge(START, "check_stock_step")
        builder.add_edge(START, "check_address_step")
        builder.compile().invoke({})
    """,
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    steps, channels = context.shared(Supersteps, workflow), context.shared(Channels, workflow)
    findings: dict[Place, Finding] = {}
    writings = cache(lambda name: list(_writings(workflow, name, channels)))
    for finding in (*_in_branches(writings, steps, channels), *_in_sends(writings, steps, channels)):
        findings.setdefault(finding.place, finding)
    yield from findings.values()


def _in_branches(writings: Callable[[str], list[_Writing]], steps: Supersteps, channels: Channels) -> Iterator[Finding]:
    for step in (step for fork in steps.forks for step in fork if len(step) > 1):
        writers: dict[str, list[tuple[Running, _Writing]]] = {}
        for running in step:
            for writing in writings(running.name):
                writers.setdefault(writing.key, []).append((running, writing))
        for key, found in sorted(writers.items(), key=lambda each: not any(one.spelled for _, one in each[1])):
            for running, writing in found[1:]:
                other = next((each for each in found if _collide(*each, running, writing)), None)
                if other:
                    related = [
                        Related(other[1].place, "the other writer"),
                        Related(running.edge.place, "both run in the step that this edge starts"),
                    ]
                    sure = writing.always and other[1].always and (writing.spelled or other[1].spelled)
                    yield _finding(
                        f"`{other[0].name}` and `{running.name}` run in the same step and both write `{key}`",
                        writing,
                        related,
                        sure,
                        channels,
                    )


def _in_sends(writings: Callable[[str], list[_Writing]], steps: Supersteps, channels: Channels) -> Iterator[Finding]:
    for pick in (pick for decider in steps.deciders for pick in decider.picks):
        sends: Counter[str] = Counter()
        for edge, way in zip(pick.targets, pick.exits, strict=True):
            if way.kind == "send":
                sends[edge.target] += 2 if way.many else 1
        for edge in (each for each in pick.targets if sends[each.target] > 1):
            for writing in writings(edge.target):
                if writing.spelled:
                    who = f"`{edge.target}` runs for several `Send`s at once and writes `{writing.key}`"
                    yield _finding(who, writing, [Related(edge.place, "it is sent here")], writing.always, channels)


def _collide(first: Running, first_write: _Writing, second: Running, second_write: _Writing) -> bool:
    guards = {*first.guards, *second.guards, first_write.node.guard, second_write.node.guard}
    is_earlier = first_write is not second_write and first.name != second.name
    return is_earlier and certainly_together(guards) and not exclusive(first_write.guard, second_write.guard)


def _writings(workflow: Workflow, name: str, channels: Channels) -> Iterator[_Writing]:
    for node in workflow.by_name.get(name, ()):
        behaviour = node.behaviour
        found: dict[str, list[_Writing]] = {}
        given = channels.input_of(behaviour, name) if name not in channels.sent_to else None
        for update in behaviour.updates:
            guard = update.returned.shape.guard
            carried = filter(channels.takes_one_value, given.fields if given and update.carries_state else ())
            passed_on = dict.fromkeys(carried, update.returned.place)
            for write in update.writes:
                passed_on.pop(write.key, None)
                if channels.takes_one_value(write.key) or _overwrites(write, channels):
                    found.setdefault(write.key, []).append(
                        _Writing(write.key, node, write.place, write.value.guard, write.value.guard <= guard, True)
                    )
            for key, place in passed_on.items():
                found.setdefault(key, []).append(_Writing(key, node, place, guard, True, False))
        if (subgraph := behaviour.subgraph) and (output := subgraph.schema_of("output_schema") or subgraph.schema):
            inner = {write.key for each in subgraph.nodes for write in each.behaviour.writes}
            found = {
                key: [_Writing(key, node, behaviour.place, node.guard, True, key in inner)]
                for key in output.fields
                if channels.takes_one_value(key)
            }
        for writings in found.values():
            always = len(writings) >= len(behaviour.returns) and all(writing.always for writing in writings)
            guard = frozenset.intersection(*(writing.guard for writing in writings))
            yield writings[0]._replace(guard=guard, always=always)


def _overwrites(write: Write, channels: Channels) -> bool:
    return write.key in channels.fields and all(map(is_overwrite, write.value.options))


def _finding(who: str, writing: _Writing, related: list[Related], sure: bool, channels: Channels) -> Finding:
    field = channels.field(writing.key)
    if field and field.reducer:
        return Finding(
            writing.place,
            f"{who} with `Overwrite`, of which a key takes one in a step. LangGraph raises InvalidUpdateError.",
            "Overwrite it in one node only, before the branches split or after they meet.",
            related,
            None if sure else "warning",
        )
    cure = "Write separate keys, or give it a reducer that merges two values into one."
    if field and field.type_name == "list":
        cure = "Write separate keys, or make it `Annotated[list, operator.add]` and return only new items."
    if not writing.spelled and writing.node.behaviour.kind == "subgraph":
        cure = "Give the subgraph an `output_schema` without that key."
    elif not writing.spelled:
        cure = "Return only the keys that changed, not the whole state."
    return Finding(
        writing.place,
        f"{who}, which has no reducer. LangGraph raises InvalidUpdateError.",
        cure,
        [*related, *(declaration(field, "declared without a reducer") if field else [])],
        None if sure else "warning",
    )
