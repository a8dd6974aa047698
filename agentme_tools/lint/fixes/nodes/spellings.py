"""The string literals that must change together for a node to have a new name, and the workflows that share them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from agentme_tools.files.text import Place
from agentme_tools.lint.fixes.change import RefusalError, where
from agentme_tools.lint.fixes.nodes.flows import other_uses
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.lint.fixes.string_uses import hinted_labels, labels_of, returned_labels
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import Branch, Mention, Workflow


class Spellings:
    def __init__(self, snapshot: Snapshot, chosen: Sequence[Workflow], name: str) -> None:
        self.name, self._snapshot = name, snapshot
        self.workflows: list[Workflow] = []
        self.literals: set[Place] = set()
        self.places: set[Place] = set()
        """The expressions that use the name as a node's."""
        self.computed: list[Mention] = []
        """Uses that no literal spells."""
        self.pinned: list[Branch] = []
        """Their routers go on returning the old name, so they need a path map that leads it to the new."""
        pending = list(chosen)
        while pending:
            for workflow in pending:
                self._add(workflow)
            while self._add_labels():
                pass
            pending = [
                workflow for workflow in snapshot.workflows if workflow not in self.workflows and self._shares(workflow)
            ]
        self.drawn_in = [workflow for workflow in self.workflows if workflow not in chosen]
        """The workflows that weren't asked for."""
        self.nodes = [node for workflow in self.workflows for node in workflow.by_name.get(name, ())]
        self.is_only_one = not any(
            name in workflow.by_name for workflow in snapshot.workflows if workflow not in self.workflows
        )
        """No other workflow has a node of this name."""

    @cached_property
    def related_files(self) -> set[Path]:
        """Those that import the workflows, however indirectly, and all that these import."""
        return set().union(*(self._snapshot.files_that_may_use(workflow.place.path) for workflow in self.workflows))

    def _mentions(self, workflow: Workflow) -> list[Mention]:
        return [
            mention
            for mention in (*(node.mention for node in workflow.nodes), *workflow.mentions)
            if mention.name == self.name
        ]

    def _shares(self, workflow: Workflow) -> bool:
        return any(not self.literals.isdisjoint(mention.literals) for mention in self._mentions(workflow))

    def _add(self, workflow: Workflow) -> None:
        self.workflows.append(workflow)
        pinned = [branch for branch in workflow.branches if self._needs_pinning(branch)]
        self.pinned += pinned
        labels = {place for branch in pinned for place in self._literals_of(labels_of(branch))}
        returns = {way.place for branch in pinned for way in branch.router.exits if way.kind == "label"}
        returns.update(labels)
        mentions = [mention for mention in self._mentions(workflow) if mention.place not in returns]
        if not self._is_alone(workflow):
            # Following its callers is slow, and only needed to tell whose `interrupt_before` a call's is.
            variants = [invocation.workflow for invocation in workflow.invocations]
            mentions += [one for variant in variants for one in self._mentions(variant) if one.place not in returns]
        own = {node.mention for node in workflow.nodes}
        self.literals.update(place for mention in mentions for place in mention.literals)
        self.places.update(mention.place for mention in mentions)
        added = {node.place for node in workflow.nodes}
        self.computed += [
            mention
            for mention in mentions
            if not mention.literals and mention not in own and mention.place not in added
        ]
        if shared := labels & self.literals:
            raise RefusalError(
                f"the string at {where(shared.pop())} is also a label of a router that decides at run time."
            )

    def _is_alone(self, workflow: Workflow) -> bool:
        return not any(self.name in other.by_name for other in self._snapshot.workflows if other is not workflow)

    def _needs_pinning(self, branch: Branch) -> bool:
        if branch.has_labels:
            return False
        if self._decides_by_it(branch):
            return True
        if not self._is_out_of_reach(returned_labels(branch)):
            return False
        listed = [label for label, _ in branch.path_map] if branch.path_map is not None else hinted_labels(branch)
        unspelled = [label for label in returned_labels(branch) if not label.literals]
        return any(label.text == self.name for label in (*listed, *unspelled))

    def _decides_by_it(self, branch: Branch) -> bool:
        """Whether a router's own answer has another use: it searches for it, or its `Literal` also types a field."""
        definition, returns = branch.router.definition, {way.place for way in branch.router.exits}
        for site in filter(None, map(self._snapshot.site, self._literals_of(returned_labels(branch)))):
            is_own = definition and site.scope and site.scope.place == definition.place
            if is_own and any(other_uses(self._snapshot, site, returns)):
                return True
        hinted = filter(None, map(self._snapshot.site, self._literals_of(hinted_labels(branch))))
        aliases = (site for site in hinted if any(one.callee == "Literal" for one in site.ancestry()))
        return any(any(other_uses(self._snapshot, site, returns)) for site in aliases)

    def _is_out_of_reach(self, labels: list[Shape]) -> bool:
        """Whether a router may return the name without a literal that could be edited."""
        return any(label.kind != "constant" or (label.text == self.name and not label.literals) for label in labels)

    def _literals_of(self, labels: Iterable[Shape]) -> set[Place]:
        return {place for label in labels if label.text == self.name for place in label.literals}

    def _add_labels(self) -> bool:
        """A path map's label isn't a node's name, and stays. But if one spelling of it changes, all must."""
        before = len(self.literals)
        for branch in (
            branch for workflow in self._snapshot.workflows for branch in workflow.branches if branch.has_labels
        ):
            labels = labels_of(branch)
            if not self.literals.isdisjoint(group := self._literals_of(labels)):
                if self._is_out_of_reach(labels):
                    raise RefusalError(
                        f"the same string is a label of the path map at {where(branch.place)}, whose router's answer "
                        f"is decided at run time. Write the label out there as a string of its own."
                    )
                self.literals |= group
                self.places.update(way.place for way in branch.router.exits if way.kind == "label")
        return len(self.literals) > before
