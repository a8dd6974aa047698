"""Recovering a project's workflows from its source, file by file."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from agentme_tools.files.text import Place
from agentme_tools.interpret.context import Fault
from agentme_tools.source.project import Project
from agentme_tools.workflow.model.agents import Agent
from agentme_tools.workflow.model.seeds import AGENT_NAMES
from agentme_tools.workflow.model.workflow import NEAR, Workflow
from agentme_tools.workflow.recovery.index import is_home
from agentme_tools.workflow.recovery.unit import Unit


def recover(project: Project) -> "Recovery":
    """Find every `StateGraph` of the project. Nothing of it is imported or run."""
    return Recovery(project)


class Recovery:
    """Each file is evaluated when it is first asked for, and apart from every other."""

    def __init__(self, project: Project, known: Mapping[Path, Unit] | None = None) -> None:
        self.project = project
        self._units = dict(known or {})

    def unit(self, path: Path) -> Unit:
        if path not in self._units:
            self._units[path] = Unit(self.project, path, self.workflows_using)
        return self._units[path]

    @property
    def cut_offs(self) -> dict[Place, str]:
        """Where a budget has run out so far, and why: in a workflow, a caller, or a value that a rule asked for."""
        return {place: reason for unit in self._units.values() for place, reason in unit.world.cut_offs.items()}

    @property
    def faults(self) -> list[Fault]:
        """The exceptions of our own so far. Each cost only the workflow or the statement that it struck."""
        return [fault for unit in self._units.values() for fault in unit.world.faults]

    @cached_property
    def workflows(self) -> list[Workflow]:
        return self.workflows_in(self.project.files)

    @cached_property
    def agents(self) -> list[Agent]:
        """Those of every file, without their subagents."""
        homes = (path for path in self.project.files if self.project.uses_name(path, AGENT_NAMES))
        return [agent for path in homes for agent in self.unit(path).inventory.agents if agent.parent is None]

    @cached_property
    def checked_workflows(self) -> list[Workflow]:
        """Those that are made, or have a node or a node's function, in the files that were asked about."""
        asked = self.project.checked_files
        is_everything = len(asked) == len(self.project.files)
        related = self.workflows if is_everything else self.workflows_in(sorted(self.project.related_files(asked)))
        return [workflow for workflow in related if not asked.isdisjoint(workflow.files)]

    @property
    def checked_agents(self) -> list[Agent]:
        """Those that the files which were asked about make, without their subagents."""
        homes = [path for path in sorted(self.project.checked_files) if self.project.uses_name(path, AGENT_NAMES)]
        return [agent for path in homes for agent in self.unit(path).inventory.agents if agent.parent is None]

    def workflows_in(self, paths: Iterable[Path]) -> list[Workflow]:
        """Those whose `StateGraph` is made in one of these files."""
        found = (workflow for path in paths if is_home(self.project, path) for workflow in self.unit(path).workflows)
        distinct = {
            (workflow.place, workflow.name, len(workflow.edges), *workflow.by_name): workflow for workflow in found
        }
        return sorted(distinct.values(), key=lambda workflow: (workflow.place.path, workflow.place.start))

    def workflows_using(self, path: Path, name: str = "", hops: int | None = NEAR) -> Iterator[Workflow]:
        """The `outlines` of a file and of those that depend on it, nearest first.

        With a name, only files that mention it count, and with `hops` only those that many imports away.
        """
        users = (user for user in (path, *self.project.dependents(path, hops)) if self.project.mentions(user, [name]))
        return (outline for user in users if is_home(self.project, user) for outline in self.unit(user).outlines)
