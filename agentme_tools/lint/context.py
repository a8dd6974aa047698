"""What a rule may look at, besides the workflow that it is given."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from agentme_tools.files.project_root import paths_by_project
from agentme_tools.files.text import Place, SourceFile
from agentme_tools.lint.finding import line_place, path_place
from agentme_tools.lint.settings import Settings, load_settings
from agentme_tools.source.project import Project

if TYPE_CHECKING:
    from agentme_tools.workflow.model.body import Definition
    from agentme_tools.workflow.model.workflow import Workflow
    from agentme_tools.workflow.recovery.project import Recovery
    from agentme_tools.workflow.recovery.unit import Unit

_T = TypeVar("_T")


class Context:
    """Read files only through `project`: it notes what is read, so that a finding is redone when that changes."""

    def __init__(
        self,
        project: Project,
        settings: Settings,
        path: Path | None = None,
        units: Mapping[Path, Context] | None = None,
    ) -> None:
        """`path` is the file that is being checked, and `units` are the contexts that files were checked in."""
        self.project, self.settings, self.root = project, settings, project.root
        self.path = path or project.root
        self._units = units or {}
        self._shared: dict[tuple[Any, ...], Any] = {}

    @cached_property
    def recovery(self) -> Recovery:
        """The workflows of any file. Each file that is asked for costs an evaluation, so ask last."""
        from agentme_tools.workflow.recovery.project import Recovery

        return Recovery(self.project, {path: context.unit for path, context in self._units.items()})

    @property
    def has_evaluated(self) -> bool:
        return "recovery" in vars(self)

    @property
    def unit(self) -> Unit:
        """What the file that is being checked makes."""
        return self.recovery.unit(self.path)

    @property
    def workflows(self) -> list[Workflow]:
        """Those of the file that is being checked, or else all of the project's."""
        return self.recovery.workflows if self.path == self.root else self.unit.workflows

    def workflows_using(self, function: Definition) -> Iterator[Workflow]:
        """The file's own, and those of other files that may use a function too."""
        yield from self.workflows
        yield from self.recovery.workflows_using(function.place.path, function.name)

    def workflows_reading(self, path: Path) -> list[Workflow]:
        """In the context of a finished check: the workflows and agents of each file whose check read this one."""
        readers = (context for context in self._units.values() if context.project.has_loaded(path))
        return [workflow for context in readers for workflow in context.unit.with_nodes]

    def text_file(self, path: Path) -> SourceFile | None:
        """A README, a Makefile or other text that isn't Python. None if it is missing or unreadable."""
        return self.project.text_file(path)

    def place(self, path: Path, line: int | None = None) -> Place:
        """A line of a file that isn't Python or, without a line, a whole file or folder."""
        file = None if line is None else self.text_file(path)
        return path_place(path) if file is None or line is None else line_place(file, line)

    def shared(self, compute: Callable[..., _T], *arguments: Any) -> _T:
        """`compute(*arguments)`, worked out once in a run however many rules ask for it."""
        key = (compute, *arguments)
        if key not in self._shared:
            self._shared[key] = compute(*arguments)
        return cast("_T", self._shared[key])


def open_projects(paths: Sequence[Path]) -> list[Context]:
    """One context for each project that the paths lie in, with that project's own settings."""
    contexts = []
    for root, own_paths in paths_by_project(paths).items():
        settings = load_settings(root)
        project = Project(root, own_paths, exclude=settings.exclude)
        contexts.append(Context(project, settings))
    return contexts
