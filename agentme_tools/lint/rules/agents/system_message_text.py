import re
from collections.abc import Iterator

from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.rules.wiring._shared import plain_kind
from agentme_tools.lint.subjects import MIDDLEWARE
from agentme_tools.workflow.model import known
from agentme_tools.workflow.model.callbacks import is_system_message
from agentme_tools.workflow.model.middleware import Middleware
from agentme_tools.workflow.model.setups import Given


@subject_rule(
    MIDDLEWARE,
    severity="error",
    summary="A hook takes the request's `system_message` for text.",
    explanation="""
        `request.system_message` is a `SystemMessage`. In an f-string it gives the object's `repr`, with its fields and
        escaped line ends. Text that is put in its place reaches the model as a user's message. `system_prompt` is the
        same thing as text.
    """,
    bad="""
        @wrap_model_call
        def be_brief(request, handler):
            return handler(request.override(system_message=f"{request.system_message} Be brief."))

        create_agent(model, system_prompt="You track orders.", middleware=[be_brief]).invoke(QUESTION)
        assert model.prompts[0][0].text == "You track orders. Be brief."
    """,
    good="""
        @wrap_model_call
        def be_brief(request, handler):
            return handler(request.override(system_message=SystemMessage(f"{request.system_prompt} Be brief.")))

        create_agent(model, system_prompt="You track orders.", middleware=[be_brief]).invoke(QUESTION)
        assert model.prompts[0][0].text == "You track orders. Be brief."
    """,
    preamble=PREAMBLE,
)
def check(middleware: Middleware, context: Context) -> Iterator[Finding]:
    for hook in middleware.hooks:
        if hook.kind not in ("wrap_model_call", known.DYNAMIC_PROMPT):
            continue
        prompts = [
            Given(returned.shape, returned.place) for returned in hook.body.returns if hook.kind != "wrap_model_call"
        ]
        for _, name, value in hook.body.changes:
            prompts += [value] if name in ("system_message", "system_prompt") else []
            kinds = {plain_kind(option) for option in value.shape.options}
            if name == "system_message" and "text" in kinds:
                yield Finding(
                    value.place,
                    "`system_message` is set to text, which the model gets as a user's message.",
                    "Wrap it in `SystemMessage(...)`.",
                )
            elif name == "system_prompt" and "message" in kinds:
                message = "`system_prompt` is set to a message, which raises ValidationError."
                yield Finding(value.place, message, "Set `system_message` instead.")
        for text in (part for prompt in prompts for part in prompt.shape.ingredients()):
            pieces = [text.parent, *text.positional] if text.step == "Add" and text.parent else text.pieces
            options = [option for piece in pieces for option in piece.options]
            if any(map(is_system_message, options)) and not _checks_type(text.place):
                yield Finding(
                    text.place,
                    "`request.system_message` is a `SystemMessage`, so this isn't its text.",
                    'Use `request.system_prompt or ""`.',
                )


def _checks_type(place: Place) -> bool:
    return re.search(r"isinstance\([\w.]*(?:system|existing|current)\w*,", place.file.text) is not None
