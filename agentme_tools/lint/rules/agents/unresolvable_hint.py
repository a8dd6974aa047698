from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.subjects import WITH_NODES
from agentme_tools.workflow.model.agents import Host
from agentme_tools.workflow.model.workflow import Workflow


@subject_rule(
    WITH_NODES,
    severity="error",
    summary="A type hint of a tool or of a state names something that doesn't exist when it is read.",
    explanation="""
        LangGraph and LangChain evaluate these hints at run time. With quotes, `from __future__ import annotations` or
        Python 3.14, a name that is imported only under `TYPE_CHECKING`, or defined in a function, then raises
        NameError. Linters that move imports into such a block cause this.
    """,
    bad='''
        if TYPE_CHECKING:
            from decimal import Decimal

        @tool
        def refund(amount: "Decimal") -> str:
            """Pay an amount back."""
            return "refunded"
    ''',
    good='''
        from decimal import Decimal

        @tool
        def refund(amount: Decimal) -> str:
            """Pay an amount back."""
            return "refunded"
    ''',
    preamble=PREAMBLE,
)
def check(host: Workflow, context: Context) -> Iterator[Finding]:
    schemas = host.schemas if isinstance(host, Host) else filter(None, map(host.schema_of, host.schema_arguments))
    places = [field.unresolvable_hint for schema in schemas for field in schema.fields.values()]
    for tool in (entry.part for entry in host.tools) if isinstance(host, Host) else ():
        # With a schema of its own, only a `ToolNode` reads the hints, and not those of a class's `_run`.
        is_read = tool.infers_arguments or (isinstance(host, Host) and host.runs_tools and tool.form != "class")
        places += [body.signature.unresolvable_hint for body in tool.bodies[:1] if body.signature and is_read]
    for place in filter(None, places):
        yield Finding(
            place,
            f"`{place.text}` isn't a name of the module at run time, so reading this hint raises NameError.",
            "Import or define it at the top level, outside `if TYPE_CHECKING:`.",
        )
