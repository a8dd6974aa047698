"""Finding what an eval should call, without importing any of it."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from agentme_tools.conventions import is_test_code, name_words
from agentme_tools.lint.context import Context, open_projects
from agentme_tools.scaffold.evals.importing import USUAL_ANSWERS, USUAL_INPUTS
from agentme_tools.scaffold.layout import module_name
from agentme_tools.scaffold.names import component_for
from agentme_tools.scaffold.plan import ScaffoldError
from agentme_tools.workflow.model.agents import Agent
from agentme_tools.workflow.model.provenance import Export
from agentme_tools.workflow.model.schema import Field
from agentme_tools.workflow.model.server import CONFIG_NAME, ServedGraph, served_graphs
from agentme_tools.workflow.model.workflow import Workflow

MESSAGES = "messages"
LAST_REPLY = "messages[-1]"
_STRUCTURED = "structured_response"
_ASIDE = re.compile(r"(^|/)(evals|examples?|docs?)/")


@dataclass(frozen=True)
class Target:
    references: tuple[str, ...]
    """Each `MODULE:ATTR` that gives it. A graph that no module exposes has none."""
    names: tuple[str, ...] = ()
    """What the project calls it: in langgraph.json first, then in its code."""
    kind: str = "workflow"
    inputs: Mapping[str, Field | None] = field(default_factory=dict)
    outputs: Mapping[str, Field | None] = field(default_factory=dict)

    @property
    def reference(self) -> str:
        return self.references[0]

    @property
    def component(self) -> str | None:
        return component_for(self.names[0], self.kind) if self.names else None

    def input_key(self, column: str = "input") -> str | None:
        """The key of the state that a plain input most likely belongs in."""
        return _likeliest(list(self.inputs), [column, "input", *USUAL_INPUTS, MESSAGES])

    def output_key(self, column: str = "expected", answers: Sequence[object] = ()) -> str | None:
        """The key of the state that is most likely to be compared with these answers."""
        admitting = [
            name
            for name, output in self.outputs.items()
            if answers and output and (choices := output.choices) and all(answer in choices for answer in answers)
        ]
        preferred = [column, *(admitting if len(admitting) == 1 else ()), *USUAL_ANSWERS, "result", "response", "reply"]
        if any(isinstance(answer, dict) for answer in answers):
            preferred.append(_STRUCTURED)
        key = _likeliest(list(self.outputs), [*preferred, MESSAGES])
        return LAST_REPLY if key == MESSAGES else key


def choose_target(root: Path, wanted: Sequence[str], given: str | None, notes: list[str]) -> Target | None:
    """The target that was given, else the one that has a `wanted` name, else the project's only one."""
    (context,) = open_projects([root])
    served = _served_graphs(context)
    by_key = {graph.name: reference for reference, graph in served.items()}
    reference = None if given is None else by_key.get(given) or _checked_reference(root, given)
    targets, parts = _targets_in(context, served)
    if reference:
        found = next((target for target in (*targets, *parts) if reference in target.references), Target(()))
        return replace(found, references=(reference,))

    named = [_named(targets, name) for name in wanted]
    in_config = [target for target in targets if target.names[0] in by_key]
    candidates = next(filter(None, [*named, in_config]), targets)
    if len(candidates) == 1 and candidates[0].references:
        notes.append(f"The target is {candidates[0].reference}.")
        return candidates[0]

    notes.append("The target is a placeholder that fails every case. Name the real one as `target` in the script.")
    if options := [target.reference for target in targets if target.references]:
        notes += ["The project's workflows and agents:", *(f"  {option}" for option in options)]
    if any(not target.references for target in candidates):
        notes.append("Where no module exposes the compiled graph, import what builds it, and pass what that returns.")
    return None


def _named(targets: list[Target], name: str) -> list[Target]:
    """Those whose name is this one, or else is this one but for a word such as `workflow`."""
    exact = [target for target in targets if name_words(name) in map(name_words, target.names)]
    return exact or [target for target in targets if _stem(name) and _stem(name) in map(_stem, target.names)]


