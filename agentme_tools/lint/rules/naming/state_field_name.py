from collections.abc import Iterator

from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.groups import public_fields
from agentme_tools.workflow.model.workflow import Workflow

_GENERIC = ("data", "result", "output", "info", "item")
_EXAMPLE = """
    class invoice_workflow_state(TypedDict):
        {}: str

    invoice_workflow = StateGraph(invoice_workflow_state)
"""


@workflow_rule(
    severity="warning",
    summary="A state field is called `data`, `result`, `output`, `info` or `item`.",
    explanation="""
        Every node sees every field, so a name has to say what it holds. A field of the workflow's `input_schema` or
        `output_schema` is exempt, since callers depend on it.
    """,
    bad=_EXAMPLE.format("result"),
    good=_EXAMPLE.format("invoice_summary"),
    enforces=naming_clause("11-a-state-field-must-say-what-it-holds"),
    needs="matching_names",
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    for name, field in workflow.schema.fields.items() if workflow.schema else ():
        if name in _GENERIC and name not in public_fields(workflow):
            advice = f"Name it after its subject, as in `invoice_{name}`."
            yield Finding(field.place, f"The state field `{name}` doesn't say what it holds.", advice)
