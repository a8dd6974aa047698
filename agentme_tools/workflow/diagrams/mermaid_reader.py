"""Reading the Mermaid flowcharts of a Markdown file, as people and other tools write them."""

import re
from typing import NamedTuple

from agentme_tools.files.text import Place, SourceFile
from agentme_tools.workflow.diagrams.mermaid import SIGNATURE
from agentme_tools.workflow.diagrams.mermaid_blocks import Block, fenced_blocks, with_line_feeds

_COMMENT = r"%%\{(?s:.*?)\}%%|%%[^\n]*"
_BETWEEN = re.compile(rf"(?:[\s;]+|{_COMMENT})*+")
_HEADER = re.compile(
    rf"\s*(?:---(?s:.*?)\n[ \t]*---)?(?:\s+|{_COMMENT})*+"
    r"(?P<header>(?:graph|flowchart(?:-elk)?)\b(?:[ \t]+(?P<direction>TD|TB|LR|RL|BT)\b)?)"
)
_SIGNED = re.compile(rf"%% (\S+), {SIGNATURE}")
_ID = r"""(?:[\w$/!?*+#'\\]|-(?![-.>])|\.(?!\.*-)|:(?!::))+"""
_VERTEX = re.compile(rf"\s*({_ID})")
_SHAPE = re.compile(r"[ \t]*(\(\(\(|\(\[|\[\[|\[\(|\(\(|\{\{|\[/|\[\\|\(-|[(\[{>]|@\{)")
_CLOSERS = {
    "(((": r"\)\)\)", "([": r"\]\)", "[[": r"\]\]", "[(": r"\)\]", "((": r"\)\)", "{{": r"\}\}", "(-": r"-\)",
    "[/": r"[/\\]\]", "[\\": r"[/\\]\]", "(": r"\)", "[": r"\]", "{": r"\}", ">": r"\]", "@{": r"\}",
}  # fmt: skip
_PROPERTY = re.compile(r"""\b(shape|label)\s*:\s*(?:"([^"]*)"|'([^']*)'|([^,\n]*))""")
_NAMED_SHAPES = {
    **dict.fromkeys(("diam", "diamond", "decision", "question"), "{"),
    **dict.fromkeys(("stadium", "pill", "terminal"), "(["),
    **dict.fromkeys(("circle", "circ", "sm-circ", "dbl-circ", "fr-circ", "start", "stop"), "(("),
    **dict.fromkeys(("cyl", "cylinder", "database", "db"), "[("),
    **dict.fromkeys(("fork", "join", "junction", "f-circ"), "{"),
}
_CLASS = re.compile(r":::\w+(?:-\w+)*")
_AND = re.compile(r"[ \t]*&")
_LINE = r"-{2,}[->xo]|={2,}[=>xo]|-?\.+-[>xo]?"
_LINK = re.compile(
    rf"""\s*(?:(?P<id>\w+)@)?(?P<tail>[<xo]?)(?:(?P<line>{_LINE}|~{{3,}})(?:[ \t]*\|(?P<piped>(?:"[^"]*"|[^|"])*)\|)?"""
    rf"""|(?:--|==|-\.)(?P<inline>(?:"[^"]*"|[^"\n])+?)(?P<closing>{_LINE}))"""
)
_SUBGRAPH = re.compile(r"""subgraph\b[ \t]*(?P<id>"[^"]*"|[^\[\n;]*)[ \t]*(?:\[(?P<title>"[^"]*"|[^\]\n]*)\])?""")
_END = re.compile(r"end\b(?![ \t]*[-=(\[{])")
_STYLING = re.compile(
    r"""(?:style|class|click)[ \t]+(?P<ids>[^\s;,=&.-][^\s;,]*(?:,[ \t]*[^\s;,]+)*)(?:"[^"]*"|[^\n;])*"""
    r"|(?:classDef|linkStyle|direction)[ \t]+\w[^\n;]*|acc(?:Title|Descr)[ \t]*(?::[^\n]*|\{[^}]*\})"
)
_BREAK = re.compile(r"(?i)<[bh]r\s*/?>|\\n|\r?\n|\r")


class DrawnNode:
    def __init__(self, name: str, place: Place) -> None:
        self.id = name
        self.label = name
        """As a reader sees it, in one or more lines."""
        self.shape = ""
        """The opening bracket, if one was given."""
        self.group: DrawnNode | None = None
        self.is_group = False
        self.place = place
        self.id_places: list[Place] = []
        self.label_places: list[Place] = []

    def __repr__(self) -> str:
        return f"DrawnNode({self.id!r})"


class DrawnEdge(NamedTuple):
    source: DrawnNode
    target: DrawnNode
    label: str
    place: Place
    dotted: bool
    directed: bool
    label_place: Place | None


class Flowchart:
    def __init__(self, block: Block, header: re.Match[str]) -> None:
        self.block = block
        self.place = Place(block.body.file, *header.span("header"))
        self.direction = header["direction"] or "TD"
        signature = _SIGNED.search(block.body.text)
        self.drawn_for = signature[1] if signature else None
        """The workflow's name, if `agentme graph` drew this."""
        self.nodes: dict[str, DrawnNode] = {}
        self.edges: list[DrawnEdge] = []
        self.unreadable: list[Place] = []


