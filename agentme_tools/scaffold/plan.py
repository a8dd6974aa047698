"""Every write of a scaffold, gathered first so that it happens in full or not at all."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agentme_tools.errors import AgentmeError
from agentme_tools.files.writing import write_all

MOST_CONFLICTS_NAMED = 8


class ScaffoldError(AgentmeError):
    """A scaffold was refused, and nothing was written."""


@dataclass
class Plan:
    """What a scaffold will write. Paths are relative to `root`."""

    root: Path
    new_files: dict[Path, bytes] = field(default_factory=dict)
    extended_files: dict[Path, bytes] = field(default_factory=dict)
    """Files that are there and get an addition, with their whole new content."""
    notes: list[str] = field(default_factory=list)
    """What the user should know about the choices that were made."""

    def apply(self) -> None:
        """Write everything. A new file that is already there with the same content is left alone."""
        missing = {path: content for path, content in self.new_files.items() if not self._holds(path, content)}
        self._refuse_conflicts(list(missing))
        made_folders: list[Path] = []
        try:
            for path in missing:
                _make_folder((self.root / path).parent, made_folders)
            write_all({self.root / path: content for path, content in (missing | self.extended_files).items()})
        except BaseException:
            for folder in reversed(made_folders):
                with suppress(OSError):
                    folder.rmdir()
            raise

    def _holds(self, path: Path, content: bytes) -> bool:
        return (self.root / path).is_file() and (self.root / path).read_bytes() == content

    def _refuse_conflicts(self, paths: list[Path]) -> None:
        obstacles = sorted({obstacle for path in paths if (obstacle := _obstacle(self.root / path))})
        if not obstacles:
            return
        named = [os.path.relpath(path) for path in obstacles[:MOST_CONFLICTS_NAMED]]
        if len(obstacles) > len(named):
            named.append(f"and {len(obstacles) - len(named)} more")
        listing = "".join(f"\n  {name}" for name in named)
        raise ScaffoldError(
            f"Nothing was written, because this would overwrite:{listing}\n"
            "Move what is in the way, or choose another name."
        )


def _obstacle(path: Path) -> Path | None:
    """Whatever is at a path, or stands where one of its folders must be. A dangling symlink counts."""
    if os.path.lexists(path):
        return path
    return next((folder for folder in path.parents if os.path.lexists(folder) and not folder.is_dir()), None)


def _make_folder(folder: Path, made: list[Path]) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, made)
        folder.mkdir()
        made.append(folder)
