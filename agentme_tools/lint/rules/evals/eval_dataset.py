from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.eval_faults import eval_findings
from agentme_tools.lint.eval_folders import EXAMPLE, EXAMPLE_PROJECT, clause
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule

_CASES = f"{EXAMPLE}/dataset/cases.jsonl"


@project_rule(
    severity="error",
    summary="A dataset's schema is invalid, a row breaks it, or an id repeats.",
    explanation="""
        This is the check that an eval makes before its first call, so a fault shows at the commit that brings it.
        Each finding has the file and line. [Datasets](datasets.md) describes the format.

        A row's `evaluators` are checked too, unless the script passes scorers of its own. A file that isn't read, or
        whose encoding had to be assumed, is a warning. In a golden dataset, each entry is also held to the fields of
        the project's version, and a bias group needs two entries.
    """,
    bad={_CASES: '{"input": "It came late", "expected": "refnd"}'},
    good={_CASES: '{"input": "It came late", "expected": "refund"}'},
    preamble="",
    given=EXAMPLE_PROJECT,
    enforces=clause("03-a-dataset-must-match-its-schema"),
)
def check(context: Context) -> Iterator[Finding]:
    return eval_findings("eval-dataset", context)
