from collections.abc import Iterator

from agentme_tools.errors import typo_of
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE, replacing
from agentme_tools.lint.subjects import MIDDLEWARE
from agentme_tools.workflow.model import known
from agentme_tools.workflow.model.middleware import Hook, Middleware

_INJECTED = ("runtime", "config", "writer", "store")
_INVENTED = {
    **dict.fromkeys(("before_tool", "after_tool", "before_tool_call", "after_tool_call"), "wrap_tool_call"),
    **dict.fromkeys(("on_tool_call", "on_tool_start", "on_tool_end", "on_tool_error", "wrap_tool"), "wrap_tool_call"),
    **dict.fromkeys(("modify_model_request", "on_model_call", "wrap_model", "wrap_llm_call"), "wrap_model_call"),
    **dict.fromkeys(("before_model_call", "before_llm", "pre_model_hook"), "before_model"),
    **dict.fromkeys(("after_model_call", "after_llm", "post_model_hook"), "after_model"),
}
_PARAMETERS = {"hook": "`state, runtime`", "wrapper": "`request, handler`"}


@subject_rule(
    MIDDLEWARE,
    severity="error",
    summary="A middleware's hook has the wrong name or the wrong parameters.",
    explanation="""
        LangChain finds hooks by name, so a method such as `before_tool_call` is never called. The name also says how
        a hook is called: `before_model` is never awaited, and `abefore_model` always is. A method is given the runtime
        only if its parameter is named `runtime`.
    """,
    bad="""
        class Audit(AgentMiddleware):
            async def before_model(self, state, runtime):
                print(len(state["messages"]))

        asyncio.run(create_agent(model, middleware=[Audit()]).ainvoke(QUESTION))
    """,
    good="""
        class Audit(AgentMiddleware):
            async def abefore_model(self, state, runtime):
                print(len(state["messages"]))

        asyncio.run(create_agent(model, middleware=[Audit()]).ainvoke(QUESTION))
    """,
    preamble=PREAMBLE,
    fix="Gives an `async def` its hook's async name. That is unsafe, since other code may call it.",
)
def check(middleware: Middleware, context: Context) -> Iterator[Finding]:
    for hook in middleware.hooks:
        yield from _flavour(hook, middleware)
        yield from _parameters(hook, middleware)
    hooks = [f"{prefix}{kind}" for kind in known.HOOKS for prefix in ("", "a")]
    for method in middleware.methods if middleware.is_known else ():
        if method.name in hooks or method.name.startswith("_"):
            continue
        plain = method.name.removeprefix("async_").removesuffix("_async")
        right = f"a{plain}" if plain in known.HOOKS else _INVENTED.get(plain) or _INVENTED.get(plain[1:])
        if (right := right or typo_of(method.name, hooks)) and f".{method.name}" not in method.place.file.text:
            yield Finding(
                method.place,
                f"LangChain has no hook `{method.name}`, so it never calls this method.",
                f"Write it as `{right}`.",
                severity="warning",
            )


def _flavour(hook: Hook, middleware: Middleware) -> Iterator[Finding]:
    body = hook.body
    if body.is_async and not body.is_awaited and len(middleware.hooks_of(hook.kind)) == 1:
        yield Finding(
            hook.place,
            f"LangChain doesn't await `{hook.name}`, so as an `async def` it fails however the agent is run.",
            f"Name it `a{hook.name}`.",
            fix=replacing(hook.place, f"a{hook.name}", safe=False) if hook.place.text == hook.name else None,
        )
    elif body.is_awaited and not body.is_async and _gives_plain_values(hook):
        message = f"LangChain awaits `{hook.name}`, which isn't async. That raises TypeError."
        yield Finding(hook.place, message, f"Write `async def`, or name it `{hook.kind}`.")


def _gives_plain_values(hook: Hook) -> bool:
    return {returned.shape.kind for returned in hook.body.returns} in ({"constant"}, {"dict"}, {"constant", "dict"})


def _parameters(hook: Hook, middleware: Middleware) -> Iterator[Finding]:
    signature = hook.body.signature
    if signature is None or hook.body.is_wrapped or signature.has_parameter("*"):
        return
    names = [parameter.name for parameter in signature.parameters]
    required = [parameter.name for parameter in signature.parameters if not parameter.has_default]
    if hook.body.part == "hook" and middleware.form == "class":
        fits = bool(names) and all(name in _INJECTED for name in required[1:])
    else:
        fits = len(required) <= (1 if hook.kind == known.DYNAMIC_PROMPT else 2) <= len(names)
    if not fits:
        expected = "`request`" if hook.kind == known.DYNAMIC_PROMPT else _PARAMETERS[hook.body.part]
        yield Finding(
            hook.place,
            f"LangChain calls `{hook.name}` with {expected}, so this raises TypeError.",
            f"Make its parameters {expected}.",
        )
