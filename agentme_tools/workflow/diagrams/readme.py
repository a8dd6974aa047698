"""Each workflow's diagram in its README: finding it, judging it, and keeping it current."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from agentme_tools.conventions import is_test_code
from agentme_tools.errors import AgentmeError
from agentme_tools.files.plain_text import shown_path
from agentme_tools.files.text import Place, SourceFile
from agentme_tools.source.project import Project
from agentme_tools.workflow.diagrams.comparison import Comparison
from agentme_tools.workflow.diagrams.mermaid import declaration, escape, node_ids, render_mermaid, signed_name
from agentme_tools.workflow.diagrams.mermaid_reader import Flowchart, read_flowcharts
from agentme_tools.workflow.model.workflow import Workflow

README = "README.md"

ReadText = Callable[[Path], SourceFile | None]


class Diagram(NamedTuple):
    workflow: Workflow
    readme: Path | None
    comparison: Comparison | None
    """With the flowchart that is most like the workflow. None if no flowchart is about it."""
    needs_labels: bool = False
    """Each conditional edge must say when it is taken."""

    @property
    def is_current(self) -> bool:
        """A hand-drawn diagram need only have the right structure; ours also has the right labels."""
        if self.comparison is None:
            return False
        chart = self.comparison.chart
        if chart.drawn_for is None:
            return not self.comparison.differences and not (self.needs_labels and self.comparison.unlabelled)
        styles = (True,) if self.needs_labels else (True, False)  # version 0.1.0 drew no conditions
        return not chart.unreadable and any(
            _content(chart) == _content(_drawing(self.workflow, style)) for style in styles
        )


def needs_diagram(workflow: Workflow, project: Project) -> bool:
    """Graphs that tests build are not documented, unless their file is named."""
    path = workflow.place.path
    return bool(workflow.nodes) and (not is_test_code(path, project.root) or project.is_named(path))


def find_diagrams(workflows: Iterable[Workflow], project: Project, *, needs_labels: bool = False) -> list[Diagram]:
    """A README's flowcharts are shared out among the workflows that are given."""
    readmes: dict[Path, Path | None] = {}
    sharing: dict[Path | None, list[Workflow]] = {}
    for workflow in workflows:
        folder = workflow.place.path.parent
        if folder not in readmes:
            readmes[folder] = _readme_above(folder, project)
        sharing.setdefault(readmes[folder], []).append(workflow)
    diagrams = []
    for readme, neighbours in sharing.items():
        file = project.text_file(readme) if readme else None
        chosen = _share_out(read_flowcharts(file), neighbours) if file else {}
        diagrams += [Diagram(workflow, readme, chosen.get(workflow), needs_labels) for workflow in neighbours]
    return diagrams


def updated_readmes(diagrams: Sequence[Diagram], wanted: Iterable[Workflow], read: ReadText) -> dict[Path, bytes]:
    """The new bytes of each README that must change for the `wanted` workflows' diagrams to be current."""
    chosen = set(wanted)
    drawn_elsewhere = {diagram.workflow.place.path.parent for diagram in diagrams if diagram.comparison}
    stale: dict[Path, list[Diagram]] = {}
    for diagram in diagrams:
        if diagram.workflow in chosen and not diagram.is_current:
            folder = diagram.workflow.place.path.parent
            has_own_folder = folder.name.endswith("_workflow") and folder not in drawn_elsewhere
            path = diagram.readme
            if path is None or (has_own_folder and path.parent != folder):
                path = folder / README
            stale.setdefault(path, []).append(diagram)
    return {path: _updated(path, own, read) for path, own in stale.items()}


def redrawn(chart: Flowchart, workflow: Workflow) -> tuple[Place, str]:
    """The edit that draws a flowchart again. What stands before its header, such as a title, is the user's."""
    lines = render_mermaid(workflow, chart.direction).splitlines()
    span = Place(chart.place.file, chart.place.start, chart.block.body.end)
    return span, f"\n{chart.block.indent}".join(lines) + "\n"


def rename_edits(readme: SourceFile, workflow: Workflow, old: str, new: str) -> list[tuple[Place, str]]:
    """Edits that rename a node in a README's flowcharts of the workflow, given as it is before the rename."""
    comparisons = [Comparison(chart, workflow) for chart in read_flowcharts(readme)]
    best = max((comparison.likeness for comparison in comparisons), default=0)
    edits: dict[Place, str] = {}
    for comparison in comparisons:
        if comparison.likeness == best or set(comparison.matched) >= set(comparison.chart.nodes.values()):
            edits |= _renamed(comparison, old, new)
    return list(edits.items())


def _renamed(comparison: Comparison, old: str, new: str) -> dict[Place, str]:
    chart = comparison.chart
    edits: dict[Place, str] = {}
    word = re.compile(rf"(?<!\w){re.escape(old)}(?!\w)")
    for box in [box for box, name in comparison.matched.items() if name == old]:
        if box.id == old or chart.drawn_for:
            new_id = node_ids([*(name for name in chart.nodes if name not in (box.id, new)), new])[new]
            new_id = f"{new_id}_" if new_id != box.id and new_id in chart.nodes else new_id
            edits |= dict.fromkeys(box.id_places, new_id)
            if new_id != new and not box.label_places:
                edits[box.id_places[0]] = f'{new_id}["{escape(new)}"]'
        if chart.drawn_for and box.label_places:
            edits = {place: text for place, text in edits.items() if not box.place.contains(place)}
            edits[box.place] = declaration(new_id, new)
            continue
        for place in box.label_places:
            quote = '"' if place.text.strip().startswith('"') or escape(new) != new else ""
            if word.search(place.text) and box.label != old:
                edits[place] = word.sub(lambda _: escape(new), place.text)
            elif box.label == old or box.id != old:
                edits[place] = f"{quote}{escape(new)}{quote}"
        if box.id != old and not box.label_places:
            edits[box.id_places[0]] = f'{box.id}["{escape(new)}"]'
    return edits


