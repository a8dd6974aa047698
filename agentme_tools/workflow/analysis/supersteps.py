"""Which nodes run together. LangGraph runs all that one step schedules in the next step, side by side."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.workflow.model.effects import Exit, Return
from agentme_tools.workflow.model.guards import ALWAYS, Guard, certainly_together, exclusive
from agentme_tools.workflow.model.schema import Schema
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import END, START, Behaviour, Branch, Edge, EdgeKind, Workflow


class Pick(NamedTuple):
    """The nodes that one return schedules."""

    targets: list[Edge]
    exits: list[Exit]
    guard: Guard


class _Way(NamedTuple):
    exit: Exit
    edge: Edge
    guard: Guard


class Decider(NamedTuple):
    """A router, or a node that returns `Command(goto=...)` or a `Send`."""

    source: str
    behaviour: Behaviour
    place: Place
    guard: Guard
    picks: list[Pick]
    known: bool
    """Whether `picks` has every way that it can decide."""


class Running(NamedTuple):
    """A node in a step, and how it got there from a fork."""

    name: str
    edge: Edge
    guards: frozenset[Guard]
    branches: frozenset[str]
    """The first node of each branch that led here."""


class Supersteps:
    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow

    @cached_property
    def deciders(self) -> list[Decider]:
        schema = self._workflow.schema
        routers = [
            _decider(each.source.name, each.router, each.place, each.guard, each, schema)
            for each in self._workflow.branches
        ]
        jumping = [node for node in self._workflow.nodes if any(not each.to_parent for each in node.behaviour.exits)]
        return [
            *routers,
            *(_decider(node.name, node.behaviour, node.place, node.guard, None, schema) for node in jumping),
        ]

    def static_edges(self, source: str) -> list[Edge]:
        """The edges that always fire after a node; a join waits for others, so it isn't one."""
        return [
            each for each in self._workflow.outgoing.get(source, ()) if each.kind == "static" and not each.joins[1:]
        ]

    def runs_in_parallel(self, name: str) -> bool:
        """Whether a node may run in one step with another node, or with itself for several `Send`s."""
        return name in self._parallel

    @cached_property
    def _parallel(self) -> set[str]:
        sent_to = {edge.target for edge in self._workflow.edges if edge.kind == "send"}
        return sent_to | {running.name for fork in self.forks for step in fork if len(step) > 1 for running in step}

    @cached_property
    def forks(self) -> list[list[list[Running]]]:
        """For each way that several nodes start at once, the steps that surely follow until the branches meet."""
        reachable = {START} | self._workflow.reachable_from(START) if self._workflow.complete else None
        starts = [self.static_edges(source) for source in self._workflow.outgoing]
        starts += [
            [*(edge for edge in self.static_edges(each.source) if not exclusive(edge.guard, pick.guard)), *pick.targets]
            for each in self.deciders
            for pick in each.picks
        ]
        distinct = {frozenset(edges): edges for edges in starts if len({each.target for each in edges} - {END}) > 1}
        return [
            list(self._steps(edges)) for edges in distinct.values() if reachable is None or edges[0].source in reachable
        ]

    def _steps(self, edges: list[Edge]) -> Iterator[list[Running]]:
        step = self._merged(
            [Running(edge.target, edge, frozenset({edge.guard}), frozenset({edge.target})) for edge in edges]
        )
        done = {edges[0].source: Running(edges[0].source, edges[0], frozenset(), frozenset())}
        runs, awaited, joined = Counter[str](), set[str](), set[Place]()
        ahead: set[str] = set()
        while step:
            yield step
            for name in dict.fromkeys(running.name for running in step):
                runs[name] += 1
                ways_in = self._workflow.incoming.get(name, ()) if runs[name] == 1 else ()
                if any(edge.kind == "static" and edge.source not in done for edge in ways_in):
                    awaited.add(name)
                else:
                    awaited.discard(name)
            done |= {running.name: running for running in step}
            # What one branch does alone is the matter of its own forks, unless it may still reach another's node.
            common = frozenset.intersection(*(running.branches for running in step))
            others = {name for name in awaited if common.isdisjoint(done[name].branches)}
            if common and not (others and others & (ahead := ahead or self._ahead_of(step))):
                return
            going_on = (running for running in step if runs[running.name] == 1)  # A repeat leads to nothing new.
            step = self._merged([after for running in going_on for after in self._after(running, done, joined)])

    def _ahead_of(self, step: list[Running]) -> set[str]:
        return self._workflow.reachable_from(*(running.name for running in step))

    def _after(self, running: Running, done: dict[str, Running], joined: set[Place]) -> Iterator[Running]:
        """What surely runs next: by a plain edge, or by a join of nodes that are all done."""
        for edge in self._workflow.outgoing.get(running.name, ()):
            if (
                edge.kind == "static"
                and not (edge.joins and edge.place in joined)
                and all(name in done for name in edge.joins)
            ):
                joined.add(edge.place)
                sources = [done[name] for name in edge.joins] or [running]
                guards = frozenset({edge.guard}).union(*(source.guards for source in sources))
                if certainly_together(guards):
                    yield Running(
                        edge.target, edge, guards, frozenset().union(*(source.branches for source in sources))
                    )

    def _merged(self, arrivals: list[Running]) -> list[Running]:
        step: dict[tuple[str, frozenset[Guard]], list[Running]] = {}
        for each in arrivals:
            nodes = self._workflow.by_name.get(each.name)
            if nodes and not any(node.deferred for node in nodes):
                step.setdefault((each.name, each.guards), []).append(each)
        return [
            same[0]._replace(branches=frozenset().union(*{running.branches for running in same}))
            for same in step.values()
        ]


