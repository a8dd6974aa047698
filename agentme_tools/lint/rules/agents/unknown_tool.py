from collections.abc import Iterator

from agentme_tools.errors import did_you_mean, typo_of
from agentme_tools.files.text import Place
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE
from agentme_tools.lint.subjects import AGENTS
from agentme_tools.workflow.model.agents import Agent
from agentme_tools.workflow.model.effects import spread_out
from agentme_tools.workflow.model.setups import Given


@subject_rule(
    AGENTS,
    severity="error",
    summary="An approval, a limit, a retry or a hook names a tool that the agent doesn't have.",
    explanation="""
        The name is never checked, so after a typo or a rename the tool runs without its approval or its limit. The
        tools of the agent's middleware and subagents count, as do a deep agent's own. A tool that a hook adds to
        `request.tools` must be among them too, unless a `wrap_tool_call` runs it.

        It is a warning where the names are written apart from the agent, since other agents may share them. Where
        some of the agent's tools aren't known, only a likely typo is reported.
    """,
    bad='''
        @tool
        def refund_order(number: int) -> str:
            """Refund an order."""
            return "refunded"

        agent = create_agent(
            calling("refund_order", number=7),
            [refund_order],
            middleware=[HumanInTheLoopMiddleware(interrupt_on={"refund": True})],
        )
        assert "__interrupt__" in agent.invoke(QUESTION)
    ''',
    good='''
        @tool
        def refund_order(number: int) -> str:
            """Refund an order."""
            return "refunded"

        agent = create_agent(
            calling("refund_order", number=7),
            [refund_order],
            middleware=[HumanInTheLoopMiddleware(interrupt_on={"refund_order": True})],
        )
        assert "__interrupt__" in agent.invoke(QUESTION)
    ''',
    preamble=PREAMBLE,
)
def check(agent: Agent, context: Context) -> Iterator[Finding]:
    yield from _offered_by_hooks(agent, context)
    family = agent.with_subagents()
    names = {name for member in family for name in member.tool_names}
    are_known = agent.subagents_known and all(member.tools_known for member in family)
    has_own_approvals = agent.parent is None or agent.setup.options.get("interrupt_on") is not (
        agent.parent.setup.options.get("interrupt_on")
    )
    setups = [entry.part.setup for entry in agent.middleware] + ([agent.setup] if has_own_approvals else [])
    for setup in filter(None, setups):
        option = setup.options.get(setup.api.names_tools)
        wanted = _names_in(option) if option else {}
        for name, place in wanted.items():
            guess = typo_of(name, names - wanted.keys())
            if name in names or not (are_known or guess):
                continue
            effect = "nothing is paused for it" if setup.api.names_tools == "interrupt_on" else "this has no effect"
            yield Finding(
                place,
                f"The agent has no tool `{name}`, so {effect}.",
                f"Name one of its tools.{did_you_mean(name, names - wanted.keys())}",
                [] if agent.place.contains(place) else [Related(agent.place, "the agent")],
                None if are_known and (guess or agent.place.contains(place)) else "warning",
            )


def _offered_by_hooks(agent: Agent, context: Context) -> Iterator[Finding]:
    hooks = [hook for entry in agent.middleware for hook in entry.part.hooks]
    if not agent.tools_known or any(hook.kind == "wrap_tool_call" for hook in hooks):
        return
    offers = [change.value for hook in hooks for change in hook.body.changes if change.attribute == "tools"]
    for entry in (entry for offer in offers for entry in offer.entries()[0]):
        if (tool := context.unit.tool(entry.shape)) and tool.name and tool.name not in agent.tool_names:
            yield Finding(
                entry.place,
                f"A hook offers the model `{tool.name}`, which the agent doesn't have and so can't run.",
                "Add it to the agent's `tools`, or to the middleware's.",
                [Related(agent.place, "the agent")],
            )


def _names_in(option: Given) -> dict[str, Place]:
    keys = [key for key, value in option.shape.entries if value.constant is not False]
    shapes = [*keys, *(shape for shape, _ in spread_out(option.shape))]
    return {shape.text: shape.place for shape in shapes if shape.text}
