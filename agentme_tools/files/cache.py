"""The cache on disk. An entry that is stale, damaged or can't be written only costs time."""

import json
import os
import sys
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import agentme_tools
from agentme_tools.files.writing import write_atomically

CACHE_FOLDER = Path(".cache", "agentme")
_NO_PART_OF_LINTING = ("__pycache__", "cli", "editor", "runtime", "scaffold", "templates", "testing")


class CacheEntry:
    """JSON, sealed with a key, with the installed code and with its own bytes."""

    def __init__(self, root: Path, name: str, key: str) -> None:
        self._path, self._key = root / CACHE_FOLDER / f"{name}.json", repr((key, root, _installed_code()))

    def load(self) -> Any:
        """None if there is no valid entry."""
        try:
            seal, _, payload = self._path.read_bytes().partition(b"\n")
        except OSError:
            return None
        return json.loads(payload) if seal == self._seal(payload) else None

    def save(self, data: object) -> None:
        payload = json.dumps(data, separators=(",", ":")).encode()
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.with_name(".gitignore").write_bytes(b"*\n")
            write_atomically(self._path, self._seal(payload) + b"\n" + payload)

    def _seal(self, payload: bytes) -> bytes:
        return blake2b(self._key.encode(errors="replace") + payload, digest_size=16).hexdigest().encode()


@cache
def _installed_code() -> list[tuple[str, int]]:
    """Changes with any edit of the linter, even under one version number, and when a library is upgraded."""
    libraries = [folder for folder in sys.path if folder.endswith("-packages") and Path(folder).is_dir()]
    found = [(sys.version, 0), *((folder, Path(folder).stat().st_ctime_ns) for folder in libraries)]
    pending = [str(Path(agentme_tools.__file__).parent)]
    while pending:
        for entry in os.scandir(pending.pop()):
            if entry.name.endswith(".py"):
                found.append((entry.path, entry.stat().st_ctime_ns))
            elif entry.name not in _NO_PART_OF_LINTING and entry.is_dir():
                pending.append(entry.path)
    return sorted(found)
