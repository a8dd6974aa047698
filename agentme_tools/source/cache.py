"""Facts cached as JSON, by content and by the code that made them. A bad cache only costs time."""

from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path

from agentme_tools import __version__
from agentme_tools.source import syntax
from agentme_tools.source.text import SourceFile
from agentme_tools.source.writing import write_atomically

CACHE_FOLDER = Path(".cache", "agentme")


class FactsCache:
    """One entry for each source path, so that edits don't make it grow."""

    def __init__(self, root: Path) -> None:
        self._folder = root / CACHE_FOLDER
        self._prepared = False

    def load(self, file: SourceFile) -> syntax.ModuleFacts | None:
        try:
            seal, _, payload = self._entry(file).read_bytes().partition(b"\n")
            if seal != _seal(file, payload):
                return None
            facts: syntax.ModuleFacts = syntax.from_json(payload.decode())
        except (OSError, ValueError, RecursionError):
            return None
        return facts

    def store(self, file: SourceFile, facts: syntax.ModuleFacts) -> None:
        with suppress(OSError, RecursionError):
            if not self._prepared:
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder / ".gitignore").write_text("*\n")
                self._prepared = True
            payload = syntax.to_json(facts).encode()
            write_atomically(self._entry(file), _seal(file, payload) + b"\n" + payload)

    def _entry(self, file: SourceFile) -> Path:
        return self._folder / blake2b(bytes(file.path), digest_size=12).hexdigest()


def _seal(file: SourceFile, payload: bytes) -> bytes:
    """Changes with the tool, the source and the stored facts, so it finds stale and damaged entries alike."""
    digest = blake2b(_tool_fingerprint(), digest_size=16)
    digest.update(file.text.encode(errors="surrogatepass"))
    digest.update(payload)
    return digest.hexdigest().encode()


@cache
def _tool_fingerprint() -> bytes:
    """Installs from git share a version number, so the code that lowers a tree counts too."""
    here = Path(__file__).parent
    sources = [here / "syntax.py", here / "limits.py", *sorted((here / "lowering").glob("*.py"))]
    return blake2b(__version__.encode() + b"".join(path.read_bytes() for path in sources)).digest()
