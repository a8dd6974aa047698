"""Which keys of the state a run can read before any node has written them."""

from collections import Counter, deque
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.analysis.supersteps import Supersteps
from agentme_tools.workflow.model.effects import Read
from agentme_tools.workflow.model.guards import ALWAYS, Guard, certainly_together
from agentme_tools.workflow.model.workflow import START, Behaviour, Edge, Workflow


class EarlyRead(NamedTuple):
    key: str
    node_name: str
    behaviour: Behaviour
    place: Place
    is_certain: bool
    """Every run makes it before any write. Otherwise only some do."""
    shortcut: Edge | None
    """The choice that leads past the nodes which write the key, if any do."""


class _Arrival(NamedTuple):
    """The most direct way to a node on which a key is still unwritten."""

    choices: tuple[Edge, ...]
    """The edges on it that not every run takes."""
    guards: frozenset[Guard]


def strict_reads(behaviour: Behaviour) -> list[Read]:
    """The first `state[key]` of each key that the function never tests for, fills in or catches an error around."""
    reads = [read for read in behaviour.reads if len(read.path) == 1]
    provided_for = {read.path for read in reads if read.style in ("contains", "get") or read.in_try}
    provided_for |= {
        change.path
        for change in behaviour.mutations
        if change.style == "assign" and not change.guard <= behaviour.shape.guard
    }
    first: dict[tuple[str, ...], Read] = {}
    for read in sorted(reads, key=lambda read: len(read.guard)):
        if read.style == "item" and read.path not in provided_for:
            first.setdefault(read.path, read)
    return list(first.values())


class DataFlow:
    def __init__(self, workflow: Workflow) -> None:
        self._workflow, self._channels, self._steps = workflow, Channels(workflow), Supersteps(workflow)
        self._always = frozenset.intersection(*(edge.guard for edge in workflow.edges)) if workflow.edges else ALWAYS

    @cached_property
    def early_reads(self) -> list[EarlyRead]:
        """The reads that raise unless the input has the key."""
        needs: dict[str, list[EarlyRead]] = {}
        for read in self._needs() if self._workflow.nodes_known else ():
            if self._channels.takes_one_value(read.key):
                needs.setdefault(read.key, []).append(read)
        return [read for key, reads in needs.items() for read in self._early(key, reads)]

    def _needs(self) -> Iterator[EarlyRead]:
        workflow, channels = self._workflow, self._channels
        nodes = [(node.name, node.behaviour) for node in workflow.nodes if node.name not in channels.sent_to]
        for name, behaviour in (*nodes, *((branch.source.name, branch.router) for branch in workflow.branches)):
            given = channels.input_of(behaviour, name)
            if given and given.kind == "typed dict":
                for read in strict_reads(behaviour):
                    if (field := given.fields.get(read.path[0])) and field.default is None:
                        is_plain = read.guard <= behaviour.shape.guard
                        yield EarlyRead(field.name, name, behaviour, read.place, is_plain, None)
            elif given and given.kind in ("pydantic", "dataclass") and not given.fills_itself:
                # The object is made before the function is called, and needs each field without a default.
                required = (field for field in given.fields.values() if field.default is None and field.is_argument)
                yield from (EarlyRead(field.name, name, behaviour, field.place, True, None) for field in required)

    def _early(self, key: str, reads: list[EarlyRead]) -> Iterator[EarlyRead]:
        writers = {node.name for node in self._workflow.nodes if any(_may_write(part, key) for part in node.behaviours)}
        arrivals = self._arrivals(key, writers)
        written = self._workflow.reachable_from(*writers)
        for read in reads:
            arrival = arrivals.get(read.node_name)
            if arrival is None or (read.behaviour.is_router and read.node_name in writers):
                continue
            choices = arrival.choices
            if read.is_certain and not choices:
                yield read
            elif read.node_name not in written:
                yield read._replace(is_certain=False)
            elif read.is_certain and len(choices) == 1 and choices[0].source not in written:
                # Two choices, or one in a loop, may depend on each other so that no run takes this way.
                yield read._replace(is_certain=False, shortcut=choices[0])

    def _arrivals(self, key: str, writers: set[str]) -> dict[str, _Arrival]:
        workflow = self._workflow
        before_writers = self._leading_to(writers)
        found = {START: _Arrival((), frozenset())}
        pending = deque([START])
        while pending:
            name = pending.popleft()
            if name in writers or not workflow.exits_known(name):
                continue
            # Past the first step of parallel branches, one of them may have written the key.
            is_racing = name in self._forking and name in before_writers
            for edge in workflow.outgoing.get(name, ()):
                if (arrival := self._over(edge, found[name], key)) is None:
                    continue
                if edge.target not in found or len(arrival.choices) < len(found[edge.target].choices):
                    found[edge.target] = arrival
                    pending.extend([] if is_racing else [edge.target])
        return found

    def _over(self, edge: Edge, arrival: _Arrival, key: str) -> _Arrival | None:
        guards = arrival.guards | {edge.guard}
        waits = edge.joins[1:] or any(node.deferred for node in self._workflow.by_name.get(edge.target, ()))
        is_tested = edge.kind != "static" and key in self._keys_deciding.get(edge.source, ())
        if waits or is_tested or edge.kind == "send" or not certainly_together(guards):
            return None
        is_choice = edge.kind != "static" or not edge.guard <= self._always
        return _Arrival((*arrival.choices[:2], edge) if is_choice else arrival.choices, guards)

    def _leading_to(self, names: set[str]) -> set[str]:
        found, pending = set[str](), list(names)
        while pending:
            sources = {edge.source for edge in self._workflow.incoming.get(pending.pop(), ())} - found
            found |= sources
            pending += sources
        return found

    @cached_property
    def _forking(self) -> set[str]:
        """The nodes after which several may run at once."""
        ways = Counter(edge.source for edge in self._workflow.edges if edge.kind == "static")
        for decider in self._steps.deciders:
            picks_one = decider.known and all(len(pick.targets) < 2 for pick in decider.picks)
            ways[decider.source] += 1 if picks_one else 2
        return {name for name, count in ways.items() if count > 1}

    @cached_property
    def _keys_deciding(self) -> dict[str, set[str]]:
        keys: dict[str, set[str]] = {}
        for decider in self._steps.deciders:
            keys.setdefault(decider.source, set()).update(read.path[0] for read in decider.behaviour.reads)
        return keys


def _may_write(behaviour: Behaviour, key: str) -> bool:
    is_changed_elsewhere = any(not path for path, _ in behaviour.escapes)
    return any(
        not update.complete
        or (update.carries_state and is_changed_elsewhere)
        or any(write.key == key for write in update.writes)
        for update in behaviour.updates
    )
