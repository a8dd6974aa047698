import re
from collections.abc import Collection, Iterator

from agentme_tools.errors import typo_of
from agentme_tools.lint.call_subjects import PROMPT_CALLS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, elsewhere
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.prompts._shared import PREAMBLE
from agentme_tools.workflow.analysis.prompt_calls import PromptCall
from agentme_tools.workflow.model.prompts import Template

_PROMPT = re.compile(r"prompt|instruction|system", re.IGNORECASE)


@subject_rule(
    PROMPT_CALLS,
    severity="warning",
    summary="A value is given to a prompt that has no place for it.",
    explanation="""
        Spare values are ignored, so the model never sees them. The rule fires where the text shows that the value is
        wanted: its placeholder is doubled, stands in a message object, in which nothing is filled in, or is one slip
        away in a mustache or Jinja template. A plain string counts as a prompt if its name says so.
    """,
    bad="""
        prompt = ChatPromptTemplate([SystemMessage("You advise on {plant}."), ("human", "{question}")])
        assert "ferns" in prompt.format(plant="ferns", question="How much water?")
    """,
    good="""
        prompt = ChatPromptTemplate([("system", "You advise on {plant}."), ("human", "{question}")])
        assert "ferns" in prompt.format(plant="ferns", question="How much water?")
    """,
    preamble=PREAMBLE,
)
def check(call: PromptCall, context: Context) -> Iterator[Finding]:
    values, templates = call.values, call.templates
    if values is None or not call.is_fully_known:
        return
    if all(template.is_string for template in templates) and not _PROMPT.search(call.place.text.partition("(")[0]):
        return
    if any(template.needed.keys() - values.places.keys() for template in templates):
        return  # The spare value is the misspelling that `prompt-variable` reports.
    for name, place in values.places.items():
        if name not in values.shapes or any(_uses(template, name) for template in templates):
            continue
        if cure := _why_not_filled(templates[0], name) or _slip(templates[0], name, values.places):
            yield Finding(
                place,
                f"The prompt has no variable `{name}`, so the value is left out.",
                cure,
                elsewhere(templates[0].place, "the prompt", call.place),
            )


def _uses(template: Template, name: str) -> bool:
    in_tag = re.compile(rf"\{{[{{%][^}}]*\b{re.escape(name)}\b")
    in_format = re.compile(rf"\{{[^{{}}]*:[^{{}}]*\{{{re.escape(name)}\}}")
    is_width = any(in_format.search(text.content) for text in template.texts)
    return is_width or name in template.variables or any(in_tag.search(text.content) for text in template.other_texts)


def _slip(template: Template, name: str, given: Collection[str]) -> str | None:
    """Mustache and Jinja leave a variable empty that isn't given, and raise nothing."""
    tags = (tag for text in template.other_texts for tag in re.findall(r"\{[{%][^}]*", text.content))
    meant = typo_of(name, [word for tag in tags for word in re.findall(r"\w+", tag) if word not in given])
    return meant and f"Did you mean `{meant}`?"


def _why_not_filled(template: Template, name: str) -> str | None:
    braced = f"{{{name}}}"
    if any(braced in text.content for text in template.fixed_texts):
        return 'Nothing is filled in a message object: write the message as a pair, such as `("system", text)`.'
    if any(braced in text.content for text in template.texts):
        return f"Doubled braces are plain text: write `{braced}`."
    if any(braced in text.content for text in template.other_texts):
        return f"This kind of template needs doubled braces: write `{{{braced}}}`."
    return None
