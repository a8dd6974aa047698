"""Ways in which a node's name can matter that editing its literals doesn't cover."""

from collections.abc import Iterator

from agentme_tools.lint.fixes.change import Change, Doubt, RefusalError, where
from agentme_tools.lint.fixes.definitions.meanings import bindings_of
from agentme_tools.lint.fixes.nodes.other_strings import names_a_node
from agentme_tools.lint.fixes.nodes.spellings import Spellings
from agentme_tools.lint.fixes.outline import Site, targets_of
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.lint.fixes.string_uses import behaviours_of, returned_labels
from agentme_tools.source import syntax
from agentme_tools.workflow.behaviour import Behaviour
from agentme_tools.workflow.evaluation.langgraph_api import WIRING_METHODS
from agentme_tools.workflow.model import Workflow

_HARMLESS_CALLS = WIRING_METHODS | frozenset(["print", "debug", "info", "warning", "error", "exception", "len"])
_PASSING_ATTRIBUTES = frozenset({"items", "keys", "values", "value"})
_PASSING_CALLS = frozenset(["zip", "enumerate", "list", "tuple", "reversed", "pairwise", "str"])


def check_routes(spellings: Spellings, change: Change) -> None:
    """Routes that are decided at run time may go on asking for the old name."""
    name = spellings.name
    for workflow in spellings.workflows:
        sources = {edge.source for edge in workflow.edges if edge.target == name}
        _check_declared_targets(workflow, name, spellings)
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
        elif not sources and name in workflow.by_name and workflow.edges:
            change.doubts.append(
                Doubt(workflow.by_name[name][0].place, "no known edge leads to it, so a hidden one may")
            )


def _check_declared_targets(workflow: Workflow, name: str, spellings: Spellings) -> None:
    leading = {edge.source for edge in workflow.edges if edge.target == name and edge.kind == "goto"}
    suspects: list[Behaviour] = [node.behaviour for node in workflow.nodes if node.name in leading]
    suspects += [
        branch.router
        for branch in workflow.branches
        if any(target and target.name == name for _, target in branch.path_map or ())
    ]
    for behaviour in suspects:
        for each in behaviour.exits:
            if each.kind != "label" and any(option.kind != "constant" for option in each.target.options):
                raise RefusalError(f"the target at {where(each.place)} is chosen at run time, and may be `{name}`.")
        is_taken = any(option.text == name for each in behaviour.exits for option in each.target.options)
        is_hidden = any(each.shape.kind in ("unknown", "external", "state") for each in behaviour.returns)
        if not behaviour.is_router and not is_taken and is_hidden and behaviour.subgraph is None:
            raise RefusalError(f"the node at {where(behaviour.place)} goes to `{name}` in code that can't be followed.")


def check_flows(snapshot: Snapshot, spellings: Spellings, change: Change) -> None:
    """A constant or a loop variable that holds the name may have other uses, which would change with it."""
    name, uses = spellings.name, snapshot.uses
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
        for use in _other_uses(snapshot, spellings, site, set()) if site else ():
            change.doubts.append(Doubt(use.place, f"`{use.expression.place.text}` holds the node's name, and changes"))


def _has_open_router(spellings: Spellings) -> bool:
    routers = (branch for workflow in spellings.workflows for branch in workflow.branches)
    exits = (each for workflow in spellings.workflows for one in behaviours_of(workflow) for each in one.exits)
    return any(label.kind != "constant" for branch in routers for label in returned_labels(branch)) or any(
        each.target.kind == "state" for each in exits
    )


def _other_uses(snapshot: Snapshot, spellings: Spellings, value: Site, seen: set[Site]) -> Iterator[Site]:
    """The uses, of each variable that a value goes into, that aren't as a node's name."""
    for holder in _holders(value):
        for use in _references(snapshot, holder) if holder not in seen else ():
            seen.add(holder)
            if _holders(use):
                yield from _other_uses(snapshot, spellings, use, seen)
            elif not _is_accounted_for(use, spellings):
                yield use


def _holders(value: Site) -> list[Site]:
    """The variables that it is assigned to, alone or in a collection, or that loop over it."""
    if value.call:
        return []
    for site in value.ancestry():
        record = site.record
        if isinstance(record, syntax.Call) and site.callee not in _PASSING_CALLS:
            return []
        if isinstance(record, syntax.Chain) and _transforms(site, value):
            return []
        if isinstance(record, syntax.Subscript | syntax.Comparison | syntax.FString | syntax.Function):
            return []
        if isinstance(record, syntax.Statement | syntax.Clause):
            found = []
            for target in targets_of(record):
                for part in getattr(target, "items", [target]):
                    found.append(site.child(part.links[-1] if isinstance(part, syntax.Chain) else part))
            return [
                each for each in found if isinstance(each.record, syntax.Name | syntax.Attribute) and each is not value
            ]
    return []


def _transforms(chain: Site, value: Site) -> bool:
    """Whether a method such as `upper` is called on the value, or on the collection that it is in."""
    links = (link for link in getattr(chain.record, "links", ()) if link.start >= value.place.end)
    return any(isinstance(link, syntax.Attribute) and link.name not in _PASSING_ATTRIBUTES for link in links)


def _references(snapshot: Snapshot, holder: Site) -> list[Site]:
    """By name alone outside a function: a namesake costs a needless look, and nothing is edited on this."""
    name, scope = holder.place.text, holder.scope
    statement = next(each for each in holder.ancestry() if isinstance(each.record, syntax.Statement | syntax.Clause))
    own = [each for each in holder.outline.names.get(name, ()) if holder in bindings_of(each, name)]
    if not isinstance(statement.record, syntax.Assign):
        loop = statement.parent if isinstance(statement.record, syntax.Clause) else statement
        return [each for each in own if any(one is loop for one in each.ancestry())]
    if isinstance(holder.record, syntax.Name) and scope and isinstance(scope.record, syntax.Function):
        return own
    outlines = list(snapshot.outlines_having(name))
    found = [each for outline in outlines for each in outline.attributes.get(name, ()) if each is not holder]
    if scope is None:
        imported = (
            each for outline in outlines if outline is not holder.outline for each in outline.names.get(name, ())
        )
        found += [
            each for each in imported if all(isinstance(one.record, syntax.Import) for one in bindings_of(each, name))
        ]
    return own + found


def _is_accounted_for(use: Site, spellings: Spellings) -> bool:
    expression = use.expression
    if expression.place in spellings.places or names_a_node(use):
        return True
    for site in use.ancestry():
        if isinstance(site.record, syntax.Call | syntax.Subscript) and site.callee not in _PASSING_CALLS:
            return site.callee in _HARMLESS_CALLS or site.callee == "Literal"
        if isinstance(site.record, syntax.Jump):
            return any(site.place.contains(place) for place in spellings.places)
        if isinstance(site.record, syntax.Statement):
            break
    return False
