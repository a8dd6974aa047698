from collections.abc import Iterator
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.subjects import HOSTS
from agentme_tools.workflow.model.agents import Agent, Host
from agentme_tools.workflow.model.guards import Guard, certainly_together
from agentme_tools.workflow.model.middleware import Hook, Middleware

_SYNC = ("invoke", "stream", "batch", "stream_events")
_ASYNC = ("ainvoke", "astream", "abatch", "astream_events")


class _Part(NamedTuple):
    """A hook or a tool that exists in one flavour alone."""

    label: str
    place: Place
    is_async: bool
    guard: Guard
    twin: str
    """What it lacks."""


@subject_rule(
    HOSTS,
    severity="error",
    summary="An agent is run in a way, sync or async, that one of its hooks or tools doesn't support.",
    explanation="""
        `invoke` and `stream` can't run an async hook or tool, such as an MCP server's.
        `ainvoke` and `astream` can run a sync tool or a sync
        `before_model`, but not a `wrap_model_call` or `wrap_tool_call` that has no async twin. The error comes only
        when the run gets there, which for a tool is when the model first picks it.

        An agent never awaits a tool whose `func` is an `async def`, however it is run.
    """,
    bad="""
        class KeepRecent(AgentMiddleware):
            def wrap_model_call(self, request, handler):
                return handler(request.override(messages=request.messages[-4:]))

        asyncio.run(create_agent(model, middleware=[KeepRecent()]).ainvoke(QUESTION))
    """,
    good="""
        class KeepRecent(AgentMiddleware):
            async def awrap_model_call(self, request, handler):
                return await handler(request.override(messages=request.messages[-4:]))

        asyncio.run(create_agent(model, middleware=[KeepRecent()]).ainvoke(QUESTION))
    """,
    preamble=PREAMBLE,
)
def check(host: Host, context: Context) -> Iterator[Finding]:
    yield from _never_awaited(host)
    methods = [method for part in _parts(host) for method in (_SYNC if part.is_async else _ASYNC)]
    for invocation in (host.graph or host).find_invocations(sorted(set(methods))) if methods else ():
        is_async, agent = invocation.method in _ASYNC, invocation.workflow
        for part in _parts(agent) if isinstance(agent, Host) else _parts(host) if agent is host.graph else ():
            is_there = certainly_together([part.guard, invocation.guard]) or part.guard <= invocation.compilation.guard
            if part.is_async != is_async and is_there:
                other = invocation.method[1:] if is_async else f"a{invocation.method}"
                yield Finding(
                    invocation.place,
                    f"{part.label} is only {'async' if part.is_async else 'synchronous'}, "
                    f"so `{invocation.method}` fails when the run gets to it.",
                    f"Give it {part.twin}, or use `{other}`." if part.twin else f"Use `{other}`.",
                    [Related(part.place, "it is defined here")],
                )
                break


def _parts(host: Host) -> Iterator[_Part]:
    for member in host.with_subagents() if isinstance(host, Agent) else [host]:
        for middleware, given, _ in member.middleware:
            for hook in _single_hooks(
                middleware, has_tools=bool(member.tools or member.library_tools) or not member.tools_known
            ):
                twin = f"`{hook.kind}`" if hook.body.is_awaited else f"`a{hook.kind}`"
                if middleware.form == "decorated":
                    twin = f"{twin} too, as an `AgentMiddleware` class"
                yield _Part(f"`{middleware.label}`", hook.place, hook.body.is_awaited, given.shape.guard, twin)
        # Such a hook can run a tool in any way that it likes, or not at all.
        if not any(entry.part.hooks_of("wrap_tool_call") for entry in member.middleware):
            for tool, given, _ in member.tools:
                if tool.is_async_only:
                    yield _Part(f"`{tool.label}`", tool.place, True, given.shape.guard, "a synchronous function")
            for tools in member.mcp_tools:
                yield _Part("A tool from an MCP server", tools.awaited.place, True, tools.guard, "")


def _single_hooks(middleware: Middleware, *, has_tools: bool) -> Iterator[Hook]:
    if middleware.library_classes or not middleware.is_known:
        return
    for hook in middleware.hooks:
        is_alone = len(middleware.hooks_of(hook.kind)) == 1 and hook.body.is_async == hook.body.is_awaited
        is_needed = hook.body.is_awaited or hook.kind.startswith("wrap_")
        if is_alone and is_needed and (has_tools or hook.kind != "wrap_tool_call"):
            yield hook


def _never_awaited(host: Host) -> Iterator[Finding]:
    for tool in (entry.part for entry in host.tools if host.runs_tools):
        for body in tool.bodies if len(tool.bodies) == 1 else ():
            if body.is_async and not body.is_awaited:
                cure = "Name it `_arun`, and add a `_run`." if tool.form == "class" else "Pass it as `coroutine=`."
                message = f"`{body.name}` is async, but the tool never awaits it: the model is shown a coroutine."
                yield Finding(body.place, message, cure)
