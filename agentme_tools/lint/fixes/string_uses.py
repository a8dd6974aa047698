"""What the workflows use each string literal for."""

from collections import defaultdict
from collections.abc import Iterator

from agentme_tools.files.text import Place
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Behaviour, Branch, Workflow

_VALUE_DEPTH = 3


class StringUses:
    def __init__(self, workflows: list[Workflow]) -> None:
        self._explained: dict[str, set[Place]] = defaultdict(set)
        self.keys: dict[Place, Place] = {}
        """For the literal of a state key, one place that reads or writes it."""
        self.values: dict[Place, Place] = {}
        """For a literal that is stored in the state or compared with a part of it, one place that does so."""
        for workflow in workflows:
            for mention in (*(node.mention for node in workflow.nodes), *workflow.mentions):
                self._explained[mention.name].update(mention.literals)
            for label in (label for branch in workflow.branches for label in labels_of(branch)):
                self._explained[label.text or ""].update(label.literals)
            for behaviour in behaviours_of(workflow):
                self._add(behaviour)

    def explained(self, text: str) -> set[Place]:
        """The literals with this value that are known to be a node's name, a router's label or a state key."""
        return self._explained[text]

    def _add(self, behaviour: Behaviour) -> None:
        reads = ((read.path[-1], read.place, read.literals) for read in behaviour.reads if read.path)
        for key, place, literals in (*reads, *((write.key, write.place, write.literals) for write in behaviour.writes)):
            self._explained[key].update(literals)
            self.keys.update(dict.fromkeys(literals, place))
        for write in behaviour.writes:
            self.values.update(dict.fromkeys(_literals_in(write.value), write.place))
        for comparison in behaviour.comparisons:
            self.values.update(dict.fromkeys(_literals_in(comparison.other), comparison.place))


def behaviours_of(workflow: Workflow) -> list[Behaviour]:
    return [*(node.behaviour for node in workflow.nodes), *(branch.router for branch in workflow.branches)]


def returned_labels(branch: Branch) -> list[Shape]:
    return [option for way in branch.router.exits if way.kind == "label" for option in way.target.options]


def hinted_labels(branch: Branch) -> list[Shape]:
    return branch.router.signature.hinted_names() if branch.router.signature else []


def labels_of(branch: Branch) -> list[Shape]:
    """What the router returns, what its hint lists, and the keys of the path map."""
    keys = [label for label, _ in branch.path_map or ()] if branch.has_labels else []
    return [*returned_labels(branch), *hinted_labels(branch), *keys]


def _literals_in(value: Shape, depth: int = _VALUE_DEPTH) -> Iterator[Place]:
    for option in value.options:
        yield from option.literals
        parts = [*(element.shape for element in option.elements), *(part for entry in option.entries for part in entry)]
        for part in parts if depth else ():
            yield from _literals_in(part, depth - 1)
