import re
from collections.abc import Iterator
from pathlib import Path

from agentme_tools.conventions import name_words
from agentme_tools.lint.clauses import prompt_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import file_rule
from agentme_tools.workflow.analysis.call_sites import find_calls
from agentme_tools.workflow.model.schema import Field, Schema, schema_of
from agentme_tools.workflow.model.shapes import Shape

_LIMIT = re.compile(r"(?i)\b(?:max(?:imum)?\.?|at most|under|up to|<) ?(?:\d+|\{[\w.]+\}) (?:words?|tokens?)")
_SHORT = frozenset(
    """category city code country currency date email file id ids key kind label language level name names number path
    paths phone route slug status time type url urls version""".split()
)
_EXAMPLE = """
    from pydantic import BaseModel, Field

    class Summary(BaseModel):
        text: str = Field(description="{}")

    def summarise(model, document):
        return model.with_structured_output(Summary).invoke(document)
"""


@file_rule(
    names=("with_structured_output", "response_format"),
    severity="warning",
    summary="A free-text field of a model's structured output has no length limit.",
    explanation="""
        Without `[max N words]` or `[max N tokens]` in its description, a model writes as much as it likes, at a price.
        The fields of nested classes count. Enums and `Literal`s are exempt, and so are names that stand for something
        short, such as `order_id`, `status` or `url`, and a judge's verdict, whose limits are fixed.
    """,
    bad=_EXAMPLE.format("What the document says."),
    good=_EXAMPLE.format("What the document says [max 50 words]."),
    enforces=prompt_clause("04-generated-text-must-have-a-limit"),
    needs="bounded_output",
)
def check(path: Path, context: Context) -> Iterator[Finding]:
    for site in find_calls(context.unit.world, [path], ("with_structured_output",), "response_format"):
        given = (
            site.argument(0, "schema")
            if site.name == "with_structured_output"
            else site.argument(None, "response_format")
        )
        for schema in _schemas_in(given[0]) if given else ():
            for field in schema.fields.values():
                if _is_free_text(field) and not _LIMIT.search(_declaration(field)):
                    yield Finding(
                        field.place,
                        f"A model fills `{field.name}` with text of any length.",
                        "End its description with a limit, such as `[max 50 words]`.",
                        [Related(site.place, "asked of a model here")],
                    )


def _schemas_in(given: Shape) -> Iterator[Schema]:
    """The project's classes in a value such as `ToolStrategy(Answer)`, and those that their fields hold."""
    pending, seen = [given], set()
    while pending:
        for shape in pending.pop().options:
            pending += [*shape.positional, *shape.keywords.values()] if shape.kind == "external" else []
            if shape.kind == "class" and shape.place not in seen and shape.class_name != "JudgeVerdict":
                seen.add(shape.place)
                if schema := schema_of(shape):
                    pending += (hint for field in schema.fields.values() for hint in field.types)
                    yield schema


def _is_free_text(field: Field) -> bool:
    hints = (inner for hint in field.types for inner in (hint.positional if field.type_name == "list" else [hint]))
    return any(hint.is_from("builtins", "str") for hint in hints) and _SHORT.isdisjoint(name_words(field.name)[-1:])


def _declaration(field: Field) -> str:
    """Its source up to the next field, with the comment above it and a description that is defined elsewhere."""
    text, start, indent = field.place.file.text, field.place.start, field.place.column - 1
    following = re.compile(rf"\n[ \t]{{0,{indent}}}[\w@#]").search(text, start)
    comment = re.search(r"(?:[ \t]*#.*\n)*[ \t]*\Z", text[max(0, start - 400) : start])
    description = field.default and field.default.argument(None, "description")
    own = text[start : following.start() if following else None]
    return f"{comment and comment[0]} {own} {description and description.text}"
