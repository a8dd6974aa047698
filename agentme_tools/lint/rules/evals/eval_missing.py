from collections.abc import Iterator

from agentme_tools.conventions import is_test_code
from agentme_tools.lint.context import Context
from agentme_tools.lint.eval_folders import clause, folders_in_evals
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.model.workflow import Workflow

_GRAPH = {"graph.py": "refund_workflow = StateGraph(MessagesState)"}


@workflow_rule(
    severity="warning",
    summary="A project has a workflow, and no eval at all.",
    explanation="""
        Unit tests replace the model, so only an eval says whether a workflow is good enough. Which workflow an eval
        runs isn't known without running it, so any eval satisfies this rule.
    """,
    bad=_GRAPH,
    good=_GRAPH | {"evals/refunds/eval-basic/Makefile": ""},
    enforces=clause("07-a-workflow-must-have-an-eval"),
    needs="golden_dataset",
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    if not is_test_code(workflow.place.path, context.root) and not context.shared(folders_in_evals, context):
        yield Finding(workflow.place, f"`{workflow.name}` has no eval.", "Add one with `agentme new-eval`.")
