from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.eval_faults import eval_findings
from agentme_tools.lint.eval_folders import clause
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import project_rule

_DATASET = "evals/refunds/eval-basic/golden_dataset"
_ENTRY = """
    {"$schema": "../dataset.schema.json", "test_types": ["smoke"], "input": "A1", "expected_output": "approve",
     "mock_fixtures": {"KEY": {"A1": {"age_days": 3}}}}
"""


@project_rule(
    severity="warning",
    summary="A key of an entry's `mock_fixtures` names no connector, or names a model.",
    explanation="""
        A fixture feeds the mock of one connector, and is named after its folder in `adapters/connectors/`, never after
        a model. `-` and `_` count as the same, and a project without connectors isn't checked.
    """,
    bad={f"{_DATASET}/data/late.json": _ENTRY.replace("KEY", "order")},
    good={f"{_DATASET}/data/late.json": _ENTRY.replace("KEY", "orders")},
    preamble="",
    given={f"{_DATASET}/dataset.schema.json": "{}", "adapters/connectors/orders/client.py": ""},
    enforces=clause("06-a-fixture-should-name-its-connector"),
    needs="golden_dataset",
)
def check(context: Context) -> Iterator[Finding]:
    return eval_findings("eval-fixture", context)
