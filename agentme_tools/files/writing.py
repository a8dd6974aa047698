"""Writing files so that a failure or a kill never leaves half of one."""

import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Replace or create a file in one step, keeping its permissions and any symlink to it."""
    write_all({path: content})


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Write every file or none: all are staged first, and those already replaced are restored on a failure."""
    targets = {path.resolve(): content for path, content in contents.items()}
    staged: dict[Path, Path] = {}
    replaced: dict[Path, bytes | None] = {}
    try:
        for path, content in targets.items():
            staged[path] = _stage(path, content)
        for path, draft in staged.items():
            before = path.read_bytes() if len(staged) > 1 and path.exists() else None
            draft.replace(path)
            if len(staged) > 1:
                replaced[path] = before
    except BaseException:
        for path, before in replaced.items():
            with suppress(OSError):
                if before is None:
                    path.unlink()
                else:
                    _stage(path, before).replace(path)
        for draft in staged.values():
            draft.unlink(missing_ok=True)
        raise


def drafts_of(path: Path) -> list[Path]:
    """What a killed write of a file has left beside it."""
    return [draft for draft in path.parent.glob(f".*.{'[0-9a-f]' * 12}.tmp") if draft.name[1:-17] == path.name[:100]]


def _stage(path: Path, content: bytes) -> Path:
    draft = path.with_name(f".{path.name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        draft.write_bytes(content)
        with suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(path.stat().st_mode))
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    return draft
