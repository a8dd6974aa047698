import re
from collections.abc import Iterator
from itertools import combinations

from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE, dotted, releases
from agentme_tools.lint.subjects import AGENTS
from agentme_tools.workflow.model import known
from agentme_tools.workflow.model.agents import Agent
from agentme_tools.workflow.model.guards import certainly_together
from agentme_tools.workflow.model.setups import Given


@subject_rule(
    AGENTS,
    severity="error",
    summary="An agent has two middleware, tools or subagents of one name.",
    explanation="""
        A middleware is named after its class, and a second one of that name raises AssertionError. `PIIMiddleware`
        and `ToolCallLimitMiddleware` add their type or tool to the name. Two subagents of one name raise ValueError.
        Of two tools, the later one silently replaces the first, which is a warning.

        Before deepagents 0.7, a deep agent's own middleware counts too, unless a harness profile may leave it out.
    """,
    bad="""
        limits = [ModelCallLimitMiddleware(run_limit=5), ModelCallLimitMiddleware(thread_limit=50)]
        agent = create_agent(model, middleware=limits)
    """,
    good="""
        limits = [ModelCallLimitMiddleware(run_limit=5, thread_limit=50)]
        agent = create_agent(model, middleware=limits)
    """,
    preamble=PREAMBLE,
)
def check(agent: Agent, context: Context) -> Iterator[Finding]:
    named = [(entry.part.name, entry.given) for entry in agent.middleware]
    if agent.factory == "create_deep_agent":
        yield from _built_in(agent, context)
        named = [(name, given) for name, given in named if name not in known.DEEP_MIDDLEWARE]
    for name, first, second in _repeats(named, is_whole=agent.middleware_known):
        yield Finding(
            second.place,
            f"The agent has two middleware named `{name}`, so making it raises AssertionError.",
            "Give one of them all the options, or make a subclass of another name.",
            [Related(first.place, "the first")],
        )
    for name, first, second in _repeats([(subagent.name, subagent.spec) for subagent in agent.subagents]):
        message = f"The agent has two subagents named `{name}`."
        yield Finding(second.place, message, "Rename one.", [Related(first.place, "the first")])
    own_tools = {entry.part: entry.given for entry in agent.tools if not entry.is_from_middleware}
    for name, first, second in _repeats([(tool.name, given) for tool, given in own_tools.items()]):
        message = f"The agent has two tools named `{name}`, so the model never sees the first."
        yield Finding(second.place, message, "Rename one.", [Related(first.place, "the first")], "warning")


def _repeats(named: list[tuple[str | None, Given]], *, is_whole: bool = True) -> Iterator[tuple[str, Given, Given]]:
    for (name, first), (other, second) in combinations(named, 2):
        is_repeat = name == other and first.slot != second.slot
        guards = [first.shape.guard, second.shape.guard]
        is_plain = is_whole and guards[0] == guards[1]
        if name and is_repeat and certainly_together(guards) and (is_plain or not _may_weed_out(second)):
            yield name, first, second


def _may_weed_out(entry: Given) -> bool:
    """Whether code in its file may test for what the list already has."""
    return re.search(r"isinstance\(|\btype\(|__class__|\.name\b", entry.place.file.text) is not None


def _built_in(agent: Agent, context: Context) -> Iterator[Finding]:
    since = known.REPLACES_MIDDLEWARE_SINCE
    for entry in agent.middleware:
        is_built_in = entry.part.name in known.EARLY_MIDDLEWARE and agent.parent is None
        if is_built_in and releases(context, "deepagents", agent.place).all_before(since) and not _has_profile(context):
            yield Finding(
                entry.given.place,
                f"A deep agent already has a `{entry.part.name}`. Before deepagents {dotted(since)}, a second one "
                f"raises AssertionError.",
                "Leave it out, or upgrade deepagents.",
            )


def _has_profile(context: Context) -> bool:
    paths = (context.path, *context.project.imports_passed_on(context.path))
    return any(context.project.matches(path, "HarnessProfile") for path in paths)
