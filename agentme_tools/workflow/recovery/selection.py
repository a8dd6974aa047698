"""One `StateGraph(...)` call is evaluated once for each way to reach it; this picks and names the distinct graphs."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from agentme_tools.files.text import Place
from agentme_tools.interpret import classes
from agentme_tools.interpret.context import Activation, Class
from agentme_tools.interpret.objects import Instance
from agentme_tools.workflow.libraries.langgraph import Builder
from agentme_tools.workflow.model.body import Definition
from agentme_tools.workflow.recovery.assembly import Assembly

_WORKFLOW_NAME = re.compile(r"(?<=[^_])_?(?:workflow|Workflow|WORKFLOW)$")
_MAKER_PREFIX = re.compile(r"^_*(?:(?:build|create|make|get|setup|init|compile|construct)_)?")
_BLAND = re.compile(
    r"_*(?:(?:build|create|make|get|setup|init|compile|construct|state|sub)_?)?(?:graph|workflow|builder|flow|wf|g|b|sg|app|main)?(?:_?builder)?_*\d*",
    re.IGNORECASE,
)


def by_site(assemblies: list[Assembly]) -> dict[Place, list[Assembly]]:
    sites = defaultdict(list)
    for assembly in assemblies:
        sites[assembly.builder.place].append(assembly)
    return sites


def is_superseded(assembly: Assembly, same_site: list[Assembly]) -> bool:
    """Whether a run with known arguments resolved what this one's unknown arguments left open."""
    stack = assembly.builder.made_in.stack
    if not (assembly.open_gaps and stack):
        return False
    return any(
        _resolves_more(other, assembly)
        and not _overrides_wiring(other, assembly)
        and any(_continues(each, stack[0]) for each in other.builder.made_in.stack)
        for other in same_site
    )


def _overrides_wiring(other: Assembly, assembly: Assembly) -> bool:
    """Whether `other` is made by a subclass that adds its own nodes in place of this one's."""
    ours, theirs = ({node.place for node in run.workflow.nodes} for run in (assembly, other))
    return making_class(other.builder) is not making_class(assembly.builder) and not ours <= theirs


def _resolves_more(other: Assembly, assembly: Assembly) -> bool:
    """Names count first. Knowing more functions counts only if no node is lost for it."""
    ours, theirs = ([gap.about != "routes" for gap in each.workflow.unresolved] for each in (assembly, other))
    if sum(theirs) != sum(ours):
        return bool(other.workflow.nodes) and sum(theirs) < sum(ours)
    if len(other.contents) != len(assembly.contents):
        return len(other.contents) > len(assembly.contents)
    return len(theirs) < len(ours)


def _continues(activation: Activation, entry: Activation) -> bool:
    if activation.function.facts is not entry.function.facts:
        return False
    owner, entry_owner = _class_of(activation), _class_of(entry)
    return owner is None or entry_owner is None or entry_owner in classes.lineage(owner)


def _class_of(activation: Activation) -> Class | None:
    receiver = activation.function.receiver
    return receiver.owner if isinstance(receiver, Instance) else receiver if isinstance(receiver, Class) else None


def making_class(builder: Builder) -> Class | None:
    """That of the object whose method made it."""
    return _class_of(builder.made_in.stack[-1]) if builder.made_in.stack else None


def distinct(assemblies: list[Assembly], home: Path) -> list[Assembly]:
    """Of two runs that give the same graph, the one that assumes least about its caller is kept."""
    chosen: list[Assembly] = []
    for same_site in by_site(assemblies).values():
        kept: list[Assembly] = []
        candidates = [each for each in same_site if not is_superseded(each, same_site)]
        for assembly in sorted(candidates, key=_preference):
            if not any(assembly.contents <= other.contents for other in kept):
                kept.append(assembly)
        for assembly in kept:
            _name(
                assembly,
                shares_site=len(kept) > 1
                or (assembly.builder.place.path != home and making_class(assembly.builder) is not None),
            )
        chosen += kept
    chosen.sort(key=lambda each: (each.workflow.place.path, each.workflow.place.start))
    return [each for each in chosen if each.workflow.nodes or not each.builder.is_fragment]


def _preference(assembly: Assembly) -> tuple[int, bool, int, bool, int]:
    made_in, workflow = assembly.builder.made_in, assembly.workflow
    from_top_level = bool(made_in.stack) and made_in.run in made_in.world.module_runs.values()
    return (
        -len(assembly.contents),
        not workflow.compilations,
        len(workflow.unresolved),
        from_top_level,
        len(made_in.stack),
    )


def _name(assembly: Assembly, shares_site: bool) -> None:
    workflow, builder = assembly.workflow, assembly.builder
    workflow.variable = builder.variable and Definition(*builder.variable)
    workflow.enclosing = _makers(builder)
    if shares_site:
        home = Counter(node.place.path for node in workflow.nodes if node.place.path != builder.place.path)
        own = [each for each in workflow.enclosing if each.place.path in home]
        own = [each for each in own if home[each.place.path] == max(home[other.place.path] for other in own)]
        workflow.enclosing = [*own[-1:], *(each for each in workflow.enclosing if each not in own[-1:])]
        if own:
            workflow.place = own[-1].place
            workflow.shared_places[workflow.place] = (builder.place, *(maker.place for maker in own[:-1]))
    names = [each.name for each in (workflow.variable, *workflow.enclosing) if each]
    folder, stem = workflow.place.path.parent.name, workflow.place.path.stem
    given = [text for each in workflow.compilations if "name" in each.options and (text := each.options["name"].text)]
    telling = [name for name in (*names, *given, stem) if not _BLAND.fullmatch(name)]
    standard = [name for name in (*names, folder) if _WORKFLOW_NAME.search(name) and not _BLAND.fullmatch(name)]
    workflow.name = _MAKER_PREFIX.sub("", next(iter(standard + telling + names), stem)) or stem


def _makers(builder: Builder) -> list[Definition]:
    """The functions and classes that the builder is made in, or through."""
    found: list[Definition] = []
    for activation in reversed(builder.made_in.stack):
        function, owner = activation.function, _class_of(activation) or activation.function.owner
        if not function.facts.name.startswith(("__", "<")):
            found.append(Definition(function.facts.name, function.place))
        if owner:
            found.append(Definition(owner.name, owner.place))
    return list(dict.fromkeys(found))
