"""An eval's `.journal/` folder: a numbered file for each run, and the lock that admits one run at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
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

    def to_resume(self, variant: str | None) -> Path | None:
        """The variant's last run, unless only finished spot checks (`--limit`, `--only`) followed an unfinished one.

        The very last run counts whatever its variant if it is unfinished, so that a forgotten `--variant` is noticed.
        """
        journals = self.newest_first()
        if journals and not is_finished(journals[0]) and variant is None:
            return journals[0]
        own = (path for path in journals if read_header(path).variant == variant)
        last = next(own, None)
        since = chain([last] if last else [], own)
        main = next((path for path in since if not (is_finished(path) and read_header(path).partial)), None)
        return main if main and not is_finished(main) else last

    def to_rescore(self, variant: str | None) -> Path | None:
        """The variant's last run of the whole dataset, else its last run."""
        last = None
        for path in self.newest_first():
            if (header := read_header(path)).variant == variant:
                if not header.partial:
                    return path
                last = last or path
        return last

    def prune(self) -> None:
        """Keep each variant's last few whole runs and last few spot checks. An unfinished run is never removed."""
        finished: dict[tuple[str | None, bool], list[Path]] = {}
        for path in self.newest_first():
            with suppress(AgentmeError, OSError):
                if is_finished(path):
                    header = read_header(path)
                    finished.setdefault((header.variant, header.partial), []).append(path)
        for paths in finished.values():
            for path in paths[KEPT:]:
                path.unlink(missing_ok=True)
