"""What a rule is. Its name and group come from its file: `rules/naming/node_role.py` is `node-role`.

@workflow_rule(severity="error", summary="...", explanation="...", bad="...", good="...")
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    yield Finding(node.place, "What is wrong.", "What to write instead.")
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, NotRequired, TypedDict, TypeVar, Unpack

from agentme_tools.errors import AgentmeError
from agentme_tools.lint.catalogue import describe_unknown, rule_groups
from agentme_tools.lint.finding import Finding, Severity
from agentme_tools.standard import NEWEST

if TYPE_CHECKING:
    from agentme_tools.lint.context import Context
    from agentme_tools.workflow.model.workflow import Workflow

Example = str | Mapping[str, str]
"""The text of one file, `graph.py`, or a mapping of relative paths to text. Either is dedented."""

EXAMPLE_FILE = "graph.py"
IMPORTS = """\
import operator
from typing import Annotated, Literal, TypedDict

from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command, Send, interrupt
"""


class Clause(NamedTuple):
    """A part of the standard: a decision record's path below `.xdrs/`, and a heading in that record."""

    record: str
    heading: str


_Subject = TypeVar("_Subject")


class Subjects(NamedTuple, Generic[_Subject]):
    """A kind of thing that rules check, file by file."""

    names: tuple[str, ...]
    """A file holds none of them unless its code has one of these names."""
    find: Callable[[Context], Sequence[_Subject]]
    """Those of `context.path`. Each has a `place`."""
    noun: str = ""
    """What the summary counts them as, if it does. Each then has a `name`, and may have `files` and `complete`."""
    goes_first: bool = False
    """Its bug rules run before the others: they need least, and are what an edit of a node or an edge bears on."""


WORKFLOWS: Subjects[Workflow] = Subjects(
    ("StateGraph", "add_node", "add_edge", "add_sequence"),
    lambda context: context.workflows,
    "workflow",
    goes_first=True,
)


class Description(TypedDict):
    """The arguments of `subject_rule` and its kin: see `Rule`."""

    severity: Severity
    summary: str
    explanation: str
    bad: Example
    good: Example
    preamble: NotRequired[str]
    given: NotRequired[Mapping[str, str]]
    enforces: NotRequired[Clause]
    fix: NotRequired[str]
    needs: NotRequired[str]


class Rule(NamedTuple):
    module: str
    check: Callable[..., Iterable[Finding]]
    subjects: Subjects[Any] | None
    """What `check` is called for. None for a rule about the project as a whole."""
    severity: Severity
    summary: str
    """One sentence that names the fault."""
    explanation: str
    """Markdown: why it matters, and when the rule stays silent."""
    bad: Example
    good: Example
    preamble: str = IMPORTS
    """Put before each Python file of both examples. The docs don't show it."""
    given: Mapping[str, str] | None = None
    """More files that both examples need, unless they have their own. The docs don't show them."""
    enforces: Clause | None = None
    fix: str = ""
    """One sentence on what `--fix` or `--unsafe-fixes` does about the finding, if anything."""
    needs: str = ""
    """The field of `Standard` that must be true for the rule to apply, such as `declared`."""

    @property
    def name(self) -> str:
        return self.module.rpartition(".")[2].replace("_", "-")

    @property
    def group(self) -> str:
        return self.module.split(".")[-2]

    def files_of(self, example: Example) -> dict[str, str]:
        """An example as a whole project, ready to be linted or run."""
        preamble = f"{tidy(self.preamble)}\n" if self.preamble else ""
        own = {path: preamble + text if path.endswith(".py") else text for path, text in shown_files(example).items()}
        setting = {"pyproject.toml": f'[tool.agentme]\nstandard = "{NEWEST}"\n'} if self.needs else {}
        return setting | shown_files(self.given or {}) | own


def subject_rule(
    subjects: Subjects[_Subject], **description: Unpack[Description]
) -> Callable[[Callable[[_Subject, Context], Iterable[Finding]]], Rule]:
    """Declare a rule whose `check` is called for each subject."""
    return lambda check: Rule(check.__module__, check, subjects, **description)


def file_rule(
    names: Sequence[str], **description: Unpack[Description]
) -> Callable[[Callable[[Path, Context], Iterable[Finding]]], Rule]:
    """Declare a rule whose `check` is called for each file whose code has one of these names."""
    return subject_rule(Subjects(tuple(names), lambda context: [context.path]), **description)


def workflow_rule(
    **description: Unpack[Description],
) -> Callable[[Callable[[Workflow, Context], Iterable[Finding]]], Rule]:
    """Declare a rule whose `check` is called for each workflow."""
    return subject_rule(WORKFLOWS, **description)


def project_rule(**description: Unpack[Description]) -> Callable[[Callable[[Context], Iterable[Finding]]], Rule]:
    """Declare a rule whose `check` is called once. Any edit of a file that it reads runs all of it again."""
    return lambda check: Rule(check.__module__, check, None, **description)


def load_rule(name: str) -> Rule:
    if name not in rule_groups():
        raise AgentmeError(describe_unknown(name))
    rule: Rule = import_module(f"{__package__}.rules.{rule_groups()[name]}.{name.replace('-', '_')}").check
    return rule


def all_rules() -> list[Rule]:
    return [load_rule(name) for name in rule_groups()]


def shown_files(example: Example) -> dict[str, str]:
    files = {EXAMPLE_FILE: example} if isinstance(example, str) else example
    return {path: tidy(text) for path, text in files.items()}


def tidy(text: str) -> str:
    """A triple-quoted text without its indentation, ending in one newline."""
    from textwrap import dedent

    return f"{stripped}\n" if (stripped := dedent(text).strip("\n")) else ""
