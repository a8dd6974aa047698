"""Code that watches a graph run, and looks for a node by a string of its own: `if name == "add_up"`."""

import re
from collections.abc import Iterator
from typing import Literal

from agentme_tools.lint.fixes.definitions.meanings import bindings_of
from agentme_tools.lint.fixes.nodes.flows import other_uses
from agentme_tools.lint.fixes.nodes.other_files import is_distinctive
from agentme_tools.lint.fixes.nodes.spellings import Spellings
from agentme_tools.lint.fixes.outline import Site
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.source import syntax

_WATCHING = re.compile(
    r"\.(?:a?stream(?:_events|_log)?|a?get_state(?:_history)?|get_graph)\(|langgraph_node|\"updates\""
)
_MAX_TRACED = 30

Likelihood = Literal["surely", "probably", "possibly", "no"]


def looks_for_node(snapshot: Snapshot, literal: Site, spellings: Spellings) -> Likelihood:
    """How likely it is that a string which equals a node's name is matched with the name that a run reports."""
    name, path = spellings.name, literal.place.path
    is_near = path in spellings.related_files  # Other files reach the graph through a server at most.
    is_state_key = any(name in workflow.schema.fields for workflow in spellings.workflows if workflow.schema)
    uses = [literal, *(other_uses(snapshot, literal, set()) if is_near else ())]
    matches = [(use, other) for use in uses if (other := _matched_with(use, is_table=use is not literal))]
    traced = [(use, other) for use, other in matches if _comes_from_a_run(snapshot, other, into_callers=is_near)]
    for use, other in traced if is_near and len(uses) == 1 and not is_state_key else ():
        is_update = use.is_key and isinstance(other.record, syntax.Name) and is_distinctive(name)
        if is_update or _is_reported_name(other):
            return "surely"
    if traced or any(_is_reported_name(other) for _, other in matches):
        return "probably"
    if all(is_state_key and use.is_key for use, _ in matches) or not (is_near or is_distinctive(name)):
        return "no"
    callers = (path, *snapshot.project.dependents(path))
    is_watched = not is_state_key and any(snapshot.project.matches(caller, _WATCHING.pattern) for caller in callers)
    return "probably" if is_watched else "possibly"


def _matched_with(use: Site, *, is_table: bool) -> Site | None:
    """The expression that a string is compared with or looked up in. `is_table`: it may be a key of this variable."""
    outer = use.outermost
    holder, (call, _) = outer.parent, outer.passed_as or (None, None)
    if holder is None:
        return None
    if isinstance(holder.record, syntax.Comparison):
        return next(holder.child(operand) for operand in holder.record.operands if operand is not outer.record)
    if isinstance(holder.record, syntax.Case) and holder.parent and isinstance(holder.parent.record, syntax.Match):
        return holder.child(holder.parent.record.subject)
    if isinstance(holder.record, syntax.Chain) and is_table:
        return holder
    if isinstance(holder.record, syntax.DictDisplay) or not (use.is_key or (call and call.callee.endswith("swith"))):
        return None
    link = call or holder
    if link.callee == "values" or not (link.parent and isinstance(link.parent.record, syntax.Chain)):
        return None
    chain = link.parent.record
    return link.child(chain.base) if chain.links.index(link.record) == bool(call) else link.parent  # type: ignore[arg-type]


def _is_reported_name(value: Site) -> bool:
    """Whether it is the metadata's `langgraph_node`, or a variable that loops over a dict's keys."""
    if not isinstance(value.record, syntax.Name):
        return re.search(r"""langgraph_node['"][\])]$""", value.place.text) is not None
    for binding in bindings_of(value, value.record.id):
        source = _assigned(binding)
        is_first = not (
            binding.parent and getattr(binding.parent.record, "items", [binding.record])[0] is not binding.record
        )
        if (
            source
            and is_first
            and re.fullmatch(r"""\w+\.(?:items|keys)\(\)|.*langgraph_node['"].{1,9}""", source.place.text)
        ):
            return True
    return False


def _comes_from_a_run(snapshot: Snapshot, value: Site, *, into_callers: bool) -> bool:
    """Follows the names in an expression back through assignments, loops and the callers of its function."""
    expressions = [value]
    for expression in expressions:  # It grows as names are followed.
        if _WATCHING.search(text := expression.place.text):
            return True
        for word in dict.fromkeys(re.findall(r"\w+", text)) if len(expressions) < _MAX_TRACED else ():
            for name in (name for name in expression.outline.names[word] if expression.place.contains(name.place)):
                sources = (
                    source
                    for binding in bindings_of(name, word)
                    for source in _sources(snapshot, binding, into_callers)
                )
                expressions += [source for source in dict.fromkeys(sources) if source not in expressions]
    return False


def _sources(snapshot: Snapshot, binding: Site, into_callers: bool) -> Iterator[Site]:
    """The expressions that give a variable its value. Callers are found by name, in the files that import it."""
    function = binding.parent.record if binding.parent else None
    if not (isinstance(binding.record, syntax.Parameter) and isinstance(function, syntax.Function)):
        yield from filter(None, [_assigned(binding)])
        return
    parameters = [parameter.name.id for parameter in function.parameters if parameter.name.id not in ("self", "cls")]
    home = binding.place.path
    paths = {home, *(snapshot.project.importers(home) if into_callers else ())}.intersection(
        snapshot.sources_having(function.name)
    )
    for outline in filter(None, map(snapshot.outline, sorted(paths))):
        for callee in (*outline.names[function.name], *outline.attributes[function.name]):
            arguments = getattr(callee.call and callee.call.record, "arguments", [])
            for index, argument in enumerate(arguments):
                if binding.record.name.id in (
                    [argument.keyword] if argument.keyword else parameters[index : index + 1]
                ):
                    yield outline.sites[argument.value]


def _assigned(target: Site) -> Site | None:
    """What an assignment gives a variable, or what a loop takes it from."""
    statement = next(
        (site for site in target.ancestry() if isinstance(site.record, syntax.Statement | syntax.Clause)), target
    )
    values = (getattr(statement.record, field, None) for field in ("value", "subject", "iterable"))
    return next((statement.child(value) for value in values if isinstance(value, syntax.Expr)), None)
