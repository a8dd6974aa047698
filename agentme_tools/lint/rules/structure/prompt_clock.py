import re
from collections.abc import Iterator

from agentme_tools.lint.agent_prompts import AGENT_PROMPTS, EXAMPLE_AGENT, example_prompt
from agentme_tools.lint.clauses import prompt_clause
from agentme_tools.lint.context import Context
from agentme_tools.lint.finding import Finding
from agentme_tools.lint.rule import subject_rule
from agentme_tools.workflow.analysis.agent_prompts import AgentPrompt

_WRITTEN = re.compile(
    r"(?i)\d:\d\d|\bhh:mm|\b(?:current|local) (?:date and )?time\b(?! ?zone)|\{(?:\w+_)?(?:time|now|timestamp)\}"
)
_FORMAT = re.compile(r"%-?[HIMSTXRcr]")
_NOW = re.compile(r"(?:datetime\.(?:utc)?now\(\)(?:\.isoformat\(\))?|time\.(?:time|ctime|asctime)\(\))$")


@subject_rule(
    AGENT_PROMPTS,
    severity="warning",
    summary="A prompt's `SYSTEM_CONTEXT` has the time of day.",
    explanation="""
        The prompt then differs at each call, so the provider's cache never applies. Give the date alone, and a tool if
        the agent needs the time.
    """,
    bad=example_prompt(SYSTEM_CONTEXT="The current time is {now}."),
    good=example_prompt(SYSTEM_CONTEXT="The current date is {today}."),
    given=EXAMPLE_AGENT,
    enforces=prompt_clause("09-a-prompt-must-not-tell-the-time"),
    needs="timeless_context",
)
def check(prompt: AgentPrompt, context: Context) -> Iterator[Finding]:
    if section := prompt.section("SYSTEM_CONTEXT"):
        holes = prompt.holes_in(section)
        formats = (part.text for hole in holes for part in hole.ingredients() if part.text)
        is_computed = any(_NOW.search(hole.name or "") for hole in holes) or any(map(_FORMAT.search, formats))
        if is_computed or _WRITTEN.search(section.body):
            yield Finding(prompt.place_of(section), "`<SYSTEM_CONTEXT>` has the time of day.", "Give the date alone.")
