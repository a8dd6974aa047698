"""Ways in which a node's name can matter that editing its literals doesn't cover."""

from agentme_tools.lint.fixes.change import Change, Doubt, RefusalError, where
from agentme_tools.lint.fixes.nodes.flows import other_uses
from agentme_tools.lint.fixes.nodes.spellings import Spellings
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.lint.fixes.string_uses import behaviours_of, returned_labels
from agentme_tools.workflow.model.workflow import Behaviour, Workflow


def check_routes(spellings: Spellings, change: Change) -> None:
    """Routes that are decided at run time may go on asking for the old name."""
    name = spellings.name
    for workflow in spellings.workflows:
        sources = {edge.source for edge in workflow.edges if edge.target == name}
        _check_declared_targets(workflow, name)
        for gap in workflow.unresolved:
            nodes = workflow.by_name.get(gap.source or "", ())
            if gap.about == "routes" and any(node.behaviour.kind == "unknown" for node in nodes):
                continue
            if not sources and gap.about == "routes" and name in workflow.by_name:
                raise RefusalError(
                    f"it is only reached by a name that is chosen at run time, at {where(gap.place)}. "
                    f"Give that route a dict as its path map first."
                )
            change.doubts.append(Doubt(gap.place, f"{gap.reason}, so it may use the old name"))
        if workflow.is_fragment:
            change.doubts.append(Doubt(workflow.place, "the rest of this graph is built elsewhere"))
        elif not sources and name in workflow.by_name and not all(node.behaviour.followed for node in workflow.nodes):
            change.doubts.append(
                Doubt(workflow.by_name[name][0].place, "no known edge leads to it, so a hidden one may")
            )


def _check_declared_targets(workflow: Workflow, name: str) -> None:
    leading = {edge.source for edge in workflow.edges if edge.target == name and edge.kind == "goto"}
    suspects: list[Behaviour] = [node.behaviour for node in workflow.nodes if node.name in leading]
    suspects += [
        branch.router
        for branch in workflow.branches
        if any(target and target.name == name for _, target in branch.path_map or ())
    ]
    for behaviour in suspects:
        for way in behaviour.exits:
            if way.kind != "label" and any(option.kind != "constant" for option in way.target.options):
                raise RefusalError(f"the target at {where(way.place)} is chosen at run time, and may be `{name}`.")
        is_taken = any(option.text == name for way in behaviour.exits for option in way.target.options)
        is_hidden = any(returned.shape.kind in ("unknown", "external", "state") for returned in behaviour.returns)
        if not behaviour.is_router and not is_taken and is_hidden and behaviour.subgraph is None:
            raise RefusalError(f"the node at {where(behaviour.place)} goes to `{name}` in code that can't be followed.")


def check_flows(snapshot: Snapshot, spellings: Spellings, change: Change) -> None:
    """A variable that holds the name may have other uses, which would change with it."""
    name, uses = spellings.name, snapshot.uses
    definitions = (branch.router.definition for workflow in spellings.workflows for branch in workflow.branches)
    routers = {definition.place for definition in definitions if definition}
    for literal in sorted(spellings.literals, key=lambda place: (place.path, place.start)):
        if literal in uses.keys:
            raise RefusalError(
                f"the string at {where(literal)} is also the state key at {where(uses.keys[literal])}. "
                f"Give the node's name a string of its own first."
            )
        if literal in uses.values:
            if _has_open_router(spellings) or any(
                place.text[1:-1] == name for place in uses.values.keys() - spellings.literals
            ):
                raise RefusalError(
                    f"the string at {where(literal)} is also a value in the state, at {where(uses.values[literal])}. "
                    f"Give the node's name a string of its own first."
                )
            change.doubts.append(Doubt(uses.values[literal], "this value in the state changes with the node's name"))
        site = snapshot.site(literal)
        for use in other_uses(snapshot, site, spellings.places) if site else ():
            if use.scope and use.scope.place in routers:
                raise RefusalError(
                    f"the router at {where(use.place)} also decides by the string at {where(literal)}. "
                    f"Give the node's name a string of its own first."
                )
            change.doubts.append(Doubt(use.place, f"`{use.expression.place.text}` holds the node's name, and changes"))


def _has_open_router(spellings: Spellings) -> bool:
    routers = (branch for workflow in spellings.workflows for branch in workflow.branches)
    exits = (way for workflow in spellings.workflows for one in behaviours_of(workflow) for way in one.exits)
    return any(label.kind != "constant" for branch in routers for label in returned_labels(branch)) or any(
        way.target.kind == "state" for way in exits
    )
