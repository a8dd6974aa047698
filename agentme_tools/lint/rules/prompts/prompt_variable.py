from collections.abc import Iterator

from agentme_tools.errors import closest, did_you_mean
from agentme_tools.lint.call_subjects import PROMPT_CALLS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related, elsewhere
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.prompts._shared import PREAMBLE, listed
from agentme_tools.workflow.analysis.prompt_calls import PromptCall, Values
from agentme_tools.workflow.model.prompts import Template


@subject_rule(
    PROMPT_CALLS,
    severity="error",
    summary="A prompt is filled without one of its variables.",
    explanation="""
        `str.format`, `PromptTemplate` and `ChatPromptTemplate` raise KeyError for a variable that neither the call nor
        `partial` gives, also at the head of a chain. Only a template with a single variable takes a bare value in
        place of a dict, and a `MessagesPlaceholder` takes only a list. A template that is the `prompt` of
        `create_react_agent` is filled with the agent's state.

        The template may be a constant of another module, be joined from pieces, or be read from a file whose path
        starts at `__file__`. One that can be configured is checked by its default. The rule is silent where some of the
        values' names can't be known.
    """,
    bad="""
        prompt = ChatPromptTemplate([("system", "You advise gardeners in {season}."), ("human", "Care for {plant}?")])
        (prompt | model).invoke({"plant": "ferns"})
    """,
    good="""
        prompt = ChatPromptTemplate([("system", "You advise gardeners in {season}."), ("human", "Care for {plant}?")])
        (prompt | model).invoke({"plant": "ferns", "season": "spring"})
    """,
    preamble=PREAMBLE,
)
def check(call: PromptCall, context: Context) -> Iterator[Finding]:
    if (values := call.values) is None:
        return
    for template in call.templates:
        missing = [name for name in template.needed if name not in values.places]
        if values.bare and not template.is_string:
            yield from _bare_value(call, template, missing)
        elif missing and values.complete:
            yield (_missing_from_state if values.is_agent_state else _missing)(call, template, values, missing)
        for name in template.message_lists:
            if (given := values.shapes.get(name)) and (given.text is not None or given.kind in ("text", "dict")):
                yield Finding(
                    values.places[name],
                    f"`{name}` fills a `MessagesPlaceholder` but isn't a list of messages, which raises ValueError.",
                    "Pass a list, even for one message.",
                    elsewhere(template.message_lists[name], "the placeholder", call.place),
                )


def _missing(call: PromptCall, template: Template, values: Values, missing: list[str]) -> Finding:
    known = {name for other in call.templates for name in other.variables}
    spare = {name: place for name, place in (template.filled | values.places).items() if name not in known}
    spare = {name: place for name, place in spare.items() if place != call.use.argument_place(0, "input")}
    guess = closest(missing[0], spare) or next(iter(spare) if len(spare) == len(missing) == 1 else iter(()), None)
    cure = f"Pass {'them' if missing[1:] else 'it'}, or double the braces if they are meant literally."
    place = values.places[guess] if guess in values.places and call.place.contains(values.places[guess]) else call.place
    return Finding(
        place,
        f"The prompt needs {listed(missing)}, which this call doesn't give. That raises KeyError.",
        f"Is `{guess}` meant to be `{missing[0]}`?" if guess else cure,
        [
            *elsewhere(template.needed[missing[0]], "the prompt needs it here", place),
            *(Related(at, f"the prompt has no `{name}`") for name, at in spare.items() if at != place),
        ],
    )


def _missing_from_state(call: PromptCall, template: Template, values: Values, missing: list[str]) -> Finding:
    place, them = call.use.argument_place(None, "prompt"), "them" if missing[1:] else "it"
    guess = did_you_mean(missing[0], sorted(values.places.keys() - template.variables.keys()))
    return Finding(
        place,
        f"The prompt needs {listed(missing)}, which the agent's state doesn't have. That raises KeyError.",
        f"Fill {them} with `partial`, or declare {them} in the `state_schema`.{guess}",
        elsewhere(template.needed[missing[0]], "the prompt needs it here", place),
    )


def _bare_value(call: PromptCall, template: Template, needed: list[str]) -> Iterator[Finding]:
    if call.use.name.removeprefix("a").startswith("format"):
        yield Finding(
            call.place,
            f"A template's `{call.use.name}` takes its values by keyword only, so this raises TypeError.",
            "Write `name=value`, or put `**` before a dict.",
        )
    elif len(needed) > 1:
        yield Finding(
            call.place,
            f"The prompt needs {listed(needed)}, so it raises TypeError for anything but a dict.",
            "Pass a dict with these keys, or fill all but one of them with `partial`.",
            elsewhere(template.place, "the prompt", call.place),
        )
