from collections.abc import Iterator
from functools import partial

from agentme_tools.conventions import is_test_code
from agentme_tools.lint.clauses import structure_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.activity import Activity
from agentme_tools.workflow.analysis.nesting import is_top_level
from agentme_tools.workflow.analysis.verification import Verification
from agentme_tools.workflow.model.workflow import Workflow

_NODES = """
    builder = StateGraph(MessagesState)
    builder.add_node("draft_reply_llm", lambda state: {})
    builder.add_edge(START, "draft_reply_llm")"""


@workflow_rule(
    severity="warning",
    summary="A workflow can end with a model's output that nothing checked, or can't have it redone.",
    explanation="""
        Between a model and the end there should be a judge, or a node named `verify_*` or `validate_*`, and from that
        node a way back to one that redoes the work. Give the loop a limit of its own.

        A node calls a model if its body or its role says so. A path that calls none needs no check, and a check of
        the input is none of the output. Subgraphs are judged as part of their parent, and graphs that tests build are
        left alone. The rule is silent where a route is unknown.
    """,
    bad=_NODES
    + """
    builder.add_edge("draft_reply_llm", END)
    """,
    good=_NODES
    + """
    builder.add_node("evaluate_reply", lambda state: {})
    builder.add_edge("draft_reply_llm", "evaluate_reply")
    builder.add_conditional_edges("evaluate_reply", route_after_judging, ["draft_reply_llm", END])
    """,
    enforces=structure_clause("02-model-output-should-be-verified-before-the-end"),
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    if not workflow.nodes_known or is_test_code(workflow.place.path, context.root):
        return
    findings = list(_findings(workflow, Verification(workflow, partial(context.shared, Activity))))
    if findings and is_top_level(workflow):
        yield from findings


def _findings(workflow: Workflow, verification: Verification) -> Iterator[Finding]:
    verifiers = verification.verifiers
    if unchecked := verification.unchecked(verifiers):
        last = unchecked[-1]
        if verifiers:
            advice = f"Lead every path from `{last.name}` to the end through `{min(verifiers)}`."
        else:
            advice = f"Add an `evaluate_<subject>` node after `{last.name}`, with a route back to it."
        message = f"This workflow can end without checking what the model wrote in `{last.name}`."
        yield Finding(workflow.place, message, advice, [Related(last.place, "calls a model")])
        return
    looping = {name for name in verifiers if verification.can_send_back(name)}
    if looping != verifiers and (unchecked := verification.unchecked(looping)):
        after = workflow.reachable_from(*(node.name for node in unchecked), avoiding=frozenset(looping))
        for name in sorted(verifiers & after):
            worker = next(each for each in reversed(unchecked) if name in workflow.reachable_from(each.name))
            yield Finding(
                workflow.by_name[name][0].place,
                f"`{name}` has no way back to a node that redoes the work.",
                f"Add a conditional edge from it to `{worker.name}`, with a limit on the attempts.",
            )
