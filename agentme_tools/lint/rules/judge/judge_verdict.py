from collections.abc import Iterator
from pathlib import Path

from agentme_tools.lint.clauses import judge_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.judge_examples import PREAMBLE
from agentme_tools.lint.rule import WORKFLOWS, file_rule
from agentme_tools.workflow.analysis.call_sites import find_calls
from agentme_tools.workflow.analysis.judges import judges_of
from agentme_tools.workflow.analysis.verdict_literals import Fault, faults_of, verdict_faults
from agentme_tools.workflow.analysis.verdicts import FINDING, VERDICT, returned_verdicts
from agentme_tools.workflow.model.workflow import Node

_MAKERS = (VERDICT, FINDING, "from_findings", "model_validate")


@file_rule(
    names=(VERDICT, FINDING, *WORKFLOWS.names),
    severity="error",
    summary="A verdict or a finding that is written in the source is invalid.",
    explanation="""
        `JudgeVerdict` refuses these at run time, often on a path that only a bad draft takes. A verdict has at least
        one finding, and its level is the highest among them. The levels are `OK`, `INFO`, `WARNING` and `ERROR`.

        | Field of a finding | Needed | Length |
        | --- | --- | --- |
        | `level` | always | |
        | `title` | always | under 10 words |
        | `reason` | unless the level is `OK` | under 30 words |
        | `details` | unless the level is `OK` | under 400 words |
        | `fix` | never | under 200 words |

        Constants are followed, and a project's own classes of these names are held to the same table. What is
        computed at run time is not checked, and neither is code under `pytest.raises`.
    """,
    bad="""
        EMPTY = JudgeFinding(level="ERROR", title="The draft is empty")
    """,
    good="""
        EMPTY = JudgeFinding(
            level="ERROR",
            title="The draft is empty",
            reason="The customer would get no answer.",
            details="The draft MUST answer the request.",
        )
    """,
    preamble=PREAMBLE,
    enforces=judge_clause("02-a-verdict-must-be-well-formed"),
)
def check(path: Path, context: Context) -> Iterator[Finding]:
    for fault in dict.fromkeys(_faults(context)):
        yield Finding(*fault)


def _faults(context: Context) -> Iterator[Fault]:
    paths = [context.path] if context.project.mentions(context.path, (VERDICT, FINDING)) else []
    for site in find_calls(context.unit.world, paths, _MAKERS):
        for made in site.result.options:
            if made.place == site.place:
                yield from faults_of(made)
            else:
                # A project's own `from_findings` builds it elsewhere, but may take its findings from this call.
                yield from (each for each in faults_of(made) if site.place.contains(each.place))
    for workflow in context.workflows:
        for judge in context.shared(judges_of, workflow, context.settings.standard.verdict_suffix):
            yield from _in_judge(judge.node)


def _in_judge(node: Node) -> Iterator[Fault]:
    """What only shows when a judge is followed: a helper's arguments, and verdicts written as dicts."""
    for call in node.behaviour.calls((FINDING,)):
        yield from (fault for made in call.result.options for fault in faults_of(made, findings_only=True))
    for _, verdict in returned_verdicts(node.behaviour):
        findings = verdict.get("findings")
        if findings and verdict.place.contains(findings.place) and findings.kind == "list":
            yield from verdict_faults(verdict)
