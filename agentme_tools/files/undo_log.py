"""Making a write of several files all or nothing, even if the process is killed in the middle of it."""

import json
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import IO

from agentme_tools.errors import AgentmeError
from agentme_tools.files.plain_text import counted, shown_path
from agentme_tools.files.writing import drafts_of, write_all, write_atomically

UNDO_LOG = ".agentme-undo.json"


def write_undoably(root: Path, contents: Mapping[Path, bytes]) -> None:
    """`write_all`, with what the files held kept in `root` until the last of them is replaced."""
    if len(contents) < 2:
        return write_all(contents)
    entries = [
        {
            "path": (path.relative_to(root) if path.is_relative_to(root) else path).as_posix(),
            "before": path.read_bytes().decode("latin-1") if path.exists() else None,
            "after": _digest(content),
        }
        for path, content in contents.items()
    ]
    with _signals_held(), (root / UNDO_LOG).open("x", encoding="ascii") as log:
        try:
            _lock(log)
            json.dump(entries, log)
            log.flush()
            write_all(contents)
        finally:
            _remove(log)


def undo_killed_write(root: Path) -> list[str]:
    """Put back what a killed run had changed. Returns the notes for the user: none if no run was killed."""
    try:
        log = (root / UNDO_LOG).open(encoding="ascii")
    except FileNotFoundError:
        return []
    with log:
        _lock(log)  # This waits for a run that is still writing, which then removes the log.
        if not Path(log.name).exists():
            return []
        try:
            entries = [(root / entry["path"], entry["before"], entry["after"]) for entry in json.load(log)]
        except (ValueError, LookupError, TypeError):  # The run was killed before it had changed anything.
            entries = []
        notes = _restore(root, entries)
        _remove(log)
    return notes


def _restore(root: Path, entries: list[tuple[Path, str | None, str]]) -> list[str]:
    for path, _, _ in entries:
        # The log may have come with a checkout, so it gets no say over anything but the project's own files.
        real, home = path.resolve(), root.resolve()
        if not real.is_relative_to(home) or ".git" in real.relative_to(home).parts:
            raise AgentmeError(f"{shown_path(root / UNDO_LOG)} lists {path}, outside the project. Delete that log.")
    restored, notes = 0, []
    for path, text, after in entries:
        before, now = None if text is None else text.encode("latin-1"), path.read_bytes() if path.exists() else None
        for draft in drafts_of(path.resolve()):
            draft.unlink()
        if now is not None and now != before and _digest(now) == after:
            restored += 1
            if before is None:
                path.unlink()
            else:
                write_atomically(path, before)
        elif now != before:
            notes.append(f"warning: {shown_path(path)} was edited since, and is left: it may hold that change.")
    undone = f"note: an earlier run was killed while it wrote. Its changes to {counted(restored, 'file')} are undone."
    return [undone, *notes] if restored or notes else []


@contextmanager
def _signals_held() -> Iterator[None]:
    """A request to stop takes effect only after the block."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=16).hexdigest()


def _lock(log: IO[str]) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(log, fcntl.LOCK_EX)


def _remove(log: IO[str]) -> None:
    if sys.platform == "win32":  # An open file can't be removed there.
        log.close()
    Path(log.name).unlink()
