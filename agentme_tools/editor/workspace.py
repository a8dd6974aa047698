"""The projects that the open files belong to, each with its linter and its unsaved text."""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from agentme_tools.files.discovery import is_never_entered
from agentme_tools.files.plain_text import decode_text
from agentme_tools.files.project_root import find_project_root
from agentme_tools.files.text import SourceError, SourceFile, decode_python
from agentme_tools.lint.engine import Linter, ProjectResult
from agentme_tools.lint.engine.jobs import Job
from agentme_tools.lint.settings import load_settings

_SECONDS_WORTH_A_PARTIAL_RESULT = 0.05
_SETTINGS_FILES = ("pyproject.toml", "lib/pyproject.toml", ".xdrs")


class OpenProject:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.overlay: dict[Path, bytes] = {}
        self._linter: Linter | None = None
        self._result: ProjectResult | None = None
        self._seconds: dict[Job, float] = {}
        """How long each job took after its first step, which may have had to load the parser."""
        self._opened_at = time.time()
        self._stamps: dict[Path, tuple[int, int] | None] = {}

    @property
    def linter(self) -> Linter:
        """Raises `AgentmeError` while the settings are bad."""
        self._linter = self._linter or Linter(self.root)
        return self._linter

    @property
    def result(self) -> ProjectResult:
        """What `agentme lint` would give if the open files were saved."""
        self._result = self._result or self.linter.check(self.overlay)
        return self._result

    def check_in_steps(self, edited: Collection[Path]) -> Iterator[ProjectResult | None]:
        """Work towards `result` a rule at a time, the edited files' jobs first. When they have news, give that."""
        linter = self.linter
        stale = [] if self._result else linter.stale_jobs(self.overlay)
        near = [job for job in stale if linter.is_about(job, edited)]
        far = [job for job in stale if job not in near]
        left = sum(self._seconds.get(job, 0) for job in stale)
        for job in (*near, *far):
            spent, since = 0.0, None
            for has_news in linter.run_in_steps(job):
                spent += time.thread_time() - since if since else 0
                # Where the rest is quick, or was never timed, the whole result is worth waiting for.
                is_worth_it = has_news and job in near and left - spent > _SECONDS_WORTH_A_PARTIAL_RESULT
                yield linter.result() if is_worth_it else None
                if self._result:  # A request couldn't wait.
                    return
                since = time.thread_time()
            left, self._seconds[job] = left - self._seconds.get(job, 0), spent
        self._result = self._result or linter.result()

    def set_text(self, path: Path, text: str | None) -> None:
        """None goes back to what is on disk."""
        if text is None:
            self.overlay.pop(path, None)
        else:
            self.overlay[path] = encoded(path, text)
        self._result = None

    def reread(self, paths: Iterable[Path]) -> None:
        linter, self._linter, self._result = self._linter, None, None
        with suppress(Exception):  # The next check meets the same fault, and reports it.
            if linter and load_settings(self.root) == linter.settings:
                linter.reread(paths)
                self._linter = linter

    def changed_on_disk(self) -> list[Path]:
        """Since the last call. A folder changes when a file is added to it."""
        known = {self.root / name for name in _SETTINGS_FILES} | self._stamps.keys()
        if linter := self._linter:
            known.update(linter.project.paths_seen, filter(None, [linter.settings.baseline]))
        new = known - self._stamps.keys()
        known.update(folder for path in new for folder in path.parents if folder.is_relative_to(self.root))
        earlier, self._stamps = self._stamps, {path: _stamp(path) for path in known}
        # A file that is new here may have changed since the check read it. Reading it again finds that out.
        changed = [path for path, stamp in self._stamps.items() if stamp != earlier.get(path)]
        self._stamps = dict.fromkeys(inner for path in changed for inner in self._to_watch_in(path)) | self._stamps
        return changed

    def _to_watch_in(self, folder: Path) -> Iterator[Path]:
        """Its `.gitignore` and its new folders, which may be given sources later."""
        with suppress(OSError):
            for inner in folder.iterdir():
                is_entered = inner.is_dir() and not is_never_entered(inner.name)
                if inner.name == ".gitignore" or (is_entered and inner.stat().st_ctime > self._opened_at):
                    yield inner


class Workspace:
    def __init__(self) -> None:
        self.documents: dict[Path, SourceFile] = {}
        self.projects: dict[Path, OpenProject] = {}
        self.folders: list[Path] = []
        """Those that the editor has open. Each is the root of the files that have no other."""
        self._roots: dict[Path, Path] = {}

    def project_of(self, path: Path) -> OpenProject:
        folder = next((folder for folder in path.parents if folder in self.folders), None)
        root = self._roots[path] = self._roots.get(path) or find_project_root(path, folder)
        if root not in self.projects:
            self.projects[root] = OpenProject(root)
        return self.projects[root]

    def set_text(self, path: Path, text: str | None) -> OpenProject:
        project = self.project_of(path)
        project.set_text(path, text)
        if text is None:
            self.documents.pop(path, None)
        else:
            self.documents[path] = SourceFile(path, text)
        return project

    def file(self, path: Path) -> SourceFile:
        """A file as the client has it, or would if it opened it."""
        return self.documents.get(path) or decoded(path, path.read_bytes())


def decoded(path: Path, content: bytes) -> SourceFile:
    return decode_python(path, content) if path.suffix == ".py" else decode_text(path, content)


def encoded(path: Path, text: str) -> bytes:
    """The bytes that saving would write, in the encoding that a coding line names."""
    with suppress(SourceError, UnicodeError):
        if path.suffix == ".py":
            return text.encode(decode_python(path, text[:2000].encode("ascii", "ignore")).encoding)
    return text.encode(errors="replace")


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ctime_ns, status.st_size
    return None
