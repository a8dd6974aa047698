from collections.abc import Iterator

from agentme_tools.errors import did_you_mean
from agentme_tools.lint.call_subjects import RUNNABLES
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.wiring._shared import PREAMBLE, definition_of
from agentme_tools.workflow.analysis.result_types import record_type
from agentme_tools.workflow.analysis.runtime_parts import misreads_of_part
from agentme_tools.workflow.model.workflow import Workflow

_EXAMPLE = """
        from dataclasses import dataclass

        @dataclass
        class shop_context:
            shipping: int = 5

        def price_step(state, runtime):
            return {"total": 40 + READ}

        builder = StateGraph(order_state, context_schema=shop_context)
        builder.add_node(price_step).add_edge(START, "price_step").compile().invoke({}, context={"shipping": 3})
"""


@subject_rule(
    RUNNABLES,
    severity="error",
    summary="`runtime.context` is read in a way that its `context_schema` doesn't allow.",
    explanation="""
        LangGraph makes a dataclass or a pydantic model of the context, also of one that is passed as a dict, so it is
        read by attribute and has only the schema's fields. The context of a `TypedDict` schema is a plain dict.
    """,
    bad=_EXAMPLE.replace("READ", 'runtime.context["shipping"]'),
    good=_EXAMPLE.replace("READ", "runtime.context.shipping"),
    preamble=PREAMBLE,
)
def check(workflow: Workflow, context: Context) -> Iterator[Finding]:
    schema = workflow.context_schema
    given = schema and record_type(schema)
    for misread in misreads_of_part(workflow, "context", given) if given else ():
        noun, member, members = misread.given.noun, misread.member, misread.given.members
        related = definition_of(misread.given.schema)
        if misread.cause == "type":
            cure = "Read it by key." if misread.given.kind == "dict" else "Read its fields as attributes."
            yield Finding(misread.place, f"The context is {noun}, so {misread.consequence}.", cure, related)
        elif misread.cause == "member" and misread.given.kind == "object":
            message = f"The context is {noun}, which has no `{member}`. That raises AttributeError."
            yield Finding(misread.place, message, f"Declare the field.{did_you_mean(str(member), members)}", related)
