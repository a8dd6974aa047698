"""Where node names and state keys are written. They are strings, so no Python tool can follow them."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.workflow.analysis.channels import Channels
from agentme_tools.workflow.model.agents import Host
from agentme_tools.workflow.model.schema import Field
from agentme_tools.workflow.model.workflow import Behaviour, Workflow

Use = Literal["declaration", "mention", "label", "read", "write", "send"]
"""A `label` is a router's word for a node, and a `send` is a key of a `Send`'s payload."""


class Symbol(NamedTuple):
    kind: Literal["node", "key"]
    name: str
    declared: Place
    """Where a node is added, or a key's field. Workflows that share it share the symbol."""


class Occurrence(NamedTuple):
    symbol: Symbol
    place: Place
    """The name itself, without quotes, or else the expression that stands for it."""
    use: Use
    workflow: Workflow
    user: str = ""
    """The node, router, hook or tool that reads or writes a key."""


def occurrences(workflow: Workflow) -> list[Occurrence]:
    """An agent's nodes are its hooks and tools, which no edge names."""
    nodes = () if isinstance(workflow, Host) else (*_of_nodes(workflow), *_of_labels(workflow))
    return [*nodes, *_of_keys(workflow)]


def narrowest_at(found: Iterable[Occurrence], place: Place) -> list[Occurrence]:
    """Those at a place, the quotes around a name included. Several workflows may have one there."""
    in_file = (name for name in found if name.place.path == place.path)
    here = [name for name in in_file if name.place.start - 1 <= place.start <= name.place.end]
    shortest = min((len(name.place.text) for name in here), default=0)
    return [name for name in here if len(name.place.text) == shortest]


def definition_of(occurrence: Occurrence) -> Place:
    """A node's function or subgraph, or a key's field."""
    symbol = occurrence.symbol
    if symbol.kind == "key":
        return symbol.declared
    node = next(node for node in occurrence.workflow.by_name[symbol.name] if node.place == symbol.declared)
    behind = node.behaviour.definition or node.behaviour.subgraph
    return behind.place if behind else node.behaviour.place


def field_of(occurrence: Occurrence) -> Field | None:
    return Channels(occurrence.workflow).field(occurrence.symbol.name)


def users_of_state(workflow: Workflow) -> Iterator[tuple[str, Behaviour]]:
    """Each function that is given the state, with what to call it."""
    for node in workflow.nodes:
        yield node.name, node.behaviour
        if node.error_handler:
            yield node.error_handler.name or node.name, node.error_handler
    for branch in workflow.branches:
        yield branch.router.name or "router", branch.router


def _of_nodes(workflow: Workflow) -> Iterator[Occurrence]:
    mentions = [(node.mention, node) for node in workflow.nodes]
    mentions += [(mention, node) for mention in workflow.mentions for node in workflow.by_name.get(mention.name, ())]
    for mention, node in mentions:
        use: Use = "declaration" if mention is node.mention else "mention"
        for place in _spellings(node.name, mention.place, mention.literals):
            yield Occurrence(Symbol("node", node.name, node.place), place, use, workflow)


def _of_labels(workflow: Workflow) -> Iterator[Occurrence]:
    for branch in (branch for branch in workflow.branches if branch.has_labels):
        router = branch.router
        returned = [(option, way.place) for way in router.exits if way.kind == "label" for option in way.target.options]
        hinted = [(shape, shape.place) for shape in (router.signature.hinted_names() if router.signature else ())]
        for label, target in branch.path_map or ():
            written = [(label, label.place), *returned, *hinted] if label.text else []
            for node in workflow.by_name.get(target.name, ()) if target else ():
                use: Use = "mention" if label.text == node.name else "label"
                for shape, at in (pair for pair in written if pair[0].text == label.text):
                    for place in _spellings(label.text or "", at, shape.literals):
                        yield Occurrence(Symbol("node", node.name, node.place), place, use, workflow)


def _of_keys(workflow: Workflow) -> Iterator[Occurrence]:
    symbols: dict[str, Symbol] = {}
    for name, fields in Channels(workflow).fields.items():
        symbols[name] = Symbol("key", name, fields[0].place)
        own = (field.place for field in fields if field.place.text == name)  # A library's field has no place.
        yield from (Occurrence(symbols[name], place, "declaration", workflow) for place in own)
    for user, behaviour in users_of_state(workflow):
        for use, key, written, literals in _keys_used(behaviour):
            if symbol := symbols.get(key):
                yield from (Occurrence(symbol, at, use, workflow, user) for at in _spellings(key, written, literals))


def _keys_used(behaviour: Behaviour) -> Iterator[tuple[Use, str, Place, Iterable[Place]]]:
    for read in behaviour.reads:
        if len(read.path) == 1:
            yield "read", read.path[0], read.place, read.literals
    for write in behaviour.writes:
        yield "write", write.key, _as_keyword(write.key, write.place), write.literals
    for payload in (option for way in behaviour.exits if way.payload for option in way.payload.options):
        for key, _ in payload.entries:
            if key.text:
                yield "send", key.text, _as_keyword(key.text, key.place), key.literals


def _as_keyword(name: str, value: Place) -> Place:
    """The name in `name=value`, where a key is given so. The model has only the place of the value."""
    before = re.compile(rf"\b{re.escape(name)}(?=\s*=\s*\Z)")
    keyword = before.search(value.file.text, max(0, value.start - len(name) - 20), value.start)
    return Place(value.file, *keyword.span()) if keyword else value


def _spellings(name: str, written: Place, literals: Iterable[Place]) -> list[Place]:
    """The name within the expression and within each literal that it comes from."""
    places = [*literals, *([] if any(map(written.contains, literals)) else [written])]
    starts = ((place, place.text.rfind(name)) for place in places)
    return [
        place if at < 0 else Place(place.file, place.start + at, place.start + at + len(name)) for place, at in starts
    ]
