"""Which release of a library a file runs with, by the nearest lock file or list of requirements that names it."""

import re
from pathlib import Path
from typing import NamedTuple

from agentme_tools.source.project import Project
from agentme_tools.workflow.libraries.api import DESCRIBED_RELEASES, Version

_NEWEST: Version = (10**6,)
_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
_LISTS = ("requirements.txt", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "environment.yml")
_BOUND = re.compile(r"(==|>=|<=|~=|!=|[<>^~])?\s*(\d+(?:\.\d+)*)")


class Releases(NamedTuple):
    """The releases that a project allows: from `oldest`, and below `limit` if there is one."""

    oldest: Version
    limit: Version | None = None
    is_declared: bool = True
    """False where nothing names the library, so that installing it gives the newest release."""
    is_described: bool = False
    """The tables of `libraries` know what the oldest of them accepts."""

    def all_from(self, version: Version) -> bool:
        return (*self.oldest, 0, 0) >= version

    def all_before(self, version: Version) -> bool:
        return self.limit is not None and self.limit <= version


def releases_for(project: Project, distribution: str, folder: Path) -> Releases:
    """Those that the code in a folder may run with."""
    first, last = DESCRIBED_RELEASES.get(distribution, (_NEWEST, _NEWEST))
    found = _declared(project, distribution, folder) or Releases(last, is_declared=False)
    return found._replace(is_described=found.all_from(first) and found.oldest <= last)


def has_own_copy(project: Project, package: str, start: Path) -> bool:
    """Whether the code in a folder imports the project's own copy of a package, which may be of any release."""
    for folder in (folder for folder in (start, *start.parents) if folder.is_relative_to(project.root)):
        if project.is_file(folder / package / "__init__.py"):
            return True
        if project.is_file(folder / "pyproject.toml"):
            break
    return False


def _declared(project: Project, distribution: str, start: Path) -> Releases | None:
    def read(path: Path) -> str:
        file = project.text_file(path)
        return file.text if file else ""

    name = re.sub("[-_]", "[-_]", distribution)
    folders = [folder for folder in (start, *start.parents) if folder.is_relative_to(project.root)]
    for path in (folder / file for folder in folders for file in _LOCKS):
        if locked := re.findall(rf'(?im)^name = "{name}"\s+version = "(\d+(?:\.\d+)*)', read(path)):
            versions = [_parsed(text) for text in locked]
            return Releases(min(versions), _next_after(max(versions)))
    requirement = re.compile(
        rf"""(?im)(?:^[ \t-]*|^Requires-Dist: |["']){name}(?:\[.*?\])?(?![-\w.])(?:\s*=\s[^"']*["'])?([^"';#\n]*)"""
    )
    unpacked = [f"{entry}/METADATA" for entry in sorted(project.listing(project.root)) if entry.endswith(".dist-info")]
    for path in (*(folder / file for folder in folders for file in _LISTS), *map(project.root.joinpath, unpacked)):
        if specifiers := requirement.findall(read(path)):
            return max(map(_allowed_by, specifiers), key=lambda releases: releases.oldest)
    return None


def _allowed_by(specifier: str) -> Releases:
    oldest: Version = ()
    limit = None
    for operator, text in _BOUND.findall("" if "@" in specifier else specifier):
        version = _parsed(text)
        if operator in ("<", "<="):
            limit = version if operator == "<" else _next_after(version)
        elif operator != "!=":
            oldest = version
            fixed = {
                "==": version,
                "": version,
                "~=": version[:-1],
                "~": version[:2],
                "^": version[: 1 + (not version[0])],
            }
            limit = _next_after(fixed[operator]) if fixed.get(operator) else limit
    return Releases(oldest, limit and _without_zeros(limit))


def _parsed(text: str) -> Version:
    return tuple(map(int, text.split(".")))


def _next_after(version: Version) -> Version:
    return (*version[:-1], version[-1] + 1)


def _without_zeros(version: Version) -> Version:
    """`0.7.0` and `0.7` are one release, but as tuples the first is greater."""
    return _without_zeros(version[:-1]) if version[-1] == 0 and len(version) > 1 else version
