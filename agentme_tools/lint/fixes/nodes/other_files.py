"""A node's name outside Python: diagrams, the settings and datasets of evals, and any other text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from agentme_tools.files.text import Place, SourceFile
from agentme_tools.lint.fixes.change import Change, Doubt
from agentme_tools.lint.fixes.nodes.spellings import Spellings
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.workflow.diagrams.readme import rename_edits

_EXPECTED_NODES = re.compile(r'(?<!\\)"expected_nodes"\s*:\s*\[((?:\s*"(?:[^"\\]|\\.)*"\s*,?)*)\s*\]')
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_PROSE_SUFFIXES = (".md", ".rst", ".mmd")
_GENERATED = re.compile(r"(?:eval-report|report-[a-z-]+|CHANGELOG)\.md")
"""They tell of the past."""


def rename_in_diagrams(snapshot: Snapshot, change: Change, spellings: Spellings, new: str) -> None:
    context, diagrams = snapshot.context, snapshot.diagrams
    own = [diagram for diagram in diagrams if diagram.workflow in spellings.workflows]
    charts = {diagram.comparison.chart for diagram in own if diagram.comparison}
    foreign = [
        diagram.comparison.chart
        for diagram in diagrams
        if diagram.comparison and diagram.comparison.chart not in charts
    ]
    for diagram in own:
        readme = diagram.readme and context.text_file(diagram.readme)
        if readme and diagram.comparison:
            for place, text in rename_edits(readme, diagram.workflow, spellings.name, new):
                if not any(chart.block.body.contains(place) for chart in foreign):
                    change.edits[place] = text


def rename_in_evals(snapshot: Snapshot, change: Change, spellings: Spellings, new: str) -> None:
    """An eval doesn't say which graph it means, so this needs a name that only one node has."""
    old = spellings.name
    for file in _eval_files(snapshot, old) if spellings.is_only_one else ():
        if file.path.suffix in (".jsonl", ".json"):
            lists = _EXPECTED_NODES.finditer(file.text)
            names = (name for found in lists for name in _JSON_STRING.finditer(file.text, *found.span(1)))
            wanted = json.dumps(old, ensure_ascii=False)
            change.respell([Place(file, *name.span()) for name in names if name[0] == wanted], old, new)
        elif file.path.name == "evaluators.yaml":
            for place in _node_settings(file, old):
                is_plain = place.text == old and not new.isidentifier()
                change.edits[place] = f'"{new}"' if is_plain else place.text.replace(old, new)


def _eval_files(snapshot: Snapshot, word: str) -> Iterator[SourceFile]:
    for file in snapshot.text_files:
        if (
            "evals" in file.path.parts
            and word in file.text
            and "evals" in file.path.relative_to(snapshot.context.root).parts
        ):
            yield file


def _node_settings(file: SourceFile, name: str) -> Iterator[Place]:
    """The `node` of a `verdict` scorer, and the `expected` of a `trajectory` of nodes."""
    from ruamel import yaml
    from ruamel.yaml.error import YAMLError

    def entries(node: object) -> dict[str, Any]:
        pairs = node.value if isinstance(node, yaml.MappingNode) else ()
        return {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}

    def items(node: object) -> list[Any]:
        return node.value if isinstance(node, yaml.SequenceNode) else []

    def text(node: object) -> str | None:
        return node.value if isinstance(node, yaml.ScalarNode) else None

    try:
        document = yaml.YAML(typ="safe", pure=True).compose(file.text)
    except (YAMLError, RecursionError):
        return
    for scorer in map(entries, items(entries(document).get("evaluators"))):
        kind, config = text(scorer.get("type")), entries(scorer.get("config"))
        is_path = kind == "trajectory" and text(config.get("of")) == "nodes"
        for node in [config.get("node")] if kind == "verdict" else items(config.get("expected")) if is_path else ():
            place = node and Place(file, node.start_mark.index, node.end_mark.index)
            if text(node) == name and place and place.text.strip("'\"") == name:
                yield place


def is_distinctive(name: str) -> bool:
    """It is made of several words, so no sentence holds it by chance."""
    return re.search(r"[a-z0-9][_A-Z]", name) is not None


def list_text_mentions(snapshot: Snapshot, change: Change, name: str) -> None:
    """A plain word such as `plan` counts only in quotes or backticks, or as a whole value in YAML."""
    word = re.escape(name)
    in_prose = rf"(?<![\w-]){word}(?![\w-])" if is_distinctive(name) else rf"""(?<=["'`]){word}(?=["'`])"""
    in_data = rf"(?m){in_prose}|(?<=[:-] ){word}(?=\s*$)"
    for file in snapshot.text_files:
        if name in file.text and not _GENERATED.fullmatch(file.path.name):
            edited = [place for place in change.edits if place.file is file]
            starts = {offset for place in edited for offset in range(place.start, place.end)}
            pattern = re.compile(in_prose if file.path.suffix in _PROSE_SUFFIXES else in_data)
            for found in re.finditer(word, file.text):
                if found.start() not in starts and pattern.match(file.text, found.start()):
                    change.doubts.append(Doubt(Place(file, *found.span())))
