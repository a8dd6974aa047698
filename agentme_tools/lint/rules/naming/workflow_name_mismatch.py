from collections.abc import Iterator

from agentme_tools.conventions import pascal_case, snake_case
from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related, RenameDefinition
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.nesting import is_top_level
from agentme_tools.workflow.model.body import Definition
from agentme_tools.workflow.model.workflow import Workflow

_EXAMPLE = """
    class {}(TypedDict):
        order_id: str

    class RefundWorkflow:
        def __init__(self):
            self.graph = StateGraph({}).compile()
"""


@workflow_rule(
    severity="error",
    summary="A workflow's class, state and folder have different names.",
    explanation="""
        `RefundWorkflow`, `refund_workflow_state` and `refund_workflow/` belong together, and one search finds them all.
        Only names that already end in the right word are compared. A subgraph need not be named as its folder.
    """,
    bad=_EXAMPLE.format("order_workflow_state", "order_workflow_state"),
    good=_EXAMPLE.format("refund_workflow_state", "refund_workflow_state"),
    enforces=naming_clause("09-a-workflow-must-have-one-name"),
    fix="`--unsafe-fixes` renames the class or the state that differs.",
    needs="matching_names",
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    folder, schema = workflow.place.path.parent, workflow.schema
    named = [owner for owner in workflow.enclosing if owner.name.endswith("Workflow")][:1]
    if schema and schema.kind != "library" and snake_case(schema.name).endswith("_workflow_state"):
        named.append(Definition(schema.name, schema.place))
    home = Definition(folder.name, context.place(folder))
    if named and folder.name.endswith("_workflow") and is_top_level(workflow):
        named.insert(0, home)
    keys = [_subject(definition).replace("_", "") for definition in named]
    for definition, key in zip(named, keys, strict=True):
        agreed = max(keys, key=keys.count)
        if key == agreed:
            continue
        model = named[keys.index(agreed)]
        new = _subject(model) + ("_state" if snake_case(definition.name).endswith("_state") else "")
        new = pascal_case(new) if definition.name.lstrip("_")[0].isupper() else new
        yield Finding(
            definition.place,
            f"`{definition.name}` and `{model.name}` name the same workflow differently.",
            f"Rename it `{new}`.",
            [Related(model.place, "the other name")],
            fix=None if definition is home else RenameDefinition(definition.place, definition.name, new),
        )


def _subject(definition: Definition) -> str:
    return snake_case(definition.name).removesuffix("_state")
