from collections.abc import Iterator

from agentme_tools.errors import typo_of
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.lint.rules.agents._shared import PREAMBLE, releases, replacing
from agentme_tools.lint.subjects import AGENTS
from agentme_tools.workflow.model import known
from agentme_tools.workflow.model.agents import Agent


@subject_rule(
    AGENTS,
    severity="error",
    summary="A subagent's dict has a key that deepagents doesn't read, or lacks one that it needs.",
    explanation="""
        A subagent is a plain dict, so nothing checks its keys. Under `"prompt"`, the name of the first releases, its
        instructions never reach it. Without `"name"` or `"description"`, making the agent raises KeyError.

        Other unknown keys are left alone, since the project's own code may read them.
    """,
    bad="""
        from deepagents import create_deep_agent

        tracker = {"name": "tracker", "description": "Finds orders.", "prompt": "Give the carrier."}
        model = calling("task", subagent_type="tracker", description="Find order 7.")
        create_deep_agent(model, subagents=[tracker]).invoke(QUESTION)
        assert "carrier" in model.prompts[1][0].text
    """,
    good="""
        from deepagents import create_deep_agent

        tracker = {"name": "tracker", "description": "Finds orders.", "system_prompt": "Give the carrier."}
        model = calling("task", subagent_type="tracker", description="Find order 7.")
        create_deep_agent(model, subagents=[tracker]).invoke(QUESTION)
        assert "carrier" in model.prompts[1][0].text
    """,
    preamble=PREAMBLE,
    fix="Renames the key. That is unsafe, since the project's own code may read it.",
)
def check(agent: Agent, context: Context) -> Iterator[Finding]:
    if not agent.subagents:
        return
    allowed = releases(context, "deepagents", agent.place)
    if (allowed.limit and not allowed.all_from(known.SYSTEM_PROMPT_SINCE)) or "instructions" in agent.setup.options:
        return
    valid = {key for keys in known.SUBAGENT_KEYS.values() for key in keys.split()}
    for subagent in agent.subagents:
        spec = subagent.spec.shape
        keys = {key.text: key.place for key, _ in spec.entries if key.text}
        missing = ["name", "description"]
        missing += ["system_prompt"] if subagent.agent and allowed.all_before(known.OPTIONAL_PROMPT_SINCE) else []
        for key, place in keys.items():
            right = None if key in valid else known.SUBAGENT_MISTAKES.get(key) or typo_of(key, valid)
            if right and right not in keys and spec.complete and (subagent.agent or right != "system_prompt"):
                missing = [name for name in missing if name != right]
                yield Finding(
                    place,
                    f"deepagents doesn't read `{key}`, so this subagent has no `{right}`.",
                    f"Write `{right}`.",
                    [Related(agent.place, "the agent")],
                    fix=replacing(place, f'"{right}"', safe=False) if place.text[1:-1] == key else None,
                )
        for key in (key for key in missing if key not in keys and spec.complete):
            message = f"This subagent has no `{key}`, so making the agent raises KeyError."
            yield Finding(spec.place, message, "Add the key.", [Related(agent.place, "the agent")])
