"""References that are written as text: `patch("app.nodes.plan")`, or `graph.py:build` in a JSON file."""

import re
from collections.abc import Callable
from pathlib import Path

from agentme_tools.files.text import Place, SourceFile
from agentme_tools.files.tree import absolute
from agentme_tools.lint.fixes.change import Change, Doubt, RefusalError, where
from agentme_tools.lint.fixes.definitions.meanings import Meaning, Meanings
from agentme_tools.lint.fixes.snapshot import Snapshot

_SETTINGS_SUFFIXES = (".json", ".toml", ".yaml", ".yml", ".cfg")


def rename_references(snapshot: Snapshot, change: Change, old: str, new: str, holds: Callable[[Meaning], bool]) -> None:
    """`holds` says whether the `old` of a module or a class is the one that is renamed."""
    word, meanings = re.escape(old), Meanings(snapshot)
    reference = re.compile(rf"""(?<=['"\s=])(?P<holder>[\w./:-]+)(?P<mark>[.:])(?P<name>{word})(?=['"\s.]|$)""")
    found: list[tuple[SourceFile, re.Match[str]]] = []
    for outline in snapshot.outlines_having(old, rf"{word}(?<=\w[.:]{word})\b"):
        for place in (site.place for _, site in outline.strings_holding(old)):
            match = reference.search(place.file.text, place.start, place.end)
            found.extend([(place.file, match)] if match and len(place.text.split()) == 1 else [])
    for file in snapshot.text_files:
        if old in file.text and file.path.suffix in _SETTINGS_SUFFIXES:
            found.extend((file, match) for match in reference.finditer(file.text))
        elif file.path.suffix == ".pyi" and (match := re.search(rf"\b{word}\b", file.text)):
            change.doubts.append(Doubt(Place(file, *match.span())))
    for file, match in found:
        holder = _holder(snapshot, meanings, file.path, match["holder"])
        if holder is None or not holds(holder):
            continue
        place = Place(file, *match.span("name"))
        is_submodule = holder.module and snapshot.project.submodule(holder.module, old)
        if match["mark"] == "." and is_submodule:
            if file.text.startswith(".", place.end):
                continue
            raise RefusalError(f"{where(place)} may mean it, or the module of the same name.")
        change.edits[place] = new


def _holder(snapshot: Snapshot, meanings: Meanings, written_in: Path, text: str) -> Meaning | None:
    location, _, inside = text.partition(":")
    if location.endswith(".py"):
        paths = (absolute(folder / location) for folder in (written_in.parent, snapshot.context.root))
        module, parts = next((path for path in paths if path.is_file()), None), []
    else:
        first, *parts = location.split(".")
        module = snapshot.project.locate(written_in, first) if first.isidentifier() else None
    holder = Meaning("module", module) if module else None
    for part in filter(None, [*parts, *inside.split(".")]):
        submodule = holder and holder.module and snapshot.project.submodule(holder.module, part)
        holder = Meaning("module", submodule) if submodule else holder and meanings.member(holder, part)
    return holder
