import re
from collections.abc import Iterator
from itertools import pairwise

from agentme_tools.lint.agent_prompts import AGENT_PROMPTS, EXAMPLE_AGENT, example_prompt
from agentme_tools.lint.clauses import prompt_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.workflow.analysis.agent_prompts import AgentPrompt
from agentme_tools.workflow.model.texts import HOLE


@subject_rule(
    AGENT_PROMPTS,
    severity="error",
    summary="A prompt's section has no line break after its opening tag, or no blank line before it.",
    explanation="""
        Tags on lines of their own are found at a glance, and a change to one section stays within its lines.
    """,
    bad={"prompts/refunds.md": "<OBJECTIVE>Decide a refund.</OBJECTIVE>\n<INPUT>A request.</INPUT>"},
    good=example_prompt(OBJECTIVE="Decide a refund.", INPUT="A request."),
    given=EXAMPLE_AGENT,
    enforces=prompt_clause("07-sections-must-stand-apart"),
    needs="spaced_prompts",
)
def check(prompt: AgentPrompt, context: Context) -> Iterator[Finding]:
    for section in prompt.sections:
        if not re.match(rf"[ \t]*[\n{HOLE}]", section.body):
            message = f"`<{section.tag}>` has no line break after it."
            yield Finding(prompt.place_of(section), message, "Start its text on the next line.")
    for first, second in pairwise(prompt.sections):
        if not re.search(rf"\n[ \t]*\n|{HOLE}", prompt.text[first.end : second.start]):
            message = f"`<{second.tag}>` follows `</{first.tag}>` without a blank line."
            yield Finding(prompt.place_of(second), message, "Put one between them.")
