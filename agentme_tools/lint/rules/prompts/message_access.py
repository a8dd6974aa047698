from collections.abc import Iterator

from agentme_tools.lint.call_subjects import MISREADS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.prompts._shared import PREAMBLE
from agentme_tools.workflow.analysis.misreads import Misread
from agentme_tools.workflow.model.known import MESSAGE_ATTRIBUTES


@subject_rule(
    MISREADS,
    severity="error",
    summary="A message or a model's answer is read as something that it isn't.",
    explanation="""
        A chat model answers with a message object, and `add_messages` turns every dict into one. It has `.content`,
        but no `["content"]`, `.get()` or methods of a string. A chain that ends in `StrOutputParser` gives a string,
        and `with_structured_output` an instance of its schema: neither has `.content`.

        The rule is silent where the code tests the value's type.
    """,
    bad="""
        reply = model.invoke("Care for a fern?")
        print(reply["content"])
    """,
    good="""
        reply = model.invoke("Care for a fern?")
        print(reply.content)
    """,
    preamble=PREAMBLE,
)
def check(misread: Misread, context: Context) -> Iterator[Finding]:
    if misread.cause == "type" and misread.given.from_model:
        yield Finding(misread.place, f"This is {misread.given.noun}, so {misread.consequence}.", _cure(misread))


def _cure(misread: Misread) -> str:
    given, member = misread.given, misread.member
    if given.kind == "list":
        return "Pick an item first, such as the last with `[-1]`."
    if given.kind == "text":
        return "Use the string itself."
    if given.kind == "dict":
        return f'Write `["{member}"]`.' if member in given.members else "Read one of its keys."
    if given.schema:
        return f"Write `.{member}`." if member in given.members else "Read its fields as attributes."
    if member == "role":
        return "Write `.type`, which is `human`, `ai`, `system` or `tool`."
    if member in MESSAGE_ATTRIBUTES or member == "get":
        return "Read it as an attribute, such as `.content`."
    return "Take its `.content` first."
