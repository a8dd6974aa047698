import re
from collections.abc import Iterator
from itertools import pairwise

from agentme_tools.lint.agent_prompts import AGENT_PROMPTS, EXAMPLE_AGENT, example_prompt
from agentme_tools.lint.clauses import prompt_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.workflow.analysis.agent_prompts import SECTIONS, AgentPrompt
from agentme_tools.workflow.model.texts import HOLE

_REQUIRED = ("OBJECTIVE", "AGENT_ROLE", "INPUT", "OUTPUT_FORMAT")
_FIRST = {"OBJECTIVE": "Decide a refund.", "AGENT_ROLE": "You are a clerk."}


@subject_rule(
    AGENT_PROMPTS,
    severity="error",
    summary="An agent's system prompt lacks a standard section, or has them in another order.",
    explanation="""
        The order is `OBJECTIVE`, `AGENT_ROLE`, `INPUT`, optionally `STEPS`, `TOOL_GUIDANCE` and `GUARDRAILS`, then
        `OUTPUT_FORMAT`, `WORKFLOW_CONTEXT` and optionally `SYSTEM_CONTEXT`. Exactly the agents that are nodes have a
        `WORKFLOW_CONTEXT`, and their `AGENT_ROLE` names the node. Before 0.26 that tag may be `ROLE`.

        Constants, f-strings, helpers and files in `prompts/` are followed. A section isn't missed where a piece that is
        only known at run time could hold it. Text before the first section, and other tags, are allowed.
    """,
    bad=example_prompt(**_FIRST, OUTPUT_FORMAT="One word.", INPUT="A request."),
    good=example_prompt(**_FIRST, INPUT="A request.", OUTPUT_FORMAT="One word."),
    given=EXAMPLE_AGENT,
    enforces=prompt_clause("06-an-agent-prompt-must-have-the-standard-sections"),
    needs="declared",
)
def check(prompt: AgentPrompt, context: Context) -> Iterator[Finding]:
    for first, second in pairwise(prompt.sections):
        if SECTIONS.index(second.name) < SECTIONS.index(first.name):
            message = f"This prompt has `<{first.tag}>` before `<{second.tag}>`."
            yield Finding(prompt.place_of(first), message, f"Put `<{second.tag}>` first.")
    if prompt.is_whole and (missing := [name for name in _REQUIRED if not prompt.section(name)]):
        tags = ", ".join(f"`<{name}>`" for name in missing)
        yield Finding(prompt.place, f"This agent's prompt lacks {tags}.", "Add each, with its closing tag.")
    role = prompt.section("AGENT_ROLE")
    if role and role.tag not in context.settings.standard.role_tags:
        yield Finding(
            prompt.place_of(role), f"`<{role.tag}>` is the name of an older version.", "Write `<AGENT_ROLE>`."
        )
    yield from _in_workflow(prompt, context)


def _in_workflow(prompt: AgentPrompt, context: Context) -> Iterator[Finding]:
    node, role, surroundings = prompt.node, prompt.section("AGENT_ROLE"), prompt.section("WORKFLOW_CONTEXT")
    if node is None:
        if surroundings and not (context.workflows or any(context.recovery.workflows_using(context.path))):
            message = "This prompt has a `<WORKFLOW_CONTEXT>`, but no workflow runs its agent."
            yield Finding(prompt.place_of(surroundings), message, "Leave the section out.")
        return
    related = [Related(node.place, "the node")]
    if prompt.is_whole and prompt.sections and not surroundings:
        message = f"The prompt of the node `{node.name}` lacks `<WORKFLOW_CONTEXT>`."
        yield Finding(prompt.place, message, "Say there what comes before and after the node.", related)
    if role and HOLE not in role.body and node.name not in role.body and not re.search(r"\{\w+\}", role.body):
        message = f"`<{role.tag}>` doesn't name the node `{node.name}`."
        yield Finding(prompt.place_of(role), message, f'Begin it with "You are the {node.name}".', related)
