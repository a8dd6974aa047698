from collections.abc import Iterator

from agentme_tools.conventions import name_words
from agentme_tools.lint.clauses import naming_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import workflow_rule
from agentme_tools.workflow.analysis.groups import VERBS, node_groups, node_words, public_fields
from agentme_tools.workflow.model.workflow import Node, Workflow

_EXAMPLE = """
    class billing_workflow_state(TypedDict):
        {0}: str

    builder = StateGraph(billing_workflow_state)
    builder.add_node("invoice_fetch_tool", lambda state: {{"{0}": "..."}})
    builder.add_node("invoice_validate_step", lambda state: {{}})
"""


@workflow_rule(
    severity="warning",
    summary="A state field doesn't start with the group of the nodes that write it.",
    explanation="""
        Where nodes are grouped by a first word, such as `invoice_`, what they write starts with the same word, so that
        the state shows which part of the workflow each field belongs to.

        Exempt are fields that nodes outside the group write too, those named for the group that reads them, those with
        a reducer, and those of the workflow's `input_schema` and `output_schema`.
    """,
    bad=_EXAMPLE.format("raw_text"),
    good=_EXAMPLE.format("invoice_raw_text"),
    enforces=naming_clause("12-a-field-must-share-its-writers-prefix"),
    needs="matching_names",
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    groups = node_groups(workflow)
    if not groups or workflow.schema is None:
        return
    # Once some nodes are grouped, a lone `<group>_<verb>_<role>` is a group too.
    subjects = {name: words[0] for name, words in node_words(workflow).items() if _is_subject_and_verb(words)} | groups
    writers: dict[str, list[Node]] = {}
    for node in workflow.nodes:
        for write in node.behaviour.writes:
            writers.setdefault(write.key, []).append(node)
    for name, field in workflow.schema.fields.items():
        group, *others = {subjects.get(node.name) for node in writers.get(name, ())} or {None}
        if group and not (
            others
            or field.reducer
            or name.lstrip("_").partition("_")[0] in (group, *groups.values())
            or name in public_fields(workflow)
        ):
            new = "_".join([group, *(word for word in name_words(name) if word != group)])
            message = f"`{name}` is written by the `{group}` nodes, but doesn't start with `{group}_`."
            yield Finding(field.place, message, f"Name it `{new}`.", [Related(writers[name][0].place, "a writer")])


def _is_subject_and_verb(words: list[str]) -> bool:
    return len(words) == 2 and words[0] not in VERBS and words[1] in VERBS
