import re
from collections.abc import Iterator

from agentme_tools.lint.agent_prompts import AGENT_PROMPTS, EXAMPLE_AGENT, example_prompt
from agentme_tools.lint.clauses import prompt_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding, Related
from agentme_tools.lint.rule import subject_rule
from agentme_tools.workflow.analysis.agent_prompts import AgentPrompt
from agentme_tools.workflow.model.texts import HOLE


@subject_rule(
    AGENT_PROMPTS,
    severity="warning",
    summary="A prompt's `GUARDRAILS` use none of MUST, NEVER, ALWAYS and SHALL.",
    explanation="""
        A model weighs "try to avoid" against the task. A guardrail isn't to be weighed, and its wording says so.
    """,
    bad=example_prompt(GUARDRAILS="Try not to promise a date."),
    good=example_prompt(GUARDRAILS="NEVER promise a date."),
    given=EXAMPLE_AGENT,
    enforces=prompt_clause("08-guardrails-must-be-mandatory"),
    needs="declared",
)
def check(prompt: AgentPrompt, context: Context) -> Iterator[Finding]:
    section = prompt.section("GUARDRAILS")
    if section and not re.search(rf"\b(?:MUST|NEVER|ALWAYS|SHALL)\b|{HOLE}|\{{\w+\}}", section.body):
        advice = "Write each with MUST, NEVER, ALWAYS or SHALL."
        related = [Related(prompt.node.place, "the node")] if prompt.node else []
        yield Finding(prompt.place_of(section), "These guardrails aren't worded as mandatory.", advice, related)
