"""How a flowchart differs from a workflow. Structure counts; ids, shapes, wording and styling don't."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.workflow.diagrams.matching import looks_like_a_node, looks_like_data, match_nodes
from agentme_tools.workflow.diagrams.mermaid_reader import DrawnEdge, DrawnNode, Flowchart
from agentme_tools.workflow.model.workflow import END, START, Workflow

_Link = tuple[DrawnNode, DrawnNode, Place, bool]
"""Source, target, where it is drawn, and whether it has a direction."""


class Difference(NamedTuple):
    text: str
    """Completes "The diagram ...": "lacks the node `a`"."""
    place: Place
    """In the diagram if something there is wrong, in the code if something is missing."""


class Comparison:
    def __init__(self, chart: Flowchart, workflow: Workflow) -> None:
        self.chart, self.workflow = chart, workflow
        self.matched = match_nodes(chart, workflow)
        self.shared = set(self.matched.values()) - {START, END}
        self._members: dict[DrawnNode, list[DrawnNode]] = {}
        self._names = dict(self.matched)
        for box in chart.nodes.values():
            for group in _groups_around(box):
                self._members.setdefault(group, []).append(box)
                if self._is_opened_node(group) and self.matched.get(box) not in self.shared:
                    self._names[box] = self.matched[group]

    @cached_property
    def likeness(self) -> float:
        """The share of all nodes, drawn or real, that are both."""
        return len(self.shared) / max(1, len(self.shared | set(self.workflow.by_name)) + len(self._strangers))

    @cached_property
    def is_mostly_this_workflow(self) -> bool:
        """False for a wider picture, of a whole system say, in which some nodes appear."""
        others = [box for box in self.chart.nodes.values() if box not in self._names and not box.is_group]
        return len(self.shared) >= sum(box.shape != "{" for box in others)

    @cached_property
    def differences(self) -> list[Difference]:
        if self.chart.unreadable:
            return [Difference("has a line that isn't valid Mermaid", self.chart.unreadable[0])]
        return list({each.text: each for each in (*self._node_differences(), *self._edge_differences())}.values())

    @cached_property
    def unlabelled(self) -> list[DrawnEdge]:
        """The arrows without a label that stand for a router's choice, from its node or from a decision box."""
        chosen = {(edge.source, edge.target) for edge in self.workflow.edges if edge.kind == "conditional"}
        chosen -= {(edge.source, edge.target) for edge in self.workflow.edges if edge.kind == "static"}
        bare = {edge.place: edge for edge in self.chart.edges if not edge.label}
        links = (
            (self._names.get(source), self._names.get(target), place) for source, target, place, _ in self._links()
        )
        return list(dict.fromkeys(bare[place] for *ends, place in links if place in bare and tuple(ends) in chosen))

    def _is_opened_node(self, group: DrawnNode) -> bool:
        """A `subgraph` that shows the inside of one node, rather than grouping several."""
        name = self.matched.get(group)
        return name in self.shared and all(box.is_group or other != name for box, other in self.matched.items())

    @cached_property
    def _strangers(self) -> dict[DrawnNode, None]:
        """The boxes that claim to be nodes and are not. Decisions and remarks at the rim make no such claim."""
        between_nodes = self._between({box for box, name in self._names.items() if name in self.shared})
        on_a_run = self._between(set(self._names))
        return dict.fromkeys(
            box
            for box in self.chart.nodes.values()
            if box not in self._names and not box.is_group and not self._is_junction(box)
            if looks_like_a_node(box) or box in between_nodes or (box in on_a_run and not looks_like_data(box))
        )

    def _between(self, inside: set[DrawnNode]) -> set[DrawnNode]:
        """The other boxes that lie on a path from one of these to another."""
        pairs = [(edge.source, edge.target) for edge in self.chart.edges if edge.directed]
        pairs = [(source, target) for source, target in pairs if "[(" not in (source.shape, target.shape)]
        return _reached(inside, pairs) & _reached(inside, [(target, source) for source, target in pairs])

    def _is_junction(self, box: DrawnNode) -> bool:
        if box in self._names or box.is_group:
            return False
        is_decision = box.shape in ("{", "{{") and not box.label.startswith("evaluate_")
        return is_decision or not box.label.strip() or _title(box).endswith("?") or _title(box) in self._routers

    @cached_property
    def _routers(self) -> set[str]:
        return {found.name for branch in self.workflow.branches if (found := branch.router.definition)}

    def _node_differences(self) -> Iterator[Difference]:
        for name, nodes in self.workflow.by_name.items():
            if name not in self.shared and name not in self._optional:
                yield Difference(f"lacks the node `{name}`", nodes[0].place)
        if self.workflow.nodes_known:
            for box in self._strangers:
                yield Difference(f"has a node `{_title(box)}` that the code doesn't", box.place)

    @cached_property
    def _optional(self) -> set[str]:
        """Nodes that only some configurations add. A drawing may show the usual one."""
        guards = [node.guard for node in self.workflow.nodes]
        always = frozenset.intersection(*guards) if guards and self.chart.drawn_for is None else None
        return {node.name for node in self.workflow.nodes if always is not None and node.guard - always}

    def _edge_differences(self) -> Iterator[Difference]:
        real = {(edge.source, edge.target): edge for edge in self.workflow.edges}
        drawn: set[tuple[str, str]] = set()
        for source, target, place, directed in self._links():
            pairs = {(first, second) for first in self._ends(source, START) for second in self._ends(target, END)}
            drawn |= pairs if directed else pairs | {(second, first) for first, second in pairs}
            first, second = self._names.get(source), self._names.get(target)
            if first is None or second is None or not self.workflow.exits_known(first):
                continue
            inside_one_node = first == second and source is not target
            # A node with no way out ends the run, whether or not the code says so.
            ends_anyway = second == END and first not in self.workflow.outgoing
            exists = (first, second) in real or (not directed and (second, first) in real)
            if not (exists or inside_one_node or ends_anyway):
                yield Difference(f"has an edge {_arrow(first, second)} that the code doesn't", place)
        # START and END may be left out altogether, and a missing node is reported without its edges.
        shown = self.shared | ({START, END} & set(self._names.values()))
        beside_strangers = self._beside_strangers()
        least = min((len(edge.guard) for edge in self.workflow.edges), default=0)
        for (first, second), edge in real.items():
            optional = self.chart.drawn_for is None and len(edge.guard) > least
            excused = not self.workflow.nodes_known and first in beside_strangers
            if (first, second) not in drawn and first in shown and second in shown and not (optional or excused):
                yield Difference(f"lacks the edge {_arrow(first, second)}", edge.place)

    def _beside_strangers(self) -> set[str | None]:
        return {self._names.get(edge.source) for edge in self.chart.edges if edge.target in self._strangers}

    def _ends(self, box: DrawnNode, outside: str) -> list[str]:
        """What a line's end may mean: a group stands for any member, and a remark for the world outside."""
        if box in self._names:
            return [self._names[box]]
        if box.is_group:
            return [self._names[member] for member in self._members.get(box, ()) if member in self._names]
        return [] if box in self._strangers else [outside]

    def _links(self) -> Iterator[_Link]:
        """The drawn edges, followed through decision boxes."""
        leaving: dict[DrawnNode, list[_Link]] = {}
        for edge in self.chart.edges:
            leaving.setdefault(edge.source, []).append((edge.source, edge.target, edge.place, edge.directed))
        junctions = {box for box in leaving if self._is_junction(box)}
        entered = {edge.target for edge in self.chart.edges}
        for source, links in leaving.items():
            pending, seen = ([] if source in junctions and source in entered else list(links)), set()
            while pending:
                _, target, place, directed = pending.pop(0)
                if target not in junctions:
                    yield source, target, place, directed
                elif target not in seen:
                    seen.add(target)
                    pending += leaving[target]


def _groups_around(box: DrawnNode) -> Iterator[DrawnNode]:
    seen = {box}
    while box.group is not None and box.group not in seen:
        box = box.group
        seen.add(box)
        yield box


def _reached(starts: set[DrawnNode], pairs: list[tuple[DrawnNode, DrawnNode]]) -> set[DrawnNode]:
    following: dict[DrawnNode, list[DrawnNode]] = {}
    for source, target in pairs:
        following.setdefault(source, []).append(target)
    reached, pending = set(starts), list(starts)
    while pending:
        new = [box for box in following.get(pending.pop(), ()) if box not in reached]
        reached.update(new)
        pending += new
    return reached - starts


def _title(box: DrawnNode) -> str:
    return box.label.partition("\n")[0].strip()


def _arrow(source: str, target: str) -> str:
    return f"`{'START' if source == START else source} --> {'END' if target == END else target}`"