def _decider(
    source: str, behaviour: Behaviour, place: Place, guard: Guard, branch: Branch | None, schema: Schema | None
) -> Decider:
    by_return: dict[Return, list[Exit]] = {each: [] for each in behaviour.returns}
    for each in behaviour.exits:
        if not each.to_parent:
            by_return[each.returned].append(each)
    picks: list[Pick] = []
    known = True
    for returned, exits in by_return.items():
        known &= behaviour.is_router or returned.shape.kind != "unknown"
        ways = []
        for way in exits:
            kind: EdgeKind = "send" if way.kind == "send" else "conditional"
            for label, when in _labels(way, branch, schema):
                target, mapped_when = _target(label, way, branch)
                if target is None:
                    known = False
                else:
                    ways.append(_Way(way, Edge(source, target, kind, None, way.place, guard), when | mapped_when))
        found, are_all = _picks(ways)
        picks += found or [Pick([], [], returned.shape.guard)]
        known &= are_all
    return Decider(source, behaviour, place, guard, picks, known)


def _labels(way: Exit, branch: Branch | None, schema: Schema | None) -> Iterator[tuple[object, Guard]]:
    """What an exit can name. A label of which only the type is known is taken to be any in the path map."""
    for option in way.target.options:
        is_mapped = branch and branch.path_map_known and way.kind == "label" and way.slot is None
        if branch and branch.path_map and is_mapped and _is_one_unknown_label(option, schema):
            yield from ((key.constant, option.guard) for key, _ in branch.path_map)
        else:
            yield option.constant, option.guard


def _is_one_unknown_label(label: Shape, schema: Schema | None) -> bool:
    """Not a list of labels, nor a `Send`."""
    field = schema.fields.get(label.path[0]) if schema and label.path and len(label.path) == 1 else None
    return label.kind in ("text", "bool") or bool(field and (field.type_name == "str" or field.choices))


def _picks(ways: list[_Way]) -> tuple[list[Pick], bool]:
    """The groups of one return's ways that surely go together, and whether no other group can."""
    picks, are_all = [], True
    anchors = {(each.guard, each.exit.slot[0] if each.exit.slot else each): each for each in ways}
    for anchor in anchors.values():
        chosen = [each for each in ways if each is anchor or (_share_list(each, anchor) and each.guard <= anchor.guard)]
        may_join = [each for each in ways if _share_list(each, anchor) and not exclusive(each.guard, anchor.guard)]
        are_all &= len(may_join) == len(chosen) - 1
        picks.append(Pick([each.edge for each in chosen], [each.exit for each in chosen], anchor.guard))
    return picks, are_all


def _share_list(first: _Way, second: _Way) -> bool:
    one, other = first.exit.slot, second.exit.slot
    return one is not None and other is not None and one[0] is other[0] and one[1] != other[1]


def _target(label: object, way: Exit, branch: Branch | None) -> tuple[str | None, Guard]:
    """The node that a label leads to, and when the path map has it."""
    if branch is None or branch.path_map is None or way.kind == "send":
        return label if isinstance(label, str) else None, ALWAYS
    found = [
        (key, target and target.name) for key, target in branch.path_map if key.constant == label and label is not ...
    ]
    if len({name for _, name in found}) != 1:
        return None, ALWAYS
    return found[0][1], frozenset.intersection(*(key.guard for key, _ in found))
