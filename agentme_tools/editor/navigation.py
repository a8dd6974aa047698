"""Definitions, references, hovers and completion for node names and state keys."""

import re
from collections.abc import Iterable

from lsprotocol import types

from agentme_tools.editor.positions import Positions
from agentme_tools.editor.workspace import Workspace, encoded
from agentme_tools.files.plain_text import printable
from agentme_tools.files.text import Place
from agentme_tools.workflow.analysis import completion, symbols
from agentme_tools.workflow.analysis.symbols import Occurrence


class Navigation:
    def __init__(self, workspace: Workspace, positions: Positions) -> None:
        self._workspace, self._positions = workspace, positions

    def at(self, cursor: Place) -> list[Occurrence]:
        return symbols.narrowest_at(self._around(cursor, cursor), cursor)

    def definitions(self, cursor: Place) -> list[types.Location]:
        return self._locations(map(symbols.definition_of, self.at(cursor)))

    def references(self, cursor: Place, *, with_declaration: bool) -> list[types.Location]:
        """A router's labels for a node are listed only when the cursor is on one."""
        unwanted = {"label"} - {found.use for found in self.at(cursor)}
        unwanted |= set() if with_declaration else {"declaration"}
        return self._locations(found.place for found in self._alike(cursor) if found.use not in unwanted)

    def nodes_at(self, cursor: Place) -> list[Occurrence]:
        """Where a node's own name stands at the cursor."""
        return [found for found in self.at(cursor) if found.symbol.kind == "node" and found.use != "label"]

    def hover(self, cursor: Place) -> types.Hover | None:
        if not (here := self.at(cursor)):
            return None
        is_key = here[0].symbol.kind == "key"
        text = _about_key(here[0], self._alike(cursor)) if is_key else _about_node(here[0])
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), self._positions.range(here[0].place))

    def completions(self, cursor: Place) -> list[types.CompletionItem]:
        if (gap := completion.gap_at(cursor)) is None:
            return []
        project = self._workspace.project_of(cursor.path)
        context, path = project.result.context, cursor.path
        for text in completion.repairs(cursor):
            overlay = project.overlay | {path: encoded(path, text)}
            if context.project.overlaid(overlay).whole_module(path):
                context = context if text == cursor.file.text else project.linter.check(overlay).context
                break
        rest = re.compile(r"\w*").match(cursor.file.text, cursor.start)
        span = self._positions.range(Place(cursor.file, gap.start, rest.end() if rest else cursor.start))
        kind = types.CompletionItemKind.Field if gap.kind == "key" else types.CompletionItemKind.Value
        items = []
        for name, detail in completion.choices_for(gap, cursor, context.workflows_reading(path)):
            escaped = re.sub(r"""["'\\]""", r"\\\g<0>", name)
            edit = types.TextEdit(span, f'"{escaped}"' if gap.needs_quotes else escaped)
            items.append(types.CompletionItem(name, kind=kind, detail=detail or None, filter_text=name, text_edit=edit))
        return items

    def _around(self, cursor: Place, place: Place) -> list[Occurrence]:
        """Those of every workflow that has to do with the file of `place`."""
        context = self._workspace.project_of(cursor.path).result.context
        workflows = context.workflows_reading(place.path)
        return [found for workflow in workflows for found in context.shared(symbols.occurrences, workflow)]

    def _alike(self, cursor: Place) -> list[Occurrence]:
        wanted = dict.fromkeys(found.symbol for found in self.at(cursor))
        return [found for symbol in wanted for found in self._around(cursor, symbol.declared) if found.symbol == symbol]

    def _locations(self, places: Iterable[Place]) -> list[types.Location]:
        ordered = sorted(set(places), key=lambda place: (place.path, place.start))
        return [self._positions.location(place) for place in ordered]


def _about_key(key: Occurrence, alike: list[Occurrence]) -> str:
    field = symbols.field_of(key)
    reducer = field and field.reducer_name
    is_own = field is not None and field.place.text == field.name
    lines = [
        f"State key {_code(field.place.line_text.strip() if field and is_own else key.symbol.name)}",
        f"Reducer: {_code(reducer)}" if reducer else "Reducer: none, so a write replaces the value",
        f"Written by: {_listed(found.user for found in alike if found.use == 'write')}",
        f"Read by: {_listed(found.user for found in alike if found.use == 'read')}",
    ]
    return "\n\n".join(lines)


def _about_node(node: Occurrence) -> str:
    workflow, name = node.workflow, node.symbol.name
    behaviours = [added.behaviour for added in workflow.by_name[name]]
    lines = [
        f"Node {_code(name)} of {_code(workflow.name)}",
        f"After: {_listed(edge.source for edge in workflow.edges if edge.target == name)}",
        f"Leads to: {_listed(edge.target for edge in workflow.outgoing.get(name, ()))}",
        f"Writes: {_listed(write.key for behaviour in behaviours for write in behaviour.writes)}",
        f"Reads: {_listed(read.path[0] for behaviour in behaviours for read in behaviour.reads if read.path)}",
    ]
    return "\n\n".join(lines)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(_code, dict.fromkeys(names))) or "none found"


def _code(text: str) -> str:
    """Users' text stays text, whatever backticks it holds."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"
