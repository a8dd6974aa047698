"""Following a string through the constants, loop variables and parameters that hold it."""

import re
from collections.abc import Iterator

from agentme_tools.files.text import Place
from agentme_tools.lint.fixes.definitions.meanings import Meanings, bindings_of, owner_of_self
from agentme_tools.lint.fixes.outline import Site, targets_of
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.source import syntax
from agentme_tools.workflow.libraries.langgraph import WIRING_METHODS

_NODE_KEYWORDS = ("goto", "as_node", "interrupt_before", "interrupt_after")
_HARMLESS_CALLS = WIRING_METHODS | frozenset(["print", "debug", "info", "warning", "error", "exception", "len"])
_PASSING_ATTRIBUTES = frozenset({"items", "keys", "values", "value"})
_PASSING_CALLS = frozenset(["zip", "enumerate", "list", "tuple", "reversed", "pairwise", "str"])


def names_a_node(site: Site) -> bool:
    """Whether it stands where LangGraph takes nothing but a node's name."""
    outer = site.outermost
    call, position = outer.passed_as or (None, None)
    if call:
        return position in _NODE_KEYWORDS or (call.callee == "Send" and position in (0, "node"))
    subscripts = [parent.callee for parent in outer.ancestry() if isinstance(parent.record, syntax.Subscript)]
    return subscripts[:2] == ["Literal", "Command"]


def other_uses(snapshot: Snapshot, literal: Site, as_node: set[Place]) -> Iterator[Site]:
    """The uses, of each variable that a literal goes into, that aren't as a node's name: `as_node` are those."""
    column, meanings = _column_of(literal), Meanings(snapshot)
    holders = _variables(literal, column) or _parameters(meanings, literal)
    for holder in holders:  # It grows as the value is passed on.
        for use in _references(snapshot, holder):
            onward = _variables(use, column) or _parameters(meanings, use)
            holders.extend(use for use in onward if use not in holders)
            if not onward and not _is_accounted_for(use, as_node):
                yield use


def _column_of(literal: Site) -> int | None:
    """Its position in a pair or a row, which says where unpacking puts it."""
    holder = literal.parent.record if literal.parent else None
    if isinstance(holder, syntax.DictDisplay):
        return 0 if literal.is_key else 1
    is_row = isinstance(holder, syntax.Display) and not all(
        isinstance(element, syntax.Constant) for element in holder.items
    )
    return getattr(holder, "items", []).index(literal.record) if is_row else None


def _variables(value: Site, column: int | None) -> list[Site]:
    """Those that it is assigned to, alone or in a collection, or that loop over it."""
    for site in () if value.call else value.ancestry():
        record = site.record
        if isinstance(record, syntax.Call) and site.callee not in _PASSING_CALLS:
            break
        if isinstance(record, syntax.Chain) and _transforms(site, value):
            break
        if isinstance(record, syntax.Subscript) and site.callee != "Literal":
            break
        if isinstance(record, syntax.Comparison | syntax.FString | syntax.Function):
            break
        if site.parent and getattr(site.parent.record, "annotation", None) is record:
            break
        column = None if isinstance(record, syntax.Call) else column
        if isinstance(record, syntax.Statement | syntax.Clause):
            found = []
            for target in targets_of(record):
                parts = getattr(target, "items", [target])
                parts = parts[column : column + 1] if column is not None and column < len(parts) else parts
                found += [site.child(part.links[-1] if isinstance(part, syntax.Chain) else part) for part in parts]
            return [use for use in found if isinstance(use.record, syntax.Name | syntax.Attribute)]
    return []


def _parameters(meanings: Meanings, value: Site) -> list[Site]:
    """The parameter that it becomes, if it is passed to one of the project's own functions."""
    call, position = value.outermost.passed_as or (None, None)
    callee = meanings.receiver(call) if call else None
    function = callee.definition if callee else None
    if function is None or not isinstance(function.record, syntax.Function):
        return []
    parameters = [
        parameter for parameter in map(function.child, function.record.parameters) if not owner_of_self(parameter)
    ]
    return [parameter for index, parameter in enumerate(parameters) if position in (index, parameter.place.text)]


def _transforms(chain: Site, value: Site) -> bool:
    """Whether a method such as `upper` is called on the value, or on the collection that it is in."""
    links = (link for link in getattr(chain.record, "links", ()) if link.start >= value.place.end)
    return any(isinstance(link, syntax.Attribute) and link.name not in _PASSING_ATTRIBUTES for link in links)


def _references(snapshot: Snapshot, holder: Site) -> list[Site]:
    """By name alone outside a function: a namesake costs a needless look, and nothing is edited on this."""
    name, scope = holder.place.text, holder.scope
    own = [use for use in holder.outline.names[name] if holder in bindings_of(use, name)]
    if isinstance(holder.record, syntax.Parameter):
        return own
    statement = next(outer for outer in holder.ancestry() if isinstance(outer.record, syntax.Statement | syntax.Clause))
    if not isinstance(statement.record, syntax.Assign):
        loop = statement.parent if isinstance(statement.record, syntax.Clause) else statement
        return [use for use in own if any(one is loop for one in use.ancestry())]
    if isinstance(holder.record, syntax.Name) and scope and isinstance(scope.record, syntax.Function):
        return own
    # A word such as `name` is everywhere, so look only where its class or module is mentioned as well.
    owners = [outer.place.text for outer in holder.ancestry() if isinstance(outer.record, syntax.ClassDef)]
    home = "" if name.isupper() else re.escape(owners[0] if owners else holder.place.path.stem)
    outlines = list(dict.fromkeys([holder.outline, *snapshot.outlines_having(name, home)]))
    found = [attribute for outline in outlines for attribute in outline.attributes[name] if attribute is not holder]
    if scope is None:
        imported = (use for outline in outlines if outline is not holder.outline for use in outline.names[name])
        found += [
            use for use in imported if all(isinstance(one.record, syntax.Import) for one in bindings_of(use, name))
        ]
    return own + found


def _is_accounted_for(use: Site, as_node: set[Place]) -> bool:
    expression = use.expression
    if expression.place in as_node or names_a_node(use):
        return True
    if use.parent and re.match(r"\.(?:append|extend)\(", use.parent.place.text.removeprefix(use.place.text)):
        return True
    for site in use.ancestry():
        if isinstance(site.record, syntax.Call | syntax.Subscript) and site.callee not in _PASSING_CALLS:
            return site.callee in _HARMLESS_CALLS or site.callee == "Literal"
        if site.parent and getattr(site.parent.record, "returns", None) is site.record:
            return True
        if isinstance(site.record, syntax.Jump):
            return any(site.place.contains(place) for place in as_node)
        if isinstance(site.record, syntax.Statement):
            break
    return False
