"""Drawing a workflow as a Mermaid flowchart."""

import re

from agentme_tools.conventions import Role, role_of
from agentme_tools.workflow.diagrams.conditions import condition_of
from agentme_tools.workflow.model.workflow import END, START, Edge, Workflow

SIGNATURE = "drawn by agentme graph"

_SHAPES: dict[Role | None, tuple[str, str]] = {
    "llm": ("([", "])"),
    "step": ("[", "]"),
    "tool": ("[/", "/]"),
    "agent": ("[[", "]]"),
    "judge": ("{{", "}}"),
    None: ("[", "]"),
}
_TERMINALS = {START: "START", END: "END"}

_PLAIN_ID = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
# Mermaid's keywords, its link heads, and names that its layout takes for JavaScript's own.
_RESERVED = re.compile(
    r"end|graph|flowchart|swimlane|subgraph|style|linkStyle|class|classDef|click|call|href|default|interpolate"
    r"|.*direction|accTitle|accDescr|[ovx]|root|constructor|prototype|valueOf|toString|toLocaleString|hasOwnProperty"
    r"|isPrototypeOf|propertyIsEnumerable"
)
# Whatever Mermaid, Markdown or HTML would act on. Between letters or digits, `_`, `-`, `.` and a blank are inert.
_ACTIVE = re.compile(r"(?<=direction)\s|(?<![^\W_])[_. -]|[_. -](?![^\W_])|[^\w. -]|[\ufb02]")


def render_mermaid(workflow: Workflow, direction: str = "TD", *, conditions: bool = True) -> str:
    """A shape for each role, and a dotted line for each edge that is decided at run time.

    Without `conditions`, a conditional edge has a label only if a path map gives one.
    """
    names = drawn_names(workflow)
    ids = node_ids(names)
    lines = [f"%% {signed_name(workflow)}, {SIGNATURE}"]
    if not workflow.complete:
        lines.append("%% Parts of it are only known at run time, and are left out.")
    for name in names:
        if name in _TERMINALS:
            lines.append(f'{name}(("{_TERMINALS[name]}"))')
        else:
            lines.append(declaration(ids[name], name))
    edges = [
        edge._replace(label=condition_of(edge, workflow))
        if conditions and edge.kind == "conditional" and not edge.label
        else edge
        for edge in workflow.edges
    ]
    lines += dict.fromkeys(f"{ids[edge.source]} {_link(edge)} {ids[edge.target]}" for edge in edges)
    return f"graph {direction}\n" + "".join(f"    {line}\n" for line in lines)


def declaration(node_id: str, name: str) -> str:
    opener, closer = _SHAPES[role_of(name)]
    return f'{node_id}{opener}"{escape(name)}"{closer}'


def drawn_names(workflow: Workflow) -> list[str]:
    """The nodes, and any other name that an edge uses, from START to END."""
    ends = (name for edge in workflow.edges for name in (edge.source, edge.target))
    return sorted(dict.fromkeys([*workflow.by_name, *ends]), key=lambda name: (name != START) + (name == END))


def node_ids(names: list[str]) -> dict[str, str]:
    """A node's name is its id wherever Mermaid allows that."""
    ids, taken = {}, set(names)
    for name in names:
        ids[name] = name
        if name not in _TERMINALS and not _is_plain_id(name):
            ids[name] = stem = f"n_{re.sub('[^A-Za-z0-9]+', '_', name)}_"
            number = 1
            while ids[name] in taken:
                number += 1
                ids[name] = f"{stem}{number}"
            taken.add(ids[name])
    return ids


def _is_plain_id(name: str) -> bool:
    return bool(_PLAIN_ID.fullmatch(name)) and not _RESERVED.fullmatch(name)


def escape(text: str) -> str:
    """Text for a quoted label, with Mermaid's own entity codes."""
    return _ACTIVE.sub(lambda match: f"#{ord(match[0])};", text) or " "


def _link(edge: Edge) -> str:
    if edge.kind == "static":
        return "-->"
    label = edge.label or (None if edge.kind == "conditional" else edge.kind)
    return "-.->" if label is None else f'-.->|"{escape(_TERMINALS.get(label, label))}"|'


def signed_name(workflow: Workflow) -> str:
    """What a drawing's signature calls the workflow."""
    return re.sub(r"[^\w.-]+", "_", workflow.name) or "workflow"
