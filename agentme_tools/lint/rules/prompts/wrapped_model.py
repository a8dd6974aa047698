from collections.abc import Iterator

from agentme_tools.lint.call_subjects import CALLS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, elsewhere
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.prompts._shared import PREAMBLE
from agentme_tools.workflow.analysis.chains import wrapper_around_model
from agentme_tools.workflow.model.known import BINDING_METHODS
from agentme_tools.workflow.model.uses import Use

_AGENT_FACTORIES = ("create_agent", "create_deep_agent")
_CURES = {
    "|": "Bind the model first, and then put it in the chain.",
    "with_retry": "Call `with_retry` last.",
    "with_structured_output": "A model has either tools or a schema: bind each to the plain model.",
}
_AGENT_CURES = {
    "|": "Pass the model itself, and the prompt as `system_prompt`.",
    "with_retry": "Pass the model itself, and add `ModelRetryMiddleware`.",
    "with_structured_output": "Pass the model itself, and the schema as `response_format`.",
}


@subject_rule(
    CALLS,
    severity="error",
    summary="Tools or a schema are bound to a chain or a wrapper, and not to the model.",
    explanation="""
        `bind_tools` and `with_structured_output` are methods of a chat model. `prompt | model`, `with_retry()` and
        `with_structured_output()` give runnables that lack them, so the call raises AttributeError. An agent binds its
        tools to whatever it is given as its model. `bind`, `with_config` and `with_fallbacks` pass the methods on.
    """,
    bad="""
        prompt = ChatPromptTemplate([("system", "You advise gardeners."), MessagesPlaceholder("messages")])
        (prompt | model).bind_tools([])
    """,
    good="""
        prompt = ChatPromptTemplate([("system", "You advise gardeners."), MessagesPlaceholder("messages")])
        prompt | model.bind_tools([])
    """,
    preamble=PREAMBLE,
)
def check(call: Use, context: Context) -> Iterator[Finding]:
    if call.name in BINDING_METHODS and call.receiver and (found := wrapper_around_model(call.receiver)):
        how, made = found
        message = f"What `{how}` gives has no `{call.name}`, so this raises AttributeError."
        yield Finding(call.place, message, _CURES[how], elsewhere(made, "it is made here", call.place))
    elif call.name in _AGENT_FACTORIES and (call.outside_callee or "").startswith(("langchain.", "deepagents.")):
        model, tools, place = call.argument(0, "model"), call.argument(1, "tools"), call.argument_place(0, "model")
        binds = call.name == "create_deep_agent" or call.argument(None, "response_format") or (tools and tools.elements)
        if binds and model and (found := wrapper_around_model(model)):
            how, made = found
            message = f"The agent binds its tools to its model, but what `{how}` gives has no `bind_tools`."
            related = elsewhere(made, "it is made here", place)
            yield Finding(place, f"{message} That raises AttributeError.", _AGENT_CURES[how], related)
