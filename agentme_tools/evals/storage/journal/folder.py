"""An eval's `.journal/` folder: a numbered file for each run, and the lock that admits one run at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentme_tools.errors import AgentmeError, needs_runtime_extra
from agentme_tools.evals.storage.journal.file import is_finished, read_header

KEPT = 5


class JournalFolder:
    def __init__(self, eval_folder: Path) -> None:
        self.path = eval_folder / ".journal"

    @contextmanager
    def locked(self) -> Iterator[None]:
        with needs_runtime_extra("Running an eval"):
            from filelock import FileLock, Timeout

        self.path.mkdir(exist_ok=True)
        (self.path / ".gitignore").write_text("*\n")
        lock = FileLock(self.path / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise AgentmeError(f"{self.path.parent.name} is already running. Wait for that run, or stop it.") from None
        try:
            yield
        finally:
            lock.release()

    def newest_first(self) -> list[Path]:
        numbered = (path for path in self.path.glob("*.jsonl") if path.stem.isascii() and path.stem.isdigit())
        return sorted(numbered, key=lambda path: int(path.stem), reverse=True)

    def next_path(self) -> Path:
        last = max((int(path.stem) for path in self.newest_first()), default=0)
        return self.path / f"{last + 1:04}.jsonl"

    def to_resume(self) -> Path | None:
        """The last run, unless only finished spot checks (`--limit`, `--only`) came after an unfinished one."""
        journals = self.newest_first()
        main = next((path for path in journals if not (is_finished(path) and read_header(path).partial)), None)
        return main if main and not is_finished(main) else next(iter(journals), None)

    def to_rescore(self) -> Path | None:
        """The last run of the whole dataset, else the last run."""
        journals = self.newest_first()
        return next((path for path in journals if not read_header(path).partial), next(iter(journals), None))

    def prune(self) -> None:
        """Keep the last few whole runs and the last few spot checks. An unfinished run is never removed."""
        finished: dict[bool, list[Path]] = {True: [], False: []}
        for path in self.newest_first():
            with suppress(AgentmeError, OSError):
                if is_finished(path):
                    finished[read_header(path).partial].append(path)
        for paths in finished.values():
            for path in paths[KEPT:]:
                path.unlink(missing_ok=True)
