"""Remembering that an eval's files had no fault: checking them loads libraries that cost more than all the rest."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from agentme_tools.files.cache import SealedStore

if TYPE_CHECKING:
    from agentme_tools.evals.inputs.checking import CheckedEval

_MAX_BYTES = 100_000_000
_LIBRARIES = ("jsonschema", "pydantic")
_ROW_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")


class CleanEval:
    """One eval's entry in the cache. Make it before the check, so that an edit during the check is noticed."""

    def __init__(self, root: Path, folder: Path, may_pass_functions: bool) -> None:
        self._store, self._name = SealedStore(root), f"eval {may_pass_functions} {folder}"
        self._folder, self._key = folder, _key(folder)

    @property
    def is_known(self) -> bool:
        return self._key is not None and self._store.load(self._name, self._key) is not None

    def remember_if_clean(self, checked: CheckedEval) -> None:
        if checked.dataset_faults or checked.config_faults or checked.dataset.notices or self._key is None:
            return
        with suppress(OSError, ValueError, RecursionError):
            if not _reaches_other_files(checked) and _key(self._folder) == self._key:
                self._store.save(self._name, self._key, b"")


def _key(folder: Path) -> bytes | None:
    """Changes with anything that the check reads. None for files that are too odd or too large to vouch for."""
    total = 0
    try:
        digest = blake2b(_checker_fingerprint())
        for path in _inputs(folder):
            total += path.stat().st_size
            if total > _MAX_BYTES or not (path.is_file() or path.is_dir()):
                return None
            digest.update(bytes(path) + b"\0" + (bytes(64) if path.is_dir() else blake2b(path.read_bytes()).digest()))
    except OSError:
        return None
    return digest.digest()


def _inputs(folder: Path) -> Iterator[Path]:
    yield from sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__pycache__")))
    for path in sorted((folder / "dataset").rglob("*")):
        if path.parent == folder / "dataset" or path.suffix.lower() in _ROW_SUFFIXES:
            yield path


def _reaches_other_files(checked: CheckedEval) -> bool:
    """Whether a custom script or a part of the schema may lie in a file that the key doesn't cover."""
    from agentme_tools.evals.inputs.config.custom_script import CustomScriptConfig
    from agentme_tools.evals.inputs.dataset.folder import SCHEMA_FILE

    elsewhere: list[object] = []

    def note_references(pairs: list[tuple[str, object]]) -> None:
        elsewhere.extend(value for key, value in pairs if key in _REFERENCES and not str(value).startswith("#"))

    json.loads((checked.dataset.folder / SCHEMA_FILE).read_bytes(), object_pairs_hook=note_references)
    for entry in checked.config.content.evaluators if checked.config else ():
        if isinstance(entry.config, CustomScriptConfig) and entry.config.path:
            script = checked.dataset.folder.parent / entry.config.file_and_name[0]
            elsewhere += [] if script in _inputs(checked.dataset.folder.parent) else [script]
    return bool(elsewhere)


@cache
def _checker_fingerprint() -> bytes:
    """Our code, Python, and the names beside the libraries, among which are those that hold their versions."""
    package = Path(__file__).parents[1]
    sources = [*package.glob("*.py"), *package.glob("lint/eval_*.py"), *package.glob("evals/model/*.py")]
    sources += package.glob("evals/inputs/**/*.py")
    homes = {Path(spec.origin).parents[1] for name in _LIBRARIES if (spec := find_spec(name)) and spec.origin}
    installed = sorted(path.name for home in homes for path in home.iterdir())
    return blake2b(repr([sys.version, installed]).encode() + b"".join(map(Path.read_bytes, sorted(sources)))).digest()
