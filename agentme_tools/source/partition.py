"""Splitting a monorepo's files into parts that no import connects, so that each can be checked by itself."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from agentme_tools.source.imports import SOURCE_FOLDERS
from agentme_tools.source.project import Project

_FROM = re.compile(rb"from[ \t]*(\.*\w*)[\w. \t]*import\b")
_IMPORT = re.compile(rb"import[ \t]+([\w., \t]+)")
_LISTED_MODULE = re.compile(rb"(?:^|,)\s*(\w+)")


def independent_parts(project: Project) -> list[list[Path]]:
    """In doubt, files stay together."""
    groups = dict(_groups(project, project.root, [(path.parts, path) for path in project.files]))
    if len(groups) < 2 or not all(path.is_relative_to(project.root) for path in project.paths):
        return [project.files]
    beneath: dict[Path, list[Path]] = defaultdict(list)
    for group in groups:
        for folder in (group, *group.parents):
            beneath[folder].append(group)
    leader = {group: group for group in groups}

    def leader_of(group: Path) -> Path:
        while leader[group] != group:
            group = leader[group] = leader[leader[group]]
        return group

    for group, files in groups.items():
        for reached in _reached_from(project, group, files):
            holder = next((folder for folder in reached.parents if folder in groups), None)
            for other in beneath.get(reached) or filter(None, [holder]):
                leader[leader_of(other)] = leader_of(group)
    parts: dict[Path, list[Path]] = defaultdict(list)
    for group, files in groups.items():
        parts[leader_of(group)] += files
    return [sorted(files) for files in parts.values()] if len(parts) > 1 else [project.files]


def _groups(
    project: Project, folder: Path, files: list[tuple[tuple[str, ...], Path]]
) -> Iterator[tuple[Path, list[Path]]]:
    """A folder is split unless it is a package, or its README draws graphs that any file beneath may build."""
    names, depth = project.locator.listing(folder), len(folder.parts)
    readmes = (folder / name for name in names if name.lower() == "readme.md")
    has_modules = folder != project.root and any(len(parts) == depth + 1 for parts, _ in files)
    if has_modules or "__init__.py" in names or any(project.mentions(each, ["mermaid"]) for each in readmes):
        yield folder, [path for _, path in files]
        return
    children: dict[str, list[tuple[tuple[str, ...], Path]]] = defaultdict(list)
    for parts, path in files:
        children[parts[depth] if len(parts) > depth else ""].append((parts, path))
    for name, inside in children.items():
        if len(inside[0][0]) <= depth + 1:
            yield folder / name, [inside[0][1]]
        else:
            yield from _groups(project, folder / name, inside)


def _reached_from(project: Project, group: Path, files: list[Path]) -> Iterator[Path]:
    """The files and folders outside a group that its imports may lead to."""
    names: set[bytes] = set()
    for path in files:
        content = project.content(path)
        for module in set(_FROM.findall(content)):
            names.add(module)
            level = len(module) - len(module.lstrip(b"."))
            if level and len(path.parts) - level < len(group.parts):
                yield path.parents[min(level, len(path.parents)) - 1]
        for match in _IMPORT.finditer(content):
            line = content[content.rfind(b"\n", 0, match.start()) + 1 : match.start()]
            if not line.lstrip().startswith(b"from ") or b";" in line or b"\r" in line:
                names.update(_LISTED_MODULE.findall(match[1]))
    bases = [
        folder / source for folder in group.parents if folder.is_relative_to(project.root) for source in SOURCE_FOLDERS
    ]
    listings = [(base, project.locator.listing(base)) for base in bases]
    for name in filter(project.locator.may_be_local, (each.decode() for each in names)):
        yield from (base / each for base, listing in listings for each in (name, f"{name}.py") if each in listing)
        yield from (home / name for home in project.locator.other_homes(name))
