"""A part's findings, kept for as long as nothing that they depend on changes."""

import json
import os
from hashlib import blake2b
from pathlib import Path

import agentme_tools
from agentme_tools.files.cache import SealedStore
from agentme_tools.lint.context import Context
from agentme_tools.lint.parts.records import PartRecord, content_digest, listing_digest

_NO_PART_OF_LINTING = ("__pycache__", "cli", "evals", "fixes", "runtime", "scaffold", "templates", "testing")


class ResultsCache:
    def __init__(self, context: Context, rules: list[str]) -> None:
        self._project = project = context.project
        self._store = SealedStore(project.root)
        self._selection = repr((rules, project.paths))
        state = (context.settings, sorted(project.locator.package_homes.items()), _installed_code())
        self._common = blake2b(repr(state).encode(errors="replace"))

    def load(self, files: list[Path]) -> PartRecord | None:
        if (payload := self._store.load(self._name(files), self._key(files))) is None:
            return None
        record: PartRecord = json.loads(payload)
        project = self._project
        same_files = all(content_digest(project, Path(path)) == was for path, was in record["contents"].items())
        same_folders = all(listing_digest(project, Path(path)) == was for path, was in record["listings"].items())
        return record if same_files and same_folders else None

    def store(self, files: list[Path], record: PartRecord) -> None:
        self._store.save(self._name(files), self._key(files), json.dumps(record).encode())

    def _name(self, files: list[Path]) -> str:
        """One entry for each part, whatever is selected, so that the cache doesn't grow."""
        return f"findings:{files[0]}"

    def _key(self, files: list[Path]) -> bytes:
        digest = self._common.copy()
        digest.update(self._selection.encode(errors="replace"))
        for path in files:
            content = self._project.content(path)
            digest.update(b"%b\0%d\0" % (bytes(path), len(content)))
            digest.update(content)
        return digest.digest()


def _installed_code() -> list[tuple[str, int, int]]:
    """Changes with any upgrade or edit of the linter, even under the same version number."""
    package = Path(agentme_tools.__file__).parent
    found = [(agentme_tools.__version__, 0, 0)]
    pending = [str(package)]
    while pending:
        for entry in os.scandir(pending.pop()):
            if entry.name.endswith(".py"):
                found.append((entry.path, entry.stat().st_size, entry.stat().st_ctime_ns))
            elif entry.name not in _NO_PART_OF_LINTING and entry.is_dir():
                pending.append(entry.path)
    return sorted(found)
