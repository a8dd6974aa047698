"""Which keys of the state a run can read before any node has written them."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.analysis.supersteps import Supersteps
from agentme_tools.workflow.model.effects import Read
from agentme_tools.workflow.model.guards import ALWAYS, Guard, certainly_together
from agentme_tools.workflow.model.workflow import START, Behaviour, Edge, Workflow

_EVERY_KEY = -1


class EarlyRead(NamedTuple):
    key: str
    node_name: str
    behaviour: Behaviour
    place: Place
    is_certain: bool
    """Every run makes it before any write. Otherwise only some do."""
    shortcut: Edge | None
    """The choice that leads past the nodes which write the key, if any do."""


class _KeySets(NamedTuple):
    """For each node, a set of keys as the bits of a number, so that all keys are followed in one pass."""

    written_by: Counter[str]
    before: Counter[str]
    """Those that a node before it may write."""
    after: Counter[str]
    unwritten: Counter[str]
    """Those that some path to it doesn't write."""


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
    def __init__(self, workflow: Workflow, channels: Channels, steps: Supersteps) -> None:
        self._workflow, self._channels, self._steps = workflow, channels, steps
        self._always = frozenset.intersection(*(edge.guard for edge in workflow.edges)) if workflow.edges else ALWAYS

    @cached_property
    def early_reads(self) -> list[EarlyRead]:
        """The reads that raise unless the input has the key."""
        needs: dict[str, list[EarlyRead]] = {}
        for read in self._needs() if self._workflow.nodes_known else ():
            if self._channels.takes_one_value(read.key):
                needs.setdefault(read.key, []).append(read)
        bits = {key: 1 << position for position, key in enumerate(needs)}
        keys = self._key_sets(bits)
        suspects = {
            key: [read for read in reads if keys.unwritten[read.node_name] & bits[key]] for key, reads in needs.items()
        }
        return [read for key, reads in suspects.items() if reads for read in self._early(reads, bits[key], keys)]

    def _key_sets(self, bits: dict[str, int]) -> _KeySets:
        workflow, writes = self._workflow, Counter[str]()
        for node in workflow.nodes if bits else ():
            for behaviour in node.behaviours:
                writes[node.name] |= _written_by(behaviour, bits)
        forward = [(edge.source, edge.target) for edge in workflow.edges]
        backward = [(target, source) for source, target in reversed(forward)]
        return _KeySets(
            writes,
            _spread(forward, {}, lambda name, keys: keys | writes[name]),
            _spread(backward, {}, lambda name, keys: keys | writes[name]),
            _spread(forward, {START: _EVERY_KEY}, lambda name, keys: keys & ~writes[name]),
        )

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

    def _early(self, reads: list[EarlyRead], bit: int, keys: _KeySets) -> Iterator[EarlyRead]:
        arrivals = self._arrivals(reads[0].key, {read.node_name for read in reads}, bit, keys)
        for read in reads:
            arrival = arrivals.get(read.node_name)
            if arrival is None or (read.behaviour.is_router and keys.written_by[read.node_name] & bit):
                continue
            choices = arrival.choices
            if read.is_certain and not choices:
                yield read
            elif not keys.before[read.node_name] & bit:
                yield read._replace(is_certain=False)
            elif read.is_certain and len(choices) == 1 and not keys.before[choices[0].source] & bit:
                # Two choices, or one in a loop, may depend on each other so that no run takes this way.
                yield read._replace(is_certain=False, shortcut=choices[0])

    def _arrivals(self, key: str, readers: set[str], bit: int, keys: _KeySets) -> dict[str, _Arrival]:
        workflow = self._workflow
        found = {START: _Arrival((), frozenset())}
        pending = deque([START])
        while pending:
            name = pending.popleft()
            if keys.written_by[name] & bit or not workflow.exits_known(name):
                continue
            # Past the first step of parallel branches, one of them may have written the key.
            is_racing = name in self._forking and keys.after[name] & bit
            for edge in workflow.outgoing.get(name, ()):
                if is_racing and edge.target not in readers:
                    continue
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


def _written_by(behaviour: Behaviour, bits: dict[str, int]) -> int:
    is_changed_elsewhere = any(not path for path, _ in behaviour.escapes)
    if any(not update.complete or (update.carries_state and is_changed_elsewhere) for update in behaviour.updates):
        return _EVERY_KEY
    return sum({bits.get(write.key, 0) for write in behaviour.writes})


def _spread(edges: list[tuple[str, str]], start: dict[str, int], carry: Callable[[str, int], int]) -> Counter[str]:
    """Pass sets of keys along edges until none grows. `carry` gives what leaves a node that was reached by some."""
    reached, targets = Counter(start), dict[str, list[str]]()
    for source, target in edges:
        targets.setdefault(source, []).append(target)
    pending = deque(targets)
    while pending:
        source = pending.popleft()
        keys = carry(source, reached[source])
        for target in targets.get(source, ()):
            if keys & ~reached[target]:
                reached[target] |= keys
                pending.append(target)
    return reached
