"""What a rule may look at, besides the workflow that it is given."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from agentme_tools.lint.finding import line_place, path_place
from agentme_tools.source.text import Place, SourceFile

if TYPE_CHECKING:
    from agentme_tools.lint.settings import Settings
    from agentme_tools.source.project import Project
    from agentme_tools.workflow.model import Workflow
    from agentme_tools.workflow.recover import Recovery

_T = TypeVar("_T")


class Context:
    def __init__(self, project: Project, settings: Settings) -> None:
        self.project, self.settings, self.root = project, settings, project.root
        self._recovery: Recovery | None = None
        self._files: dict[Path, SourceFile | None] = {}
        self._shared: dict[tuple[Any, ...], Any] = {}

    @property
    def recovery(self) -> Recovery:
        if self._recovery is None:
            from agentme_tools.workflow.recover import recover

            self._recovery = recover(self.project)
        return self._recovery

    @property
    def workflows(self) -> list[Workflow]:
        """The workflows that touch the paths asked about. `recovery.workflows` has all of the project's."""
        return list(self.recovery.checked_workflows)

    def text_file(self, path: Path) -> SourceFile | None:
        """A README, a Makefile or other text that isn't Python. None if it is missing or unreadable."""
        if path not in self._files:
            try:
                content = path.read_bytes() if path.is_file() else None
            except OSError:
                content = None
            self._files[path] = None if content is None else SourceFile(path, content.decode("utf-8-sig", "replace"))
        return self._files[path]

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