def _readme_above(folder: Path, project: Project) -> Path | None:
    for candidate in (folder, *folder.parents):
        if not candidate.is_relative_to(project.root):
            break
        names = sorted(name for name in project.listing(candidate) if name.lower() == README.lower())
        if names and project.is_file(candidate / names[0]):
            return candidate / names[0]
    return None


def _share_out(charts: list[Flowchart], workflows: list[Workflow]) -> dict[Workflow, Comparison]:
    """Workflows often share node names, so a flowchart is about the one that it is most like."""
    chosen = _recognised(charts, workflows)
    owners = {pair.chart: workflow for workflow, pair in chosen.items()}
    others = [workflow for workflow in workflows if workflow not in chosen]
    pairs = [Comparison(chart, workflow) for chart in charts if chart not in owners for workflow in others]
    pairs = [pair for pair in pairs if pair.shared or _is_signed_for(pair)]
    pairs.sort(key=lambda pair: (not _is_exact(pair), not _is_signed_for(pair), -pair.likeness))
    for pair in pairs:
        if pair.workflow not in chosen and pair.chart not in owners:
            chosen[pair.workflow], owners[pair.chart] = pair, pair.workflow
    for pair in pairs:
        # One drawing may show several workflows: twins, or a subgraph within its parent.
        owner = owners.get(pair.chart, pair.workflow)
        is_opened = (
            pair.shared >= set(pair.workflow.by_name)
            and owner is not pair.workflow
            and pair.workflow.runs_inside(owner)
        )
        if pair.workflow not in chosen and pair.chart.drawn_for is None and (is_opened or not pair.differences):
            pair.differences = []
            chosen[pair.workflow] = pair
    return chosen


def _recognised(charts: list[Flowchart], workflows: list[Workflow]) -> dict[Workflow, Comparison]:
    """Our own current drawings, found without comparing each with every workflow."""
    by_content: dict[object, list[Flowchart]] = {}
    for chart in charts:
        if chart.drawn_for is not None:
            by_content.setdefault(_content(chart), []).append(chart)
    candidates = ((workflow, by_content.get(_content(_drawing(workflow)))) for workflow in workflows if by_content)
    return {workflow: Comparison(same.pop(0), workflow) for workflow, same in candidates if same}


def _drawing(workflow: Workflow, conditions: bool = True) -> Flowchart:
    return read_flowcharts(
        SourceFile(Path(README), f"```mermaid\n{render_mermaid(workflow, conditions=conditions)}```")
    )[0]


def _is_signed_for(pair: Comparison) -> bool:
    return pair.chart.drawn_for == signed_name(pair.workflow)


def _is_exact(pair: Comparison) -> bool:
    return not pair.differences and (pair.chart.drawn_for is None or _is_signed_for(pair))


def _content(chart: Flowchart) -> object:
    edges = {(edge.source.label, edge.target.label, edge.label, edge.dotted) for edge in chart.edges}
    labels = {box.label for box in chart.nodes.values() if not box.is_group}
    return chart.drawn_for, frozenset(labels), frozenset(edges)


def _updated(path: Path, diagrams: list[Diagram], read: ReadText) -> bytes:
    file = read(path) if path.exists() else SourceFile(path, "")
    if file is None or "\0" in file.text:
        raise AgentmeError(f"{shown_path(path)} can't be read as text. Save it as UTF-8, and check its permissions.")
    text = file.text
    newline = next((end for end in ("\r\n", "\n", "\r") if end in text), "\n")
    replaced: dict[Place, str] = {}
    added: list[str] = []
    for workflow, _, comparison, _ in diagrams:
        if comparison and (comparison.chart.drawn_for or comparison.is_mostly_this_workflow):
            span, drawing = redrawn(comparison.chart, workflow)
            replaced[span] = drawing.replace("\n", newline)
        else:
            heading = f"{'##' if text.strip() or added else '#'} `{signed_name(workflow)}`"
            added.append(f"{heading}\n\n```mermaid\n{render_mermaid(workflow)}```\n".replace("\n", newline))
    for span in sorted(replaced, key=lambda span: -span.start):
        text = text[: span.start] + replaced[span] + text[span.end :]
    for section in added:
        ending = text[len(text.rstrip()) :].count(newline[-1])
        text += (newline * max(0, 2 - ending) if text.strip() else "") + section
    if len(read_flowcharts(SourceFile(path, text))) != len(read_flowcharts(file)) + len(added):
        raise AgentmeError(f"{shown_path(path)} ends inside a code block, so nothing can be added. Close that block.")
    return text.encode(file.encoding, "xmlcharrefreplace")
