"""Whether what a model writes is checked before a workflow ends."""

import re
from collections.abc import Callable, Collection
from functools import cached_property

from agentme_tools.conventions import snake_case
from agentme_tools.workflow.analysis.activity import Activity
from agentme_tools.workflow.model.workflow import END, START, Behaviour, Node, Workflow

_VERIFIER = re.compile(r"(?:evaluat(?:e|or)|verif(?:y|ier)|validat(?:e|or))(?:_|$)")
_REDOES = re.compile(
    r"(?:^|_)(?:correct|fix|improve|redo|redraft|refine|regenerate|repair|retry|revise|rewrite)(?:_|$)"
)


class Verification:
    def __init__(
        self, workflow: Workflow, activity_of: Callable[[Behaviour], Activity], outer: tuple[Workflow, ...] = ()
    ) -> None:
        self._workflow, self._activity_of, self._path = workflow, activity_of, (*outer, workflow)
        self._inner: dict[Node, list[Verification]] = {}

    def _subgraphs(self, node: Node) -> list["Verification"]:
        if node not in self._inner:
            uses = self._activity_of(node.behaviour).uses
            graphs = (node.behaviour.workflow_behind(use.runnable.origin) for use in uses if use.kind == "graph")
            self._inner[node] = [
                Verification(graph, self._activity_of, self._path)
                for graph in graphs
                if graph and graph not in self._path
            ]
        return self._inner[node]

    @cached_property
    def producers(self) -> set[str]:
        """The nodes whose output is a model's, and isn't checked inside them."""
        return {node.name for node in self._workflow.nodes if not _is_verifier(node) and self._produces(node)}

    def _produces(self, node: Node) -> bool:
        if subgraphs := self._subgraphs(node):
            return any(each.unchecked(each.verifiers) for each in subgraphs)
        if node.role in ("llm", "agent") and node.behaviour.kind != "unknown":
            return True
        return self._activity_of(node.behaviour).first("model", "deep agent", "other agent") is not None

    @cached_property
    def verifiers(self) -> set[str]:
        """Those that come after a model. One that validates the input doesn't."""
        after = self._workflow.reachable_from(*self.producers)
        return {node.name for node in self._workflow.nodes if node.name in after and self._verifies(node)}

    def _verifies(self, node: Node) -> bool:
        return _is_verifier(node) or any(each._may_verify for each in self._subgraphs(node))

    @cached_property
    def _may_verify(self) -> bool:
        return not self._workflow.nodes_known or any(map(self._verifies, self._workflow.nodes))

    def can_send_back(self, verifier: str) -> bool:
        workflow = self._workflow
        after = workflow.reachable_from(verifier)
        if not all(map(workflow.exits_known, (verifier, *after))):
            return True
        if any(self._subgraphs(node) for node in workflow.by_name[verifier]):
            return True
        if verifier in after and not self._before(verifier).isdisjoint(after - self.verifiers):
            return True
        return any(_REDOES.search(snake_case(name)) for name in after & self.producers)

    @cached_property
    def _sources(self) -> dict[str, set[str]]:
        sources: dict[str, set[str]] = {}
        for edge in self._workflow.edges:
            sources.setdefault(edge.target, set()).add(edge.source)
        return sources

    def _before(self, name: str) -> set[str]:
        found: set[str] = set()
        pending = [name]
        while pending:
            new = self._sources.get(pending.pop(), set()) - found
            found |= new
            pending.extend(new)
        return found

    def unchecked(self, verifiers: Collection[str]) -> list[Node]:
        """The producers that a run can pass on its way to the end, while it passes none of `verifiers`."""
        workflow = self._workflow
        ending = self._can_end_without(verifiers)
        if START not in ending:
            return []
        passed = workflow.reachable_from(START, avoiding=frozenset(workflow.by_name.keys() - ending))
        return [node for node in workflow.nodes if node.name in passed and node.name in self.producers]

    def _can_end_without(self, verifiers: Collection[str]) -> set[str]:
        workflow, ending = self._workflow, {END}
        pending = [START, *workflow.by_name]
        while pending:
            name = pending.pop()
            if name not in ending and name not in verifiers and workflow.exits_known(name) and self._ends(name, ending):
                ending.add(name)
                pending.extend(self._sources.get(name, ()))
        return ending

    def _ends(self, name: str, ending: set[str]) -> bool:
        """All plain edges are taken, in parallel. Of the others, one may be all."""
        edges = self._workflow.outgoing.get(name, [])
        always = frozenset.intersection(*(edge.guard for edge in edges)) if edges else frozenset()
        certain = {edge.target for edge in edges if edge.kind == "static" and edge.guard <= always}
        possible = {edge.target for edge in edges} - certain
        return certain <= ending and (not possible or not possible.isdisjoint(ending))


def _is_verifier(node: Node) -> bool:
    return bool(_VERIFIER.match(snake_case(node.name))) or node.behaviour.has_judge_decorator
