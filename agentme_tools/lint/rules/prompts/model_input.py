from collections.abc import Iterator

from agentme_tools.lint.call_subjects import CALLS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.prompts._shared import PREAMBLE
from agentme_tools.workflow.analysis.chains import starts_with_chat_model
from agentme_tools.workflow.model.known import RUNNING_METHODS
from agentme_tools.workflow.model.prompts import template_of
from agentme_tools.workflow.model.uses import Use


@subject_rule(
    CALLS,
    severity="error",
    summary="A chat model is given a dict or a template.",
    explanation="""
        A model takes a string or a list of messages, as its first argument. A dict is the input of a graph, or of a
        chain that starts with a prompt; a model raises ValueError for it.
    """,
    bad="""
        model.invoke({"messages": [HumanMessage("Care for a fern?")]})
    """,
    good="""
        model.invoke([HumanMessage("Care for a fern?")])
    """,
    preamble=PREAMBLE,
)
def check(call: Use, context: Context) -> Iterator[Finding]:
    if call.name in RUNNING_METHODS and (finding := _fault(call)) and starts_with_chat_model(call):
        yield finding


def _fault(call: Use) -> Finding | None:
    given, place = call.argument(0, "input"), call.argument_place(0, "input")
    if given is None:
        message = f"A model's `{call.name}` is called without its input, which raises TypeError."
        return Finding(call.place, message, "Pass the messages as the first argument.") if call.complete else None
    if given.so_far.kind == "dict":
        cure = "Pass a list of messages, or put a prompt before the model: `prompt | model`."
        if given.get("role"):
            cure = "Put the message in a list."
        elif given.get("messages") or given.carries_state:
            cure = "Pass the list of messages itself."
        return Finding(place, "A chat model is given a dict, for which it raises ValueError.", cure)
    if template_of(given.so_far, lambda path: None):
        message = "A chat model is given a template that isn't filled, for which it raises ValueError."
        return Finding(place, message, "Pass what the template's `invoke` gives, or chain them: `prompt | model`.")
    return None
