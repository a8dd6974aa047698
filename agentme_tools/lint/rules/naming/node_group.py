from collections.abc import Iterator

from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.groups import VERBS, node_words
from agentme_tools.workflow.model.workflow import Workflow

_EXAMPLE = """
    builder = StateGraph(MessagesState)
    builder.add_node("{}", lambda state: {{}})
    builder.add_node("invoice_validate_step", lambda state: {{}})
    builder.add_node("payment_send_tool", lambda state: {{}})
"""


@workflow_rule(
    severity="warning",
    summary="Nodes about one subject don't start with it, in a workflow that has several subjects.",
    explanation="""
        `<group>_<verb>_<role>` keeps related nodes together in traces and listings. The rule looks for a name that is
        a common verb and one more word, where another node has that word too. A workflow whose nodes are all about one
        subject needs no groups.
    """,
    bad=_EXAMPLE.format("fetch_invoice_tool"),
    good=_EXAMPLE.format("invoice_fetch_tool"),
    enforces=naming_clause("13-related-nodes-should-share-a-prefix"),
    needs="grouped_nodes",
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    nodes = node_words(workflow)
    for name, words in nodes.items():
        if len(words) != 2 or words[0] not in VERBS or words[1] in VERBS:
            continue
        verb, subject = words
        others = [other for other in nodes if other != name and subject in nodes[other]]
        if others and len(others) + 1 < len(nodes):
            new = f"{subject}_{verb}_{workflow.by_name[name][0].role}"
            yield Finding(
                workflow.by_name[name][0].place,
                f"`{name}` and `{others[0]}` are both about `{subject}`, but don't share it as a prefix.",
                f"Run `agentme rename {name} {new}`.",
                [Related(workflow.by_name[others[0]][0].place, "the related node")],
            )
