"""Facts cached as JSON, by content and by the code that made them. A bad cache only costs time."""

import os
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path

from agentme_tools import __version__
from agentme_tools.files.text import SourceFile
from agentme_tools.files.writing import write_atomically
from agentme_tools.source import syntax

CACHE_FOLDER = Path(".cache", "agentme")


class SealedStore:
    """Named entries, each sealed with its key and its own bytes, so that stale and damaged ones are both missed."""

    def __init__(self, root: Path) -> None:
        self._folder = root / CACHE_FOLDER
        self._prepared = False

    def load(self, name: str, key: bytes) -> bytes | None:
        try:
            seal, _, payload = self._entry(name).read_bytes().partition(b"\n")
        except OSError:
            return None
        return payload if seal == _seal(key, payload) else None

    def save(self, name: str, key: bytes, payload: bytes) -> None:
        with suppress(OSError):
            if not self._prepared:
                self._folder.mkdir(parents=True, exist_ok=True)
                write_atomically(self._folder / ".gitignore", b"*\n")
                self._prepared = True
            write_atomically(self._entry(name), _seal(key, payload) + b"\n" + payload)

    def _entry(self, name: str) -> Path:
        return self._folder / blake2b(os.fsencode(name), digest_size=12).hexdigest()


def _seal(key: bytes, payload: bytes) -> bytes:
    digest = blake2b(key, digest_size=16)
    digest.update(payload)
    return digest.hexdigest().encode()


class FactsCache:
    """One entry for each source path, so that edits don't make it grow."""

    def __init__(self, root: Path) -> None:
        self._store = SealedStore(root)

    def load(self, file: SourceFile) -> syntax.ModuleFacts | None:
        payload = self._store.load(str(file.path), _key(file))
        with suppress(RecursionError):
            facts: syntax.ModuleFacts | None = syntax.from_json(payload.decode()) if payload else None
            return facts
        return None

    def store(self, file: SourceFile, facts: syntax.ModuleFacts) -> None:
        with suppress(RecursionError):
            self._store.save(str(file.path), _key(file), syntax.to_json(facts).encode())


def _key(file: SourceFile) -> bytes:
    return _tool_fingerprint() + file.text.encode(errors="surrogatepass")


@cache
def _tool_fingerprint() -> bytes:
    """Installs from git share a version number, so the code that lowers a tree counts too."""
    here = Path(__file__).parents[1] / "source"
    sources = [here / "syntax.py", here / "limits.py", *sorted((here / "lowering").glob("*.py"))]
    return blake2b(__version__.encode() + b"".join(path.read_bytes() for path in sources)).digest()
