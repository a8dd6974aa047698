"""A judge's verdict is stored under `<node>_result` or `<node>_verdict`, so that key is renamed with the node."""

import re

from agentme_tools.conventions import role_of, verdict_keys
from agentme_tools.files.text import Place
from agentme_tools.lint.fixes.change import Change, Doubt, RefusalError, where
from agentme_tools.lint.fixes.nodes import other_files
from agentme_tools.lint.fixes.nodes.spellings import Spellings
from agentme_tools.lint.fixes.outline import Site
from agentme_tools.lint.fixes.snapshot import Snapshot
from agentme_tools.lint.fixes.string_uses import behaviours_of
from agentme_tools.source import syntax
from agentme_tools.workflow.model.schema import Schema
from agentme_tools.workflow.model.workflow import Workflow


def rename_result_keys(snapshot: Snapshot, change: Change, spellings: Spellings, new: str) -> None:
    is_judge = role_of(spellings.name) == "judge" or any(node.behaviour.has_judge_decorator for node in spellings.nodes)
    written = {write.key for node in spellings.nodes for write in node.behaviour.writes}
    used = {workflow.verdict_key(spellings.name) for workflow in spellings.workflows} | written
    for old_key, new_key in zip(verdict_keys(spellings.name), verdict_keys(new), strict=True):
        if old_key in (used if is_judge else written if role_of(new) == "judge" else ()):
            _rename_key(snapshot, change, spellings, old_key, new_key)


def _rename_key(snapshot: Snapshot, change: Change, spellings: Spellings, old_key: str, new_key: str) -> None:
    workflows = _sharing(snapshot, spellings, old_key)
    fields = {place for workflow in workflows for place in _fields(workflow, old_key)}
    if fields and not new_key.isidentifier():
        raise RefusalError(f"its verdict's key would be `{new_key}`, which no class can declare.")
    for workflow in workflows:
        if taken := _fields(workflow, new_key):
            raise RefusalError(f"the state already has a key `{new_key}`, at {where(taken.pop())}.")
        change.keys[workflow, old_key] = new_key
    proved = fields | {place for workflow in workflows for place in _uses(workflow, old_key)}
    others = [workflow for workflow in snapshot.workflows if workflow not in workflows]
    foreign = {place for workflow in others for place in (*_fields(workflow, old_key), *_uses(workflow, old_key))}
    sites = _sites(snapshot, old_key)
    declared_elsewhere = any(_is_declaration(site) and site.place not in fields for site in sites)
    is_unmistakable = bool(fields) and not foreign and not declared_elsewhere
    classes = {schema.name for workflow in workflows for schema in _schemas(workflow)}
    for site in sites:
        place = _keyword(site, old_key) if isinstance(site.record, syntax.Argument) else site.place
        if place in proved or (is_unmistakable and _is_used_as_key(site, classes)):
            change.edits[place] = place.text.replace(old_key, new_key)
        elif place not in foreign:
            change.doubts.append(Doubt(place))
    other_files.list_text_mentions(snapshot, change, old_key)


def _sharing(snapshot: Snapshot, spellings: Spellings, key: str) -> list[Workflow]:
    """The workflows whose key it is: a parent gets it from its subgraph, and two graphs may have one state class."""
    found = list(spellings.workflows)
    for workflow in found:
        places = _fields(workflow, key) | _uses(workflow, key)
        for other in snapshot.workflows:
            if other in found or not _fields(other, key):
                continue
            is_nested = workflow.runs_inside(other) or other.runs_inside(workflow)
            if is_nested or places & (_fields(other, key) | _uses(other, key)):
                if spellings.name in other.by_name:
                    raise RefusalError(
                        f"`{other.name}` ({where(other.place)}) shares the key `{key}`, and has such a node too. "
                        f"Rename both at once with `agentme rename`."
                    )
                found.append(other)
    return found


def _schemas(workflow: Workflow) -> list[Schema]:
    own_inputs = (behaviour.own_input for behaviour in behaviours_of(workflow))
    return [schema for schema in (*map(workflow.schema_of, workflow.schema_arguments), *own_inputs) if schema]


def _fields(workflow: Workflow, key: str) -> set[Place]:
    return {schema.fields[key].place for schema in _schemas(workflow) if key in schema.fields}


def _uses(workflow: Workflow, key: str) -> set[Place]:
    found: set[Place] = set()
    for behaviour in behaviours_of(workflow):
        for read in (read for read in behaviour.reads if read.path == (key,)):
            file, _, end = read.place
            found.update(read.literals or [Place(file, end - len(key), end)])
        found.update(place for write in behaviour.writes if write.key == key for place in write.literals)
    return found


def _sites(snapshot: Snapshot, key: str) -> list[Site]:
    snapshot.check_readable(key)
    found: list[Site] = []
    for outline in snapshot.outlines_having(key):
        bound = outline.bindings_named(key)
        found += [*outline.strings[key], *outline.attributes[key], *filter(_is_declaration, bound)]
        found += outline.keywords[key]
    return found


def _is_used_as_key(site: Site, classes: set[str]) -> bool:
    if isinstance(site.record, syntax.Argument):
        return site.parent is not None and site.parent.callee in ("dict", "update", *classes)
    if isinstance(site.record, syntax.Constant):
        return site.is_key or (site.passed_as is not None and site.passed_as[1] in ("output_key", "output_keys"))
    return True


def _is_declaration(site: Site) -> bool:
    in_class = site.scope is not None and isinstance(site.scope.record, syntax.ClassDef)
    return in_class and isinstance(site.record, syntax.Name | syntax.Function)


def _keyword(argument: Site, key: str) -> Place:
    assert isinstance(argument.record, syntax.Argument) and argument.parent is not None
    file, start, _ = argument.parent.place
    *_, last = re.compile(rf"\b{re.escape(key)}(?=\s*=)").finditer(file.text, start, argument.record.value.start)
    return Place(file, *last.span())
