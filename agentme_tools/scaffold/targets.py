"""Finding what an eval should call, without importing any of it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agentme_tools.conventions import EVAL_PREFIX, name_words
from agentme_tools.lint.context import Context, open_projects
from agentme_tools.scaffold.importing import USUAL_ANSWERS, USUAL_INPUTS
from agentme_tools.scaffold.layout import module_name
from agentme_tools.scaffold.plan import ScaffoldError
from agentme_tools.workflow.diagrams.readme import needs_diagram
from agentme_tools.workflow.model.schema import Field
from agentme_tools.workflow.model.workflow import Workflow

_ASIDE = re.compile(r"(^|/)(evals|examples?|docs?)/")


@dataclass(frozen=True)
class Target:
    reference: str
    """`MODULE:ATTR`."""
    workflow: Workflow | None = None

    @property
    def inputs(self) -> dict[str, Field]:
        return self._fields("input_schema")

    @property
    def outputs(self) -> dict[str, Field]:
        return self._fields("output_schema")

    def input_key(self, column: str = "input") -> str | None:
        """The key of the state that a plain input most likely belongs in."""
        return _likeliest(list(self.inputs), [column, "input", *USUAL_INPUTS, "messages"])

    def output_key(self, column: str = "expected", answers: Sequence[object] = ()) -> str | None:
        """The key of the state that is most likely to be compared with these answers."""
        admitting = [
            name
            for name, field in self.outputs.items()
            if answers and (choices := field.choices) and all(answer in choices for answer in answers)
        ]
        preferred = [column, *(admitting if len(admitting) == 1 else ()), *USUAL_ANSWERS, "result", "response", "reply"]
        return _likeliest(list(self.outputs), preferred)

    def _fields(self, argument: str) -> dict[str, Field]:
        schema = self.workflow and (self.workflow.schema_of(argument) or self.workflow.schema)
        return schema.fields if schema else {}


def choose_target(root: Path, eval_folder: str, given: str | None, notes: list[str]) -> Target | None:
    """The target that was given, else the project's one workflow, else the one that is named like the eval."""
    reference = None if given is None else _checked_reference(root, given)
    (context,) = open_projects([root], use_cache=False)
    workflows = [each for each in context.workflows if _is_product_code(each, context)]
    exposed = {workflow: list(_references(workflow, context)) for workflow in workflows}
    if reference:
        return Target(reference, next((each for each in workflows if reference in exposed[each]), None))

    # Finding parents reads every node's code, which is wasted where no graph can be named anyway.
    top_level = [each for each in workflows if not each.parents] if any(exposed.values()) else workflows
    named = [each for each in top_level if _stem(each.name) == _stem(eval_folder.removeprefix(EVAL_PREFIX))]
    candidates = named or top_level
    if len(candidates) == 1 and (references := exposed[candidates[0]]):
        notes.append(f"The target is {references[0]}.")
        return Target(references[0], candidates[0])

    notes.append("The target is a placeholder that measures nothing. Name the real one as `target` in the script.")
    if options := [exposed[each][0] for each in top_level if exposed[each]]:
        notes += ["The project's workflows:", *(f"  {option}" for option in options)]
    elif top_level:
        notes.append("No module exposes a compiled workflow. A function that builds and calls one will do as well.")
    return None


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
    return path.suffix == ".py" and needs_diagram(workflow, context.project) and not _is_aside(path, context)


def _references(workflow: Workflow, context: Context) -> Iterator[str]:
    for path, name in workflow.exports:
        if (module := module_name(context.root, path)) and not _is_aside(path, context):
            yield f"{module}:{name}"


def _is_aside(path: Path, context: Context) -> bool:
    return bool(_ASIDE.search(Path(os.path.relpath(path, context.root)).as_posix()))


def _likeliest(keys: list[str], preferred: list[str]) -> str | None:
    return keys[0] if len(keys) == 1 else next((key for key in preferred if key in keys), None)


def _stem(name: str) -> str:
    return "".join(name_words(name)).removesuffix("workflow")
