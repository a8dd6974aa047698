from collections.abc import Iterator

from agentme_tools.lint.call_subjects import PROMPT_CALLS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, elsewhere
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.prompts._shared import PREAMBLE
from agentme_tools.workflow.analysis.prompt_calls import PromptCall
from agentme_tools.workflow.model.shapes import Shape

_JSON_MAKERS = ("model_dump_json", "schema_json", "get_format_instructions")


@subject_rule(
    PROMPT_CALLS,
    severity="warning",
    summary="Data is pasted into a prompt's template, where its braces are read as placeholders.",
    explanation="""
        An f-string is filled before the template is parsed, so the first message or JSON value with a brace in it
        raises KeyError. A value that is passed as a variable may hold anything.

        The rule fires for JSON, a parser's format instructions, and the content of a message.
    """,
    bad="""
        import json

        bed = {"plant": "fern"}
        ChatPromptTemplate([("system", f"The bed holds {json.dumps(bed)}.")]).invoke({})
    """,
    good="""
        import json

        bed = {"plant": "fern"}
        ChatPromptTemplate([("system", "The bed holds {bed}.")]).invoke({"bed": json.dumps(bed)})
    """,
    preamble=PREAMBLE,
)
def check(call: PromptCall, context: Context) -> Iterator[Finding]:
    for template in call.templates:
        for text in template.texts if template.is_string or call.values is None else ():
            for inserted in text.inserted:
                if what := _data_in(inserted):
                    yield Finding(
                        inserted.place,
                        f"{what} becomes part of a template, so any brace in it raises an error.",
                        "Put a placeholder in the template, and pass the value when the prompt is filled.",
                        elsewhere(call.place, "it is taken as a template here", inserted.place),
                    )


def _data_in(value: Shape) -> str | None:
    method = value.parent.step if value.step == "()" and value.parent else None
    if (
        value.kind == "dict"
        or method in _JSON_MAKERS
        or (value.kind == "text" and value.place.text.startswith("json.dumps("))
    ):
        return "This JSON"
    return "A message's content" if value.step == "content" and value.parent else None
