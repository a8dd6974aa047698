"""Calling rules, and surviving one that raises."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from agentme_tools.lint import catalogue
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding

if TYPE_CHECKING:
    from agentme_tools.workflow.model.workflow import Workflow


class Crash(NamedTuple):
    """A fault of the linter's own: a rule raised, so some of its findings may be missing."""

    rule: str
    workflow: "Workflow | None"
    error: Exception


class WorkflowCount(NamedTuple):
    checked: int
    partial: int
    """Those of them that have something unresolved."""


def count_workflows(context: Context) -> WorkflowCount:
    workflows = context.recovery.checked_workflows
    return WorkflowCount(len(workflows), sum(not each.complete for each in workflows))


def run_rule(name: str, context: Context, crashes: list[Crash]) -> Iterator[Finding]:
    try:
        rule = catalogue.load_rule(name)
    except Exception as error:
        crashes.append(Crash(name, None, error))
        return
    subjects: Sequence[Workflow | None] = context.workflows if rule.per_workflow else [None]
    for workflow in subjects:
        try:
            for finding in rule.check(context) if workflow is None else rule.check(workflow, context):
                yield finding._replace(rule=name, severity=finding.severity or rule.severity)
        except Exception as error:
            crashes.append(Crash(name, workflow, error))