def read_flowcharts(file: SourceFile) -> list[Flowchart]:
    charts, text = [], with_line_feeds(file)
    for block in fenced_blocks(file) if "mermaid" in file.text.lower() else ():
        if block.language == "mermaid" and (header := _HEADER.match(text, block.body.start, block.body.end)):
            charts.append(Flowchart(block, header))
            _Reader(charts[-1], text, header.end()).read()
    return charts


def visible_text(label: str) -> str:
    """A label without its quotes, tags, icons and entity codes."""
    text = label.strip().removeprefix('"').removesuffix('"')
    if text.startswith("`"):
        text = text.replace("`", "").replace("**", "")
    text = re.sub(r"</?[a-zA-Z][^<>]*>|\bfa[bklrs]?:fa-[\w-]+ ?", "", _BREAK.sub("\n", text)).strip()
    if ";" not in text:
        return text
    from html import unescape

    def character(entity: re.Match[str]) -> str:
        code = entity[1]
        return chr(int(code)) if code.isdecimal() and len(code) < 8 and int(code) < 0x110000 else unescape(f"&{code};")

    return re.sub(r"(?:&#?|#)(\w+);", character, text)


class _Reader:
    def __init__(self, chart: Flowchart, text: str, position: int) -> None:
        self._chart, self._file, self._text = chart, chart.block.body.file, text
        self._position, self._end = position, chart.block.body.end
        self._groups: list[DrawnNode] = []
        self._styled: list[Place] = []
        self._link_ids: set[str] = set()

    def read(self) -> None:
        while self._take(_BETWEEN) and self._position < self._end:
            start = self._position
            if not self._statement():
                self._position = start
                self._take(re.compile(r"[^\r\n]*"))
                self._chart.unreadable.append(Place(self._file, start, self._position))
        for place in self._styled:
            if place.text in self._chart.nodes:
                self._chart.nodes[place.text].id_places.append(place)
        for name in self._link_ids:
            self._chart.nodes.pop(name, None)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._position, self._end):
            self._position = match.end()
        return match

    def _statement(self) -> bool:
        if match := self._take(_SUBGRAPH):
            group = self._node(Place(self._file, match.start("id"), match.start("id") + len(match["id"].rstrip())))
            group.is_group, group.label = True, visible_text(group.id)
            if match["title"]:
                self._label(group, *match.span("title"))
            self._groups.append(group)
        elif self._take(_END):
            return bool(self._groups and self._groups.pop())
        elif match := self._take(_STYLING):
            words = re.compile(r"[^\s,]+").finditer(self._text, *match.span("ids")) if match["ids"] else ()
            self._styled += [Place(self._file, *word.span()) for word in words]
        else:
            return self._chain()
        return True

    def _chain(self) -> bool:
        sources = self._vertices()
        while sources and (link := self._take(_LINK)):
            targets = self._vertices()
            for source in sources:
                for target in targets:
                    self._connect(source, target, link)
            sources = targets
        return bool(sources and self._take(re.compile(r"[ \t]*(?=[;\r\n]|%%|\Z)")))

    def _connect(self, source: DrawnNode, target: DrawnNode, link: re.Match[str]) -> None:
        line = link["line"] or link["closing"]
        if link["id"]:
            self._link_ids.add(link["id"])
        if line.startswith("~"):
            return
        written = "piped" if link["piped"] else "inline" if link["inline"] else None
        label_place = Place(self._file, *link.span(written)) if written else None
        label = visible_text(label_place.text) if label_place else ""
        place = Place(self._file, link.start("tail"), link.end())
        self._chart.edges.append(DrawnEdge(source, target, label, place, "." in line, line[-1] in ">xo", label_place))
        if link["tail"]:
            self._chart.edges.append(self._chart.edges[-1]._replace(source=target, target=source))

    def _vertices(self) -> list[DrawnNode]:
        """`a[...] & b`, or nothing if one of them is malformed."""
        nodes: list[DrawnNode] = []
        while not nodes or self._take(_AND):
            if not (name := self._take(_VERTEX)):
                return []
            nodes.append(self._node(Place(self._file, *name.span(1))))
            self._take(_CLASS)
            if (opener := self._take(_SHAPE)) and not self._shape(nodes[-1], opener[1]):
                return []
            self._take(_CLASS)
        return nodes

    def _shape(self, node: DrawnNode, opener: str) -> bool:
        body = self._take(re.compile(rf'((?:"[^"]*"|[^"])*?)(?:{_CLOSERS[opener]})'))
        if body is None:
            return False
        node.place = Place(self._file, node.id_places[-1].start, body.end())
        if opener != "@{":
            node.shape = opener
            self._label(node, *body.span(1))
            return True
        for given in _PROPERTY.finditer(self._text, *body.span(1)):
            value = given.lastindex or 0
            if given[1] == "shape":
                node.shape = _NAMED_SHAPES.get(given[value].strip(), "[")
            else:
                self._label(node, *given.span(value))
        return True

    def _label(self, node: DrawnNode, start: int, end: int) -> None:
        node.label_places.append(Place(self._file, start, end))
        node.label = visible_text(node.label_places[-1].text)

    def _node(self, place: Place) -> DrawnNode:
        if place.text not in self._chart.nodes:
            self._chart.nodes[place.text] = DrawnNode(place.text, place)
        node = self._chart.nodes[place.text]
        node.id_places.append(place)
        if self._groups and node.group is None and node not in self._groups and not node.is_group:
            node.group = self._groups[-1]
        return node
