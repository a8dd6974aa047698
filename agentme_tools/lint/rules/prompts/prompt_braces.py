from collections.abc import Iterator

from agentme_tools.files.text import Place
from agentme_tools.lint.call_subjects import PROMPT_CALLS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Edit, EditFix, Finding, elsewhere
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.prompts._shared import PREAMBLE
from agentme_tools.workflow.analysis.prompt_calls import PromptCall
from agentme_tools.workflow.model.placeholders import Braces, scan
from agentme_tools.workflow.model.texts import HOLE, Text

_LONGEST_QUOTE = 30


@subject_rule(
    PROMPT_CALLS,
    severity="error",
    summary="A prompt has a literal brace that isn't doubled.",
    explanation="""
        `str.format` and LangChain's templates take whatever stands in braces for a variable, so a JSON example or a
        line of code raises KeyError or ValueError. In an f-string that becomes a template, a literal brace is written
        four times.

        Braces are plain text in a message object, in a value that is filled in, and in a mustache or Jinja template.
    """,
    bad="""
        prompt = PromptTemplate.from_template('How much water for {plant}? Answer like {"litres": 2}.')
        prompt.format(plant="ferns")
    """,
    good="""
        prompt = PromptTemplate.from_template('How much water for {plant}? Answer like {{"litres": 2}}.')
        prompt.format(plant="ferns")
    """,
    preamble=PREAMBLE,
    fix="`--fix` doubles the braces of a passage that stands in a plain string of the Python source.",
)
def check(call: PromptCall, context: Context) -> Iterator[Finding]:
    for template in call.templates:
        # A template of LangChain's is checked where it is made.
        if template.is_string or call.values is None:
            takes_positional = template.is_string and bool(call.use.positional or not call.use.complete)
            for text in template.texts:
                for passage in scan(text.content, takes_positional=takes_positional)[1]:
                    yield _finding(call, text, passage)


def _finding(call: PromptCall, text: Text, passage: Braces) -> Finding:
    first, last = passage.offsets[0], passage.offsets[-1]
    written = " ".join(text.content[first : last + 1].replace(HOLE, "...").replace("`", "'").split())
    quote = written if len(written) <= _LONGEST_QUOTE else f"{written[:_LONGEST_QUOTE]}..."
    braces = [brace for offset in passage.offsets if (brace := text.place_of(offset))]
    is_in_source = len(braces) == len(passage.offsets) and all(
        brace.path.suffix in (".py", ".ipynb") for brace in braces
    )
    place = (
        _span(braces[0], braces[-1]) if is_in_source else text.place if text.place.path.suffix == ".py" else call.place
    )
    may_be_variable = written.strip("{ }").isidentifier()
    is_fixable = is_in_source and passage.is_balanced and not may_be_variable and written != "{}"
    return Finding(
        place,
        f"`{quote}` is read as a placeholder, so {'filling' if call.values else 'using'} the prompt raises an error.",
        "Remove the blanks if it is a variable, or else double the braces."
        if may_be_variable
        else "Double the braces.",
        [
            *elsewhere(call.place, "it is taken as a template here", place),
            *(elsewhere(braces[0], "the brace", place) if braces else ()),
        ],
        fix=EditFix("Double the braces", [Edit(at, at.text * 2) for at in braces], safe=True) if is_fixable else None,
    )


def _span(first: Place, last: Place) -> Place:
    return Place(first.file, first.start, last.end) if first.file is last.file and first.start < last.end else first
