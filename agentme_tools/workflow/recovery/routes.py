"""The edges that routers and nodes decide on at run time."""

from collections.abc import Iterator

from agentme_tools.files.text import Place
from agentme_tools.interpret.guards import Guard
from agentme_tools.workflow.model.effects import Exit, spread_out
from agentme_tools.workflow.model.provenance import Unresolved
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import END, Behaviour, Branch, Edge, EdgeKind, Mention, Node, Workflow


def add_routes(workflow: Workflow) -> None:
    edges: dict[tuple[str, str, str, str | None, Guard], Edge] = {}
    found: list[Edge] = []
    for branch in workflow.branches:
        found += _followed(workflow, branch.source.name, branch.router, _of_branch(workflow, branch))
    for node in workflow.nodes:
        for behaviour in node.behaviours:
            found += _followed(workflow, node.name, behaviour, _of_node(workflow, node, behaviour))
    for edge in found:
        edges.setdefault((*edge[:4], edge.guard), edge)
    workflow.edges.extend(edges.values())


def _followed(workflow: Workflow, source: str, behaviour: Behaviour, edges: Iterator[Edge]) -> list[Edge]:
    """The edges of one node or router. What couldn't be followed in its function is listed as unresolved."""
    found = list(edges)
    who = f"the router after `{source}`" if behaviour.is_router else f"`{source}`"
    for place, reason in behaviour.cut_offs.items():
        workflow.unresolved.append(Unresolved(place, f"{who} wasn't followed to its end: {reason}", "routes", source))
    return found


def _mention(workflow: Workflow, shape: Shape, place: Place) -> str | None:
    if shape.text is not None:
        workflow.mentions.append(Mention(shape.text, place, shape.literals))
    return shape.text


def _hint_place(shape: Shape, behaviour: Behaviour) -> Place:
    return shape.place if shape.literals else behaviour.place


def _of_branch(workflow: Workflow, branch: Branch) -> Iterator[Edge]:
    router, source = branch.router, branch.source.name
    sends = [each for each in router.exits if each.kind == "send"]
    sent_to = {option.text for each in sends for option in each.target.options}
    labelled = {each.target.constant for each in router.exits if each.kind == "label"}
    yield from _of_exits(workflow, source, sends, branch.guard, declared=branch.path_map is not None)
    for label, target in branch.path_map or ():
        if target and (target.name not in sent_to or label.constant in labelled):
            text = _label_text(label) if branch.has_labels else None
            yield Edge(source, target.name, "conditional", text, target.place, label.guard)
    if branch.has_labels:
        return
    hinted = router.signature.hinted_names() if router.signature else []
    labels = [each for each in router.exits if each.kind == "label"]
    declared = branch.path_map is not None or bool(hinted) or router.kind == "unknown"
    named = list(_of_exits(workflow, source, labels, branch.guard, declared=declared))
    for shape in hinted:
        name = _mention(workflow, shape, _hint_place(shape, router))
        if name and name not in sent_to and (name in workflow.by_name or name == END or router.labels_from_hint):
            named.append(Edge(source, name, "conditional", None, _hint_place(shape, router), branch.guard))
    if branch.path_map is None:
        yield from named


def _label_text(label: Shape) -> str | None:
    if isinstance(label.constant, tuple):
        return str(label.constant[-1])
    return str(label.constant) if label.kind == "constant" else None


def _of_node(workflow: Workflow, node: Node, behaviour: Behaviour) -> Iterator[Edge]:
    declared = list((behaviour.signature and behaviour.signature.declared_gotos) or [])
    destinations = node.options.get("destinations") if behaviour is node.behaviour else None
    labels = {key.text: value.text for key, value in destinations.entries} if destinations else {}
    if destinations:
        targets = [key for key, _ in destinations.entries] or [shape for shape, _ in spread_out(destinations)]
        declared += [shape for shape in targets if shape.constant is not None]
    binding = bool(destinations or (behaviour.signature and behaviour.signature.hints_apply))
    exits = [each for each in behaviour.exits if not each.to_parent]
    if subgraph := behaviour.subgraph:
        exits = [each for inner in subgraph.nodes for each in inner.behaviour.exits if each.to_parent]
    taken = list(_of_exits(workflow, node.name, exits, node.guard, declared=bool(declared)))
    yield from (edge._replace(label=labels.get(edge.target)) for edge in taken)
    for shape in declared:
        place = _hint_place(shape, behaviour)
        if (name := _mention(workflow, shape, place)) is None:
            workflow.unresolved.append(Unresolved(place, "a destination isn't known", "routes", node.name))
        elif all(edge.target != name for edge in taken) and (name in workflow.by_name or name == END or binding):
            yield Edge(node.name, name, "goto", labels.get(name), place, node.guard)


def _of_exits(workflow: Workflow, source: str, exits: list[Exit], guard: Guard, *, declared: bool) -> Iterator[Edge]:
    """`declared` says that the targets are listed elsewhere too, so that an unknown one leaves no gap."""
    for each in exits:
        kind: EdgeKind = "conditional" if each.kind == "label" else "goto" if each.kind == "goto" else "send"
        for option in each.target.options:
            if (name := _mention(workflow, option, each.place)) is not None:
                yield Edge(source, name, kind, None, each.place, guard)
            elif option.kind != "constant" and not declared:
                gap = Unresolved(each.place, f"where `{source}` goes next isn't known", "routes", source)
                workflow.unresolved.extend([] if gap in workflow.unresolved else [gap])
