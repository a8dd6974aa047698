"""Checking after a change, and sending the client the diagnostics that differ."""

import asyncio
import gc
import logging
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from agentme_tools.editor.diagnostics import diagnostic_of
from agentme_tools.editor.positions import Positions
from agentme_tools.editor.workspace import OpenProject, Workspace
from agentme_tools.errors import AgentmeError
from agentme_tools.lint.finding import Finding

_PAUSE_SECONDS = 0.002
"""Long enough to read the changes that piled up during the last check, so that only the newest text is checked."""
_SECONDS_WITHOUT_PAUSE = 0.05
_GROWTH_BEFORE_COLLECTING_ALL = 1.1
_OBJECTS_BEFORE_COLLECTING = 200_000
"""Steady typing lets no check finish, and so would pile up what the interrupted ones made."""

log = logging.getLogger(__name__)


class Publisher:
    def __init__(self, server: LanguageServer, workspace: Workspace, positions: Positions) -> None:
        self._server, self._workspace, self._positions = server, workspace, positions
        self.versions: dict[Path, int] = {}
        self._due: dict[OpenProject, set[Path]] = {}
        self._published: dict[OpenProject, dict[Path, list[Finding]]] = {}
        self._told: dict[OpenProject, set[str]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._blocks_kept = 0

    def soon(self, project: OpenProject, *edited: Path) -> None:
        """The `edited` files get their diagnostics even if those are the same, as the sign that they were checked."""
        self._due.setdefault(project, set()).update(edited)
        self._later(_PAUSE_SECONDS, partial(self._advance, self._steps()))

    def _later(self, seconds: float, work: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, work)

    def _advance(self, steps: Iterator[None]) -> None:
        """Messages are read between the steps, and one that changes a file starts them anew."""
        pause_at = time.monotonic() + _SECONDS_WITHOUT_PAUSE
        for _ in steps:
            if time.monotonic() > pause_at:
                return self._later(_PAUSE_SECONDS, partial(self._advance, steps))
        return None

    def _steps(self) -> Iterator[None]:
        if gc.get_count()[0] > _OBJECTS_BEFORE_COLLECTING:
            gc.collect()
        for project, edited in list(self._due.items()):
            try:
                for early in project.check_in_steps(edited):
                    if early:
                        self._publish(project, early.findings, edited, only_edited=True)
                    yield
                findings = project.result.findings
                faults = {crash.description: crash.error for crash in project.result.crashes}
            except Exception as error:
                findings = []
                faults = {str(error) if isinstance(error, AgentmeError) else f"the linter crashed: {error!r}": error}
            self._tell_of(faults, project)
            self._publish(project, findings, self._due.pop(project))
        # The collector is off, since it would look through every project's model in the middle of a check.
        gc.collect()
        if sys.getallocatedblocks() > self._blocks_kept * _GROWTH_BEFORE_COLLECTING_ALL:
            self._collect_all()

    def _collect_all(self) -> None:
        """What survives is set aside, so that the collection after an edit looks only at what edits have made."""
        gc.unfreeze()
        gc.collect()
        gc.freeze()
        self._blocks_kept = sys.getallocatedblocks()

    def _tell_of(self, faults: dict[str, Exception], project: OpenProject) -> None:
        for text in faults.keys() - self._told.get(project, set()):
            log.error(text, exc_info=None if isinstance(faults[text], AgentmeError) else faults[text])
            self._server.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"agentme: {text}"))
        self._told[project] = set(faults)

    def _publish(
        self, project: OpenProject, findings: list[Finding], edited: set[Path], only_edited: bool = False
    ) -> None:
        now: dict[Path, list[Finding]] = {}
        for finding in findings:
            now.setdefault(finding.place.path, []).append(finding)
        before = self._published.get(project, {})
        differing = set() if only_edited else {path for path in {*now, *before} if now.get(path) != before.get(path)}
        self._published[project] = before if only_edited else now
        for path in (*sorted(differing - edited), *sorted(edited)):
            # A project inside this one has its own settings, and speaks for its own open files.
            is_ours = path not in self._workspace.documents or self._workspace.project_of(path) is project
            if is_ours and not path.is_dir():
                found = [diagnostic_of(finding, self._positions) for finding in now.get(path, ())]
                parameters = types.PublishDiagnosticsParams(
                    self._positions.uri_of(path), found, self.versions.get(path)
                )
                self._server.text_document_publish_diagnostics(parameters)
