"""The strings that equal a node's name, where recovery didn't see what they are for."""

import re

from agentme_tools.files.text import Place
from agentme_tools.lint.fixes.change import Change, Doubt, where
from agentme_tools.lint.fixes.nodes.flows import names_a_node
from agentme_tools.lint.fixes.nodes.other_files import is_distinctive
from agentme_tools.lint.fixes.nodes.spellings import Spellings
from agentme_tools.lint.fixes.nodes.watchers import looks_for_node
from agentme_tools.lint.fixes.outline import Site
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.lint.fixes.string_uses import behaviours_of
from agentme_tools.source import syntax

_WIRING = ("add_edge", "set_entry_point", "set_finish_point")
_PREBUILT_NODES = ("agent", "model", "tools", "supervisor")
"""Graphs that libraries build have nodes of these names."""


def sort_other_strings(snapshot: Snapshot, change: Change, spellings: Spellings, new: str) -> None:
    """Rename those that can mean nothing else, and list the rest."""
    old, explained = spellings.name, snapshot.uses.explained(spellings.name)
    is_unmistakable = spellings.is_only_one and old not in _PREBUILT_NODES
    is_passed_around = any(not _is_written_in_place(snapshot.site(place)) for place in spellings.literals)
    open_exit = _open_exit(spellings)
    homes = {place.path for place in (*spellings.literals, *spellings.places)}
    for site in snapshot.strings(old):
        place = site.place
        if place in explained or place in change.edits or place in spellings.literals:
            continue
        is_wiring = _builder_of(site) is not None
        if (names_a_node(site) and is_unmistakable) or (spellings.is_only_one and _is_own_wiring(site, spellings)):
            change.respell([place], old, new)
        elif names_a_node(site) or (is_wiring and place.path in homes):
            change.doubts.append(Doubt(place, f"this names a node `{old}`, but of which graph isn't known"))
        elif _is_returned_by_router(site, spellings):
            change.doubts.append(Doubt(place, "a router returns this, in a branch that couldn't be followed"))
        elif (watching := looks_for_node(snapshot, site, spellings)) == "surely" and is_unmistakable:
            change.respell([place], old, new)
        elif watching != "no":
            risk = "code that watches a graph run may look for the node by this name"
            change.doubts.append(Doubt(place, risk, is_likely=watching != "possibly"))
        elif open_exit and not site.is_key and not _is_compared(site):
            change.doubts.append(Doubt(place, f"this may become the target that is chosen at {where(open_exit)}"))
        elif is_passed_around and place.path in homes and (site.is_key or _is_compared(site)):
            change.doubts.append(Doubt(place, "the node's name is passed around, and may be matched with this string"))
        else:
            change.doubts.append(Doubt(place))
    _sort_longer_strings(snapshot, change, spellings, new)
    change.doubts = [doubt for doubt in change.doubts if doubt.risk or doubt.place not in change.edits]


def _sort_longer_strings(snapshot: Snapshot, change: Change, spellings: Spellings, new: str) -> None:
    """A judge's metrics in MLflow start with its name, and a prompt may name the node that a model is to choose."""
    old, word = spellings.name, re.escape(spellings.name)
    is_judge = spellings.is_only_one and any(node.behaviour.has_judge_decorator for node in spellings.nodes)
    metric = re.compile(rf"{word}\.(?:verdict|(?:verdicts|findings)\.(?:ok|info|warning|error))")
    within = re.compile(rf"(?<![\w./]){word}(?!\w)")
    for outline in snapshot.outlines_having(old) if is_distinctive(old) else ():
        for text, site in outline.strings_holding(old):
            file, start, end = site.place
            if is_judge and metric.fullmatch(text):
                change.respell([site.place], text, new + text.removeprefix(old))
            elif text != old and (found := within.search(file.text, start, end)):
                change.doubts.append(Doubt(Place(file, *found.span())))


def _open_exit(spellings: Spellings) -> Place | None:
    """A `goto` or a `Send` whose target is only known at run time. A hint lists targets, but doesn't limit them."""
    exits = (way for workflow in spellings.workflows for one in behaviours_of(workflow) for way in one.exits)
    jumps = (way for way in exits if way.kind != "label")
    return next((way.place for way in jumps if any(one.kind != "constant" for one in way.target.options)), None)


def _builder_of(site: Site) -> str | None:
    """What stands before the dot, if it is a node's name in a call of a builder's method."""
    outer = site.outermost
    is_target = outer.parent and isinstance(outer.parent.record, syntax.DictDisplay) and not outer.is_key
    call, position = (outer.parent if is_target and outer.parent else outer).passed_as or (None, None)
    if call is None or call.parent is None:
        return None
    is_routing = call.callee == "add_conditional_edges" and position in (0, 2, "source", "path_map")
    if not (is_routing or call.callee in _WIRING or (call.callee == "add_node" and position == 0)):
        return None
    is_listed_label = is_routing and position in (2, "path_map") and not is_target
    return "" if is_listed_label else call.parent.place.text.partition(".")[0].strip()


def _is_own_wiring(site: Site, spellings: Spellings) -> bool:
    """A call on the workflow's own variable, in a branch that today's constants rule out."""
    for workflow in spellings.workflows:
        variable = workflow.variable
        made = variable and site.outline.file is variable.place.file and site.outline.at(variable.place)
        if variable and made and variable.name == _builder_of(site) and made.scope is site.scope:
            return len(site.outline.bindings[made.scope, variable.name]) == 1
    return False


def _is_written_in_place(site: Site | None) -> bool:
    """It goes straight to LangGraph, and so can meet no other string."""
    if site is None or names_a_node(site) or _builder_of(site) is not None:
        return True
    holder = site.outermost.parent
    if holder is None or isinstance(holder.record, syntax.DictDisplay):
        return False
    return isinstance(holder.record, syntax.Jump | syntax.Function) or holder.callee == "Literal"


def _is_returned_by_router(site: Site, spellings: Spellings) -> bool:
    branches = (
        branch for workflow in spellings.workflows for branch in workflow.branches if branch not in spellings.pinned
    )
    routers = {
        branch.router.definition.place for branch in branches if branch.router.definition and not branch.has_labels
    }
    holder = site.outermost.parent
    return bool(holder and isinstance(holder.record, syntax.Jump) and site.scope and site.scope.place in routers)


def _is_compared(site: Site) -> bool:
    holder = site.outermost.parent
    return holder is not None and isinstance(holder.record, syntax.Comparison | syntax.Case)
