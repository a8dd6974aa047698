from collections.abc import Iterator

from agentme_tools.lint.clauses import prompt_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.subjects import TOOLS
from agentme_tools.workflow.model.tools import Tool

_EXAMPLE = """
    from langchain_core.tools import tool

    @tool
    def order_status(order_id: str) -> {}:
        '''Look up where an order is.'''
        return {}
"""


@subject_rule(
    TOOLS,
    severity="error",
    summary="A tool is declared to return a string, and not structured data.",
    explanation="""
        In a sentence, a failure reads much like an answer. A dict or a record with a status lets the model, and a
        test, tell them apart. A tool without any description is a bug, which `tool-description` reports.
    """,
    bad=_EXAMPLE.format("str", '"It has shipped."'),
    good=_EXAMPLE.format("dict", '{"status": "shipped"}'),
    enforces=prompt_clause("02-a-tool-must-return-structured-data"),
    needs="declared",
)
def check(tool: Tool, context: Context) -> Iterator[Finding]:
    for body in tool.bodies[:1]:
        hint = body.signature.returns if body.signature else None
        if body.definition and hint and hint.is_from("builtins", "str"):
            advice = 'Return a dict or a dataclass, such as `{"status": "success", ...}`.'
            yield Finding(body.definition.place, f"The tool `{tool.label}` returns a plain string.", advice)
