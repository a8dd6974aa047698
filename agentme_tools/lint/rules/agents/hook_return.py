from collections.abc import Iterator

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.rules.wiring._shared import a_kind, plain_kind
from agentme_tools.lint.subjects import MIDDLEWARE
from agentme_tools.workflow.analysis.chains import answers_no_call
from agentme_tools.workflow.model.callbacks import handed_class
from agentme_tools.workflow.model.effects import Return, is_command
from agentme_tools.workflow.model.middleware import Hook, Middleware

_EXPECTED = {
    "wrap_model_call": "what `handler(request)` gives, a `ModelResponse` or an `AIMessage`",
    "wrap_tool_call": 'what `handler(request)` gives, or `ToolMessage(text, tool_call_id=request.tool_call["id"])`',
    "dynamic_prompt": "the prompt, as text or as a `SystemMessage`",
}


@subject_rule(
    MIDDLEWARE,
    severity="error",
    summary="A hook that wraps the model or a tool returns something that LangChain can't use.",
    explanation="""
        Unlike `before_model`, these hooks don't return an update of the state. `wrap_model_call` raises AttributeError
        for `None`, a dict, a `Command` or the request. From `wrap_tool_call`, a string becomes a user's message and
        leaves the tool call unanswered, which providers refuse.
    """,
    bad="""
        @wrap_model_call
        def keep_recent(request, handler):
            return request.override(messages=request.messages[-4:])

        create_agent(model, middleware=[keep_recent]).invoke(QUESTION)
    """,
    good="""
        @wrap_model_call
        def keep_recent(request, handler):
            return handler(request.override(messages=request.messages[-4:]))

        create_agent(model, middleware=[keep_recent]).invoke(QUESTION)
    """,
    preamble=PREAMBLE,
)
def check(middleware: Middleware, context: Context) -> Iterator[Finding]:
    for hook in middleware.hooks:
        for returned in hook.body.returns if hook.kind in _EXPECTED else ():
            if what := _fault(hook, returned):
                verb = "can end without a `return`" if returned.implicit else f"returns {what}"
                message = f"`{hook.body.name}` {verb}, which LangChain can't use as the result of `{hook.kind}`."
                yield Finding(returned.place, message, f"Return {_EXPECTED[hook.kind]}.")


def _fault(hook: Hook, returned: Return) -> str | None:
    shape, kind = returned.shape, plain_kind(returned.shape)
    if kind == "none":
        # A loop of retries, or a variable that starts as `None`, ends in ways that the source doesn't show.
        is_certain = len(hook.body.returns) == 1 or not hook.body.has_loop
        return "`None`" if is_certain and returned.place.contains(shape.place) else None
    if (handed_class(shape) or "").endswith("Request"):
        return "the request"
    if hook.kind == "dynamic_prompt":
        return "a dict" if kind == "dict" else None
    if hook.kind == "wrap_model_call":
        return "a `Command`" if is_command(shape) else a_kind(kind) if kind in ("text", "dict", "list") else None
    if answers_no_call(shape):
        return "a message that answers no tool call"
    is_no_message = kind == "dict" and shape.complete and not shape.get("tool_call_id")
    return a_kind(kind) if kind == "text" or is_no_message else None
