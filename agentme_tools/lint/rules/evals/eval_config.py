from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.eval_faults import eval_findings
from agentme_tools.lint.eval_folders import EXAMPLE, EXAMPLE_PROJECT, clause
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule

_CONFIG = f"{EXAMPLE}/evaluators.yaml"


@project_rule(
    severity="error",
    summary="An eval's `evaluators.yaml` is invalid.",
    explanation="""
        This is the check that an eval makes before its first call: unknown or repeated keys, values out of range,
        paths that don't parse, and metrics that refer to no scorer. A custom script is parsed, and never run.
        [Scorers](scorers.md) describes the format.
    """,
    bad={
        _CONFIG: """
            evaluators:
              - name: totals
                type: exact-diff
                wieght: 2
        """
    },
    good={
        _CONFIG: """
            evaluators:
              - name: totals
                type: exact-diff
                weight: 2
        """
    },
    preamble="",
    given=EXAMPLE_PROJECT,
    enforces=clause("04-scorer-settings-must-be-valid"),
)
def check(context: Context) -> Iterator[Finding]:
    return eval_findings("eval-config", context)
