"""Edge coverage: what the tests took, set against what the graphs and their source declare."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from agentme_tools.workflow.model.workflow import END, START, Workflow

Pair = tuple[str, str]

UNKNOWN_TARGET = "?"
"""Stands for the targets of a router that declares none and was never run."""


class Site(NamedTuple):
    path: str
    line: int
    function: str


@dataclass
class GraphRecord:
    """Every graph of one shape that was built through one chain of calls. Edges map to their kind."""

    sites: tuple[Site, ...]
    nodes: set[str] = field(default_factory=set)
    declared: dict[Pair, str] = field(default_factory=dict)
    taken: dict[Pair, str] = field(default_factory=dict)
    open_routers: set[str] = field(default_factory=set)
    """The nodes after which a router declares no targets."""

    def has_node(self, name: str) -> bool:
        return name in self.nodes or name in (START, END)

    def declare(self, edges: Iterable[Pair], kind: str) -> None:
        for edge in edges:
            self.declared.setdefault(edge, kind)

    def take(self, edges: Iterable[Pair], kind: str) -> None:
        for edge in edges:
            self.taken.setdefault(edge, kind)

    def to_json(self) -> dict[str, Any]:
        """Names may be members of string enums, which become their values."""
        plain = str.__str__
        return {
            "sites": [list(site) for site in self.sites],
            "nodes": [plain(name) for name in self.nodes],
            "declared": [[plain(source), plain(target), kind] for (source, target), kind in self.declared.items()],
            "taken": [[plain(source), plain(target), kind] for (source, target), kind in self.taken.items()],
            "open_routers": [plain(name) for name in self.open_routers],
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            tuple(Site(*site) for site in data["sites"]),
            set(data["nodes"]),
            {(source, target): kind for source, target, kind in data["declared"]},
            {(source, target): kind for source, target, kind in data["taken"]},
            set(data["open_routers"]),
        )


@dataclass
class WorkflowCoverage:
    name: str
    path: Path
    line: int
    built: bool
    edges: dict[Pair, str]
    taken: set[Pair]
    unknown_exits: list[str]
    """The nodes that may have more edges than are counted."""

    @property
    def missed(self) -> list[Pair]:
        return sorted(self.edges.keys() - self.taken, key=lambda edge: (edge[0] != START, edge))

    @property
    def percent(self) -> float:
        return 100 * len(self.taken) / len(self.edges) if self.edges else 0.0


def measure(
    records: Iterable[GraphRecord], in_source: Sequence[Workflow], is_test: Callable[[Path], bool]
) -> list[WorkflowCoverage]:
    """One entry for each workflow, built or not. Graphs that test files define count only if there are no others."""
    recovered: dict[Workflow, list[GraphRecord]] = {workflow: [] for workflow in in_source}
    others: dict[Site, list[GraphRecord]] = {}
    for record in records:
        if workflow := _source_of(record, in_source):
            recovered[workflow].append(record)
        else:
            others.setdefault(record.sites[0], []).append(record)

    measured = []
    for workflow, built in recovered.items():
        if built or workflow.nodes or workflow.edges:
            measured.append(_combine(workflow.name, workflow.place.path, workflow.place.line, built, workflow))
    for site, built in others.items():
        name = Path(site.path).stem if site.function == "<module>" else site.function
        measured.append(_combine(name, Path(site.path), site.line, built, None))
    product = [each for each in measured if not is_test(each.path)]
    return sorted(product or [each for each in measured if each.built], key=lambda each: (each.path, each.line))


def _source_of(record: GraphRecord, in_source: Sequence[Workflow]) -> Workflow | None:
    """The workflow that is written at one of the record's calls, else one in its file with just its nodes."""

    def likeness(workflow: Workflow) -> float:
        names = workflow.by_name.keys()
        return len(names & record.nodes) / max(1, len(names | record.nodes))

    def other_edges(workflow: Workflow) -> int:
        return len({(edge.source, edge.target) for edge in workflow.edges} ^ record.declared.keys())

    paths = [Path(site.path) for site in record.sites]
    nearby = [workflow for workflow in in_source if workflow.place.path in paths]
    at_a_call = [
        workflow
        for path, site in zip(paths, record.sites, strict=True)
        for workflow in nearby
        if workflow.place.path == path and 0 <= site.line - workflow.place.line <= workflow.place.text.count("\n")
    ]
    candidates = at_a_call or [workflow for workflow in nearby if likeness(workflow) == 1]
    return max(candidates, key=lambda workflow: (likeness(workflow), -other_edges(workflow)), default=None)


def _combine(name: str, path: Path, line: int, built: list[GraphRecord], source: Workflow | None) -> WorkflowCoverage:
    edges: dict[Pair, str] = {}
    taken: set[Pair] = set()
    for record in built:
        edges |= record.declared | record.taken
        taken |= record.taken.keys()
    open_routers = {node for record in built for node in record.open_routers}
    unknown = open_routers
    if source is not None:
        nodes = {START, END, *source.by_name, *(node for record in built for node in record.nodes)}
        edges |= {(each.source, each.target): each.kind for each in source.edges if {each.source, each.target} <= nodes}
        routed = {gap.source for gap in source.unresolved if gap.about == "routes" and gap.source}
        mapped = {start for record in built for (start, _), kind in record.declared.items() if kind != "static"}
        read = {branch.source.name for branch in source.branches}
        unknown = (open_routers - read) | (routed - (mapped - open_routers))
    for node in unknown:
        if not any(start == node and kind != "static" for (start, _), kind in edges.items()):
            edges[node, UNKNOWN_TARGET] = "conditional"
    return WorkflowCoverage(name, path, line, bool(built), edges, taken, sorted(unknown))
