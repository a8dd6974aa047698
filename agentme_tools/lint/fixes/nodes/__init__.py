"""Renaming a node: its spellings, its function, its verdict's key, and the files that name it."""

from collections.abc import Sequence

from agentme_tools.files.text import Place
from agentme_tools.lint.fixes.change import Change, RefusalError, where
from agentme_tools.lint.fixes.definitions import rename_definition
from agentme_tools.lint.fixes.nodes import other_files, path_maps
from agentme_tools.lint.fixes.nodes.hazards import check_flows, check_routes
from agentme_tools.lint.fixes.nodes.other_strings import sort_other_strings
from agentme_tools.lint.fixes.nodes.result_keys import rename_result_keys
from agentme_tools.lint.fixes.nodes.spellings import Spellings
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.source import syntax
from agentme_tools.workflow.analysis.routers import router_function, router_name
from agentme_tools.workflow.model.body import Definition
from agentme_tools.workflow.model.workflow import END, START, Node

_UNUSABLE = "|:'\"\\{}"
"""LangGraph reserves the first two; the others would need escaping in the strings that spell the name."""


def check_node_name(name: str) -> None:
    if not name.strip() or name != name.strip() or not name.isprintable():
        raise RefusalError("a node's name must be printable, and neither start nor end with a blank.")
    if name in (START, END) or name.startswith("__"):
        raise RefusalError("LangGraph keeps names that start with `__` for itself.")
    if found := next((character for character in _UNUSABLE if character in name), None):
        raise RefusalError(f"the new name can't hold `{found}`.")


def rename_node(snapshot: Snapshot, spellings: Spellings, new: str, *, with_function: bool = True) -> Change:
    check_node_name(new)
    old = spellings.name
    change = Change(f"renaming of `{old}` to `{new}`")
    snapshot.check_readable(old, quoted=True)
    for workflow in spellings.workflows:
        if new in workflow.by_name:
            raise RefusalError(
                f"`{workflow.name}` already has a node `{new}`, at {where(workflow.by_name[new][0].place)}."
            )
        change.nodes[workflow, old] = new
        change.claims.add((workflow, new))
    for workflow in spellings.drawn_in:
        change.remarks.append(
            f"`{old}` is renamed in `{workflow.name}` ({where(workflow.place)}) too: they share code."
        )
    change.respell(spellings.literals, old, new)
    for branch in spellings.pinned:
        path_maps.pin_labels(snapshot, change, branch, old, new)
    check_routes(spellings, change)
    check_flows(snapshot, spellings, change)
    kept = _rename_functions(snapshot, change, spellings.nodes, new) if with_function else {}
    _name_the_unnamed(snapshot, change, spellings, kept, new)
    if with_function:
        _rename_routers(snapshot, change, spellings, new)
    rename_result_keys(snapshot, change, spellings, new)
    sort_other_strings(snapshot, change, spellings, new)
    other_files.rename_in_diagrams(snapshot, change, spellings, new)
    other_files.rename_in_evals(snapshot, change, spellings, new)
    other_files.list_text_mentions(snapshot, change, old)
    return change


def _rename_functions(snapshot: Snapshot, change: Change, nodes: Sequence[Node], new: str) -> dict[Place, str]:
    """Those named after the node. Returns the ones that must keep their names, with the reason."""
    old, kept = nodes[0].name, {}
    for definition in dict.fromkeys(_function_of(snapshot, node) for node in nodes):
        if definition is None or definition.name.lstrip("_") != old.lstrip("_"):
            continue
        underscores = "" if definition.name == old else definition.name.removesuffix(old.lstrip("_"))
        others = [node for workflow in snapshot.workflows for node in workflow.nodes if node not in nodes]
        try:
            if other := next(
                (node for node in others if node.behaviour.definition == definition and node.name == old), None
            ):
                raise RefusalError(f"it is also behind the node `{other.name}` at {where(other.place)}.")
            _rename_function(snapshot, change, definition, underscores + new)
        except RefusalError as refusal:
            change.remarks.append(f"the function `{definition.name}` keeps its name: {refusal}")
            kept[definition.place] = str(refusal)
    return kept