def _targets_in(context: Context, served: Mapping[str, ServedGraph]) -> tuple[list[Target], list[Target]]:
    """The workflows and agents that stand alone or that langgraph.json names, and those that are parts of others."""
    found = [graph for graph in (*context.workflows, *context.recovery.agents) if _is_product_code(graph, context)]
    exposed = [(graph, _references(exports, context)) for graph in found for exports in _instances(graph, context)]
    is_any_exposed = any(references for _, references in exposed)
    whole: dict[object, Target] = {}
    parts = []
    for graph, references in exposed:
        keys = [served[reference].name for reference in references if reference in served]
        target = _as_target(graph, references, keys)
        # Finding parents reads every node's code, which is wasted where no graph can be named anyway.
        if not keys and is_any_exposed and (graph.is_nested or (isinstance(graph, Agent) and not references)):
            parts.append(target)
        else:
            whole.setdefault(references or graph, target)
    known = {reference for target in whole.values() for reference in target.references}
    unread = [
        Target((reference,) if _is_callable_target(entry, context) else (), (entry.name,))
        for reference, entry in served.items()
        if reference not in known
    ]
    return [*whole.values(), *unread], parts


def _instances(graph: Workflow, context: Context) -> list[list[Export]]:
    """Its importable names, by the object that they hold: one factory may make several agents that look alike."""
    if not isinstance(graph, Agent):
        return [graph.exports]
    unit = context.recovery.unit(graph.place.path)
    by_object: dict[int, list[Export]] = {}
    for export in graph.exports:
        by_object.setdefault(id(unit.module_names(export.path)[export.name].options[0].value), []).append(export)
    return list(by_object.values()) or [[]]


def _as_target(graph: Workflow, references: tuple[str, ...], keys: list[str]) -> Target:
    if isinstance(graph, Agent):
        variables = [reference.rpartition(":")[2] for reference in references]
        has_own_name = "name" in graph.setup.options or not variables
        names = (*keys, *([graph.name] if has_own_name else []), *variables)
        return Target(references, names, "agent", {MESSAGES: None}, dict.fromkeys([MESSAGES, _STRUCTURED]))
    inputs, outputs = (graph.schema_of(side) or graph.schema for side in ("input_schema", "output_schema"))
    fields = (schema.fields if schema else {} for schema in (inputs, outputs))
    return Target(references, (*keys, graph.name), "workflow", *fields)


def _is_callable_target(graph: ServedGraph, context: Context) -> bool:
    """A server calls a function to get its graph, where an eval would call it with each input."""
    shape = context.recovery.unit(graph.path).module_names(graph.path).get(graph.variable)
    return shape is None or shape.kind != "function"


def _served_graphs(context: Context) -> dict[str, ServedGraph]:
    """Those of langgraph.json whose files exist, by their `MODULE:ATTR`."""
    config = context.text_file(context.root / CONFIG_NAME)
    return {
        f"{module}:{graph.variable}": graph
        for graph in (served_graphs(config, context.project) if config else ())
        if graph.path.is_file() and graph.variable.isidentifier()
        if (module := graph.module or module_name(context.root, graph.path))
    }


def _checked_reference(root: Path, given: str) -> str:
    """A file, as in langgraph.json, is accepted in place of its module."""
    module, colon, attribute = given.rpartition(":") if ":" in given else (given, "", "")
    if module.endswith(".py") and Path(module).is_file():
        module = module_name(root, Path(os.path.abspath(module))) or module  # noqa: PTH100 - as the root is spelled
    is_dotted = all(part.isidentifier() for part in f"{module}.{attribute or 'graph'}".split("."))
    if is_dotted and colon and attribute and not module.endswith(".py"):
        return f"{module}:{attribute}"
    example = f"{module}:graph" if is_dotted and not module.endswith(".py") else "shop.graph:graph"
    raise ScaffoldError(f"--target {given!r} is not an importable MODULE:ATTR, such as `{example}`.")


def _is_product_code(workflow: Workflow, context: Context) -> bool:
    path = workflow.place.path
    is_built = isinstance(workflow, Agent) or bool(workflow.nodes)
    return path.suffix == ".py" and is_built and not (is_test_code(path, context.root) or _is_aside(path, context))


def _references(exports: Iterable[tuple[Path, str]], context: Context) -> tuple[str, ...]:
    modules = ((module_name(context.root, path), name) for path, name in exports if not _is_aside(path, context))
    return tuple(f"{module}:{name}" for module, name in modules if module)


def _is_aside(path: Path, context: Context) -> bool:
    return bool(_ASIDE.search(Path(os.path.relpath(path, context.root)).as_posix()))


def _likeliest(keys: list[str], preferred: list[str]) -> str | None:
    return keys[0] if len(keys) == 1 else next((key for key in preferred if key in keys), None)


def _stem(name: str) -> str:
    return "".join(word for word in name_words(name) if word not in ("workflow", "agent", "graph"))
