from collections.abc import Iterator
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.lint.call_subjects import INVOCATIONS
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import Subjects, subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.rules.wiring._shared import called_at
from agentme_tools.lint.subjects import AGENTS
from agentme_tools.workflow.model.agents import Agent, Host
from agentme_tools.workflow.model.guards import Guard, certainly_together
from agentme_tools.workflow.model.middleware import Hook, Middleware
from agentme_tools.workflow.model.server import served_near
from agentme_tools.workflow.model.workflow import Invocation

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


_RUNS: Subjects[Invocation | Agent] = Subjects(
    INVOCATIONS.names, lambda context: [*INVOCATIONS.find(context), *AGENTS.find(context)]
)


@subject_rule(
    _RUNS,
    severity="error",
    summary="An agent is run in a way, sync or async, that one of its hooks or tools doesn't support.",
    explanation="""
        `invoke` and `stream` can't run an async hook or tool, such as an MCP server's. `ainvoke` and `astream` can run
        a sync tool or a sync `before_model`, but not a `wrap_model_call` or `wrap_tool_call` that has no async twin.
        The error comes only when the run gets there, which for a tool is when the model first picks it.

        LangGraph's server runs each agent of `langgraph.json` asynchronously.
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
def check(run: Invocation | Agent, context: Context) -> Iterator[Finding]:
    yield from _served(run, context) if isinstance(run, Agent) else _called(run, context)


def _called(invocation: Invocation, context: Context) -> Iterator[Finding]:
    is_async, graph = invocation.method in _ASYNC, invocation.outline
    if not (is_async or invocation.method in _SYNC) or (not is_async and invocation.has_async_alternative):
        return
    agents = [
        node.behaviour.workflow_behind(node.behaviour.shape) for node in graph.nodes if node.behaviour.kind == "agent"
    ]
    tool_nodes = [] if is_async else context.unit.inventory.tool_nodes(graph)
    hosts = [host for host in (graph, *agents, *tool_nodes) if isinstance(host, Host)]
    for part in (part for host in hosts for part in _parts(host) if part.is_async != is_async):
        if certainly_together([part.guard, invocation.guard]) or part.guard <= invocation.compilation.guard:
            other = invocation.method[1:] if is_async else f"a{invocation.method}"
            calls = (invocation.place, *reversed(invocation.use.callers))
            place = next((call for call in calls if call.path == context.path), invocation.place)
            yield Finding(
                place,
                f"{part.label} is only {'async' if part.is_async else 'synchronous'}, "
                f"so `{invocation.method}` fails when the run gets to it.",
                f"Give it {part.twin}, or use `{other}`." if part.twin else f"Use `{other}`.",
                [Related(part.place, "it is defined here"), *called_at(invocation, place)],
            )
            return


def _served(agent: Agent, context: Context) -> Iterator[Finding]:
    parts = [part for part in _parts(agent) if not part.is_async] if agent.parent is None else []
    for served in context.shared(served_near, context.project, context.path) if parts else ():
        value = context.unit.module_names(served.path).get(served.variable)
        if value and value.place in (agent.place, *(maker.place for maker in agent.enclosing)):
            for part in parts:
                yield Finding(
                    part.place,
                    f"{part.label} is only synchronous, but LangGraph's server runs `{served.name}` asynchronously.",
                    f"Give it {part.twin}.",
                    [Related(agent.place, "the agent"), Related(served.place, "it is served here")],
                )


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