def _rename_routers(snapshot: Snapshot, change: Change, spellings: Spellings, new: str) -> None:
    """Those named `route_after_<node>`."""
    old = spellings.name
    branches = (branch for workflow in spellings.workflows for branch in workflow.branches if branch.source.name == old)
    for router in dict.fromkeys(filter(None, map(router_function, branches))):
        try:
            if router.name.lstrip("_") == router_name(old):
                _rename_function(snapshot, change, router, router.name.replace(router_name(old), router_name(new)))
        except RefusalError as refusal:
            change.remarks.append(f"the router `{router.name}` keeps its name: {refusal}")


def _rename_function(snapshot: Snapshot, change: Change, definition: Definition, new: str) -> None:
    function = rename_definition(snapshot, definition.place, new)
    for place in function.edits:
        snapshot.check_editable(place.path)
    change.include(function)


def _function_of(snapshot: Snapshot, node: Node) -> Definition | None:
    """A helper may name the node `function.__name__`, and then wrap the function beyond recognition."""
    origin = snapshot.site(node.mention.origin) if node.mention.origin else None
    if origin and isinstance(origin.record, syntax.Function):
        return Definition(origin.record.name, origin.place)
    return node.behaviour.definition


def _name_the_unnamed(
    snapshot: Snapshot, change: Change, spellings: Spellings, kept: dict[Place, str], new: str
) -> None:
    """Where no literal spells the name, it follows from a renamed function or has to be written out."""
    definitions = (_function_of(snapshot, node) for node in spellings.nodes)
    renamed = {definition.place for definition in definitions if definition and definition.place in change.edits}
    for node in spellings.nodes:
        definition = _function_of(snapshot, node)
        is_named_after_it = definition and (node.name_is_inferred or definition.place == node.mention.origin)
        if node.mention.literals or (definition and is_named_after_it and definition.place in renamed):
            continue
        edits = _written_out(snapshot, spellings, node, new) if node.name_is_inferred else {}
        if not edits and is_named_after_it and definition and definition.place in kept:
            raise RefusalError(f"it is named after a function that must keep its name: {kept[definition.place]}")
        if not edits:
            raise RefusalError(f"its name is computed at {where(node.place)}. Write it out as a string first.")
        change.edits |= edits
    for mention in spellings.computed:
        if not (renamed and "__name__" in mention.place.file.text):
            raise RefusalError(f"its name is computed at {where(mention.place)}. Write it out as a string first.")


def _written_out(snapshot: Snapshot, spellings: Spellings, node: Node, new: str) -> dict[Place, str]:
    """`add_node(action)` and an item of `add_sequence` can be given the name that they so far infer."""
    outline, name = snapshot.outline(node.call.path), path_maps.quoted(new, node.call)
    methods = [*outline.attributes["add_node"], *outline.attributes["add_sequence"]] if outline else []
    call = next((method.call for method in methods if method.call and method.call.place.end == node.call.end), None)
    if call is None or not isinstance(call.record, syntax.Call) or not call.record.arguments:
        return {}
    first, *rest = call.record.arguments
    file, start, _ = call.place
    if first.keyword or first.star or any(argument.keyword in (None, "action") for argument in rest):
        return {}
    if call.callee == "add_node":
        start = first.value.start if not file.text[start + 1 : first.value.start].strip() else start + 1
        return {Place(file, start, start): f"{name}, "} if _is_own_call(spellings, node) else {}
    added = [sibling for workflow in spellings.workflows if node in workflow.nodes for sibling in workflow.nodes]
    added = [sibling for sibling in added if sibling.call == node.call]
    if not isinstance(first.value, syntax.Display) or len(first.value.items) != len(added):
        return {}
    item = first.value.items[added.index(node)]
    return {Place(file, item.start, item.start): f"({name}, ", Place(file, item.end, item.end): ")"}


def _is_own_call(spellings: Spellings, node: Node) -> bool:
    """In a loop or a helper, one `add_node` adds other nodes as well."""
    return all(
        sibling.name == node.name for one in spellings.workflows for sibling in one.nodes if sibling.call == node.call
    )
