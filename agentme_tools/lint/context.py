"""What a rule may look at, besides the workflow that it is given."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from agentme_tools.errors import AgentmeError
from agentme_tools.files.plain_text import decode_text
from agentme_tools.files.project_root import find_project_root
from agentme_tools.files.text import Place, SourceFile
from agentme_tools.lint.finding import line_place, path_place
from agentme_tools.lint.settings import Settings, load_settings
from agentme_tools.source.project import Project

if TYPE_CHECKING:
    from agentme_tools.workflow.model.workflow import Workflow
    from agentme_tools.workflow.recovery.project import Recovery

_T = TypeVar("_T")
_MAX_TEXT_BYTES = 200_000_000  # that of a file of rows, the largest that a finding points into


class Context:
    def __init__(self, project: Project, settings: Settings, overlay: Mapping[Path, bytes] | None = None) -> None:
        self.project, self.settings, self.root = project, settings, project.root
        self._recovery: Recovery | None = None
        self._overlay = overlay or {}
        self.text_files: dict[Path, SourceFile | None] = {}
        self._shared: dict[tuple[Any, ...], Any] = {}

    @property
    def recovery(self) -> Recovery:
        if self._recovery is None:
            from agentme_tools.workflow.recovery.project import recover

            self._recovery = recover(self.project)
        return self._recovery

    @property
    def workflows(self) -> list[Workflow]:
        """All of the project's: a file asked about may hold just a router, a state or a constant of any of them."""
        return self.recovery.workflows

    def text_file(self, path: Path) -> SourceFile | None:
        """A README, a Makefile or other text that isn't Python. None if it is missing, unreadable or huge."""
        if path not in self.text_files:
            try:
                content = self._overlay.get(path)
                if content is None and path.is_file() and path.stat().st_size <= _MAX_TEXT_BYTES:
                    content = path.read_bytes()
            except OSError:
                content = None
            self.text_files[path] = None if content is None else decode_text(path, content)
        return self.text_files[path]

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


def paths_by_project(paths: Sequence[Path]) -> dict[Path, list[Path]]:
    """The paths (by default the working folder) under the root of the project that each belongs to."""
    grouped: dict[Path, list[Path]] = {}
    for path in paths or [Path()]:
        if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a name that is too long
            raise AgentmeError(f"{path}: no such file or folder.")
        grouped.setdefault(find_project_root(path), []).append(path)
    return grouped


def open_projects(
    paths: Sequence[Path], *, use_cache: bool = True, overlay: Mapping[Path, bytes] | None = None
) -> list[Context]:
    """One context for each project that the paths lie in, with that project's own settings."""
    contexts = []
    for root, own_paths in paths_by_project(paths).items():
        settings = load_settings(root)
        project = Project(root, own_paths, exclude=settings.exclude, use_cache=use_cache, overlay=overlay)
        contexts.append(Context(project, settings, overlay))
    return contexts
