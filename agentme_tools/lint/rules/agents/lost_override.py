from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.subjects import MIDDLEWARE
from agentme_tools.workflow.model.middleware import Middleware


@subject_rule(
    MIDDLEWARE,
    severity="error",
    summary="A hook calls `request.override` and drops the result.",
    explanation="""
        `override` gives a new request and leaves the old one as it is, so the model or the tool is called without the
        change.
    """,
    bad="""
        @wrap_model_call
        def be_brief(request, handler):
            request.override(system_message=SystemMessage("Be brief."))
            return handler(request)

        create_agent(model, middleware=[be_brief]).invoke(QUESTION)
        assert model.prompts[0][0].text == "Be brief."
    """,
    good="""
        @wrap_model_call
        def be_brief(request, handler):
            request = request.override(system_message=SystemMessage("Be brief."))
            return handler(request)

        create_agent(model, middleware=[be_brief]).invoke(QUESTION)
        assert model.prompts[0][0].text == "Be brief."
    """,
    preamble=PREAMBLE,
)
def check(middleware: Middleware, context: Context) -> Iterator[Finding]:
    for hook in middleware.hooks:
        for place in hook.body.discarded_requests if hook.body.part == "wrapper" else ():
            message = "`override` gives a new request, and nothing uses it."
            yield Finding(place, message, "Assign the result, and pass that to `handler`.")
